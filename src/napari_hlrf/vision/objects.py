"""Where the objects of a label image are. The cost does not depend on how high the ids go."""

from typing import NamedTuple

import numpy as np

from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.types import Array, Labels


class Objects(NamedTuple):
    """One row per object, in order of id."""

    ids: Labels
    areas: Array
    centres: Array
    """(y, x)"""
    boxes: Array
    """(y0, x0, y1, x1), the ends exclusive"""
    spreads: Array
    """The covariance of its pixels: (yy, yx, xx)"""

    @property
    def radii(self) -> Array:
        """The radius of a disk of each object's area."""
        return np.sqrt(self.areas / np.pi)


def find_objects(labels: Array) -> Objects:
    """Measure every object of a 2D label image."""
    runs = _runs(np.ascontiguousarray(labels))
    ids, rows = np.unique(runs[:, 0], return_inverse=True)
    areas, sums, boxes = _add_up(runs, rows, len(ids))
    centres, squares = np.hsplit(sums / areas[:, None], [2])
    spreads = squares - centres[:, [0, 0, 1]] * centres[:, [0, 1, 1]]
    return Objects(ids.astype(np.uint32), areas, centres, boxes, spreads)


def relabel(labels: Array, old: Array, new: Array) -> Array:
    """Give the ids `old` the values `new`, and every other id 0. The result has `new`'s type."""
    order = np.argsort(old)
    return _relabel(np.ascontiguousarray(labels), old[order].astype(np.int64), new[order])


def touching_pairs(labels: Array) -> Array:
    """(N, 2): the pairs of objects that touch, lower id first."""
    return np.unique(_touches(np.ascontiguousarray(labels)), axis=0)


@kernel
def _touches(labels: Array) -> Array:
    pairs = [(np.int64(0), np.int64(0))]
    for y in range(labels.shape[0]):
        row, below = labels[y], labels[min(y + 1, len(labels) - 1)]
        for x in range(len(row) if row.max() else 0):
            if row[x]:
                for other in (row[min(x + 1, len(row) - 1)], below[x]):
                    if other and other != row[x]:
                        pair = (np.int64(min(other, row[x])), np.int64(max(other, row[x])))
                        if pair != pairs[-1]:
                            pairs.append(pair)
    return np.array(pairs)[1:]


@kernel
def paint_ellipses(labels: Array, values: Array, centres: Array, spreads: Array) -> None:
    """Paint ellipses with these moments on unlabelled ground. Where two meet, the nearer wins."""
    nearest = np.where(labels == 0, np.float32(4), np.float32(-1))
    for k in range(len(values)):
        (cy, cx), (yy, yx, xx) = centres[k], spreads[k]
        tall, wide, size = 2 * np.sqrt(yy) + 1, 2 * np.sqrt(xx) + 1, yy * xx - yx * yx + 1e-6
        for y in range(max(int(cy - tall), 0), min(int(cy + tall + 1), labels.shape[0])):
            for x in range(max(int(cx - wide), 0), min(int(cx + wide + 1), labels.shape[1])):
                dy, dx = y - cy, x - cx
                distance = (xx * dy * dy - 2 * yx * dy * dx + yy * dx * dx) / size
                if distance < nearest[y, x]:
                    labels[y, x], nearest[y, x] = values[k], distance


@kernel
def _runs(labels: Array) -> Array:
    """(id, y, x0, x1) of each horizontal run of an object."""
    height, width = labels.shape
    count = 0
    for y in range(height):
        row = labels[y]
        changes = 1
        for x in range(width - 1):
            changes += row[x] != row[x + 1]
        count += changes
    runs, count = np.empty((count, 4), np.int64), 0
    for y in range(height):
        row, start = labels[y], 0
        if not row.max():
            continue
        for x in range(1, width + 1):
            if x == width or row[x] != row[start]:
                if row[start]:
                    runs[count, 0], runs[count, 1] = row[start], y
                    runs[count, 2], runs[count, 3] = start, x
                    count += 1
                start = x
    return runs[:count]


@kernel
def _add_up(runs: Array, rows: Array, count: int) -> tuple[Array, Array, Array]:
    areas, sums = np.zeros(count, np.int64), np.zeros((count, 5))
    boxes = np.zeros((count, 4), np.int64)
    boxes[:, :2] = 1 << 40
    for i in range(len(runs)):
        k, y, x0, x1 = rows[i], runs[i, 1], runs[i, 2], runs[i, 3]
        n, x = x1 - x0, (x0 + x1 - 1) / 2
        areas[k] += n
        for j, moment in enumerate((1.0 * y, x, y * y + 1 / 12, y * x, x * x + n * n / 12)):
            sums[k, j] += n * moment
        boxes[k, 0], boxes[k, 1] = min(boxes[k, 0], y), min(boxes[k, 1], x0)
        boxes[k, 2], boxes[k, 3] = y + 1, max(boxes[k, 3], x1)
    return areas, sums, boxes


@kernel
def _relabel(labels: Array, old: Array, new: Array) -> Array:
    result = np.zeros(labels.shape, new.dtype)
    for y in range(labels.shape[0]):
        row, last, place = labels[y], 0, -1
        if not row.max():
            continue
        for x in range(len(row)):
            if row[x] != last:
                last = int(np.int64(row[x]))
                place = int(np.searchsorted(old, last))
                if place == len(old) or old[place] != last:
                    place = -1
            if place >= 0:
                result[y, x] = new[place]
    return result
