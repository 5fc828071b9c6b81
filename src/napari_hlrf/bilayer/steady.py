"""Undo what happens to the whole picture: a change of light, and a shake of the camera."""

import cv2
import numpy as np

from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.types import Array, Bytes, Floats

CELLS = 28
"""Light is compared in about this many cells each way, and each holds one landmark."""
REACH = 5
"""The largest shake, in working pixels."""
PEDESTAL = 12.0
"""Added to both sides of a ratio, so that noise in the dark does not pass for a change."""

Shake = tuple[float, float]


class Steadier:
    """Brings pictures, as (3, Y, X) bytes, to the light and position of a reference."""

    def __init__(self, reference: Bytes) -> None:
        height, width = reference.shape[1:]
        self._side = max(1, round((height * width) ** 0.5 / CELLS))
        self._light = self._log_light(reference)
        rows, columns = self._light.shape[1:]
        y, x = np.meshgrid(np.linspace(-1, 1, rows), np.linspace(-1, 1, columns), indexing="ij")
        self._places = np.stack([np.ones(y.size), y.ravel(), x.ravel()], axis=1)
        grey = _soft_grey(reference)
        self._landmarks = _landmarks(grey, self._side)
        self._seen = grey[self._landmarks[:, 0], self._landmarks[:, 1]].astype(np.float32)

    def __call__(self, picture: Bytes) -> tuple[Bytes, Shake]:
        """The steadied picture, and the (dy, dx) by which the camera had moved it."""
        ratios = (self._light - self._log_light(picture)).reshape(3, -1)
        picture = _relight(picture, *_fit_light(ratios, self._places))
        dy, dx = _find_shift(_soft_grey(picture), self._landmarks, self._seen)
        if dy or dx:
            picture = np.stack([shifted(plane, -dy, -dx) for plane in picture])
        return picture, (dy, dx)

    def _log_light(self, picture: Bytes) -> Floats:
        rows, columns = (max(1, length // self._side) for length in picture.shape[1:])
        whole = picture[:, : rows * self._side, : columns * self._side]
        cells = [cv2.resize(p, (columns, rows), interpolation=cv2.INTER_AREA) for p in whole]
        return np.log(np.array(cells, np.float32) + np.float32(PEDESTAL))


def shifted(plane: Array, dy: float, dx: float) -> Array:
    """`plane` moved down and to the right, with its border repeated."""
    move = np.array([[1, 0, dx], [0, 1, dy]], np.float64)
    return cv2.warpAffine(plane, move, plane.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


def _soft_grey(picture: Bytes) -> Array:
    return cv2.GaussianBlur(picture[1], (5, 5), 0)


@kernel
def _landmarks(grey: Bytes, side: int) -> Array:
    """The steepest pixel of each cell. Spread like this, one animal cannot outvote the scene."""
    height, width = grey.shape
    margin, count = REACH + 2, 0
    found = np.empty(((height // side + 1) * (width // side + 1), 2), np.int64)
    for top in range(margin, height - margin, side):
        for left in range(margin, width - margin, side):
            best = np.int32(-1)
            for y in range(top, min(top + side, height - margin)):
                for x in range(left, min(left + side, width - margin)):
                    steep = abs(np.int32(grey[y + 1, x]) - np.int32(grey[y - 1, x]))
                    steep += abs(np.int32(grey[y, x + 1]) - np.int32(grey[y, x - 1]))
                    if steep > best:
                        best, found[count, 0], found[count, 1] = steep, y, x
            count += 1
    return found[:count]


@kernel
def _mismatch(grey: Bytes, landmarks: Array, seen: Floats, dy: float, dx: float) -> float:
    top, left = int(np.floor(dy)), int(np.floor(dx))
    down, right, total = dy - top, dx - left, 0.0
    for i in range(len(seen)):
        y, x = landmarks[i, 0] + top, landmarks[i, 1] + left
        value = np.float64(grey[y, x])
        if down or right:
            value = (1 - down) * ((1 - right) * value + right * grey[y, x + 1])
            value += down * ((1 - right) * grey[y + 1, x] + right * grey[y + 1, x + 1])
        # Noise below the lower bound and objects above the upper one have no say.
        total += min(max(abs(value - seen[i]), 1.5), 20.0)
    return total


@kernel
def _find_shift(grey: Bytes, landmarks: Array, seen: Floats) -> tuple[float, float]:
    still = best = _mismatch(grey, landmarks, seen, 0.0, 0.0)
    dy = dx = 0.0
    for step, reach in ((1.0, REACH), (0.5, 1), (0.25, 1)):
        centre_y, centre_x = dy, dx
        for i in range(-reach, reach + 1):
            for j in range(-reach, reach + 1):
                y, x = centre_y + i * step, centre_x + j * step
                cost = _mismatch(grey, landmarks, seen, y, x)
                if cost < best:
                    best, dy, dx = cost, y, x
    return (dy, dx) if best < 0.8 * still else (0.0, 0.0)


@kernel
def _fit_light(ratios: Floats, places: Array) -> tuple[Array, float, float]:
    """Each channel's log gain and their common slope in y and x, from the cells that agree."""
    cells = ratios.shape[1]
    gains, slope, most = np.zeros(3), np.zeros(2), 0.0
    for guess in range(-1, cells, max(1, cells // 24)):
        tried = np.zeros(3) if guess < 0 else ratios[:, guess].astype(np.float64)
        # A change must explain clearly more than no change does: a large object is not the light.
        votes = _agreement(ratios, places, tried, slope, 0.1).sum() * (2 if guess < 0 else 1)
        if votes > most and (guess < 0 or votes > 0.2 * cells):
            most, gains = votes, tried
    for width in (0.15, 0.15, 0.15, 0.15, 0.12, 0.12, 0.1, 0.08, 0.06, 0.06):
        weights = _agreement(ratios, places, gains, slope, width)
        total = weights.sum() + 1e-6
        middle_y, middle_x = (weights * places[:, 1]).sum(), (weights * places[:, 2]).sum()
        middle = np.array([middle_y, middle_x]) / total
        left = (ratios[0] + ratios[1] + ratios[2] - gains.sum()) / 3
        for axis in range(2):
            along = places[:, axis + 1] - middle[axis]
            rest = left - slope[1 - axis] * places[:, 2 - axis] - slope[axis] * middle[axis]
            slope[axis] = (weights * along * rest).sum() / (
                (weights * along**2).sum() + 0.01 * cells
            )
        for channel in range(3):
            gains[channel] = (weights * ratios[channel]).sum() / total - (slope * middle).sum()
    return gains, slope[0], slope[1]


@kernel
def _agreement(ratios: Floats, places: Array, gains: Array, slope: Array, width: float) -> Array:
    weights = np.empty(ratios.shape[1])
    for i in range(len(weights)):
        tilt, off = slope[0] * places[i, 1] + slope[1] * places[i, 2], 0.0
        for channel in range(3):
            off += (ratios[channel, i] - gains[channel] - tilt) ** 2
        weights[i] = max(0.0, 1 - off / (3 * width**2)) ** 2
    return weights


@kernel
def _relight(picture: Bytes, gains: Array, slope_y: float, slope_x: float) -> Bytes:
    height, width = picture.shape[1:]
    across = np.exp(slope_x * np.linspace(-1, 1, width)).astype(np.float32)
    along = slope_y * np.linspace(-1, 1, height)
    pedestal, result = np.float32(PEDESTAL), np.empty_like(picture)
    for channel in range(3):
        for y in range(height):
            gain = np.float32(np.exp(gains[channel] + along[y]))
            source, target = picture[channel, y], result[channel, y]
            for x in range(width):
                value = (np.float32(source[x]) + pedestal) * gain * across[x] - pedestal
                target[x] = np.int32(
                    min(max(value + np.float32(0.5), np.float32(0)), np.float32(255))
                )
    return result
