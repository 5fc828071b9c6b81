"""Which objects look the same: among the painted ones, and among those that are not."""

import cv2
import numpy as np

from napari_hlrf.vision.forest import Forest, vote
from napari_hlrf.vision.objects import find_objects, relabel
from napari_hlrf.vision.regions import inner_distance, plumpness, split_at_waists
from napari_hlrf.vision.types import Array, Bytes, Floats, Mask
from napari_hlrf.vision.windows import Window

MOST_KINDS = 6
SAME_KIND = 0.8
"""The likeness from which two objects share what is learnt about them."""
BINS = 12
MANY, TWIN = 4, 0.82
"""Fewer look-alikes than `MANY` may be clutter, unless one has this much of an object's build."""


def sort_into_kinds(features: Bytes, ids: Array) -> dict[int, int]:
    """Group objects by their pixels' (N, features), into kinds that are numbered from 1."""
    names, rows = np.unique(ids[ids > 0], return_inverse=True)
    looks = _histograms(features[ids > 0], rows, len(names), features)
    kinds: dict[int, int] = {}
    models: list[int] = []
    for row in np.argsort(-np.bincount(rows), kind="stable").tolist():
        likeness = _likeness(looks[[row]], looks[models])[0]
        if len(models) < MOST_KINDS and likeness.max(initial=0) < SAME_KIND:
            models.append(row)
            likeness = np.append(likeness, 1)
        kinds[int(names[row])] = int(likeness.argmax()) + 1
    return kinds


def find_lookalikes(planes: Bytes, labels: Array, free: Mask) -> Array:
    """Bodies on `free` ground that have the look and the size of the objects in `labels`."""
    random, flat = np.random.default_rng(0), planes.reshape(len(planes), -1)
    if not free.any():
        return np.zeros(labels.shape, np.int32)
    painted = find_objects(labels)
    radius = np.median(painted.radii)
    rim = free & (inner_distance(labels) < max(radius / 3, 3))
    # Shallow trees on few pixels cannot learn the look-alikes by heart as ground.
    strata = (labels > 0, labels > 0, rim if rim.any() else free, free)
    pixels = np.concatenate([random.choice(np.flatnonzero(where), 1500) for where in strata])
    samples, owners = flat[:, pixels].T, labels.ravel()[pixels]
    forest = Forest.grow(samples, owners > 0, trees=6, depth=6, bag=3000)
    counts = forest.tally(
        forest.leaves(flat, pixels), np.column_stack([owners > 0, owners == 0]).astype(np.float32)
    )
    belief = vote(forest.leaves(planes), counts[:, :1] / (counts.sum(1, keepdims=True) + 1))
    found = cv2.GaussianBlur(belief.reshape(labels.shape), (0, 0), max(radius / 8, 0.5)) > 0.5
    # What only fringes a painted object has no waist to it, and so is a part of its body.
    ground = (found | (labels > 0)).astype(np.int32)
    bodies = split_at_waists(ground, inner_distance(ground), 0.7)
    taken = np.bincount(bodies[~free], minlength=bodies.max() + 1)
    bodies *= free & (taken < 0.25 * np.bincount(bodies.ravel()))[bodies]

    seen = find_objects(bodies)
    small, large = np.percentile(painted.areas, [25, 75])
    fitting = seen.ids[(seen.areas > 0.4 * small) & (seen.areas < 3 * large)]
    bodies = relabel(bodies, fitting, np.arange(1, len(fitting) + 1, dtype=np.int32))
    if not len(fitting):
        return bodies
    theirs = np.flatnonzero(bodies)
    looks = _histograms(flat[:, theirs].T, bodies.ravel()[theirs] - 1, len(fitting), samples)
    ours = np.flatnonzero(labels)
    rows = np.searchsorted(painted.ids, labels.ravel()[ours])
    models = _histograms(flat[:, ours].T, rows, len(painted.ids), samples)
    alike = np.flatnonzero(_likeness(looks, models).max(axis=1) >= SAME_KIND)
    bodies = relabel(bodies, alike + 1, np.arange(1, len(alike) + 1, dtype=np.int32))
    if 0 < len(alike) < MANY:
        ours, theirs = (
            _builds(image, belief.reshape(labels.shape), radius) for image in (labels, bodies)
        )
        ratios = theirs[:, None] / ours
        twins = (ratios > TWIN).all(axis=2) & (ratios[..., :2] < 1 / TWIN).all(axis=2)
        return np.asarray(bodies * twins.any())
    return bodies


def _builds(labels: Array, belief: Floats, radius: float) -> Array:
    """(objects, 3): how well each fills its ellipse, its plumpness, and how far it stands out."""
    objects, contrasts, ring = find_objects(labels), [], max(radius / 3, 3)
    boxes = (objects.boxes + int(ring + 1) * np.array([-1, -1, 1, 1])).clip(0)
    for i, box in zip(objects.ids, boxes, strict=True):
        around = Window(*box).slices()
        inside = labels[around] == i
        rim = ~inside & (inner_distance(inside.astype(np.int32)) < ring)
        contrasts.append(
            belief[around][inside].mean() - belief[around][rim].sum() / max(rim.sum(), 1)
        )
    yy, yx, xx = objects.spreads.T
    fills = objects.areas / (4 * np.pi * np.sqrt(yy * xx - yx**2))
    return np.column_stack([fills, plumpness(labels), np.maximum(contrasts, 0.01)])


def _histograms(features: Bytes, rows: Array, count: int, scene: Bytes) -> Floats:
    """(count, features, bins): the root of each object's histograms, binned to suit `scene`."""
    low, high = np.percentile(scene[:: len(scene) // 2000 + 1], [1, 99], axis=0)
    looks = np.empty((count, features.shape[1], BINS), np.float32)
    for f in range(features.shape[1]):
        bins = ((np.arange(256) - low[f]) * BINS // max(high[f] - low[f], 24)).clip(0, BINS - 1)
        codes = rows * BINS + bins.astype(int)[features[:, f]]
        looks[:, f] = np.bincount(codes, minlength=count * BINS).reshape(count, BINS)
    looks[..., 1:] += 0.3 * looks[..., :-1]
    looks[..., :-1] += 0.3 * looks[..., 1:]
    return np.sqrt(looks / looks.sum(axis=2, keepdims=True))


def _likeness(these: Floats, those: Floats) -> Floats:
    """(these, those), 0 to 1: how far the histograms overlap, in the features that agree least."""
    overlaps = np.sort(these.transpose(1, 0, 2) @ those.transpose(1, 2, 0), axis=0)
    return np.asarray(overlaps[: len(overlaps) // 3].mean(axis=0), np.float32)
