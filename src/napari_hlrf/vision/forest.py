"""Trees that scikit-learn grows and numba walks.

A forest here only sorts pixels into leaves. What the leaves say is a separate table, so one set
of trees can serve many places and frames, and learning from new pixels is a matter of counting.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.threads import in_parts
from napari_hlrf.vision.types import Array, Bytes, Floats

BATCH = 64
"""Pixels that go down a tree together, so that the processor overlaps their memory reads."""
PART = 15_000
"""Pixels that are worth another core."""


@dataclass(frozen=True)
class Forest:
    """Complete binary trees over byte features. Node n has the children 2n and 2n + 1."""

    nodes: Array
    """(trees, 2 ** depth): 256 * feature + threshold. Node 1 is the root."""

    @classmethod
    def grow(
        cls,
        samples: Bytes,
        classes: Array,
        *,
        trees: int,
        depth: int,
        bag: int,
        thresholds: str = "random",
        seed: int = 0,
    ) -> Self:
        """Grow each tree on `bag` of the (N, features) `samples`, drawn with replacement.

        `thresholds` is "best" for a random forest, or "random" for extra trees, which grow faster.
        """
        random = np.random.default_rng(seed)
        nodes = np.full((trees, 2**depth), 255, np.uint32)
        for row in nodes:
            drawn = random.integers(len(samples), size=min(bag, len(samples)))
            model = DecisionTreeClassifier(
                criterion="entropy" if thresholds == "best" else "gini",
                splitter=thresholds,
                max_depth=depth,
                max_features=0.35 if thresholds == "random" else "sqrt",
                min_samples_split=4,
                random_state=random.integers(2**31),
            )
            tree = model.fit(
                samples[drawn].astype(np.float32), classes[drawn], check_input=False
            ).tree_
            _lay_out(tree.children_left, tree.children_right, tree.feature, tree.threshold, row)
        return cls(nodes)

    def leaves(self, planes: Bytes, pixels: Array | None = None) -> Array:
        """(N, trees): the leaves of some flat `pixels` of (features, ...) `planes`, or of all.

        Leaves are numbered through the whole forest, so they are the rows of a table.
        """
        flat = np.ascontiguousarray(planes).reshape(len(planes), -1)
        chosen = np.arange(flat.shape[1]) if pixels is None else pixels
        leaves = np.empty((len(chosen), len(self.nodes)), np.min_scalar_type(self.nodes.size - 1))
        in_parts(
            lambda part: _walk(self.nodes, flat, chosen[part], leaves[part]), len(chosen), PART
        )
        return leaves

    def tally(self, leaves: Array, values: Floats) -> Floats:
        """The table of each leaf's sum of its pixels' (N, K) `values`."""
        return _tally(leaves, values, self.nodes.size)


@kernel
def vote(leaves: Array, table: Floats) -> Floats:
    """(K, N): for each pixel, the mean of its leaves' rows in the (leaves, K) `table`."""
    count, trees = leaves.shape
    scores = np.empty((table.shape[1], count), np.float32)
    for k in range(table.shape[1]):
        column = table[:, k] / np.float32(trees)
        for i in range(count):
            total = np.float32(0)
            for tree in range(trees):
                total += column[leaves[i, tree]]
            scores[k, i] = total
    return scores


@kernel
def _tally(leaves: Array, values: Floats, rows: int) -> Floats:
    table = np.zeros((rows, values.shape[1]), np.float32)
    for i in range(len(leaves)):
        for k in range(values.shape[1]):
            value = values[i, k]
            if value:
                for tree in range(leaves.shape[1]):
                    table[leaves[i, tree], k] += value
    return table


@kernel
def _lay_out(left: Array, right: Array, feature: Array, threshold: Array, nodes: Array) -> None:
    """Copy a scikit-learn tree. Below an early leaf, the threshold of 255 sends everything left."""
    place = np.ones(len(left), np.int64)
    for n in range(len(left)):
        if left[n] >= 0:
            nodes[place[n]] = 256 * feature[n] + int(threshold[n])
            place[left[n]], place[right[n]] = 2 * place[n], 2 * place[n] + 1


@kernel
def _walk(nodes: Array, planes: Bytes, pixels: Array, leaves: Array) -> None:
    trees, size = nodes.shape
    depth = round(np.log2(size))
    batch = np.zeros(256 * len(planes), np.uint8)
    at = np.empty(BATCH, np.uint64)
    # Unsigned indices spare numba its check for negative ones.
    low, high = np.uint64(255), np.uint64(0xFFFFFF00)
    for start in range(0, len(pixels), BATCH):
        count = min(BATCH, len(pixels) - start)
        for f in range(len(planes)):
            plane, row = planes[f], batch[256 * f :]
            for i in range(count):
                row[i] = plane[np.uint64(pixels[start + i])]
        for t in range(trees):
            tree = nodes[t]
            at[:] = 1
            for _ in range(depth):
                for i in range(count):
                    node = np.uint64(tree[at[i]])
                    at[i] += at[i] + np.uint64(batch[(node & high) + np.uint64(i)] > (node & low))
            for i in range(count):
                leaves[start + i, t] = np.int64(at[i]) + (t - 1) * size
