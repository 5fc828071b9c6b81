"""A user's image and prompts, checked and brought to one form."""

from typing import Any

import numpy as np

from napari_hlrf.errors import InputError
from napari_hlrf.vision.types import Array
from napari_hlrf.vision.windows import Window

MOST_CHANNELS = 16


def as_image(image: Any) -> Array:
    """(Y, X, C), from that or from (Y, X)."""
    shape = np.shape(image)
    if len(shape) not in (2, 3) or 0 in shape or shape[2:] > (MOST_CHANNELS,):
        raise InputError(
            f"The image must be one frame, (Y, X) or (Y, X, C) with up to {MOST_CHANNELS} "
            f"channels last, but its shape is {shape}."
        )
    pixels = np.atleast_3d(np.asarray(image))
    if pixels.dtype.kind not in "biuf":
        raise InputError(f"The image must hold real numbers, but its type is {pixels.dtype}.")
    return pixels


def as_points(points: Any, shape: tuple[int, int], name: str) -> Array:
    """(N, 2): the pixels that the (y, x) `points` lie on."""
    places = _numbers(() if points is None else points, f"{name} must be a list of (y, x) points")
    if places.size and (places.ndim > 2 or places.shape[-1:] != (2,)):
        raise InputError(f"{name} must be a list of (y, x) points, but has shape {places.shape}.")
    pixels = np.floor(places.reshape(-1, 2) + 0.5)
    astray = ~Window(0, 0, *shape).holds(pixels)
    if astray.any():
        y, x = pixels[astray][0]
        raise InputError(f"The point (y={y:g}, x={x:g}) is not on the image, of shape {shape}.")
    return pixels.astype(int)


def as_box(box: Any, shape: tuple[int, int]) -> Window:
    """The part of a (y0, x0, y1, x1) box that is on the image. Its corners may be in any order."""
    corners = _numbers(box, "The box must be four numbers, (y0, x0, y1, x1)")
    if corners.size != 4:
        raise InputError(f"The box must be four numbers, (y0, x0, y1, x1), not {corners.size}.")
    ends = np.sort(corners.reshape(2, 2), axis=0).round().clip(0, shape)
    window = Window(*ends.astype(int).ravel().tolist())
    if not window.area:
        raise InputError(f"The box {box} holds no pixel of the image, of shape {shape}.")
    return window


def as_layer(layer: Any, shape: tuple[int, int], name: str) -> Array:
    """A mask or ids, one for each pixel of the image."""
    if np.shape(layer) != shape:
        raise InputError(f"{name} has shape {np.shape(layer)}, but the image has {shape}.")
    values = np.asarray(layer)
    if values.dtype.kind not in "biu" or values.min() < 0 or values.max() >= 2**32:
        raise InputError(f"{name} must hold booleans, or integer ids from 0 to 4,294,967,295.")
    return values.astype(np.uint32)


def _numbers(values: Any, wanted: str) -> Array:
    try:
        numbers = np.asarray(values, float)
    except (TypeError, ValueError):
        raise InputError(f"{wanted}.") from None
    if not np.isfinite(numbers).all():
        raise InputError(f"{wanted}, and none may be NaN or infinite.")
    return numbers
