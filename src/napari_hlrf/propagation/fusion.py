"""Flow, forest scores and motion, fused into the kind of object that each pixel shows."""

from typing import NamedTuple

import cv2
import numpy as np

from napari_hlrf.propagation.appearance import Appearance
from napari_hlrf.vision.objects import find_objects
from napari_hlrf.vision.regions import spread
from napari_hlrf.vision.tv import best_label, edge_strength, fuse
from napari_hlrf.vision.types import Array, Bytes, Floats, Mask

GLOBAL, LOCAL = 0.6, 0.6
"""The weights of the two levels of forests."""
CARRIED, INSIDE, OUTSIDE = 0.5, 0.7, 0.2
"""The weight of the label that flow brings, and of the log of its depth in an object or ground."""
FARTHEST = 40
BIAS = -0.1
"""Log odds added to every object."""
SMOOTHNESS, EDGE = 6.0, 10.0
"""The weight of TV, and the step in brightness that halves it."""
STIFFNESS, ITERATIONS = (4.5, 1.0), 20
"""The stiffness is for small and for large objects. A stiff ramp places outlines between pixels."""
FLOOR = 0.03
"""Added to each score, so that no forest has a veto."""
COARSE = 4
PROBE = 0.65
"""The spacing of the search away from the objects, in radii."""


class Fused(NamedTuple):
    kinds: Array
    """0 for the ground."""
    shares: Floats
    """How much of each pixel is its kind's."""
    evidence: Floats
    """The log odds of an object."""


def pixels_in_doubt(
    appearance: Appearance, planes: Bytes, near: Mask, within: Mask | None
) -> Array:
    """The flat pixels to score: those `near` the objects, and around hits of a coarse search."""
    stride = int(np.clip(PROBE * appearance.typical_radius, 1, COARSE))
    probed = np.zeros(near.shape, bool)
    probed[stride // 2 :: stride, stride // 2 :: stride] = True
    probes = np.flatnonzero(probed & ~near if within is None else probed & ~near & within)
    scores = appearance.scores(appearance.forest.leaves(planes, probes))
    hits = np.zeros(near.shape, np.uint8)
    hits.ravel()[probes[scores[0] < 0.7]] = 1
    hits = cv2.dilate(hits, np.ones((2 * stride + 1,) * 2, np.uint8))
    return np.flatnonzero(hits.view(bool) | near)


def nearest_objects(expected: Array, centres: Array) -> Array:
    """On a grid of every `COARSE`th pixel, the nearest label of `expected`."""
    seeds = expected[::COARSE, ::COARSE].copy()
    ys, xs = (centres // COARSE).clip(0, np.array(seeds.shape) - 1).astype(int).T
    seeds[ys, xs] = np.where(seeds[ys, xs], seeds[ys, xs], np.arange(1, len(centres) + 1))
    flat = np.ones(seeds.shape, np.float32)
    return spread(seeds, flat, flat, np.ones_like(seeds))[0]


def forest_gains(
    appearance: Appearance, leaves: Array, pixels: Array, expected: Array, tracks: Array, frame: int
) -> Floats:
    """(classes, N): the log score of each class at `pixels`, over both levels of the hierarchy."""
    gains = GLOBAL * np.log(appearance.scores(leaves) + np.float32(FLOOR))
    if not len(tracks):
        return gains
    centres, carried = tracks["centre"].copy(), find_objects(expected)
    centres[carried.ids - 1] = carried.centres
    ys, xs = np.divmod(pixels.astype(np.int32), np.int32(expected.shape[1]))
    nearest = nearest_objects(expected, centres)[ys // COARSE, xs // COARSE] - 1
    offsets = np.column_stack([ys, xs]) - centres.take(nearest, axis=0)
    local = appearance.local_scores(leaves, offsets, nearest, tracks, frame)
    return gains + LOCAL * np.log(local + np.float32(FLOOR))


def add_carried(
    gains: Floats, kinds: Array, distance: Floats, trust: Floats, arrivals: bool
) -> None:
    """Favour the class that flow has carried to each pixel, the more the deeper inside it lies.

    With `arrivals`, far ground is no surer than near ground: a daughter may turn up anywhere.
    """
    deepest = np.where(kinds, np.inf, 0 if arrivals else FARTHEST).astype(np.float32)
    depth = np.log1p(np.minimum(distance, deepest) / np.float32(3))
    favour = np.where(kinds, np.float32(INSIDE), np.float32(OUTSIDE)) * depth + CARRIED * trust
    for kind, gain in enumerate(gains):
        gain += favour * (kinds == kind)
    gains[0] -= BIAS


def fuse_kinds(gains: Floats, pixels: Array, look: Bytes, alpha: float, radius: float) -> Fused:
    """Smooth the (classes, N) `gains` at `pixels` by TV. All other pixels are ground."""
    shape = look.shape[:2]
    volume = np.zeros((len(gains), *shape), np.float32)
    volume[1:] = -4
    for plane, gain in zip(volume[1:], gains[1:] - gains[0], strict=True):
        plane.ravel()[pixels] = gain
    # Smoothing that suits a large object would wipe out a small one.
    size = np.clip((radius - 4) / 14, 0.1, 1)
    strength = SMOOTHNESS * (1 - alpha) / alpha * size
    weights = np.float32(strength * EDGE) / (np.float32(EDGE) + edge_strength(look))
    stiffness = np.full(shape, np.interp(size, (0, 1), STIFFNESS), np.float32)
    shares = fuse(
        volume,
        weights,
        stiffness,
        iterations=max(round(ITERATIONS * size), 4),
    )
    return Fused(best_label(shares), shares.max(axis=0), volume[1:].max(axis=0))
