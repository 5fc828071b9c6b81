"""A first guess at the background: at each pixel, the look that keeps coming back.

A median needs the background to show half of the time. This needs it to show a few times, alike.
"""

import itertools

import cv2
import numpy as np
from scipy import ndimage

from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.types import Array, Bytes, Floats

PATCH = (5, 5)
COLOURS = 16**3


def recurring(pictures: Bytes) -> Bytes:
    """One (3, Y, X) picture from (N, 3, Y, X) that are in order of time."""
    tight = int(max(4, 1.5 * least_noise(pictures)))
    support = _support(pictures, tight)
    colours = (pictures[:, 0] >> 4).astype(np.uint16) << 8
    colours |= pictures[:, 1] & 0xF0 | pictures[:, 2] >> 4
    plate = _best_supported(pictures, support, colours, np.ones(COLOURS, np.float32))
    gaps = np.array([_patch_distance(picture, plate) for picture in pictures])
    # Where no look has a majority, the common colours of passers-by are held against them too.
    crowded = np.mean(gaps <= 2 * tight, axis=0) < 0.6
    sparse = colours[:, ::2, ::2].copy()
    seen = _histogram(sparse)
    for _ in range(2):
        passing = [_patch_distance(picture, plate)[::2, ::2] > tight for picture in pictures]
        loose = _histogram(sparse[np.array(passing)])
        staying = (0.1 + (loose + 5) / (seen + 10)) ** -2
        rare = (0.001 + loose / sparse.size) ** -2
        plate = _best_supported(pictures, support, colours, staying)
        if crowded.any():
            other = _best_supported(pictures, support, colours, staying * rare)
            np.copyto(plate, other, where=crowded)
    return plate


def least_noise(pictures: Bytes) -> float:
    """The distance between two sights of the same background, even where it seldom shows."""
    sparse = np.ascontiguousarray(pictures[..., ::2, ::2])
    lags = [lag for lag in (1, 3, 7) if lag < len(sparse)] or [0]
    pairs = [pair for lag in lags for pair in zip(sparse, sparse[lag:], strict=False)]
    gaps = [_patch_distance(a, b)[::3, ::3] for a, b in pairs]
    return 1.5 * float(np.quantile(np.quantile(gaps, 0.03, axis=0), 0.3))


def _support(pictures: Bytes, tight: int) -> Array:
    """(N, Y, X): how well the other pictures bear out each patch."""
    count = len(pictures)
    support = np.zeros((count, *pictures.shape[2:]), np.uint16)
    for i, j in itertools.combinations(range(count), 2):
        # What lingers agrees with its neighbours in time. The background agrees with distant ones.
        weight = min(1 + 16 * (j - i) // count, 4)
        gaps = _patch_distance(pictures[i], pictures[j])
        _credit(gaps.ravel(), tight, weight, support[i].ravel(), support[j].ravel())
    for picture, votes in zip(pictures, support, strict=True):
        # Plain patches agree by chance, and detailed ones only where they are the same thing.
        soft = cv2.GaussianBlur(picture[1], (3, 3), 0)
        detail = cv2.morphologyEx(soft, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        votes *= 1 + np.minimum(cv2.blur(detail, PATCH) * np.uint16(4) // tight, 16)
    return support


def _best_supported(pictures: Bytes, support: Array, colours: Array, weights: Floats) -> Bytes:
    plate, best = pictures[0].copy(), np.zeros(pictures.shape[2:], np.float32)
    for picture, votes, bins in zip(pictures, support, colours, strict=True):
        _keep_better(cv2.blur(votes * weights.take(bins), PATCH), picture, best, plate)
    return plate


def _patch_distance(a: Bytes, b: Bytes) -> Array:
    return cv2.blur(distance(a, b), PATCH)


def _histogram(colours: Array) -> Floats:
    counts = np.bincount(colours.ravel(), minlength=COLOURS).astype(np.float32)
    return ndimage.gaussian_filter(counts.reshape(16, 16, 16), 1).ravel()


@kernel
def _credit(gaps: Bytes, tight: int, weight: int, first: Array, second: Array) -> None:
    for i in range(len(gaps)):
        share = np.uint16(weight * (3 * (gaps[i] <= tight) + (gaps[i] <= 2 * tight)))
        first[i] += share
        second[i] += share


@kernel
def _keep_better(scores: Floats, picture: Bytes, best: Floats, plate: Bytes) -> None:
    for y in range(best.shape[0]):
        for x in range(best.shape[1]):
            if scores[y, x] > best[y, x]:
                best[y, x] = scores[y, x]
                for channel in range(3):
                    plate[channel, y, x] = picture[channel, y, x]


@kernel
def distance(a: Bytes, b: Bytes) -> Bytes:
    """The root mean square difference of two pictures' channels."""
    result = np.empty(a.shape[1:], np.uint8)
    out, first, second = result.ravel(), a.reshape(3, -1), b.reshape(3, -1)
    for i in range(len(out)):
        total = np.float32(0)
        for channel in range(3):
            total += (np.float32(first[channel, i]) - np.float32(second[channel, i])) ** 2
        out[i] = np.int32(np.sqrt(total / np.float32(3)) + np.float32(0.5))
    return result
