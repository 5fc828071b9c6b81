"""The questions that a stump can ask of a pixel. Each is a row of `WIDTH` whole numbers.

SHAPE  kind, then twice: moton, top, left, bottom, right. The paper's difference of two counts.
PROBE  kind, plane, dy, dx: a plane's value at an offset.
PAIR   kind, plane, dy, dx, dy, dx: the difference of two such values.
"""

import numpy as np

from napari_hlrf.bilayer.cues import PLANES, Cues
from napari_hlrf.bilayer.motons import MOTONS
from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.types import Array, Bytes

SHAPE, PROBE, PAIR = range(3)
WIDTH = 11
WINDOW = 80
"""Half the side of the paper's detection window, in counted motons."""


def shape_filters(count: int, rng: np.random.Generator) -> Array:
    """Random pairs of rectangles, from next to the pixel to as wide as the detection window."""
    reach = np.geomspace(2, WINDOW, 64)[rng.integers(64, size=(count, 2, 1, 1))]
    corners = np.sort((rng.uniform(-1, 1, (count, 2, 2, 2)) * reach).round(), axis=2)
    corners[:, :, 1] += 1
    boxes = np.dstack([rng.integers(MOTONS, size=(count, 2)), corners.reshape(count, 2, 4)])
    return np.c_[np.full(count, SHAPE), boxes.reshape(count, -1)].astype(np.int16)


def appearance_filters(count: int, rng: np.random.Generator) -> Array:
    """Random probes of the planes. A third are on the pixel itself, and most others near it."""
    filters = np.zeros((count, WIDTH), np.int16)
    filters[:, 0] = np.where(rng.random(count) < 0.2, PAIR, PROBE)
    filters[:, 1] = np.arange(count) % PLANES
    reach = np.geomspace(1.5, 32, 64)[rng.integers(64, size=(count, 1))]
    filters[:, 2:6] = (rng.uniform(-1, 1, (count, 4)) * reach).round()
    filters[: count // 3, 2:4] = 0
    return filters


def are_valid(filters: Array) -> bool:
    """Whether every row names a kind, and motons or a plane, that exist."""
    kinds, shapes = filters[:, 0], filters[:, 0] == SHAPE
    return bool(
        np.isin(kinds, (SHAPE, PROBE, PAIR)).all()
        and np.isin(filters[shapes][:, [1, 6]], range(MOTONS)).all()
        and np.isin(filters[~shapes, 1], range(PLANES)).all()
    )


def responses(filters: Array, cues: Cues, y: Array, x: Array) -> Array:
    """(filters, pixels): every filter's answer at the given pixels."""
    return _responses(filters, *cues, y, x)


@kernel
def _responses(
    filters: Array, planes: Bytes, counts: Array, step: int, y: Array, x: Array
) -> Array:
    result = np.empty((len(filters), len(y)), np.int16)
    for i in range(len(filters)):
        respond(filters[i], planes, counts, step, y, x, result[i])
    return result


@kernel
def respond(
    row: Array, planes: Bytes, counts: Array, step: int, y: Array, x: Array, out: Array
) -> None:
    """One filter's answer at the pixels (y, x). What lies outside the picture is its border."""
    u = np.uint32  # Unsigned indices spare numba its test for negative ones.
    if row[0] == SHAPE:
        last_y, last_x, bands = counts.shape[0] - 1, counts.shape[1] - 1, counts.shape[2]
        flat, pitch, scale = counts.ravel(), counts.shape[1] * bands, 65535 // step + 1
        out[: len(y)] = 0
        for first, sign in ((1, 1), (6, -1)):
            band, top, left = row[first], row[first + 1], row[first + 2]
            bottom, right = row[first + 3], row[first + 4]
            for i in range(len(y)):
                at_y, at_x = (y[i] * scale) >> 16, (x[i] * scale) >> 16
                y0 = min(max(at_y + top, 0), last_y) * pitch + band
                y1 = min(max(at_y + bottom, 0), last_y) * pitch + band
                x0 = min(max(at_x + left, 0), last_x) * bands
                x1 = min(max(at_x + right, 0), last_x) * bands
                inside = flat[u(y1 + x1)] - flat[u(y1 + x0)] - flat[u(y0 + x1)] + flat[u(y0 + x0)]
                out[i] += sign * np.int16(inside)
        return
    height, width = planes.shape[1:]
    plane, dy, dx = planes[row[1]].ravel(), row[2], row[3]
    for i in range(len(y)):
        at = min(max(y[i] + dy, 0), height - 1) * width + min(max(x[i] + dx, 0), width - 1)
        out[i] = plane[u(at)]
    if row[0] == PAIR:
        dy, dx = row[4], row[5]
        for i in range(len(y)):
            at = min(max(y[i] + dy, 0), height - 1) * width + min(max(x[i] + dx, 0), width - 1)
            out[i] -= plane[u(at)]
