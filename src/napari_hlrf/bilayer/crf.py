"""The conditional random field (section 5 of the paper), solved by one minimum cut."""

from typing import NamedTuple

import cv2
import numpy as np

from napari_hlrf.bilayer.cues import BLUE, BRIGHTNESS, RED, SURPRISE, Cues
from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.mincut import min_cut
from napari_hlrf.vision.types import Array, Bytes, Floats, Mask

UNIT = 16
"""Energies are rounded to this many steps for each unit."""
EPSILON = 0.1
"""What an outline costs along the strongest edge, against 1 more where there is none."""
BINS = 16


class Weights(NamedTuple):
    """Of the terms of Eq. 2, and of the two that the paper suggests."""

    motion_shape: float = 1.0
    colour: float = 0.2
    pixel_colour: float = 0.2
    temporal: float = 0.3
    smoothness: float = 4.0
    damping: float = 1.0
    """From 0 to 1: how far the background's own edges are ignored."""


class Glance(NamedTuple):
    """What the classifier makes of one frame, and the little else that the field needs."""

    picture: Bytes
    odds: Floats
    colours: Array
    """Each pixel's bin of the colour histograms."""
    surprise: Bytes
    histograms: Floats
    """Of the background's and the foreground's colours."""

    @classmethod
    def of(cls, picture: Bytes, cues: Cues, odds: Floats) -> "Glance":
        planes = cues.planes
        colours, histograms = _count_colours(planes[BRIGHTNESS], planes[BLUE], planes[RED], odds)
        return cls(picture, odds, colours, planes[SURPRISE].copy(), histograms)


def unary_terms(now: Glance, before: Glance, after: Glance) -> Floats:
    """(4, Y, X): each term's log odds of foreground, in the order of `Weights`.

    The histograms run over three frames and no further, so a frame's mask does not depend on
    which were read before it, and no mistake outlasts its neighbours.
    """
    counts = (now.histograms + before.histograms + after.histograms).reshape(2, BINS, BINS, BINS)
    for axis in (1, 2, 3):
        counts = counts + 0.15 * (np.roll(counts, 1, axis) + np.roll(counts, -1, axis))
    shares = counts.reshape(2, -1) / (counts.sum(axis=(1, 2, 3))[:, None] + 20) + 1e-4
    terms = np.zeros((4, *now.odds.shape), np.float32)
    terms[0] = now.odds
    np.log(shares[1] / shares[0]).clip(-4, 4).astype(np.float32).take(now.colours, out=terms[1])
    terms[2] = cv2.LUT(now.surprise, _PIXEL_ODDS)
    for other in (before, after):
        _carry(now.picture, other.picture, other.odds, terms[3])
    return terms


def contrast(picture: Bytes, plate: Bytes, damping: float) -> tuple[Floats, Floats]:
    """The cost of an outline to the right of each pixel, and below it."""
    flat, empty = picture.reshape(3, -1), plate.reshape(3, -1)
    height, width = picture.shape[1:]
    steps = np.array([_steps(flat, empty, offset, damping) for offset in (1, width)])
    steps = steps.reshape(2, height, width)
    steps[0, :, -1] = 0
    costs: Array = EPSILON + np.exp(steps * np.float32(-0.5 / max(_mean_step(flat, width), 10)))
    return costs[0, :, :-1], costs[1, :-1]


def solve(terms: Floats, costs: tuple[Floats, Floats], weights: Weights) -> Mask:
    """The labels of least energy."""
    gain = np.zeros(terms.shape[1:], np.float32)
    for term, weight in zip(terms, weights, strict=False):
        gain += np.float32(UNIT * weight) * term
    right, down = ((np.float32(UNIT * weights.smoothness) * c).astype(np.int32) for c in costs)
    return min_cut(np.rint(gain), right, down)


def _pixel_odds() -> Floats:
    """By SURPRISE: a flat density for the foreground against a Gaussian around the plate."""
    deviations = (np.arange(256) / 32) ** 2
    return np.minimum(deviations**2 / 4 - 3, 3).astype(np.float32)


_PIXEL_ODDS = _pixel_odds()


@kernel
def _count_colours(grey: Bytes, blue: Bytes, red: Bytes, odds: Floats) -> tuple[Array, Floats]:
    colours, histograms = np.empty(odds.shape, np.uint16), np.zeros((2, BINS**3), np.float32)
    for y in range(len(odds)):
        out, a, b, c = colours[y], grey[y], blue[y], red[y]
        for x in range(len(out)):
            out[x] = (a[x] >> 4 << 8) | (b[x] >> 4 << 4) | (c[x] >> 4)
        for x in range(y % 2, len(out), 2):
            histograms[np.uint8(odds[y, x] > 0), out[x]] += abs(odds[y, x]) > 1
    return colours, histograms


@kernel
def _carry(picture: Bytes, other: Bytes, odds: Floats, total: Floats) -> None:
    """Add a neighbouring frame's odds, as far as the pixel looks the same there."""
    f = np.float32
    a, b, old, out = picture.reshape(3, -1), other.reshape(3, -1), odds.ravel(), total.ravel()
    for i in range(len(out)):
        gap = f(0)
        for channel in range(3):
            gap += (f(a[channel, i]) - f(b[channel, i])) ** 2
        out[i] += old[i] * f(0.5) / (f(1) + gap * f(1 / 200)) ** 2


@kernel
def _steps(picture: Bytes, plate: Bytes, offset: int, damping: float) -> Floats:
    """Each pixel's squared step to a neighbour, less where the plate has that step too."""
    f = np.float32
    size = picture.shape[1]
    steps, unexplained = np.zeros(size, f), np.zeros(size, f)
    for channel in range(3):
        a, b, c, d = (
            picture[channel],
            picture[channel, offset:],
            plate[channel],
            plate[channel, offset:],
        )
        for i in range(size - offset):
            step = f(a[i]) - f(b[i])
            steps[i] += step * step
            unexplained[i] += (step - f(c[i]) + f(d[i])) ** 2
    for i in range(size):
        steps[i] -= f(damping) * max(steps[i] - unexplained[i], f(0))
    return steps


@kernel
def _mean_step(picture: Bytes, width: int) -> float:
    total, size = 0, picture.shape[1]
    for offset in (1, width):
        for channel in range(3):
            a, b = picture[channel], picture[channel, offset:]
            for i in range(size - offset):
                total += int((np.int32(a[i]) - np.int32(b[i])) ** 2)
    return total / (2 * size)
