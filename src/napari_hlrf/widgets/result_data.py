"""The array behind the result layer: it shows what the store holds, and hands strokes to it."""

import time
from math import prod
from typing import Any

import numpy as np
import psutil
import zarr

from napari_hlrf.annotation import Annotation
from napari_hlrf.annotation.edits import Direction
from napari_hlrf.errors import InputError
from napari_hlrf.vision.types import Array, Labels

DENSE_COPY_BYTES = 256 * 2**20


class ResultData:
    """An `Annotation` as the data of a Labels layer. Reading never computes or waits.

    `shape` is the image layer's. Along its axes other than time, Y and X, such as the channels,
    every index shows the same labels.
    """

    dtype = np.dtype(np.uint32)

    def __init__(
        self, work: Annotation, shape: tuple[int, ...] | None = None, time_axis: int = 0
    ) -> None:
        self.work, self.time_axis = work, time_axis
        self.shape = tuple(int(n) for n in shape or work.shape)
        self.ndim, self.size = len(self.shape), prod(self.shape)
        self.stroke_direction: Direction = "forward"
        self.gathers_dabs = False
        """Whether writes wait for `commit`, so that a stroke is one edit."""
        self.written_at = 0.0
        self._drafts: dict[int, tuple[Labels, Labels]] = {}
        self._last_read: dict[int, Labels] = {}

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        return self._read(key)

    def __setitem__(self, key: Any, values: Any) -> None:
        times, rows, columns = self._places(key)
        values = np.broadcast_to(np.asarray(values, self.dtype), times.shape)
        # napari reads a box, paints in it and writes it all back. If a run replaced the frame in
        # between, the unpainted part of the box must not count as the user's.
        is_box = isinstance(key, tuple) and all(isinstance(part, slice) for part in key)
        seen = self._last_read if is_box else {}
        for t in np.unique(times).tolist():
            if t not in self._drafts:
                before = seen[t] if t in seen else self.work.stored(t)
                self._drafts[t] = before, before.copy()
            here = times == t
            self._drafts[t][1][rows[here], columns[here]] = values[here]
        self._last_read, self.written_at = {}, time.monotonic()
        if not self.gathers_dabs:
            self.commit()

    @property
    def drafting(self) -> bool:
        return bool(self._drafts)

    def commit(self) -> None:
        """Store the pixels that the writes changed, as one edit. If that fails, they are kept."""
        if not self._drafts:
            return
        with self.work.one_step("stroke"):
            for t, (before, after) in list(self._drafts.items()):
                if (changed := before != after).any():
                    self.work.paint(t, changed, after[changed], self.stroke_direction)
                del self._drafts[t]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[...], dtype)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        """A duplicate is a plain array, compressed if it is large, with no tie to the store."""
        if self.size * self.dtype.itemsize <= DENSE_COPY_BYTES:
            return self[...]
        chunks = (1,) * (self.ndim - 2) + self.shape[-2:]
        duplicate = zarr.zeros(self.shape, chunks=chunks, dtype=self.dtype)
        timeline = self.work.timeline()
        for t in np.flatnonzero((timeline.status > 0) | timeline.keyframes):
            key = (slice(None),) * self.time_axis + (int(t),)
            duplicate[key] = self[key]
        return duplicate

    def _frame(self, t: int) -> Labels:
        if t in self._drafts:
            return self._drafts[t][1]
        # napari may still draw a layer that has just been removed.
        frame = np.zeros(self.shape[-2:], self.dtype) if self.work.closed else self.work.stored(t)
        self._last_read = {t: frame}
        return frame

    def _places(self, key: Any) -> list[Array]:
        """The frame, row and column of each element that `key` selects; views, for a box."""
        grid = np.indices(self.shape, np.int32, sparse=True)
        return [np.broadcast_to(grid[axis], self.shape)[key] for axis in (self.time_axis, -2, -1)]

    def _read(self, key: Any) -> Any:
        times, rows, columns = self._places(key)
        if times.size * self.dtype.itemsize > psutil.virtual_memory().available / 2:
            raise InputError(
                "These labels do not fit in memory all at once. "
                "View them frame by frame, and save them with Export in the HLRF dock."
            )
        result = np.empty(times.shape, self.dtype)
        if (box := _as_box(key, self.ndim)) is None:
            for t in np.unique(times).tolist():
                here = times == t
                result[here] = self._frame(t)[rows[here], columns[here]]
        else:
            whole = result.reshape([len(range(n)[s]) for n, s in zip(self.shape, box, strict=True)])
            wanted = range(self.shape[self.time_axis])[box[self.time_axis]]
            for t, part in zip(wanted, np.moveaxis(whole, self.time_axis, 0), strict=True):
                part[...] = self._frame(t)[box[-2:]]
        return result[()]


def _as_box(key: Any, ndim: int) -> tuple[slice, ...] | None:
    """A slice for each axis, or None if `key` holds arrays."""
    parts = key if isinstance(key, tuple) else (key,)
    box: list[slice] = []
    for part in parts:
        if part is Ellipsis:
            box += [slice(None)] * (ndim - len(parts) + 1)
        elif isinstance(part, int | np.integer):
            box.append(slice(part, part + 1 or None))
        elif isinstance(part, slice):
            box.append(part)
        else:
            return None
    return (*box, *[slice(None)] * (ndim - len(box)))
