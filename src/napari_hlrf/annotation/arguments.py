"""Checks on the frames, ids and directions that callers give."""

from collections.abc import Iterable
from typing import Any, get_args

import numpy as np

from napari_hlrf.annotation.edits import Direction
from napari_hlrf.annotation.plan import ID_LIMIT
from napari_hlrf.annotation.storage.schema import Ids
from napari_hlrf.errors import InputError


def frame_number(t: Any, length: int) -> int:
    """A negative number counts from the end."""
    if not isinstance(t, int | np.integer) or not -length <= t < length:
        raise InputError(f"There is no frame {t!r}: the video has frames 0 to {length - 1}.")
    return int(t) % length


def frame_numbers(frames: int | Iterable[int], length: int) -> list[int]:
    chosen = frames if isinstance(frames, Iterable) else [frames]
    return sorted({frame_number(t, length) for t in chosen})


def frame_range(frames: range | None, length: int) -> range:
    if frames is None:
        return range(length)
    if not isinstance(frames, range) or frames.step != 1:
        raise InputError(f"Frames are a range without gaps, such as range(30, 61), not {frames!r}.")
    if frames.start < 0 or frames.stop > length:
        raise InputError(
            f"The video has frames 0 to {length - 1}, which leaves out some of {frames}."
        )
    return frames


def object_id(label: Any) -> int:
    if not isinstance(label, int | np.integer) or not 0 < label < ID_LIMIT:
        raise InputError(f"An id is a whole number from 1 to {ID_LIMIT - 1}, not {label!r}.")
    return int(label)


def object_ids(ids: int | Iterable[int] | None) -> Ids | None:
    if ids is None:
        return None
    return frozenset(map(object_id, ids if isinstance(ids, Iterable) else [ids]))


def check_direction(direction: Any) -> None:
    if direction not in get_args(Direction):
        raise InputError(f"The direction is forward, backward or both, not {direction!r}.")
