"""The tree cube (section 3 of the paper): a stump, and three moves that make learners of learners.

A path is a word such as "HA": trees (H) of stumps, averaged (A), which is the random forest.
"""

import heapq
import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from napari_hlrf.bilayer.classifier import Classifier
from napari_hlrf.bilayer.stumps import Table, best_stump, impurity, tally
from napari_hlrf.vision.types import Array, Floats

PATHS = tuple("".join(word) for n in (1, 2, 3) for word in itertools.permutations("ABH", n))


@dataclass
class Node:
    """A leaf with its output; or a test of whether its stumps' votes exceed `value`."""

    value: float
    stumps: list[tuple[int, int, float]] = field(default_factory=list)
    """(filter, rank, vote)"""
    children: tuple["Node", ...] = ()


Trees = list[tuple[float, Node]]
"""A weighted sum of trees."""
Learner = Callable[[Array, Floats], Trees]
"""Fits the given rows of the table, with their weights."""


def grow(
    table: Table, path: str, sizes: Mapping[str, int], candidates: int, seed: int = 0
) -> Classifier:
    """Train the classifier that `path` names, with `sizes[move]` members in each move."""
    cube = _Cube(table, candidates, entropy="B" not in path, rng=np.random.default_rng(seed))
    moves = {"H": cube.hierarchy, "A": cube.average, "B": cube.boost}
    learner: Learner = cube.stump
    for move in path:
        learner = partial(moves[move], learner, sizes[move])
    count = len(table.signs)
    trees = learner(np.arange(count, dtype=np.uint32), np.ones(count, np.float32))
    return _flatten(trees, table, boosted="B" in path and not path.endswith(("H", "HA")))


@dataclass
class _Cube:
    table: Table
    candidates: int
    entropy: bool
    """Forests split by information gain, and boosters by least squares."""
    rng: np.random.Generator

    def stump(self, rows: Array, weights: Floats) -> Trees:
        table = self.table
        tried = self.rng.integers(len(table.filters), size=self.candidates)
        chosen, rank = best_stump(table.ranks, table.signs, rows, weights, tried, self.entropy)
        sums = tally(table.signs, rows, weights, table.ranks[chosen].take(rows) > rank)
        return [(1.0, Node(0.5, [(chosen, rank, 1.0)], (_leaf(sums[0]), _leaf(sums[1]))))]

    def average(self, learner: Learner, size: int, rows: Array, weights: Floats) -> Trees:
        """Members that face the same problem, and differ by the filters that they are offered."""
        return [(share / size, tree) for _ in range(size) for share, tree in learner(rows, weights)]

    def boost(self, learner: Learner, size: int, rows: Array, weights: Floats) -> Trees:
        """Gentle Boost (Table 2, whose exponent lacks its minus sign)."""
        trees: Trees = []
        signs = self.table.signs[rows]
        for _ in range(size):
            member = learner(rows, weights)
            weights = weights * np.exp(-signs * self._output(member, rows))
            weights /= weights.mean()
            trees += member
        return trees

    def hierarchy(self, learner: Learner, size: int, rows: Array, weights: Floats) -> Trees:
        """A tree of `size` tests, each put on the leaf where it gains most."""
        offers: list[tuple[float, int, Node, Node, Array, Floats, Array]] = []
        order = itertools.count()

        def offer(leaf: Node, rows: Array, weights: Floats) -> None:
            test = self._as_test(learner(rows, weights), rows, weights)
            above = self._passes(test, rows)
            sums = tally(self.table.signs, rows, weights, above)
            test.children = (_leaf(sums[0]), _leaf(sums[1]))
            parts = [impurity(a, b, self.entropy) for a, b in (*sums, sums[0] + sums[1])]
            if (gain := parts[2] - parts[0] - parts[1]) > 1e-6:
                heapq.heappush(offers, (-gain, next(order), leaf, test, rows, weights, above))

        root = Node(float(np.average(self.table.signs[rows], weights=weights)))
        offer(root, rows, weights)
        for left in reversed(range(size)):
            if not offers:
                break
            _, _, leaf, test, rows, weights, above = heapq.heappop(offers)
            leaf.value, leaf.stumps, leaf.children = test.value, test.stumps, test.children
            for child, side in zip(leaf.children, (~above, above), strict=True):
                if left and abs(child.value) < 0.998 and np.count_nonzero(side) >= 10:
                    offer(child, rows.compress(side), weights.compress(side))
        return [(1.0, root)]

    def _as_test(self, stumps: Trees, rows: Array, weights: Floats) -> Node:
        """A sum of stumps as one test, that cuts midway between the two labels' mean outputs."""
        if len(stumps) == 1:
            return stumps[0][1]
        test = Node(0.0)
        for share, stump in stumps:
            vote = share * (stump.children[1].value - stump.children[0].value)
            test.stumps.append((*stump.stumps[0][:2], vote))
        votes, positive = self._votes(test, rows), self.table.signs[rows] > 0
        means = [
            (votes * w).sum() / (w.sum() + 1e-9) for w in (weights * positive, weights * ~positive)
        ]
        test.value = float(np.mean(means))
        return test

    def _votes(self, test: Node, rows: Array) -> Floats:
        votes = np.zeros(len(rows), np.float32)
        for chosen, rank, vote in test.stumps:
            votes += np.float32(vote) * (self.table.ranks[chosen].take(rows) > rank)
        return votes

    def _passes(self, test: Node, rows: Array) -> Array:
        return self._votes(test, rows) > test.value

    def _output(self, trees: Trees, rows: Array) -> Floats:
        total = np.zeros(len(rows), np.float32)
        waiting = [(share, tree, np.arange(len(rows))) for share, tree in trees]
        while waiting:
            share, node, places = waiting.pop()
            if node.children:
                above = self._passes(node, rows.take(places))
                waiting.append((share, node.children[0], places.compress(~above)))
                waiting.append((share, node.children[1], places.compress(above)))
            else:
                total[places] += share * node.value
        return total


def _leaf(sums: Array) -> Node:
    """The weighted mean of the labels, shrunk a little where the weight is small."""
    negative, positive = sums.tolist()
    return Node((positive - negative) / (positive + negative + 1))


def _flatten(trees: Trees, table: Table, boosted: bool) -> Classifier:
    queue = list(trees)
    stumps: list[tuple[int, int, float]] = []
    nodes, values = [], []
    for share, node in queue:
        nodes.append((len(stumps), len(stumps) + len(node.stumps), len(queue)))
        values.append(node.value if node.children else share * node.value)
        stumps += node.stumps
        queue += [(share, child) for child in node.children]
    chosen, ranks = np.array([stump[:2] for stump in stumps], int).reshape(-1, 2).T
    return Classifier(
        table.filters[chosen],
        table.edges[chosen, ranks],
        np.array([stump[2] for stump in stumps], np.float32),
        np.array(nodes, np.int32),
        np.array(values, np.float32),
        np.arange(len(trees), dtype=np.int32),
        np.array(boosted),
    )
