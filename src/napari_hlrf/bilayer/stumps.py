"""The weak learner of the tree cube: one threshold on one filter."""

import numpy as np

from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.types import Array, Bytes, Floats

BINS = 32
JUDGES = 1500
"""A stump is chosen on at most this many of its pixels."""


class Table:
    """The training pixels: each filter's answer, as one of `BINS` ranks, and the truth."""

    def __init__(self, filters: Array, answers: Array, truth: Array) -> None:
        self.filters = filters
        self.signs = np.where(truth, 1, -1).astype(np.float32)
        some = np.sort(answers[:, :: max(1, len(truth) // 1000)], axis=1)
        self.edges = some[:, np.arange(1, BINS) * some.shape[1] // BINS].copy()
        """A rank is above k where the answer is above `edges[k]`."""
        self.ranks = _ranks(answers, self.edges)


@kernel
def _ranks(answers: Array, edges: Array) -> Bytes:
    ranks = np.zeros(answers.shape, np.uint8)
    for i in range(len(answers)):
        row, out = answers[i], ranks[i]
        for edge in edges[i]:
            for j in range(len(row)):
                out[j] += row[j] > edge
    return ranks


@kernel
def impurity(positive: float, negative: float, entropy: bool) -> float:
    """Of a set with these weights of each label: its entropy, or its squared error."""
    total = positive + negative
    if positive <= 0 or negative <= 0:
        return 0.0
    if entropy:
        return -positive * np.log(positive / total) - negative * np.log(negative / total)
    return positive * negative / total


@kernel
def best_stump(
    ranks: Bytes, signs: Floats, rows: Array, weights: Floats, candidates: Array, entropy: bool
) -> tuple[int, int]:
    """The candidate filter, and the rank to split above, that leave the least impurity."""
    judges, shares = _judges(rows, weights)
    sides = (signs[judges] > 0).astype(np.uint8)
    least, choice = np.inf, (candidates[0], 0)
    histogram = np.empty((BINS, 2), np.float32)
    positive = (shares * sides).sum()
    negative = shares.sum() - positive
    for candidate in candidates:
        column = ranks[candidate]
        histogram[:] = 0
        for i in range(len(judges)):
            histogram[column[judges[i]], sides[i]] += shares[i]
        low_positive = low_negative = 0.0
        for rank in range(BINS - 1):
            if histogram[rank, 0] + histogram[rank, 1] == 0:
                continue
            low_negative += histogram[rank, 0]
            low_positive += histogram[rank, 1]
            left = impurity(low_positive, low_negative, entropy)
            left += impurity(positive - low_positive, negative - low_negative, entropy)
            if left < least:
                least, choice = left, (candidate, rank)
    return choice


@kernel
def _judges(rows: Array, weights: Floats) -> tuple[Array, Floats]:
    """An even draw by weight, so that the few pixels that boosting stresses are all there."""
    if len(rows) <= JUDGES:
        return rows, weights
    judges, shares = np.empty(JUDGES + 1, rows.dtype), np.empty(JUDGES + 1, np.float32)
    pace, owed, count = JUDGES / weights.astype(np.float64).sum(), 0.5, 0
    for i in range(len(rows)):
        owed += weights[i] * pace
        if owed >= 1 and count <= JUDGES:
            judges[count], shares[count] = rows[i], np.floor(owed)
            owed, count = owed - np.floor(owed), count + 1
    return judges[:count], shares[:count]


@kernel
def tally(signs: Floats, rows: Array, weights: Floats, above: Array) -> Array:
    """[below, above][negative, positive]: the weight of each label on each side of a split."""
    sums = np.zeros((2, 2))
    for i in range(len(rows)):
        sums[np.uint8(above[i]), np.uint8(signs[rows[i]] > 0)] += weights[i]
    return sums
