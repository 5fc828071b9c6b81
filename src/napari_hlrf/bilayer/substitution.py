"""Background substitution: the foreground over a colour, an image, or its own frame blurred."""

from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np

from napari_hlrf.errors import InputError
from napari_hlrf.vision.types import Array

Backdrop = Literal["blur"] | float | Sequence[float] | Array


def substitute(frame: Array, mask: Array, backdrop: Backdrop, softness: float = 1.5) -> Array:
    """A (Y, X, C) frame with another background, in the frame's own type.

    `backdrop` is "blur", a value for each channel, or an image, which is stretched to fit.
    `softness` is the width of the edge, as the sigma of a Gaussian in pixels.
    """
    pixels, cover = frame.astype(np.float32), (mask > 0).astype(np.float32)
    if isinstance(backdrop, str):
        behind = _blurred_without(pixels, cover)
    else:
        behind = np.asarray(backdrop, np.float32)
        if behind.ndim >= 2:
            behind = _resized(np.atleast_3d(behind), mask.shape, cv2.INTER_LINEAR)
    if softness > 0:
        cover = cv2.GaussianBlur(cover, (0, 0), softness).astype(np.float32)
    mixed = behind + cover[..., None] * (pixels - behind)
    if frame.dtype.kind in "iu":
        mixed = mixed.round().clip(np.iinfo(frame.dtype).min, np.iinfo(frame.dtype).max)
    return mixed.astype(frame.dtype)


def check_backdrop(backdrop: Backdrop, channels: int) -> None:
    if isinstance(backdrop, str):
        if backdrop != "blur":
            raise InputError(f'The background is "blur", a colour or an image, not {backdrop!r}.')
        return
    shape = np.shape(backdrop)
    given = shape[-1] if len(shape) in (1, 3) else 1
    if len(shape) > 3 or given not in (1, channels):
        raise InputError(f"A background of shape {shape} does not fit {channels} channel(s).")


def _blurred_without(pixels: Array, cover: Array) -> Array:
    """The foreground is left out of the blur, or it would glow through."""
    height, width = cover.shape
    shrink = max(1, max(height, width) // 160)
    small = (max(1, height // shrink), max(1, width // shrink))
    share = (1.001 - cover)[..., None]
    weighted = _resized(np.dstack([pixels * share, share]), small, cv2.INTER_AREA)
    weighted = cv2.GaussianBlur(weighted, (0, 0), 4)
    return _resized(weighted[..., :-1] / weighted[..., -1:], cover.shape, cv2.INTER_LINEAR)


def _resized(image: Array, shape: tuple[int, ...], how: int) -> Array:
    planes = [cv2.resize(p, shape[::-1], interpolation=how) for p in np.moveaxis(image, -1, 0)]
    return np.dstack(planes)
