"""The localized forests: what the objects and the ground look like, anywhere and around each.

One set of trees serves every level of the hierarchy. The global level counts all keyframes' pixels
in its leaves; the local level counts those of one block, and blends neighbouring blocks (Eq. 2).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from napari_hlrf.propagation.examples import Examples
from napari_hlrf.propagation.lookalikes import sort_into_kinds
from napari_hlrf.vision.forest import PART, Forest, vote
from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.objects import find_objects, relabel
from napari_hlrf.vision.regions import order_by
from napari_hlrf.vision.threads import in_parts
from napari_hlrf.vision.types import Array, Floats

TREES, DEPTH, BAG = 10, 10, 6000
TEXTURE_TREES, TEXTURE_DEPTH, TEXTURE_BAG = 12, 11, 15000


class Appearance:
    """What the keyframes teach. Class 0 is the ground, and the others are kinds of object."""

    def __init__(
        self, lessons: Sequence[Examples], shape: tuple[int, int], *, one_kind: bool, texture: bool
    ) -> None:
        features, ids, depths, weights = (
            np.concatenate([getattr(lesson, name) for lesson in lessons])
            for name in ("features", "ids", "depths", "weights")
        )
        self.kinds = {} if one_kind else sort_into_kinds(features, ids)
        self.kind_count = max(self.kinds.values(), default=1)
        names, rows = np.unique(ids, return_inverse=True)
        classes = np.array([self.kinds.get(i, 1) if i else 0 for i in names.tolist()])[rows]
        areas = np.concatenate([lesson.objects.areas for lesson in lessons])
        self.typical_area = float(np.median(areas))
        self.typical_radius = float(np.sqrt(self.typical_area / np.pi))

        self.forest = _grow(features, classes, depths, texture)
        leaves = self.forest.leaves(np.ascontiguousarray(features.T))
        # A leaf with few pixels says little, but a tiny object has only few.
        self._prior = np.float32(min(2.5, areas.sum() / 100))
        values = np.eye(self.kind_count + 1, dtype=np.float32)[classes] * weights[:, None]
        counts = self.forest.tally(leaves, values)
        self._table = counts / (counts.sum(axis=1, keepdims=True) + self._prior)
        deep = self.forest.tally(leaves, (weights * depths)[:, None])
        self._depths = (deep + self._prior / 2) / (counts.sum(axis=1, keepdims=True) + self._prior)

        # Corrections are the hardest objects, so only the first keyframe is a fair test.
        first = slice(len(lessons[0].ids))
        self.skill = self._held_out_overlap(leaves[first], values[first], lessons[0].places)

        # The keyframes lie one above the other on a plane of blocks, a block apart.
        block = np.clip(1.5 * self.typical_radius, 12, 60)
        self._grid = np.maximum(np.round(np.array(shape) / block), 1).astype(int)
        self._scale = self._grid / shape
        self._frames = [lesson.frame for lesson in lessons]
        self._anchors: dict[int, list[tuple[Any, ...]]] = {}
        blocks = []
        for n, lesson in enumerate(lessons):
            row, column = ((lesson.places + 0.5) * self._scale).astype(int).T
            blocks.append((n * self._grid[0] + row) * self._grid[1] + column)
            objects = lesson.objects
            for i, centre, area in zip(objects.ids, objects.centres, objects.areas, strict=True):
                self._anchors.setdefault(int(i), []).append((n, *centre, area))
        order, self._starts = order_by(np.concatenate(blocks), len(lessons) * self._grid.prod())
        self._local = (leaves[order], classes[order], weights[order])

    def _held_out_overlap(self, leaves: Array, values: Floats, places: Floats) -> float:
        """The IoU on a keyframe, where a chequerboard's two colours judge each other."""
        white = (places // (2 * self.typical_radius)).sum(axis=1) % 2 == 0
        values = np.column_stack([values[:, 0], values[:, 1:].sum(axis=1)])
        shared = union = 1e-9
        for asked in (white, ~white):
            counts = self.forest.tally(leaves[~asked], values[~asked])
            votes = vote(leaves[asked], counts / (counts.sum(axis=1, keepdims=True) + self._prior))
            ground, objects = values[asked].T
            shared += objects[votes[1] > votes[0]].sum()
            union += objects.sum() + ground[votes[1] > votes[0]].sum()
        return float(shared / union)

    def kinds_in(self, labels: Array) -> Array:
        """The class of each pixel of a label image."""
        ids = find_objects(labels).ids
        return relabel(
            labels, ids, np.array([self.kinds.get(i, 1) for i in ids.tolist()], np.uint8)
        )

    def scores(self, leaves: Array) -> Floats:
        """(classes, N): the global level. Scores sum to less than 1 where it has seen little."""
        return vote(leaves, self._table)

    def depths(self, leaves: Array) -> Floats:
        """How deep inside an object each pixel looks: 0 on a border, up to 1."""
        return np.asarray(vote(leaves, self._depths)[0])

    def local_scores(
        self, leaves: Array, offsets: Array, nearest: Array, tracks: Array, frame: int
    ) -> Floats:
        """(classes, N): the local level, for pixels at `offsets` from their `nearest` objects.

        `nearest` are rows of `tracks`. Each pixel is traced to the same place beside its object on
        the keyframe nearest to `frame`. An object that is on no keyframe gets no scores.
        """
        options = (self._anchors.get(i, [(-1, 0, 0, 1)]) for i in tracks["id"].tolist())
        closest = [min(o, key=lambda anchor: abs(self._frames[anchor[0]] - frame)) for o in options]
        anchors = np.array(closest, float)
        # Only half of a change in size is trusted, as the object may just be partly hidden.
        anchors[:, 3] = (anchors[:, 3] / tracks["usual"]) ** 0.25

        def blend(part: slice) -> Floats:
            places = _trace(offsets[part], nearest[part], anchors, self._scale, self._grid)
            return _blend_blocks(
                leaves[part],
                *places,
                self._grid[1],
                *self._local,
                self._starts,
                self._table,
                self._prior,
            )

        return np.hstack(in_parts(blend, len(leaves), PART))


def _grow(features: Array, classes: Array, depths: Floats, texture: bool) -> Forest:
    random = np.random.default_rng(0)
    # Small objects have few pixels, and would hardly shape the trees.
    share = np.bincount(classes)[classes] ** -0.5
    drawn = random.choice(len(classes), 60_000, p=share / share.sum())
    if not texture:
        return Forest.grow(features[drawn], classes[drawn], trees=TREES, depth=DEPTH, bag=BAG)
    layers = 3 * classes + np.digitize(depths, (0.25, 0.7))
    return Forest.grow(
        features[drawn], layers[drawn], trees=TEXTURE_TREES, depth=TEXTURE_DEPTH, bag=TEXTURE_BAG
    )


@kernel
def _trace(
    offsets: Array, nearest: Array, anchors: Array, scale: Array, grid: Array
) -> tuple[Array, Floats]:
    """The block up and to the left of each traced pixel, or -1, and how far past its centre."""
    blocks, within = np.full(len(nearest), -1), np.zeros((len(nearest), 2), np.float32)
    for i in range(len(nearest)):
        anchor = anchors[nearest[i]]
        if anchor[0] >= 0:
            block = int(anchor[0])
            for axis in range(2):
                place = (anchor[1 + axis] + anchor[3] * offsets[i, axis]) * scale[axis] - 0.5
                place = min(max(place, 0), grid[axis] - 1)
                block, within[i, axis] = block * grid[axis] + int(place), place - int(place)
            blocks[i] = block
    return blocks, within


@kernel
def _blend_blocks(
    leaves: Array,
    blocks: Array,
    within: Floats,
    columns: int,
    known_leaves: Array,
    known_classes: Array,
    known_weights: Floats,
    starts: Array,
    like: Floats,
    prior: np.float32,
) -> Floats:
    """Count each block's known pixels into the leaves, and score the pixels around its centre."""
    count, trees = leaves.shape
    scores = np.zeros((like.shape[1], count), np.float32)
    order, asking = order_by(blocks + 1, len(starts))
    table, totals = np.zeros_like(like.T.copy()), np.zeros(len(like), np.float32)
    for block in range(len(starts) - 1):
        known = range(starts[block], starts[block + 1])
        counted = False
        for corner in range(4):
            down, right = divmod(corner, 2)
            group = block - down * columns - right + 1
            if group < 1 or asking[group] == asking[group + 1] or not len(known):
                continue
            if not counted:
                for j in known:
                    for leaf in known_leaves[j]:
                        totals[leaf] += known_weights[j]
                for j in known:
                    for leaf in known_leaves[j]:
                        table[known_classes[j], leaf] += known_weights[j] / (totals[leaf] + prior)
                counted = True
            for i in order[asking[group] : asking[group + 1]]:
                weight = within[i, 0] if down else 1 - within[i, 0]
                weight *= (within[i, 1] if right else 1 - within[i, 1]) / trees
                for k in range(len(table) if weight else 0):
                    total = np.float32(0)
                    for tree in range(trees):
                        total += table[k, leaves[i, tree]]
                    scores[k, i] += weight * total
        for j in known if counted else range(0):
            for leaf in known_leaves[j]:
                table[known_classes[j], leaf] = totals[leaf] = 0
    return scores
