"""Closed, smooth outlines: (outlines, POINTS) arrays of complex x + iy, anticlockwise on screen."""

import cv2
import numpy as np

from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.objects import Objects
from napari_hlrf.vision.types import Array, Floats, Mask

POINTS = 48
SUBPIXEL = 4
_HARMONICS = np.abs(np.fft.fftfreq(POINTS, 1 / POINTS))


def trace_outlines(labels: Array, objects: Objects) -> Array:
    """The outline of the largest part of each of the `objects` in `labels`."""
    outlines = np.zeros((len(objects.ids), POINTS), complex)
    for outline, label, (y0, x0, y1, x1) in zip(outlines, objects.ids, objects.boxes, strict=True):
        mask = (labels[y0:y1, x0:x1] == label).view(np.uint8)
        parts = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        points = max(parts, key=len)[:, 0] + (x0, y0)
        outline[:] = _space_evenly(points[:, 0] + 1j * points[:, 1])
    # OpenCV goes through the centres of the outermost pixels.
    return np.asarray(outlines + 0.45 * normals(outlines))


def smooth(outlines: Array, harmonics: float, keep: float = 1) -> Array:
    """Space the points evenly, and take out detail. A `keep` under 1 leans towards an ellipse."""
    gains = np.where(_HARMONICS <= 1, 1, keep / (1 + (_HARMONICS / harmonics) ** 4))
    even = np.array([_space_evenly(outline) for outline in outlines]).reshape(outlines.shape)
    return np.fft.ifft(np.fft.fft(even) * gains)


def normals(outlines: Array) -> Array:
    """Unit vectors that point outward."""
    along = np.roll(outlines, -1, axis=1) - np.roll(outlines, 1, axis=1)
    return np.asarray(1j * along / (np.abs(along) + 1e-9))


def enclosed_areas(outlines: Array) -> Array:
    return np.asarray((outlines * np.roll(outlines, -1, axis=1).conj()).imag.sum(axis=1) / 2)


def ellipses(centres: Array, spreads: Array) -> Array:
    """The outlines with these (y, x) `centres` and (yy, yx, xx) moments."""
    turn = -2 * np.pi * np.arange(POINTS) / POINTS
    yy, yx, xx = spreads.T[..., None]
    x = 2 * np.sqrt(xx) * np.cos(turn)
    y = x * yx / xx + 2 * np.sqrt(np.maximum(yy - yx**2 / xx, 0)) * np.sin(turn)
    return np.asarray(centres[:, [1]] + x + 1j * (centres[:, [0]] + y))


def enclosed_mask(outline: Array, shape: tuple[int, ...]) -> tuple[tuple[slice, slice], Mask]:
    """The part of an image of `shape` around `outline`, and the pixels there that it encloses."""
    # OpenCV also paints the pixels that the line passes through.
    points = (outline - 0.45 * normals(outline[None])[0]).view(float).reshape(-1, 2)
    x0, y0 = corner = points.min(axis=0).astype(int).clip(0, np.array(shape[::-1]) - 1)
    x1, y1 = (points.max(axis=0).astype(int) + 2).clip(corner + 1, shape[::-1])
    mask = np.zeros((y1 - y0, x1 - x0), np.uint8)
    fixed = np.round((points - corner) * 2**SUBPIXEL).astype(np.int32)
    cv2.fillPoly(mask, [fixed], 1, shift=SUBPIXEL)
    return np.s_[y0:y1, x0:x1], mask.view(bool)


@kernel
def strips(image: Floats, outlines: Array, steps: Array, reach: int) -> Floats:
    """Unroll the band of `reach` `steps` either side of each outline of a (Y, X, C) image.

    Gives (outlines, POINTS, C, offsets), by bilinear interpolation.
    """
    height, width, channels = image.shape
    samples = np.empty((len(outlines), POINTS, channels, 2 * reach + 1), np.float32)
    flat, one = image.ravel(), np.float32(1)
    right, down = np.uint64(channels * (width > 1)), np.uint64(channels * width * (height > 1))
    for n in range(len(outlines)):
        for p in range(POINTS):
            for k in range(2 * reach + 1):
                place = outlines[n, p] + steps[n, p] * (k - reach)
                x = np.float32(max(min(place.real, width - 1.01), 0))
                y = np.float32(max(min(place.imag, height - 1.01), 0))
                u, v = x - np.float32(np.int32(x)), y - np.float32(np.int32(y))
                corner = np.uint64((np.int32(y) * width + np.int32(x)) * channels)
                for c in range(channels):
                    at = corner + np.uint64(c)
                    top = (one - u) * flat[at] + u * flat[at + right]
                    bottom = (one - u) * flat[at + down] + u * flat[at + down + right]
                    samples[n, p, c, k] = (one - v) * top + v * bottom
    return samples


@kernel
def best_loops(scores: Floats, stiffness: float) -> Array:
    """For each outline, the offsets with the most score, less `stiffness` times each step².

    The search goes round one and a half times, and keeps the middle, so that the ends meet.
    """
    count, points, width = scores.shape
    loops, length = np.zeros((count, points), np.int64), points + points // 2
    totals = np.full((length, width + 4), np.float32(-1e9))
    near, far = np.float32(stiffness), np.float32(4 * stiffness)
    for n in range(count):
        totals[0, 2:-2] = scores[n, 0]
        for t in range(1, length):
            last, row, out = totals[t - 1], scores[n, t % points], totals[t, 2:]
            for j in range(width):
                beside = max(max(last[j + 1], last[j + 3]) - near, max(last[j], last[j + 4]) - far)
                out[j] = row[j] + max(last[j + 2], beside)
        j = totals[-1].argmax()
        for t in range(length - 1, points // 4 - 1, -1):
            if t < points // 4 + points:
                loops[n, t % points] = j - 2
            best, most = j, np.float32(-1e30)
            for k in range(j - 2, j + 3):
                if totals[t - 1, k] - near * (k - j) ** 2 > most:
                    best, most = k, totals[t - 1, k] - near * (k - j) ** 2
            j = best
    return loops


@kernel
def _space_evenly(points: Array) -> Array:
    closed = np.append(points, points[0])
    lengths = np.append(0.0, np.cumsum(np.abs(closed[1:] - closed[:-1]) + 1e-9))
    wanted = np.arange(POINTS) * lengths[-1] / POINTS
    result, i = np.empty(POINTS, np.complex128), 0
    for p in range(POINTS):
        while lengths[i + 1] < wanted[p]:
            i += 1
        share = (wanted[p] - lengths[i]) / (lengths[i + 1] - lengths[i])
        result[p] = closed[i] + share * (closed[i + 1] - closed[i])
    return result
