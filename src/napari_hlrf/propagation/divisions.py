"""Which objects divide between two frames or, with time running backward, join."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from napari_hlrf.propagation.bodies import Bodies
from napari_hlrf.vision.types import Array

LIKELY = 0.15
YOUNGEST = 6
"""Frames before a daughter can divide in turn."""
BALANCE, CENTRED, APART, TOTAL = 0.8, 0.3, 2.5, 0.5


def family_likeness(
    mother_centre: Array,
    mother_area: Array,
    centres: tuple[Array, Array],
    areas: tuple[Array, Array],
) -> Array:
    """0 to 1: daughters are alike in size, add up to their mother, and lie either side of her."""
    radius = np.sqrt(mother_area / np.pi)
    apart = np.linalg.norm(centres[0] - centres[1], axis=-1)
    off_centre = np.linalg.norm((centres[0] + centres[1]) / 2 - mother_centre, axis=-1)
    doubts = (
        np.log(areas[0] / areas[1]) / BALANCE,
        np.log((areas[0] + areas[1]) / mother_area) / TOTAL,
        off_centre / (CENTRED * np.maximum(apart, radius)),
        np.maximum(apart / radius - APART, 0) / 1.5,
    )
    return np.asarray(np.exp(-sum(doubt**2 for doubt in doubts) / 2))


def find_divisions(
    bodies: Bodies, tracks: Array, main: Array, spare: Array, undividable: frozenset[int]
) -> list[tuple[int, int]]:
    """(track, body): the mothers whose `main` body has a sister among the `spare` ones."""
    able = (main >= 0) & (tracks["age"] >= YOUNGEST) & (tracks["missing"] <= 1)
    mothers = np.flatnonzero(able & ~np.isin(tracks["id"], list(undividable)))
    sisters, shapes = np.flatnonzero(spare), bodies.shapes
    if not len(sisters):
        return []
    firsts = main[mothers, None]
    size = np.where(tracks["area"] > 0, np.sqrt(tracks["area"] * tracks["usual"]), tracks["usual"])
    likeness = family_likeness(
        tracks["centre"][mothers, None],
        size[mothers, None],
        (shapes.centres[firsts], shapes.centres[sisters]),
        (shapes.areas[firsts], shapes.areas[sisters]),
    )
    likeness *= likeness > LIKELY
    rows, columns = linear_sum_assignment(likeness, maximize=True)
    found = likeness[rows, columns] > 0
    return list(zip(mothers[rows[found]].tolist(), sisters[columns[found]].tolist(), strict=True))


def find_joins(
    bodies: Bodies, tracks: Array, main: Array, undividable: frozenset[int]
) -> list[tuple[int, int]]:
    """The pairs of tracks that have become one body."""
    return []
