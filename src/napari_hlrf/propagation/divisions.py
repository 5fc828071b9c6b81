"""Which objects divide between two frames or, with time running backward, join."""

import numpy as np
from scipy.ndimage import binary_dilation
from scipy.optimize import linear_sum_assignment

from napari_hlrf.propagation.bodies import Bodies
from napari_hlrf.vision.regions import inner_distance
from napari_hlrf.vision.types import Array
from napari_hlrf.vision.windows import Window

LIKELY = 0.15
YOUNGEST = 6
"""Frames before a daughter can divide in turn."""
BALANCE, CENTRED, APART, TOTAL = 0.8, 0.3, 2.5, 0.5
"""How far each measure of a family may be off before it counts against it."""
NO_WAIST, PLAIN = 0.85, 3.0
"""Two bodies are one if their seam is this wide, and costs less than this to cross."""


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
    """The pairs of tracks that have become one body, as sisters do when time runs backward."""
    able = (tracks["area"] > 0) & ~np.isin(tracks["id"], list(undividable))
    able &= tracks["age"] >= YOUNGEST
    shapes, seen = bodies.shapes, np.flatnonzero(able & (main >= 0))
    row_of = dict(zip(main[seen].tolist(), seen.tolist(), strict=True))
    # Either the two have shared out their mother, or one has taken all of her.
    offers = [
        (row_of[a], row_of[b], [a, b])
        for a, b in bodies.touching.tolist()
        if a in row_of and b in row_of and _seamless(bodies, a, b)
    ]
    for lost in np.flatnonzero(able & (main < 0)).tolist():
        gaps = np.linalg.norm(tracks["centre"][seen] - tracks["centre"][lost], axis=1)
        offers += [(row, lost, [main[row]]) for row in seen[np.argsort(gaps)[:3]].tolist()]

    def likeness(offer: tuple[int, int, list[int]]) -> float:
        one, other, areas = tracks[offer[0]], tracks[offer[1]], shapes.areas[offer[2]]
        return float(
            family_likeness(
                areas @ shapes.centres[offer[2]] / areas.sum(),
                areas.sum(),
                (one["centre"], other["centre"]),
                (one["area"], other["area"]),
            )
        )

    joins: list[tuple[int, int]] = []
    for offer in sorted(offers, key=likeness, reverse=True):
        if likeness(offer) > 2 * LIKELY and not np.isin(offer[:2], joins).any():
            joins.append(offer[:2])
    return joins


def _seamless(bodies: Bodies, one: int, other: int) -> bool:
    """Whether two bodies that touch have neither a waist nor a visible border between them."""
    boxes = bodies.shapes.boxes[[one, other]]
    window = Window(*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0))
    a, b = (np.pad(window.crop(bodies.image) == body + 1, 1) for body in (one, other))
    seam = b & binary_dilation(a)
    depth = inner_distance((a | b).astype(np.int32))
    waist = depth[seam].max() / min(depth[a].max(), depth[b].max())
    return bool(waist > NO_WAIST and np.median(window.crop(bodies.cost)[seam[1:-1, 1:-1]]) < PLAIN)
