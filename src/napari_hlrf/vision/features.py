"""What the forests see: stacks of byte planes, (features, Y, X)."""

import cv2
import numpy as np

from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.types import Array, Bytes, Floats
from napari_hlrf.vision.windows import shrink

HISTOGRAM_BINS, HISTOGRAM_PATCH = 32, 15
OCTAVES = 4


def colour_features(lab: Bytes) -> Bytes:
    """Lab at three blurs, and the strength of its gradient at two."""
    slopes = (cv2.Sobel(lab[..., 0], cv2.CV_16S, *order) for order in ((1, 0), (0, 1)))
    across, down = (cv2.convertScaleAbs(slope, alpha=0.5) for slope in slopes)
    half = _halve(np.dstack([lab, cv2.add(across, down)]))
    quarter = cv2.GaussianBlur(_halve(half), (0, 0), 0.9)
    blurs = (_enlarge(half, lab.shape[1::-1], 1), _enlarge(quarter, lab.shape[1::-1], 2))
    return np.stack([plane for image in (lab, *blurs) for plane in cv2.split(image)])


def texture_features(image: Floats) -> Bytes:
    """Blurs, edges, ridges and roughness at four scales, for each channel of a (Y, X, C) image.

    The image has its background near 0 and its objects near ±1.
    """
    planes: list[Array] = []
    for channel in np.moveaxis(image, 2, 0):
        planes += _channel_features(np.ascontiguousarray(channel))
    return np.stack(planes)


def _channel_features(channel: Floats) -> list[Array]:
    size = channel.shape[::-1]
    smooth = cv2.GaussianBlur(channel, (0, 0), 0.8)
    rough = cv2.absdiff(channel, cv2.GaussianBlur(smooth, (0, 0), 1.0))
    planes, levels = [squeeze(channel), *_jet(smooth, rough)], [smooth]
    for _ in range(OCTAVES - 1):
        levels.append(_halve(levels[-1]))
        rough = _halve(rough)
        planes += [_enlarge(plane, size, len(levels) - 1) for plane in _jet(levels[-1], rough)]
    # Where a pixel stands between the extremes around it does not depend on an object's brightness.
    for octave in (1, 2):
        disk = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
        extremes = (pick(levels[octave], disk) for pick in (cv2.erode, cv2.dilate))
        planes.append(_between(smooth, *(_enlarge(e, size, octave) for e in extremes)))
    return planes


def _halve(image: Array) -> Array:
    # cv2.pyrDown would move the image by half a pixel against cv2.resize.
    return shrink(cv2.GaussianBlur(image, (3, 3), 0), 2)


def _enlarge(level: Array, size: tuple[int, ...], octave: int) -> Array:
    """Undo `octave` pyramid steps, to exactly the scale that they took away."""
    return cv2.resize(level, None, fx=2**octave, fy=2**octave)[: size[1], : size[0]]


@kernel
def _byte(value: np.float32) -> np.uint8:
    """Squeeze any value into a byte, with the finest steps around 0."""
    size = abs(value)
    steps = np.float32(127) * np.sqrt(size / (size + np.float32(1)))
    return np.uint8(np.int32(np.float32(128) + (steps if value > 0 else -steps)))


@kernel
def squeeze(image: Floats) -> Bytes:
    """A 2D image with its background near 0 and its objects near ±1, as bytes."""
    result = np.empty(image.shape, np.uint8)
    for y in range(image.shape[0]):
        row, out = image[y], result[y]
        for x in range(len(row)):
            out[x] = _byte(row[x])
    return result


@kernel
def _jet(smooth: Floats, rough: Floats) -> Bytes:
    """The value, the gradient's strength, the Hessian's eigenvalues and the roughness."""
    height, width = smooth.shape
    planes = np.empty((5, height, width), np.uint8)
    rows = np.empty((3, width + 2), np.float32)
    above, here, below = rows[0], rows[1], rows[2]
    two, four, half = np.float32(2), np.float32(4), np.float32(0.5)
    for y in range(height):
        for r in range(3):
            source, out = smooth[min(max(y + r - 1, 0), height - 1)], rows[r]
            for x in range(width):
                out[x + 1] = source[x]
            out[0], out[width + 1] = source[0], source[width - 1]
        value, edge, high, low = planes[0, y], planes[1, y], planes[2, y], planes[3, y]
        for x in range(width):
            dx, dy = here[x + 2] - here[x], below[x + 1] - above[x + 1]
            value[x], edge[x] = _byte(here[x + 1]), _byte(two * np.sqrt(dx * dx + dy * dy))
        for x in range(width):
            xx = here[x] + here[x + 2] - two * here[x + 1]
            yy = above[x + 1] + below[x + 1] - two * here[x + 1]
            xy = half * (below[x + 2] - below[x] - above[x + 2] + above[x])
            spread = np.sqrt((xx - yy) * (xx - yy) + xy * xy)
            high[x], low[x] = _byte(xx + yy + spread), _byte(xx + yy - spread)
        source, roughness = rough[y], planes[4, y]
        for x in range(width):
            roughness[x] = _byte(four * source[x])
    return planes


@kernel
def _between(image: Floats, low: Floats, high: Floats) -> Bytes:
    result = np.empty(image.shape, np.uint8)
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            share = (image[y, x] - low[y, x]) / (high[y, x] - low[y, x] + np.float32(0.05))
            result[y, x] = np.int32(min(max(np.float32(64) + np.float32(128) * share, 0), 255))
    return result


@kernel
def histogram_features(image: Bytes, ys: Array, xs: Array) -> Bytes:
    """(features, N): the paper's histograms of each channel, in the patch around each (y, x).

    Every patch has the same number of pixels, so the counts are as good as normalised.
    """
    height, width, channels = image.shape
    counts = np.zeros((len(ys), channels * HISTOGRAM_BINS), np.uint8)
    reach = HISTOGRAM_PATCH // 2
    for i in range(len(ys)):
        for y in range(ys[i] - reach, ys[i] + reach + 1):
            row = image[min(max(y, 0), height - 1)]
            for x in range(xs[i] - reach, xs[i] + reach + 1):
                column = min(max(x, 0), width - 1)
                for c in range(channels):
                    counts[i, c * HISTOGRAM_BINS + row[column, c] * HISTOGRAM_BINS // 256] += 1
    return np.ascontiguousarray(counts.T)
