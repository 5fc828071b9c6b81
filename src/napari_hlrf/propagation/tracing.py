"""Bodies from borders: try many outlines, and keep the best that fit beside each other."""

import cv2
import numpy as np

from napari_hlrf.propagation.borders import Borders, border_image
from napari_hlrf.vision.contours import POINTS, enclosed_areas, fill_outline, trace_outlines
from napari_hlrf.vision.objects import Objects, find_objects
from napari_hlrf.vision.types import Array, Bytes, Floats

CARRIED, HALF, FREE, LEAST, RESIZE, OVERLAP, CARRIED_OVERLAP, GONE = (
    0.5,
    0.0,
    0.0,
    0.9,
    0.6,
    0.25,
    0.6,
    0.3,
)
GRID, SEED = 0.9, 0.8


def trace_bodies(
    borders: Borders,
    look: Bytes,
    foreground: Array,
    belief: Floats,
    expected: Array,
    typical_area: float,
    divisions: bool,
) -> Array:
    """The image of the bodies, numbered from 1."""
    image, carried = border_image(look), find_objects(expected)
    starts, bonus, sizes = [trace_outlines(expected, carried)], [CARRIED], [carried.areas]
    if divisions:
        starts += _halves(carried)
        bonus += [HALF, HALF]
        sizes += [0.6 * carried.areas] * 2
    radius = np.sqrt(typical_area / np.pi)
    spacing = max(round(GRID * radius), 2)
    cover = cv2.blur(belief, (spacing, spacing))[spacing // 2 :: spacing, spacing // 2 :: spacing]
    places = np.argwhere(cover > 0) * spacing + spacing // 2
    starts.append(
        _ellipses(places, np.tile([1, 0, 1], (len(places), 1)) * (SEED * radius / 2) ** 2)
    )
    bonus.append(FREE)
    sizes.append(np.full(len(places), typical_area))

    bodies = np.zeros(expected.shape, np.int32)
    if not sum(map(len, starts)):
        return bodies
    outlines, scores = borders.snap(image, belief, np.concatenate(starts))
    areas = np.maximum(enclosed_areas(outlines), 1)
    merits = (
        scores
        + np.repeat(bonus, [len(s) for s in starts])
        - RESIZE * np.abs(np.log(areas / np.concatenate(sizes)))
    )
    count = 0
    for n in np.argsort(-merits, kind="stable").tolist():
        follows = n < len(carried.ids)
        if merits[n] < LEAST and not follows:
            continue
        x0, y0 = max(int(outlines[n].real.min()), 0), max(int(outlines[n].imag.min()), 0)
        box = np.s_[
            y0 : max(int(outlines[n].imag.max()) + 2, 0),
            x0 : max(int(outlines[n].real.max()) + 2, 0),
        ]
        mask = np.zeros(bodies[box].shape, np.uint8)
        if not mask.size:
            continue
        fill_outline(mask, outlines[n] - (x0 + 1j * y0), 1)
        mask, area = mask.view(bool), mask.sum()
        own = mask & (bodies[box] == 0)
        if (
            own.sum() <= area * (1 - (CARRIED_OVERLAP if follows else OVERLAP))
            or (own & (foreground[box] > 0)).sum() < GONE * own.sum()
        ):
            continue
        count += 1
        bodies[box][own] = count
    return bodies


def _halves(objects: Objects) -> list[Array]:
    """Two outlines in each object, one at either end."""
    yy, yx, xx = objects.spreads.T
    angle, length = (
        np.arctan2(2 * yx, xx - yy) / 2,
        np.sqrt((xx + yy) / 2 + np.hypot((xx - yy) / 2, yx)),
    )
    along = length[:, None] * np.column_stack([np.sin(angle), np.cos(angle)])
    narrowed = objects.spreads - 0.7 * along[:, [0, 0, 1]] * along[:, [0, 1, 1]]
    return [_ellipses(objects.centres + side * along, 0.85 * narrowed) for side in (-1, 1)]


def _ellipses(centres: Array, spreads: Array) -> Array:
    turn = -2 * np.pi * np.arange(POINTS) / POINTS
    yy, yx, xx = spreads.T[..., None]
    x = 2 * np.sqrt(xx) * np.cos(turn)
    y = x * yx / xx + 2 * np.sqrt(np.maximum(yy - yx**2 / xx, 0)) * np.sin(turn)
    return np.asarray(centres[:, [1]] + x + 1j * (centres[:, [0]] + y))
