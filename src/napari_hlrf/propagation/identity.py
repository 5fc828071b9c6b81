"""Which body is which object: by overlap where flow has followed it, else by place and size."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from napari_hlrf.propagation.bodies import Bodies
from napari_hlrf.propagation.divisions import find_divisions, find_joins
from napari_hlrf.propagation.tracks import SHORT, reach
from napari_hlrf.vision.regions import spread
from napari_hlrf.vision.types import Array

NOBODY = -1
SMALLEST, SURE = 0.15, 1.0
"""The least share of the usual area, and the least log odds, of a body that flow has not found."""
DAUGHTER, DAUGHTER_SURE = 0.08, 0.7
"""The same for a daughter. They are lower, as her mother and her sister vouch for her."""
NEWCOMER, NEWCOMER_AT_EDGE = 0.3, 0.2
"""The share of the usual area from which a stranger is an object."""
SLIVER = 0.25


@dataclass(frozen=True)
class Rules:
    """What may happen between two frames."""

    typical_area: float
    crowd: bool
    """Whether there are look-alikes, so that an object is one body and cannot be just anywhere."""
    divisions: int = 0
    """1 where objects divide, -1 where they join because time runs backward."""
    undividable: frozenset[int] = frozenset()
    lineage: Mapping[int, int] = field(default_factory=dict)


@dataclass
class Identities:
    """Rows from `len(tracks)` on are new objects."""

    labels: Array
    """The row of each pixel's object, plus 1."""
    count: int
    """How many rows there are, old and new."""
    kinds: Array
    families: list[tuple[int, int, int]] = field(default_factory=list)
    """(mother, daughter, daughter)"""


def identify(bodies: Bodies, tracks: Array, expected_areas: Array, rules: Rules) -> Identities:
    """Hand the bodies to `tracks`, whose centres are where they were on the frame before."""
    areas, count = bodies.shapes.areas, len(tracks)
    main = _match(bodies, tracks, expected_areas, rules)
    claims = np.full(len(areas), NOBODY)
    claims[main[main != NOBODY]] = np.flatnonzero(main != NOBODY)
    solid = (areas >= SMALLEST * rules.typical_area) & (bodies.evidence > SURE)
    families = []

    if rules.divisions > 0:
        spare = (areas >= DAUGHTER * rules.typical_area) & (bodies.evidence > DAUGHTER_SURE)
        for mother, body in find_divisions(
            bodies, tracks, main, spare & (claims == NOBODY), rules.undividable
        ):
            claims[main[mother]], claims[body] = count, count + 1
            families.append((mother, count, count + 1))
            count += 2
    elif rules.divisions < 0:
        for one, other in find_joins(bodies, tracks, main, rules.undividable):
            claims[(claims == one) | (claims == other)] = count
            families.append((count, one, other))
            count += 1

    # A part that flow has carried stays with its object, even when something cuts it off.
    owned = np.flatnonzero((claims == NOBODY) & (bodies.owners != NOBODY))
    owners = bodies.owners[owned]
    carried = bodies.overlaps[owners, owned] / areas[owned]
    whole = np.append(areas, 0)[main[owners]] > 0.8 * tracks["usual"][owners]
    stranger = (
        rules.crowd & whole & (areas[owned] > NEWCOMER * rules.typical_area) & (carried < 0.3)
    )
    heirs = np.append(claims, NOBODY)[main[owners]]
    kept = (
        ~stranger
        & (carried > 0)
        & (areas[owned] > 0.02 * tracks["usual"][owners])
        & (heirs == owners)
    )
    claims[owned[kept]] = owners[kept]

    if rules.crowd:
        least = np.where(bodies.at_edge, NEWCOMER_AT_EDGE, NEWCOMER) * rules.typical_area
        unowned = bodies.owners == NOBODY
        unowned[owned[stranger]] = True
        new = np.flatnonzero(unowned & solid & (claims == NOBODY) & (areas > least))
        claims[new] = count + np.arange(len(new))
        count += len(new)
    else:
        _return_parts(bodies, tracks, claims)
    kinds = np.ones(count + 1, np.int64)
    kinds[claims] = bodies.kinds
    return Identities(_paint(bodies, claims), count, kinds[:-1], families)


def _match(bodies: Bodies, tracks: Array, expected_areas: Array, rules: Rules) -> Array:
    """Each track's main body, or `NOBODY`."""
    areas, overlaps = bodies.shapes.areas, bodies.overlaps
    main = np.full(len(tracks), NOBODY)
    if not overlaps.size:
        return main
    best = overlaps.argmax(axis=1)
    shared = overlaps[np.arange(len(tracks)), best]
    settled = shared > 0.6 * (expected_areas + areas[best] - shared)
    settled &= areas[best] > SHORT * tracks["usual"]
    main[settled] = best[settled]

    rows, free = np.flatnonzero(~settled), np.setdiff1d(np.arange(len(areas)), best[settled])
    seeking, shared, sizes = tracks[rows], overlaps[np.ix_(rows, free)], areas[free]
    usual = seeking["usual"][:, None]
    fit = shared / (np.maximum(expected_areas[rows, None], usual) + sizes - shared)
    predicted = seeking["centre"] + seeking["velocity"]
    gaps = np.linalg.norm(predicted[:, None] - bodies.shapes.centres[free], axis=2)
    gaps /= reach(seeking)[:, None]
    likeness = np.minimum(sizes, usual) / np.maximum(sizes, usual)
    nearness = np.maximum(1 - gaps, 0) if rules.crowd else 1 / (1 + gaps)
    sure = bodies.evidence[free] * sizes > SMALLEST * SURE * usual
    sure &= (likeness > SMALLEST) & (bodies.evidence[free] > SURE / 2)
    merit = fit + 0.6 * np.sqrt(likeness) * nearness * sure
    merit *= bodies.kinds[free] == seeking["kind"][:, None]
    if rules.crowd:
        # A sliver on the side of a neighbour is all that an object leaves behind when it goes.
        merit *= ~(
            np.isin(free, bodies.touching) & (sizes < SLIVER * usual) & ~bodies.at_edge[free]
        )
    chosen, taken = linear_sum_assignment(merit, maximize=True)
    good = merit[chosen, taken] > 0.01
    main[rows[chosen[good]]] = free[taken[good]]
    return main


def _return_parts(bodies: Bodies, tracks: Array, claims: Array) -> None:
    """Give an object that is short of area the most convincing free body of its kind."""
    areas = bodies.shapes.areas
    held = np.bincount(claims + 1, areas, len(tracks) + 1)[1:]
    for row in np.flatnonzero((held > 0) & (held < SHORT * tracks["usual"])):
        merit = bodies.evidence * areas * (claims == NOBODY) * (bodies.kinds == tracks["kind"][row])
        if merit.max() > SMALLEST * SURE * tracks["usual"][row]:
            claims[merit.argmax()] = row


def _paint(bodies: Bodies, claims: Array) -> Array:
    """The label image. An unclaimed body goes to the objects that it touches."""
    labels = np.append(0, claims + 1).astype(np.int32).take(bodies.image)
    if (claims[bodies.touching] == NOBODY).any():
        kinds = np.append(0, bodies.kinds).astype(np.int32).take(bodies.image)
        return spread(labels, np.zeros_like(bodies.cost), bodies.cost, kinds)[0]
    return np.asarray(labels)
