"""The paper's hierarchy of localized random forests (Eq. 1, 2), and the classifiers it beats."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Protocol

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.stats import entropy
from sklearn.neighbors import NearestNeighbors

from napari_hlrf.vision.forest import Forest
from napari_hlrf.vision.types import Array, Bytes, Floats

TREES = {1: 100, 2: 30, 4: 10}
"""{blocks along each side: trees in each block's forest}"""
LEVELS = {"none": (), "global": (1,), "local": (4,), "hierarchy": (1, 2, 4)}
DEPTH, BAG, COUNTED = 12, 2000, 20_000
PURE = 0.01
"""The weight of a block that holds one label only, and so has learnt to tell nothing apart."""
NEIGHBOURS, MEMORISED = 5, 8000
FAINT = 0.02
"""Scores under this are dropped, which keeps the cost of many labels low."""


class Classifier(Protocol):
    ids: Array
    """The id of each class. The first is 0."""

    def scores(self, features: Bytes, origins: Floats) -> coo_array:
        """(N, classes) for (features, N) pixels that come from (x, y) `origins` on the keyframe."""


def train_classifier(name: str, features: Bytes, labels: Array) -> Classifier:
    """Learn `labels` from the (features, Y * X) of a keyframe."""
    ids = np.union1d(labels, np.uint32(0))
    classes = np.searchsorted(ids, labels)
    if name == "knn":
        return NearestPatches(ids, features, classes.ravel())
    return Hierarchy(ids, features, classes, LEVELS[name])


class Block:
    """The forest of one block of the keyframe."""

    def __init__(self, features: Bytes, pixels: Array, classes: Array, count: int, trees: int):
        frequencies = np.bincount(classes, minlength=count)
        pure = frequencies.max() == len(classes)
        self.weight = PURE if pure else float(np.exp(entropy(frequencies)))
        # A small object would be lost among the background, so all classes are drawn alike.
        chances = 1 / frequencies[classes]
        random, count_drawn = np.random.default_rng(0), 1 if pure else min(COUNTED, 2 * len(pixels))
        drawn = random.choice(len(pixels), count_drawn, p=chances / chances.sum())
        samples, classes = np.ascontiguousarray(features[:, pixels[drawn]]), classes[drawn]
        trees, depth = (1, 1) if pure else (trees, DEPTH)
        self.forest = Forest.grow(
            samples.T, classes, trees=trees, depth=depth, bag=BAG, thresholds="best"
        )
        counts = self._visits(samples, None).T @ _one_hot(classes[:, None], count)
        self._table = csr_array(counts / np.maximum(counts.sum(axis=1), 1)[:, None] / trees)

    def scores(self, features: Bytes, pixels: Array) -> csr_array:
        return self._visits(features, pixels) @ self._table

    def _visits(self, features: Bytes, pixels: Array | None) -> csr_array:
        return _one_hot(self.forest.leaves(features, pixels), self.forest.nodes.size)


class Hierarchy:
    def __init__(self, ids: Array, features: Bytes, classes: Array, levels: Sequence[int]) -> None:
        self.ids, self._size = ids, np.array(classes.shape[::-1])
        numbers = np.arange(classes.size).reshape(classes.shape)

        def train(place: tuple[int, int, int]) -> Block:
            side, row, column = place
            pixels = np.array_split(np.array_split(numbers, side)[row], side, axis=1)[
                column
            ].ravel()
            return Block(features, pixels, classes.ravel()[pixels], len(ids), TREES[side])

        sides = [side for side in levels if side <= min(classes.shape)]
        places = [(side, *at) for side in sides for at in product(range(side), repeat=2)]
        with ThreadPoolExecutor() as pool:
            self._blocks = dict(zip(places, pool.map(train, places), strict=True))

    def scores(self, features: Bytes, origins: Floats) -> coo_array:
        count = len(origins)
        total, weights = csr_array((count, len(self.ids)), dtype=np.float32), np.full(count, 1e-9)
        for (side, row, column), block in self._blocks.items():
            place = ((origins + 0.5) * side / self._size - 0.5).clip(0, side - 1)
            weight = (1 - np.abs(place - (column, row))).clip(0).prod(axis=1) * block.weight
            near = np.flatnonzero(weight)
            blend = csr_array((weight[near], (near, np.arange(len(near)))), (count, len(near)))
            total += blend @ block.scores(features, near)
            weights += weight
        return _strong(coo_array(total / weights[:, None]))


class NearestPatches:
    """k nearest neighbours among a sample of the keyframe's patches."""

    def __init__(self, ids: Array, features: Bytes, classes: Array) -> None:
        drawn = np.random.default_rng(0).permutation(len(classes))[:MEMORISED]
        self.ids, self._classes = ids, classes[drawn]
        search = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(drawn)), algorithm="brute")
        self._search = search.fit(features[:, drawn].T.astype(np.float32))

    def scores(self, features: Bytes, origins: Floats) -> coo_array:
        if not len(origins):
            return coo_array((0, len(self.ids)), dtype=np.float32)
        nearest = self._search.kneighbors(features.T.astype(np.float32), return_distance=False)
        return _strong(
            coo_array(_one_hot(self._classes[nearest], len(self.ids)) / nearest.shape[1])
        )


def _one_hot(columns: Array, width: int) -> csr_array:
    """A matrix with a 1 in each of the (N, K) `columns`."""
    starts = np.arange(len(columns) + 1) * columns.shape[1]
    return csr_array(
        (np.ones(columns.size, np.float32), columns.ravel(), starts), (len(columns), width)
    )


def _strong(scores: coo_array) -> coo_array:
    scores.sum_duplicates()
    scores.data = np.where(scores.data < FAINT, 0, scores.data).astype(np.float32)
    scores.eliminate_zeros()
    return scores
