"""Any mask that a user may have, as ids."""

from typing import Any

import numpy as np

from napari_hlrf.errors import InputError
from napari_hlrf.vision.types import Array, Labels

_HIGHEST_ID = int(np.iinfo(np.uint32).max)


def as_ids(mask: Any, frame_shape: tuple[int, ...] | None = None) -> Labels:
    """One frame's mask as a new (Y, X) array of uint32 ids.

    Whole numbers of any type are kept as they are. In a colour mask, black or transparent is
    background, a grey is its own level, and any other colour is the id 0xRRGGBB.
    """
    array = np.asarray(mask)
    if array.dtype.kind not in "biuf":
        raise InputError(f"Labels must be whole numbers, not {array.dtype}.")
    given = array.shape
    while array.ndim > 2 and array.shape[0] == 1 and array.shape[:2] != frame_shape:
        array = array[0]
    if array.ndim == 3 and array.shape[2] <= 4 and frame_shape in (None, array.shape[:2]):
        array = _from_colours(array)
    if array.ndim != 2 or frame_shape not in (None, array.shape):
        raise InputError(_mismatch(given, frame_shape))
    if array.dtype.kind == "f":
        array = np.where(np.isnan(array), 0, array)
        if (array != np.rint(array)).any():
            raise InputError(
                "The labels have fractions, so they are not ids. If they are probabilities, "
                "threshold them; if they were resized, use nearest-neighbour."
            )
    if array.dtype.kind in "if" and array.size and array.min() < 0:
        raise InputError(f"The labels have the negative id {array.min():g}. Background is 0.")
    if not np.can_cast(array.dtype, np.uint32) and float(array.max(initial=0)) > _HIGHEST_ID:
        raise InputError(f"The labels have the id {array.max()}; the highest is {_HIGHEST_ID}.")
    return array.astype(np.uint32, order="C")


def _from_colours(array: Array) -> Array:
    if array.shape[2] in (2, 4):
        array = array[..., :-1] * (array[..., -1:] != 0)
    if (array == array[..., :1]).all():
        return array[..., 0]
    if array.dtype != np.uint8:
        raise InputError(f"A colour mask must be 8-bit, but this one is {array.dtype}.")
    red, green, blue = np.moveaxis(array.astype(np.uint32), 2, 0)
    return np.where((red == green) & (red == blue), red, red << 16 | green << 8 | blue)


def _mismatch(given: tuple[int, ...], wanted: tuple[int, ...] | None) -> str:
    if wanted is None:
        return f"The labels of one frame must be (Y, X), but their shape is {given}."
    text = f"The labels have the shape {given}, but the video's frames have {tuple(wanted)}."
    if given == wanted[::-1]:
        return f"{text} Their axes are swapped, or they were drawn on a frame that was not upright."
    if given[-2:] == wanted:
        return f"{text} Give one frame's labels at a time."
    return text
