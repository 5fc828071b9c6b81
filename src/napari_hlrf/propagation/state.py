"""What a step hands to the next, as the bytes that are stored with each frame."""

import io
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Self

import numpy as np

from napari_hlrf.propagation.tracks import TRACK
from napari_hlrf.vision.types import Array

VERSION = b"1"
"""A state is only a hint, so one of another version is dropped and its labels still serve."""
HABIT = np.dtype([("id", "<u4"), ("doubt", "<f4")])


def _empty(*shape: int, dtype: np.dtype | type = np.int64) -> Callable[[], Array]:
    return partial(np.zeros, (0, *shape), dtype)


@dataclass(frozen=True)
class State:
    course: Array = field(default_factory=_empty())
    """The direction of the run, the working factor, and the last frame that was not blank."""
    tracks: Array = field(default_factory=_empty(dtype=TRACK))
    fade: Array = field(default_factory=_empty())
    """The fade to see the next frame with."""
    recalled: Array = field(default_factory=_empty())
    """Earlier frames whose ground is compared with the next frame's,"""
    clear: Array = field(default_factory=_empty(0, 0, dtype=np.uint8))
    """where each showed it,"""
    cameras: Array = field(default_factory=_empty(3, 3, dtype=np.float64))
    """and the homography from this frame to each."""
    crop: Array = field(default_factory=_empty())
    """For deep features: the part of the frame that was encoded."""
    trace: Array = field(default_factory=_empty(0, 2, dtype=np.float32))
    """For the paper's method: a coarse map of the way back to the keyframe."""
    habits: Array = field(default_factory=_empty(dtype=HABIT))
    """How doubtful each object has been of late."""

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        for entry in fields(self):
            array = getattr(self, entry.name)
            file.write(np.array(array.shape, "<i4").tobytes() + array.tobytes())
        return VERSION + zlib.compress(file.getvalue(), 1)

    @classmethod
    def from_bytes(cls, stored: bytes, direction: int, factor: int) -> Self:
        """The stored state, if a run in this `direction` and at this `factor` made it."""
        blank, arrays = cls(), []
        if not stored.startswith(VERSION):
            return blank
        file = io.BytesIO(zlib.decompress(stored[len(VERSION) :]))
        for entry in fields(cls):
            like = getattr(blank, entry.name)
            shape = np.frombuffer(file.read(4 * like.ndim), "<i4")
            if not len(shape):  # A state from before this field was added.
                break
            values = np.frombuffer(file.read(shape.prod() * like.itemsize), like.dtype)
            arrays.append(values.reshape(shape))
        state = cls(*arrays)
        return state if state.course[:2].tolist() == [direction, factor] else blank
