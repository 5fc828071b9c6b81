"""Motons: a small vocabulary of edge strength and motion (section 2 of the paper)."""

import warnings

import cv2
import numpy as np

from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.types import Array, Bytes, Floats

MOTONS = 10
SIGMA = 0.8
LEVELS = 64
"""Each derivative is kept as this many steps of its square root."""
BANDS = 16
"""Counts lie side by side in rows of this many, which the processor adds in one step."""


def derivatives(picture: Bytes, before: Bytes) -> Bytes:
    """(2, Y, X): the spatial gradient and the temporal derivative of brightness, as levels."""
    now, then = (cv2.GaussianBlur(_brightness(p), (5, 5), SIGMA) for p in (picture, before))
    return _levels(cv2.copyMakeBorder(now, 1, 1, 1, 1, cv2.BORDER_REPLICATE), then)


def learn_motons(samples: Array) -> Bytes:
    """Cluster (N, 2) derivatives by EM. Gives the likeliest moton of each pair of levels."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    rng = np.random.default_rng(0)
    # The jitter undoes the rounding, on which clusters would collapse.
    points = rng.choice(samples, 4000) + rng.random((4000, 2)) - 0.5
    mixture = GaussianMixture(MOTONS, init_params="k-means++", max_iter=30, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mixture.fit(points)
    every = np.indices((LEVELS, LEVELS)).reshape(2, -1).T
    return mixture.predict(every).reshape(LEVELS, LEVELS).astype(np.uint8)


@kernel
def moton_counts(levels: Bytes, motons: Bytes, step: int) -> Array:
    """The integral image of each moton band, on every `step`th pixel, as (Y + 1, X + 1, BANDS).

    The sums wrap around, which is harmless while a rectangle holds under 65,536 pixels.
    """
    height, width = (levels.shape[1] + step - 1) // step, (levels.shape[2] + step - 1) // step
    counts = np.zeros((height + 1, width + 1, BANDS), np.uint16)
    for y in range(height):
        running = np.zeros(BANDS, np.uint16)
        above, row = counts[y].ravel(), counts[y + 1].ravel()
        for x in range(width):
            running[motons[levels[0, y * step, x * step], levels[1, y * step, x * step]]] += 1
            for band in range(BANDS):
                counts[y + 1, x + 1, band] = running[band]
        for i in range(len(row)):
            row[i] += above[i]
    return counts


@kernel
def _brightness(picture: Bytes) -> Floats:
    result = np.empty(picture.shape[1:], np.float32)
    out, red, green, blue = (
        result.ravel(),
        picture[0].ravel(),
        picture[1].ravel(),
        picture[2].ravel(),
    )
    for i in range(len(out)):
        out[i] = np.float32(0.3) * red[i] + np.float32(0.59) * green[i] + np.float32(0.11) * blue[i]
    return result


@kernel
def _levels(padded: Floats, then: Floats) -> Bytes:
    height, width = then.shape
    levels = np.empty((2, height, width), np.uint8)
    top, scale = np.float32(LEVELS - 1), np.float32(5)
    for y in range(height):
        above, row, below, old = padded[y], padded[y + 1], padded[y + 2], then[y]
        edge, motion = levels[0, y], levels[1, y]
        for x in range(width):
            steep = np.sqrt((below[x + 1] - above[x + 1]) ** 2 + (row[x + 2] - row[x]) ** 2)
            edge[x] = np.int32(min(scale * np.sqrt(steep), top))
        for x in range(width):
            motion[x] = np.int32(min(scale * np.sqrt(abs(row[x + 1] - old[x])), top))
    return levels
