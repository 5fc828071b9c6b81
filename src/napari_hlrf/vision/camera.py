"""How the scene as a whole moves between two frames."""

import cv2
import numpy as np

from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.types import Array, Bytes
from napari_hlrf.vision.windows import Window, shrink

THUMBNAIL = 128
SMALLEST_JUMP = 6
"""Optical flow copes with anything shorter."""


def stage_jump(start: Bytes, end: Bytes) -> tuple[int, int]:
    """The (dy, dx) by which everything in the grey image `start` has jumped in `end`, if any."""
    if min(start.shape) < 4 * SMALLEST_JUMP:
        return 0, 0
    factor = max(min(start.shape) // THUMBNAIL, 1)
    before, after = (cv2.blur(shrink(i, factor).astype(np.float32), (3, 3)) for i in (start, end))
    before, after = before - before.mean(), after - after.mean()
    size = [cv2.getOptimalDFTSize(side) for side in before.shape]
    spectra = [
        cv2.dft(cv2.copyMakeBorder(i, 0, size[0] - i.shape[0], 0, size[1] - i.shape[1], 0))
        for i in (after, before)
    ]
    match = cv2.idft(cv2.mulSpectrums(spectra[0], spectra[1], 0, conjB=True))
    peak = np.unravel_index(match.argmax(), match.shape)
    # The correlation wraps around, so a peak stands for a jump either way along each axis.
    options = [
        (int(y), int(x)) for y in (peak[0], peak[0] - size[0]) for x in (peak[1], peak[1] - size[1])
    ]
    options = [o for o in options if (np.abs(o) < 0.7 * np.array(before.shape)).all()]
    dy, dx = min(options, key=lambda jump: _mismatch(before, after, *jump))
    if factor * np.hypot(dy, dx) < SMALLEST_JUMP:
        return 0, 0
    if _mismatch(before, after, dy, dx) >= 0.6 * _mismatch(before, after, 0, 0):
        return 0, 0
    return dy * factor, dx * factor


def _mismatch(before: Array, after: Array, dy: int, dx: int) -> float:
    """0 where the parts that overlap after the jump are alike, about 1 where they are unrelated."""
    height, width = before.shape
    shared = Window(max(-dy, 0), max(-dx, 0), height - max(dy, 0), width - max(dx, 0))
    a, b = before[shared.slices()], after[shared.moved(dy, dx).slices()]
    return float((a - b).var() + 1e-3) / float(a.var() + b.var() + 1e-3)


def fit_homography(points: Array, moves: Array) -> Array:
    """The 3×3 homography that best moves the (N, 2) `points` by `moves`, both as (x, y).

    Up to half of the points may move in other ways.
    """
    if len(points) < 8:
        return np.eye(3)
    scale = float(points.max() + 1)
    start, step = points.astype(np.float64) / scale, moves.astype(np.float64) / scale
    errors = np.hypot(*(step - np.median(step, axis=0)).T)
    rows = _equations(start, start + step)
    # Perspective is held back, as a few clustered points cannot tell it.
    stiffness = np.diag([1e-3, 1e-3, 1e-9, 1e-3, 1e-3, 1e-9, 0.03, 0.03])
    for _ in range(4):
        trust = 1 / (1 + (errors / (np.median(errors) + 0.02 / scale)) ** 2) ** 2
        weighted = rows.T * trust.repeat(2)
        change = np.linalg.solve(weighted @ rows + stiffness, weighted @ step.ravel())
        errors = np.hypot(*(step - (rows @ change).reshape(-1, 2)).T)
    units = np.array([scale, scale, 1])
    return np.asarray((np.eye(3) + np.append(change, 0).reshape(3, 3)) * units[:, None] / units)


@kernel
def _equations(start: Array, end: Array) -> Array:
    rows = np.zeros((2 * len(start), 8))
    for i in range(len(start)):
        for axis in range(2):
            row, x, y = rows[2 * i + axis], start[i, 0], start[i, 1]
            row[3 * axis], row[3 * axis + 1], row[3 * axis + 2] = x, y, 1
            row[6], row[7] = -x * end[i, axis], -y * end[i, axis]
    return rows


def translation(dy: float, dx: float) -> Array:
    """The homography that moves everything by (dy, dx)."""
    return np.array([[1, 0, dx], [0, 1, dy], [0, 0, 1.0]])
