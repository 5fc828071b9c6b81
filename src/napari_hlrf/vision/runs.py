"""A label image as its horizontal runs, so that only one pass follows the size of the frame."""

import weakref
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

import numpy as np

from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.types import Array

Value = TypeVar("Value")
CHUNK = 64
"""So many pixels are checked for a change at once."""


def once_if_read_only(measure: Callable[[Array], Value]) -> Callable[[Array], Value]:
    """Keep what `measure` gives for a read-only array while that lives. Do not write to it."""
    known: dict[int, Value] = {}

    @wraps(measure)
    def remembered(labels: Array) -> Value:
        if labels.flags.writeable or not labels.flags.owndata:
            return measure(labels)
        if id(labels) not in known:
            known[id(labels)] = measure(labels)
            weakref.finalize(labels, known.pop, id(labels), None)
        return known[id(labels)]

    return remembered


@once_if_read_only
def find_runs(labels: Array) -> Array:
    """(N, 4): the (id, y, x0, x1) of each run of an object, in reading order."""
    # One compiled version serves read-only and writable images.
    image = np.ascontiguousarray(labels).view()
    image.flags.writeable = False
    return _scan(image)


@kernel
def _scan(labels: Array) -> Array:
    height, width = labels.shape
    runs, count = np.empty((4 * width, 4), np.int64), 0
    for y in range(height):
        if count + width > len(runs):
            runs = np.concatenate((runs, np.empty_like(runs)))
        count = _scan_row(labels[y], y, runs, count)
    return runs[:count]


@kernel
def _scan_row(row: Array, y: int, runs: Array, count: int) -> int:
    start, current, width = np.uint64(0), row[0], np.uint64(len(row))
    for first in range(0, len(row), CHUNK):
        # Unsigned indices let this loop vectorise.
        x0, changes = np.uint64(first), False
        length = min(np.uint64(CHUNK), width - x0)
        for i in range(length):
            changes |= row[x0 + i] != current
        for i in range(length if changes else np.uint64(0)):
            if row[x0 + i] != current:
                runs[count, 0], runs[count, 1] = current, y
                runs[count, 2], runs[count, 3] = start, x0 + i
                count += current != 0
                start, current = x0 + i, row[x0 + i]
    runs[count, 0], runs[count, 1], runs[count, 2], runs[count, 3] = current, y, start, width
    return count + (current != 0)


@kernel
def paint_runs(runs: Array, old: Array, new: Array, out: Array) -> None:
    """Paint each run of the sorted ids `old` into `out`, with that id's value in `new`."""
    for i in range(len(runs)):
        place = np.searchsorted(old, runs[i, 0])
        if place < len(old) and old[place] == runs[i, 0]:
            out[runs[i, 1], runs[i, 2] : runs[i, 3]] = new[place]


@kernel
def touching_runs(runs: Array) -> Array:
    """(N, 2): the ids of the runs of different objects that share a side, lower id first."""
    pairs, above = [(np.int64(0), np.int64(0))], 0
    for i in range(len(runs)):
        label, y, x0, x1 = runs[i, 0], runs[i, 1], runs[i, 2], runs[i, 3]
        while runs[above, 1] < y - 1 or (runs[above, 1] == y - 1 and runs[above, 3] <= x0):
            above += 1
        end = above
        while runs[end, 1] == y - 1 and runs[end, 2] < x1:
            end += 1
        beside = i > 0 and runs[i - 1, 1] == y and runs[i - 1, 3] == x0
        for j in range(above, end + beside):
            other = runs[j if j < end else i - 1, 0]
            pair = (min(label, other), max(label, other))
            if other != label and pair != pairs[-1]:
                pairs.append(pair)
    return np.array(pairs)[1:]
