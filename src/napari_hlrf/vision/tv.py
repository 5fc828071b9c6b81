"""Edge-weighted total variation on the simplex (Nagaraja et al., Eq. 4 to 7)."""

import cv2
import numpy as np

from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.types import Array, Bytes, Floats

RUN = 32
"""Pixels are solved, or left at their best label, in runs of this length along a row."""
REACH = 6
"""How many pixels smoothing is taken to move an outline."""
TILE = 64


def fuse(
    gains: Floats, weights: Floats, stiffness: Floats | None = None, *, iterations: int = 30
) -> Floats:
    """Find the (K, Y, X) shares u of K labels, summing to 1 at each pixel, that minimise

        sum over pixels of  stiffness / 2 * |u|² - gains · u + weights * |∇u|.

    The solver is Chambolle and Pock's. It works only near the outlines of the best labels.
    """
    gains = np.ascontiguousarray(gains, np.float32)
    if stiffness is None:
        stiffness = np.zeros_like(weights)
    shares, spans = _start(gains)
    # Steps in proportion to the weights make convergence independent of the energy's scale.
    balance = np.float32(max(weights[::4, ::4].mean(), 1e-6))
    _solve(shares, gains, weights, stiffness, spans, balance, iterations)
    return shares


def fuse_in_tiles(
    pixels: Array, labels: Array, gains: Floats, weights: Floats, stiffness: Floats
) -> tuple[Array, Floats]:
    """`fuse` for any number of labels: each pixel's best label, and that label's share.

    The gains are given as entries of a flat pixel, a label and a value, and are 0 elsewhere. Each
    tile is solved for the labels that it holds, so the cost does not grow with the others.
    """
    height, width = weights.shape
    best, shares = np.zeros(weights.shape, np.int32), np.ones(weights.shape, np.float32)
    order = np.argsort(pixels, kind="stable")
    (ys, xs), labels, gains = np.divmod(pixels[order], width), labels[order], gains[order]
    for top in range(0, height, TILE):
        y0, y1 = max(top - REACH, 0), min(top + TILE + REACH, height)
        band = np.arange(*np.searchsorted(ys, (y0, y1)))
        for left in range(0, width, TILE):
            x0, x1 = max(left - REACH, 0), min(left + TILE + REACH, width)
            inside = band[(xs[band] >= x0) & (xs[band] < x1)]
            present = np.flatnonzero(np.bincount(labels[inside], minlength=1)).astype(np.int32)
            tile = np.s_[top : top + TILE, left : left + TILE]
            if len(present) < 2:
                best[tile] = present.sum()
                continue
            volume = np.zeros((len(present), y1 - y0, x1 - x0), np.float32)
            volume[np.searchsorted(present, labels[inside]), ys[inside] - y0, xs[inside] - x0] = (
                gains[inside]
            )
            solved = fuse(volume, weights[y0:y1, x0:x1].copy(), stiffness[y0:y1, x0:x1].copy())
            core = np.s_[top - y0 : top - y0 + TILE, left - x0 : left - x0 + TILE]
            best[tile], shares[tile] = present[best_label(solved)[core]], solved.max(axis=0)[core]
    return best, shares


def edge_strength(look: Bytes) -> Floats:
    """The step to the next pixel right or down, in grey or Lab. A change of colour counts twice."""
    padded = cv2.copyMakeBorder(look, 0, 1, 0, 1, cv2.BORDER_REPLICATE)
    steps = cv2.max(*(cv2.absdiff(padded[:-1, :-1], p) for p in (padded[1:, :-1], padded[:-1, 1:])))
    return cv2.transform(steps, np.array([[1, 2, 2.0]])[:, : look.shape[2]]).astype(np.float32)


@kernel
def best_label(values: Floats) -> Array:
    """`argmax` over the first axis, which numpy does slowly."""
    count, height, width = values.shape
    best = np.zeros((height, width), np.int32)
    for y in range(height):
        top, row = values[0, y].copy(), best[y]
        for k in range(1, count):
            other = values[k, y]
            for x in range(width):
                row[x] = k if other[x] > top[x] else row[x]
                top[x] = max(top[x], other[x])
    return best


@kernel
def _start(gains: Floats) -> tuple[Floats, Array]:
    """Each pixel's best label, and the (y, x0, x1) spans around the outlines that this gives."""
    count, height, width = gains.shape
    best = best_label(gains)
    shares = np.empty_like(gains)
    runs = -(-width // RUN)
    near = np.zeros((height, runs + 1), np.bool_)
    for y in range(height):
        row, below = best[y], best[min(y + 1, height - 1)]
        for k in range(count):
            out = shares[k, y]
            for x in range(width):
                out[x] = row[x] == k
        for r in range(runs):
            x0, x1 = max(r * RUN - REACH, 0), min((r + 1) * RUN + REACH, width)
            here, under, differs = row[x0:x1], below[x0:x1], 0
            for x in range(len(here)):
                differs |= (here[x] ^ here[0]) | (under[x] ^ here[0])
            if differs:
                near[max(y - REACH, 0) : y + REACH + 1, r] = True
    spans, found = np.empty((height * runs, 3), np.int64), 0
    for y in range(height):
        for r in range(runs):
            if near[y, r] and (r == 0 or not near[y, r - 1]):
                spans[found, 0], spans[found, 1] = y, r * RUN
            if near[y, r] and not near[y, r + 1]:
                spans[found, 2] = min((r + 1) * RUN, width)
                found += 1
    return shares, spans[:found]


@kernel
def _solve(
    u: Floats,
    gains: Floats,
    weights: Floats,
    stiffness: Floats,
    spans: Array,
    balance: np.float32,
    iterations: int,
) -> None:
    count, height, width = u.shape
    primal_step, dual_step = np.float32(8**-0.5 / balance), np.float32(8**-0.5 * balance)
    # The dual field has a zero row and column in front; `ahead` repeats its last ones behind.
    across = np.zeros((count, height + 1, width + 1), np.float32)
    down, ahead = np.zeros_like(across), np.empty_like(across)
    for k in range(count):
        for y in range(height + 1):
            row, out = u[k, min(y, height - 1)], ahead[k, y]
            for x in range(width):
                out[x] = row[x]
            out[width] = row[width - 1]
    trial, scratch = np.empty((count, width), np.float32), np.empty((3, width), np.float32)
    zero, one = np.float32(0), np.float32(1)
    for _ in range(iterations):
        for s in range(len(spans)):
            y, x0, x1 = spans[s, 0], spans[s, 1], spans[s, 2]
            # Unsigned indices let these loops vectorise.
            first, length, right = np.uint64(x0), np.uint64(x1 - x0), np.uint64(x0 + 1)
            for i in range(length):
                scratch[0, i] = 1e-20
            for k in range(count):
                for i in range(length):
                    here = ahead[k, y, first + i]
                    a = across[k, y + 1, right + i] + dual_step * (ahead[k, y, right + i] - here)
                    b = down[k, y + 1, right + i] + dual_step * (ahead[k, y + 1, first + i] - here)
                    across[k, y + 1, right + i], down[k, y + 1, right + i] = a, b
                    scratch[0, i] += a * a + b * b
            for i in range(length):
                scratch[0, i] = min(one, weights[y, first + i] / np.sqrt(scratch[0, i]))
                scratch[1, i] = one / (one + primal_step * stiffness[y, first + i])
            for k in range(count):
                for i in range(length):
                    across[k, y + 1, right + i] *= scratch[0, i]
                    down[k, y + 1, right + i] *= scratch[0, i]
                for i in range(length):
                    flux = across[k, y + 1, right + i] - across[k, y + 1, first + i]
                    flux += down[k, y + 1, right + i] - down[k, y, right + i]
                    moved = u[k, y, first + i] + primal_step * (flux + gains[k, y, first + i])
                    trial[k, i] = moved * scratch[1, i]
            # Michelot's projection: the level to take off rises until the shares above it sum to 1.
            for i in range(length):
                scratch[2, i] = -1e30
            for k in range(count):
                for i in range(length):
                    scratch[2, i] = max(scratch[2, i], trial[k, i] - one)
            for _ in range(min(count - 1, 4)):
                for i in range(length):
                    scratch[0, i], scratch[1, i] = -one, zero
                for k in range(count):
                    for i in range(length):
                        above = one if trial[k, i] >= scratch[2, i] else zero
                        scratch[0, i] += above * trial[k, i]
                        scratch[1, i] += above
                for i in range(length):
                    scratch[2, i] = scratch[0, i] / scratch[1, i]
            for k in range(count):
                for i in range(length):
                    share = max(trial[k, i] - scratch[2, i], zero)
                    ahead[k, y, first + i] = share + share - u[k, y, first + i]
                    u[k, y, first + i] = share
                if x1 == width:
                    ahead[k, y, width] = ahead[k, y, width - 1]
                if y == height - 1:
                    for i in range(length):
                        ahead[k, height, first + i] = ahead[k, y, first + i]
