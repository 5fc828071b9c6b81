"""Where the objects of a label image are. The cost does not depend on how high the ids go."""

from typing import NamedTuple

import numpy as np

from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.runs import find_runs, once_if_read_only, paint_runs, touching_runs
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


@once_if_read_only
def find_objects(labels: Array) -> Objects:
    """Measure every object of a 2D label image."""
    runs = find_runs(labels)
    ids = np.unique(runs[:, 0])
    areas, sums, boxes = _add_up(runs, ids)
    centres, squares = sums[:, :2] / areas[:, None], sums[:, 2:] / areas[:, None]
    spreads = squares - centres[:, [0, 0, 1]] * centres[:, [0, 1, 1]]
    return Objects(ids.astype(np.uint32), areas, centres, boxes, spreads)


def relabel(labels: Array, old: Array, new: Array) -> Array:
    """Give the ids `old` the values `new`, and every other id 0. The result has `new`'s type."""
    order, result = np.argsort(old), np.zeros(labels.shape, new.dtype)
    paint_runs(find_runs(labels), old[order].astype(np.int64), new[order], result)
    return result


def touching_pairs(labels: Array) -> Array:
    """(N, 2): the pairs of objects that touch, lower id first."""
    pairs = touching_runs(find_runs(labels))
    return np.unique(pairs, axis=0) if len(pairs) > 1 else pairs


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
def _add_up(runs: Array, ids: Array) -> tuple[Array, Array, Array]:
    count = len(ids)
    areas, sums = np.zeros(count, np.int64), np.zeros((count, 5))
    boxes = np.zeros((count, 4), np.int64)
    boxes[:, :2] = 1 << 40
    for i in range(len(runs)):
        k, y, x0, x1 = np.searchsorted(ids, runs[i, 0]), runs[i, 1], runs[i, 2], runs[i, 3]
        n, x = x1 - x0, (x0 + x1 - 1) / 2
        areas[k] += n
        for j, moment in enumerate((1.0 * y, x, y * y + 1 / 12, y * x, x * x + n * n / 12)):
            sums[k, j] += n * moment
        boxes[k, 0], boxes[k, 1] = min(boxes[k, 0], y), min(boxes[k, 1], x0)
        boxes[k, 2], boxes[k, 3] = y + 1, max(boxes[k, 3], x1)
    return areas, sums, boxes
