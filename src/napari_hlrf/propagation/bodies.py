"""The foreground cut into bodies, each a candidate for one object."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np

from napari_hlrf.propagation.tracks import radii
from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.objects import Objects, find_objects, touching_pairs
from napari_hlrf.vision.regions import inner_distance, split_at_waists, spread
from napari_hlrf.vision.types import Array, Floats

BORDER_COST = 10.0
"""What it costs to cross a pixel of a sure border, where any other costs 1."""
CORE, HEAD_START = 0.5, 2.0
"""The depth of a carried mask's core, in radii, and how many such depths of a lead it gets."""
WAIST = 0.7
"""Two lobes are two bodies if the neck between them has less than this share of their width."""
DEPTH_IN_HEIGHT = 0.5
"""How far a learnt border narrows a neck."""


@dataclass(frozen=True)
class Bodies:
    """Row b describes the body b + 1 of `image`."""

    image: Array
    shapes: Objects
    owners: Array
    """The row of the track that reached it first, or -1."""
    kinds: Array
    evidence: Array
    """Its mean log odds of being an object."""
    overlaps: Array
    """(tracks, bodies): the pixels that it shares with each track's expected mask."""
    touching: Array
    """(N, 2): the rows of the bodies that touch."""
    at_edge: Array
    cost: Floats
    """What it costs to cross each pixel."""


class Terrain(NamedTuple):
    """Where look-alikes are likely to meet."""

    cost: Floats
    """What it costs to cross each pixel."""
    cores: Floats
    """0 to 1: how far each pixel is on the way to the core of its expected mask."""
    narrowing: Floats
    """What a pixel's distance from the outline is multiplied by, when waists are looked for."""

    @classmethod
    def of(cls, depth: Floats, expected: Array, tracks: Array) -> Self:
        """`depth` is 0 on the borders between objects, and 1 well inside them."""
        border, cores = 1 - depth, np.append(1, CORE * radii(tracks)).astype(np.float32)
        return cls(
            1 + np.float32(BORDER_COST) * np.square(border),
            np.minimum(inner_distance(expected) / cores.take(expected), 1),
            1 - np.float32(DEPTH_IN_HEIGHT) * border,
        )


def cut_into_bodies(
    kinds: Array, evidence: Floats, terrain: Terrain | None, expected: Array, tracks: Array
) -> Bodies:
    """Share out the foreground among the `expected` masks, and cut each share at its waists.

    Without a `terrain`, no share is cut.
    """
    seeds = np.where(
        np.append(0, tracks["kind"]).astype(np.int32).take(expected) == kinds, expected, 0
    )
    if terrain is None:
        cost, head_start = np.ones(kinds.shape, np.float32), np.zeros(kinds.shape, np.float32)
    else:
        cost = terrain.cost
        mean_cost = cost[kinds > 0].mean() if kinds.any() else 1
        # Every core gets the same head start, or a large object would eat its neighbours.
        lead = HEAD_START * mean_cost * CORE * (np.median(radii(tracks)) if len(tracks) else 1)
        head_start = np.float32(lead) * terrain.cores
    owners = spread(seeds, head_start, cost, kinds)[0]
    # Foreground that no track reaches is told apart by its kind alone.
    shares = np.where(owners > 0, owners, -kinds)
    if terrain is None:
        image = split_at_waists(shares, cost, 0.0)
    else:
        height = cv2.GaussianBlur(inner_distance(shares) * (kinds > 0), (3, 3), 0)
        image = split_at_waists(shares, height * terrain.narrowing, WAIST)
    return describe_bodies(image, owners, kinds, evidence, expected, len(tracks), cost)


def describe_bodies(
    image: Array,
    owners: Array,
    kinds: Array,
    evidence: Floats,
    expected: Array,
    tracks: int,
    cost: Floats,
) -> Bodies:
    shapes = find_objects(image)
    overlaps, totals, owner, kind = _tally(
        image, len(shapes.ids), expected, tracks, evidence, owners, kinds
    )
    at_edge = ((shapes.boxes[:, :2] == 0) | (shapes.boxes[:, 2:] == kinds.shape)).any(axis=1)
    touching = touching_pairs(image) - 1
    return Bodies(
        image, shapes, owner, kind, totals / shapes.areas, overlaps, touching, at_edge, cost
    )


@kernel
def _tally(
    image: Array,
    count: int,
    expected: Array,
    tracks: int,
    evidence: Floats,
    owners: Array,
    kinds: Array,
) -> tuple[Array, Array, Array, Array]:
    overlaps, totals = np.zeros((tracks, count), np.int32), np.zeros(count)
    owner, kind = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            b = image[y, x] - 1
            if b >= 0:
                totals[b] += evidence[y, x]
                owner[b], kind[b] = owners[y, x] - 1, kinds[y, x]
                if expected[y, x]:
                    overlaps[expected[y, x] - 1, b] += 1
    return overlaps, totals, owner, kind
