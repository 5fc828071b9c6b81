"""Bodies from borders: try many outlines, and keep the best that fit beside each other."""

from collections.abc import Iterator

import cv2
import numpy as np

from napari_hlrf.propagation.bodies import Bodies, describe_bodies
from napari_hlrf.propagation.borders import Borders, border_image
from napari_hlrf.vision.contours import ellipses, enclosed_areas, enclosed_mask, trace_outlines
from napari_hlrf.vision.objects import Objects, find_objects, relabel
from napari_hlrf.vision.types import Array, Bytes, Floats
from napari_hlrf.vision.windows import shrink, shrink_labels

CARRIED, RESIZE = 0.3, 0.6
"""An outline's merit is its score, plus a bonus if flow carried it, less its change of log area."""
LEAST = 0.9
"""The merit that a new outline needs."""
OWN_NEW, OWN_CARRIED = 0.75, 0.5
"""The share of an outline that better ones must have left free."""
FILLED = 0.3
"""The share of an outline that the forests must take for an object."""
GRID, SEED = 0.9, 0.8
"""The spacing and the radius of the outlines that look for new objects, in typical radii."""


def trace_bodies(
    borders: Borders,
    look: Bytes,
    kinds: Array,
    belief: Floats,
    expected: Array,
    tracks: Array,
    divisions: bool,
) -> tuple[Bodies, Floats]:
    """Cut a window into bodies. `kinds` and `belief`, -1 to 1, are what the forests make of it.

    `look` may be finer than the rest. Also gives how much of each pixel is its body's.
    """
    detail = len(look) // len(expected)
    fine, kinds = (_repeated(image, detail) for image in (expected, kinds))
    belief, carried = cv2.resize(belief, look.shape[1::-1]), find_objects(fine)
    image, kept = borders.unchanged(look, carried, tracks["id"][carried.ids - 1])
    moved = Objects(*(column[~kept] for column in carried))
    trials = [(trace_outlines(fine, moved), moved.areas)]
    if divisions:
        trials += [(half, 0.6 * moved.areas) for half in _halves(moved)]
    trials.append(_seeds(belief, image == 0, borders.radius))
    starts, sizes = (np.concatenate(column) for column in zip(*trials, strict=True))

    count = int(kept.sum())
    if len(starts):
        outlines, scores = borders.snap(border_image(look), belief, starts)
        follows = np.arange(len(starts)) < len(moved.ids)
        growth = np.log(np.maximum(enclosed_areas(outlines), 1) / sizes)
        merits = scores + CARRIED * follows - RESIZE * np.abs(growth)
        good = follows | (merits > LEAST)
        for n in np.flatnonzero(good)[np.argsort(-merits[good], kind="stable")].tolist():
            box, mask = enclosed_mask(outlines[n], image.shape)
            own = mask & (image[box] == 0)
            free = own.sum() > mask.sum() * (OWN_CARRIED if follows[n] else OWN_NEW)
            if free and (kinds[box][own] > 0).mean() >= FILLED:
                count += 1
                image[box][own] = count
    coarse = shrink_labels(image, detail)
    shares = shrink((image == _repeated(coarse, detail)).astype(np.float32), detail)
    shown = find_objects(coarse).ids
    coarse = relabel(coarse, shown, np.arange(1, len(shown) + 1, dtype=np.int32))
    sure = np.full(coarse.shape, 2, np.float32)
    nobody, kinds = np.zeros_like(coarse), np.sign(coarse)
    return describe_bodies(coarse, nobody, kinds, sure, expected, len(tracks), sure), shares


def _repeated(labels: Array, times: int) -> Array:
    return np.asarray(cv2.resize(labels, None, fx=times, fy=times, interpolation=cv2.INTER_NEAREST))


def _halves(objects: Objects) -> Iterator[Array]:
    """Two outlines in each object, one at either end."""
    yy, yx, xx = objects.spreads.T
    angle = np.arctan2(2 * yx, xx - yy) / 2
    length = np.sqrt((xx + yy) / 2 + np.hypot((xx - yy) / 2, yx))
    along = length[:, None] * np.column_stack([np.sin(angle), np.cos(angle)])
    narrowed = objects.spreads - 0.7 * along[:, [0, 0, 1]] * along[:, [0, 1, 1]]
    return (ellipses(objects.centres + side * along, 0.85 * narrowed) for side in (-1, 1))


def _seeds(belief: Floats, free: Array, radius: float) -> tuple[Array, Array]:
    """Circles on a grid wherever the forests see objects, and the area that each should reach."""
    spacing = max(round(GRID * radius), 2)
    grid = np.s_[spacing // 2 :: spacing, spacing // 2 :: spacing]
    covered = (cv2.blur(belief, (spacing, spacing))[grid] > 0) & free[grid]
    places = np.argwhere(covered) * spacing + spacing // 2
    spreads = np.tile([1, 0, 1], (len(places), 1)) * (SEED * radius / 2) ** 2
    return ellipses(places, spreads), np.full(len(places), np.pi * radius**2)
