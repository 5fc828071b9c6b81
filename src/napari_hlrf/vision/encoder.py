"""Features from a pretrained image encoder. Only loading one needs the `deep` extra."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Self

import cv2
import numpy as np

from napari_hlrf.errors import HlrfError, InputError
from napari_hlrf.vision.encoder_networks import OnnxNetwork, TorchNetwork
from napari_hlrf.vision.encoder_weights import DEFAULT_ENCODER, download_size, find_weights
from napari_hlrf.vision.features import squeeze
from napari_hlrf.vision.types import Bytes, Floats

__all__ = ["DEFAULT_ENCODER", "Encoder", "Reduction", "download_size", "load_encoder"]

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32) * 255
MOST_EXTRA_TOKENS = 8
"""A transformer puts its class token and any registers before the patches."""

_loading = Lock()


class Encoder:
    """Describes the patches of a picture. Any thread may use it."""

    def __init__(self, network: TorchNetwork | OnnxNetwork) -> None:
        self._network = network
        self.device = network.device

    def encode(self, picture: Bytes, patches: int = 400) -> Floats:
        """(rows, columns, features), for an 8-bit grey or RGB `picture` of any size.

        The grid covers the picture exactly. The picture is resized to hold about `patches`
        patches, so that number alone sets the cost.
        """
        network, sides = self._network, np.array(picture.shape[:2])
        grid = np.round(sides * np.sqrt(patches / sides.prod())).clip(2, max(patches // 2, 2))
        height, width = network.fixed_shape or (grid.astype(int) * network.patch).tolist()
        how = cv2.INTER_AREA if height * width < sides.prod() else cv2.INTER_CUBIC
        resized = np.atleast_3d(cv2.resize(picture, (width, height), interpolation=how))
        batch = ((resized - IMAGENET_MEAN) / IMAGENET_SPREAD).transpose(2, 0, 1)[None]
        output = network(np.ascontiguousarray(batch, np.float32))[0]
        if output.ndim == 3:
            return np.ascontiguousarray(output.transpose(1, 2, 0), np.float32)
        rows, columns = height // network.patch, width // network.patch
        if output.ndim != 2 or not 0 <= len(output) - rows * columns <= MOST_EXTRA_TOKENS:
            raise InputError(
                f"The encoder's output, of shape {output.shape}, is neither a feature map nor a "
                f"token for each patch of {network.patch} pixels (patch_size in config.json)."
            )
        return np.asarray(output[-rows * columns :].reshape(rows, columns, -1), np.float32)


def load_encoder(source: str | Path = DEFAULT_ENCODER) -> Encoder:
    """The encoder of this name on Hugging Face, or in this folder. It stays loaded."""
    with _loading:
        return _load(find_weights(source))


@lru_cache(1)
def _load(weights: Path) -> Encoder:
    try:
        encoder = Encoder((OnnxNetwork if weights.suffix == ".onnx" else TorchNetwork)(weights))
        encoder.encode(np.zeros((8, 8), np.uint8), 36)
    except HlrfError:
        raise
    except Exception as error:  # Each runtime has errors of its own, with no common base.
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"{weights} cannot be used as an image encoder: {reason}") from error
    return encoder


@dataclass(frozen=True)
class Reduction:
    """An encoder's features along their principal axes, as planes for the forests."""

    mean: Floats
    axes: Floats

    @classmethod
    def fit(cls, features: Floats, count: int = 16) -> Self:
        """Find the `count` axes along which (..., features) vary most."""
        rows = features.reshape(-1, features.shape[-1])
        mean = rows.mean(axis=0)
        variances, axes = np.linalg.eigh((rows - mean).T @ (rows - mean) / len(rows))
        scale = np.float32(2 * np.sqrt(max(variances[-1], 1e-12)))
        return cls(mean, axes[:, : -count - 1 : -1] / scale)

    def planes(self, grid: Floats, shape: tuple[int, ...]) -> Bytes:
        """(count, Y, X): `grid`, reduced and stretched over a picture of `shape`."""
        reduced = np.ascontiguousarray(((grid - self.mean) @ self.axes).transpose(2, 0, 1))
        return np.stack([squeeze(cv2.resize(plane, shape[1::-1])) for plane in reduced])
