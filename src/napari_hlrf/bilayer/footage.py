"""Frames of any type as the pictures that the method works on: three planes of bytes."""

from dataclasses import dataclass

import cv2
import numpy as np

from napari_hlrf.errors import InputError
from napari_hlrf.vision.intensity import as_floats
from napari_hlrf.vision.types import Array, Bytes, Frames


@dataclass(frozen=True)
class Footage:
    """Reads a video's frames at the working size."""

    frames: Frames
    shape: tuple[int, int]
    """Of the video's frames."""
    size: tuple[int, int]
    """Of the pictures."""
    channels: tuple[int, int, int]
    levels: tuple[float, float]
    """The values that become 0 and 255."""

    @classmethod
    def fit(cls, frames: Frames, pixels: int, channels: tuple[int, int, int] | None) -> "Footage":
        """For pictures of at most `pixels` pixels. By default, of the liveliest channels."""
        first = frames.read(0)
        height, width, count = first.shape
        shrink = min(1.0, (pixels / (height * width)) ** 0.5)
        size = (max(1, round(height * shrink)), max(1, round(width * shrink)))
        if channels is not None and max(channels) >= count > 1:
            raise InputError(
                f"The model reads {max(channels) + 1} channels; the video has {count}."
            )
        if count == 1 or frames.rgb:
            channels = (0, 0, 0) if count == 1 else (0, 1, 2)
        if channels is not None and first.dtype == np.uint8:
            return cls(frames, (height, width), size, channels, (0, 255))

        # The median filter takes out hot pixels.
        some = np.array(
            [
                [cv2.medianBlur(_shrunk(p, size), 3) for p in np.moveaxis(frames.read(t), -1, 0)]
                for t in spread(len(frames), 8)
            ],
            np.float32,
        )
        channels = channels or _liveliest(some)
        used = some[:, channels]
        low, high = float(used.min()), float(used.max())
        # Some room below the darkest value keeps ratios of brightness meaningful.
        low = max(low - (high - low) / 4, min(low, 0))
        return cls(frames, (height, width), size, channels, (low, high if high > low else low + 1))

    def picture(self, t: int) -> Bytes:
        """Frame `t` as (3, Y, X)."""
        frame, (low, high) = self.frames.read(t), self.levels
        if frame.dtype == np.uint8 and frame.shape[2] == 3:
            planes = dict(enumerate(cv2.split(_shrunk(frame, self.size))))
        else:
            planes = {c: _shrunk(frame[..., c], self.size) for c in set(self.channels)}
        picture = np.stack([planes[c] for c in self.channels])
        if picture.dtype == np.uint8 and (low, high) == (0, 255):
            return picture
        scaled = (picture - np.float32(low)) * np.float32(255 / (high - low))
        return scaled.clip(0, 255).round().astype(np.uint8)


def spread(length: int, count: int) -> list[int]:
    """At most `count` frame numbers, evenly from the first to the last."""
    return np.unique(np.linspace(0, length - 1, count).round().astype(int)).tolist()


def _shrunk(image: Array, size: tuple[int, int]) -> Array:
    if image.dtype != np.uint8:
        image = as_floats(image)
    # Halving is OpenCV's fast case, and from under twice the size plain interpolation will do.
    while image.shape[0] >= 2 * size[0] and image.shape[1] >= 2 * size[1]:
        half = (image.shape[1] // 2, image.shape[0] // 2)
        image = cv2.resize(image, half, interpolation=cv2.INTER_LINEAR)
    return image if image.shape[:2] == size else cv2.resize(image, size[::-1])


def _liveliest(some: Array) -> tuple[int, int, int]:
    """Up to three channels of (N, C, Y, X) whose largest changes stand out of their noise."""
    change = np.abs(some - np.median(some, axis=0))
    usual, largest = np.quantile(change, [0.7, 0.9995], axis=(0, 2, 3))
    life = largest / (usual + 1e-3 * largest + 1e-12)
    best = sorted(c for c in np.argsort(-life)[:3].tolist() if life[c] >= life.max() / 2)
    first, second, third = (best * 3)[:3]
    return first, second, third
