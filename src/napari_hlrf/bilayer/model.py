"""A trained foreground model, and its file: a NumPy .npz of plain arrays."""

import io
import zipfile
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from napari_hlrf.bilayer.classifier import Classifier
from napari_hlrf.bilayer.crf import Weights
from napari_hlrf.bilayer.motons import LEVELS, MOTONS
from napari_hlrf.bilayer.settings import ForegroundSettings
from napari_hlrf.errors import InputError
from napari_hlrf.vision.types import Bytes

FORMAT = 1
LARGEST = 16_000_000
"""Bytes, unpacked. The largest model that can be trained has about a tenth of this."""


@dataclass(frozen=True, eq=False)
class ForegroundModel:
    """What was learnt of the foreground. It holds no background: each video gives its own."""

    settings: ForegroundSettings
    pixels: int
    """Larger frames are shrunk to this many pixels."""
    channels: tuple[int, int, int]
    motons: Bytes
    classifier: Classifier
    weights: Weights
    labelled: bool
    """Whether labels taught it where an object ends."""

    def to_bytes(self) -> bytes:
        """The model's file, which is the same whenever it is made."""
        packed = io.BytesIO()
        np.savez_compressed(
            packed,
            allow_pickle=False,
            hlrf_foreground_format=FORMAT,
            settings=self.settings.model_dump_json(),
            pixels=self.pixels,
            channels=self.channels,
            labelled=self.labelled,
            motons=self.motons,
            weights=np.array(self.weights, np.float64),
            **self.classifier._asdict(),
        )
        return packed.getvalue()

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to `path`, replacing a file that is there."""
        path = Path(path)
        partial = path.with_name(f".{path.name}.partial")
        try:
            partial.write_bytes(self.to_bytes())
            partial.replace(path)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None
        finally:
            if partial.exists():
                partial.unlink()

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "ForegroundModel":
        """Read a saved model. Nothing in the file is run."""
        damaged = InputError(f"{path} is not a foreground model, or it is damaged.")
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > LARGEST:
                    raise damaged
            with np.load(path, allow_pickle=False) as arrays:
                if arrays["hlrf_foreground_format"].item() > FORMAT:
                    raise InputError(f"{path} is from a newer release. Upgrade napari-hlrf.")
                first, second, third = map(int, arrays["channels"])
                model = cls(
                    ForegroundSettings.model_validate_json(str(arrays["settings"])),
                    int(arrays["pixels"]),
                    (first, second, third),
                    arrays["motons"],
                    Classifier(*(arrays[name] for name in Classifier._fields)),
                    Weights(*map(float, arrays["weights"])),
                    bool(arrays["labelled"]),
                )
        except InputError:
            raise
        except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        except Exception:  # zipfile, zlib and NumPy each have their own ways to refuse a file.
            raise damaged from None
        if not model._is_valid():
            raise damaged
        return model

    def _is_valid(self) -> bool:
        return (
            (self.motons.shape, self.motons.dtype) == ((LEVELS, LEVELS), np.uint8)
            and self.motons.max() < MOTONS
            and 0 < self.pixels <= 4_000_000
            and min(self.channels) >= 0
            and all(0 <= weight <= 1000 for weight in self.weights)
            and self.weights.damping <= 1
            and self.classifier.is_valid()
        )
