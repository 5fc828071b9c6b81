"""scikit-image's region properties, for all of a frame's objects at once.

`regionprops` itself takes longer for a hundred cells than propagating them does.
"""

import numpy as np

from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.types import Array, Labels

# Benkrid and Crookes' length for each pattern of an outline pixel's neighbours, as in `perimeter`.
_LENGTHS = np.zeros(50)
_LENGTHS[[5, 7, 15, 17, 25, 27]] = 1
_LENGTHS[[21, 33]] = np.sqrt(2)
_LENGTHS[[13, 23]] = (1 + np.sqrt(2)) / 2


def shape_of(labels: Labels, ids: Labels, boxes: Array, height: float, width: float) -> Array:
    """Area, perimeter, major and minor axis, eccentricity and orientation, a row for each id.

    `height` and `width` are a pixel's. The perimeter is defined for square pixels only.
    """
    area, perimeter, yy, yx, xx = _outline_and_moments(labels, ids, boxes, _LENGTHS).T
    yy, yx, xx = yy * height**2, yx * height * width, xx * width**2
    middle, gap = (yy + xx) / 2, np.hypot((yy - xx) / 2, yx)
    major, minor = middle + gap, np.maximum(middle - gap, 0)
    diagonal = np.where(yx > 0, np.pi / 4, -np.pi / 4)
    return np.column_stack(
        [
            area * height * width,
            perimeter * (width if height == width else np.nan),
            4 * np.sqrt(major),
            4 * np.sqrt(minor),
            np.sqrt(1 - np.divide(minor, major, out=np.ones(len(ids)), where=major > 0)),
            np.where(yy == xx, diagonal, np.arctan2(2 * yx, yy - xx) / 2),
        ]
    )


def intensity_of(image: Array, labels: Labels, ids: Labels, boxes: Array) -> Array:
    """Mean, minimum, maximum and sum of each channel, a row for each id. NaN is left out."""
    y, x, counts = _pixels(labels, ids, boxes)
    values, starts = image[y, x].astype(float), np.cumsum(counts) - counts
    known = ~np.isnan(values)
    counts = np.add.reduceat(known, starts, dtype=int)
    sums = np.where(counts, np.add.reduceat(np.where(known, values, 0), starts), np.nan)
    extremes = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    return np.stack([sums / counts, *extremes, sums], axis=2).reshape(len(ids), -1)


@kernel
def _pixels(labels: Labels, ids: Labels, boxes: Array) -> tuple[Array, Array, Array]:
    """The row and column of each object's pixels in turn, and how many each has."""
    places, counts, n = np.empty((2, labels.size), np.intp), np.zeros(len(ids), np.intp), 0
    for k in range(len(ids)):
        for y in range(boxes[k, 0], boxes[k, 2]):
            for x in range(boxes[k, 1], boxes[k, 3]):
                if labels[y, x] == ids[k]:
                    places[0, n], places[1, n] = y, x
                    counts[k] += 1
                    n += 1
    return places[0, :n], places[1, :n], counts


@kernel
def _outline_and_moments(labels: Labels, ids: Labels, boxes: Array, lengths: Array) -> Array:
    """In pixels: area, perimeter, and the covariances yy, yx and xx."""
    result = np.zeros((len(ids), 5))
    for k in range(len(ids)):
        top, left = boxes[k, 0] - 1, boxes[k, 1] - 1
        inside = np.zeros((boxes[k, 2] - top + 1, boxes[k, 3] - left + 1), np.uint8)
        edge, (height, width) = np.zeros(inside.shape, np.uint8), inside.shape
        n = sy = sx = syy = syx = sxx = 0
        for y in range(1, height - 1):
            for x in range(1, width - 1):
                if labels[top + y, left + x] == ids[k]:
                    inside[y, x] = 1
                    n, sy, sx = n + 1, sy + y, sx + x
                    syy, syx, sxx = syy + y * y, syx + y * x, sxx + x * x
        for y in range(1, height - 1):
            for x in range(1, width - 1):
                around = inside[y - 1, x] & inside[y + 1, x] & inside[y, x - 1] & inside[y, x + 1]
                edge[y, x] = inside[y, x] > around
        for y in range(1, height - 1):
            for x in range(1, width - 1):
                if edge[y, x]:
                    sides = corners = 0
                    for step in (-1, 1):
                        sides += int(edge[y + step, x]) + int(edge[y, x + step])
                        corners += int(edge[y + step, x - 1]) + int(edge[y + step, x + 1])
                    result[k, 1] += lengths[1 + 2 * sides + 10 * corners]
        area = result[k, 0] = float(n)
        result[k, 2] = (area * syy - float(sy) * sy) / area**2
        result[k, 3] = (area * syx - float(sy) * sx) / area**2
        result[k, 4] = (area * sxx - float(sx) * sx) / area**2
    return result
