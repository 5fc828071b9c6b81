"""Bring frames of any type and brightness to one scale."""

from typing import NamedTuple

import cv2
import numpy as np

from napari_hlrf.vision.types import Array, Bytes, Floats, Mask

SAMPLES = 128
"""Statistics of a frame are taken on about this many pixels along each side."""


class Contrast(NamedTuple):
    """For each channel, how far objects stand out from the frame's median."""

    objects: Floats
    noise: Floats

    @property
    def weights(self) -> Floats:
        """Weights that sum to 1, and favour the channels in which the objects show."""
        clarity = (self.objects / self.noise) ** 2
        return np.asarray(clarity / clarity.sum(), np.float32)


def as_floats(frame: Array) -> Floats:
    """A (Y, X, C) frame as float32. Pixels that hold no number get the median."""
    if frame.dtype.kind != "f":
        return frame.astype(np.float32)
    finite = np.abs(frame) < np.float32(1e30)
    if not finite.all():
        frame = np.where(finite, frame, np.median(frame[finite]) if finite.any() else 0)
    return frame.astype(np.float32)


def thin_out(image: Array) -> Array:
    """An evenly spread sample of `image`, itself an image."""
    return image[:: max(image.shape[0] // SAMPLES, 1), :: max(image.shape[1] // SAMPLES, 1)]


def median_level(image: Array) -> Floats:
    """The median of each channel of a (Y, X, C) image."""
    sample = thin_out(image)[::2, ::2]
    return np.asarray(np.median(sample.reshape(-1, image.shape[2]), axis=0), np.float32)


def object_contrast(values: Array, level: Floats) -> Floats:
    """For each channel, how far the stronger of the objects' (N, C) pixels lie from `level`."""
    distances = np.abs(values[:: len(values) // 4096 + 1] - level)
    rank = int(0.75 * len(distances))
    return np.asarray(np.partition(distances, rank, axis=0)[rank], np.float32)


def measure_contrast(image: Array, objects: Mask) -> Contrast:
    """The contrast of a (Y, X, C) image with `objects` on it."""
    level, sample = median_level(image), thin_out(image).astype(np.float32)
    pixels = image[objects] if objects.any() else sample.reshape(-1, len(level))
    steps = np.abs(np.diff(sample, axis=1, append=sample[:, :1])).reshape(-1, len(level))
    # The floor is for drawn and flat images, which have no noise at all.
    noise = np.median(steps, axis=0) + 1e-3 * np.ptp(sample, axis=(0, 1)) + 1e-12
    strength = np.maximum(object_contrast(pixels, level), noise)
    return Contrast(strength.astype(np.float32), noise.astype(np.float32))


def is_colour(frame: Array) -> bool:
    """Whether an RGB frame has any colour. Grey cameras often save three equal channels."""
    sample = thin_out(frame).astype(np.float32)
    return bool(np.ptp(sample, axis=2).max() > 0.02 * np.ptp(sample))


def to_bytes(rgb: Array, white: float) -> Bytes:
    """8-bit RGB, from RGB in which `white` is full brightness."""
    if rgb.dtype != np.uint8 or white != 255:
        rgb = cv2.convertScaleAbs(np.maximum(rgb, 0), alpha=255 / white)
    return rgb


def to_lab(rgb: Array, white: float = 255) -> Bytes:
    """Lab in OpenCV's 8-bit form, from RGB in which `white` is full brightness."""
    return np.asarray(cv2.cvtColor(to_bytes(rgb, white), cv2.COLOR_RGB2Lab), np.uint8)
