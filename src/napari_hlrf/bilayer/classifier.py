"""A trained classifier of the tree cube, as plain arrays, and its walk over a frame.

Every path of the cube comes to the same form: a sum of trees whose nodes each add up some stumps
and go by the sign. A decision tree has one stump to a node, and a booster one node to a tree.
"""

from typing import NamedTuple

import numpy as np

from napari_hlrf.bilayer.cues import Cues
from napari_hlrf.bilayer.filters import WIDTH, are_valid, respond
from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.types import Array, Bytes, Floats

STRIDE = 4
SURE = 2.5
"""Log odds beyond which neighbouring pixels are taken to agree."""


class Classifier(NamedTuple):
    filters: Array
    """(stumps, WIDTH)"""
    thresholds: Array
    votes: Floats
    """What each stump adds where its filter's answer is above its threshold."""
    nodes: Array
    """(nodes, 3): first stump, end of its stumps, lower child. A leaf has no stumps."""
    values: Floats
    """A leaf's output; or what a node's votes must exceed to reach the upper, the next, child."""
    roots: Array
    boosted: Array
    """Whether the output is half the log odds. Otherwise it is a mean of −1 and 1."""

    def log_odds(self, cues: Cues, y: Array, x: Array) -> Floats:
        """Of foreground, at the pixels (y, x). Only the filters on a pixel's way are evaluated."""
        total = _walk(*self[:6], *cues, y.astype(np.int32), x.astype(np.int32))
        half = total if self.boosted else np.arctanh(total.clip(-0.995, 0.995))
        return (2 * half).clip(-6, 6)

    def scan(self, cues: Cues) -> Floats:
        """The log odds of every pixel: on a coarse grid, then finer wherever that leaves doubt."""
        height, width = cues.planes.shape[1:]
        odds = np.zeros((height, width), np.float32)
        y, x = np.mgrid[:height:STRIDE, :width:STRIDE].reshape(2, -1)
        odds[y, x] = self.log_odds(cues, y, x)
        for stride in (STRIDE // 2, 1):
            y, x = _fill_or_list(odds, stride)
            odds[y, x] = self.log_odds(cues, y, x)
        return odds

    def is_valid(self) -> bool:
        """Whether a walk ends, and stays inside the arrays. Kernels check neither."""
        stumps, count = len(self.filters), len(self.nodes)
        shapes = [(stumps, WIDTH), (stumps,), (stumps,), (count, 3), (count,)]
        shapes += [(self.roots.size,), ()]
        types = ["int16", "int16", "float32", "int32", "float32", "int32", "bool"]
        if [a.shape for a in self] != shapes or [a.dtype for a in self] != types:
            return False
        first, end, lower = self.nodes.T
        inner = end > first
        reached = np.r_[self.roots, lower[inner], lower[inner] + 1]
        return bool(
            are_valid(self.filters)
            and ((first >= 0) & (first <= end) & (end <= stumps)).all()
            and np.array_equal(np.sort(reached), np.arange(count))
            and np.isfinite(np.r_[self.votes, self.values]).all()
        )


@kernel
def _walk(
    filters: Array,
    thresholds: Array,
    votes: Floats,
    nodes: Array,
    values: Floats,
    roots: Array,
    planes: Bytes,
    counts: Array,
    step: int,
    all_y: Array,
    all_x: Array,
) -> Floats:
    """Send the pixels down each tree together, so that a node's filter is one tight loop."""
    size = len(all_y)
    total, sums = np.zeros(size, np.float32), np.empty(size, np.float32)
    order, upper = np.empty(size, np.uint32), np.empty(size, np.uint32)
    y, x, answers = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.int16)
    for root in roots:
        for i in range(size):
            order[i] = i
        waiting = [(np.int64(root), 0, size)]
        while waiting:
            node, start, stop = waiting.pop()
            here, count, value = order[start:stop], stop - start, values[node]
            if nodes[node, 0] == nodes[node, 1] or not count:
                for pixel in here:
                    total[pixel] += value
                continue
            for i in range(count):
                y[i], x[i], sums[i] = all_y[here[i]], all_x[here[i]], 0
            for stump in range(nodes[node, 0], nodes[node, 1]):
                respond(filters[stump], planes, counts, step, y[:count], x[:count], answers)
                vote, threshold = votes[stump], thresholds[stump]
                for i in range(count):
                    sums[i] += vote * (answers[i] > threshold)
            low = high = np.uint64(0)
            for i in range(count):
                here[low] = upper[high] = here[i]
                high += np.uint64(sums[i] > value)
                low += np.uint64(sums[i] <= value)
            for i in range(high):
                here[low + i] = upper[i]
            lower, middle = np.int64(nodes[node, 2]), start + int(np.int64(low))
            waiting.append((lower, start, middle))
            waiting.append((lower + 1, middle, stop))
    return total


@kernel
def _fill_or_list(odds: Floats, stride: int) -> tuple[Array, Array]:
    """Halve the grid: fill the new points whose neighbours agree, and list the others."""
    height, width = odds.shape
    ys, xs, count = np.empty(odds.size, np.int32), np.empty(odds.size, np.int32), 0
    for top in range(0, height, 2 * stride):
        bottom = top + 2 * stride if top + 2 * stride < height else top
        for left in range(0, width, 2 * stride):
            right = left + 2 * stride if left + 2 * stride < width else left
            a, b = odds[top, left], odds[top, right]
            c, d = odds[bottom, left], odds[bottom, right]
            agreed = min(a, b, c, d) > SURE or max(a, b, c, d) < -SURE
            for y, x, value in (
                (top, left + stride, (a + b) / 2),
                (top + stride, left, (a + c) / 2),
                (top + stride, left + stride, (a + b + c + d) / 4),
            ):
                if y < height and x < width:
                    odds[y, x], ys[count], xs[count] = value, y, x
                    count += not agreed
    return ys[:count], xs[:count]
