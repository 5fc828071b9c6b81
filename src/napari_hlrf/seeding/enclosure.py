"""How large a clicked object is: the closed line around the clicks that best follows edges.

In log-polar coordinates such a line runs once from top to bottom, and is as long for a small
object as for a large one, so one search covers every size.
"""

import cv2
import numpy as np

from napari_hlrf.seeding.view import Frame, View
from napari_hlrf.vision.contours import best_loops
from napari_hlrf.vision.types import Array, Floats, Mask
from napari_hlrf.vision.windows import Window

ANGLES, PER_OCTAVE, SMALLEST = 64, 12, 2.0
BEND, CROSSED = 0.1, 0.1
"""The cost of a change in radius, and of the strongest edge inside the line."""
POWER = 0.3
"""It flattens edges, so that a faint but whole outline beats a strong piece of one."""
BARRED = -100.0


def enclose(frame: Frame, inside: Array, outside: Array) -> Mask:
    """A rough mask that holds the (N, 2) points `inside`, and none of those `outside`."""
    centre = inside.mean(axis=0)
    extent = np.hypot(*(inside - centre).T).max()
    octaves = np.log2(max(0.4 * max(frame.shape), 1.5 * extent, 2 * SMALLEST) / SMALLEST)
    radii = SMALLEST * 2 ** (np.arange(int(octaves * PER_OCTAVE)) / PER_OCTAVE)
    turns = np.arange(ANGLES) * 2 * np.pi / ANGLES
    rays = np.column_stack([np.sin(turns), np.cos(turns)])
    places = centre + rays[:, None] * radii[:, None]

    look = _unroll(frame, centre, places, radii)
    steps = np.linalg.norm(np.gradient(look, axis=1), axis=2)
    steps = (steps / (steps.mean() + 1e-9)) ** POWER
    # Of two good outlines the inner one is meant: the outer has the first one's edge to cross.
    passed = np.maximum.accumulate(np.pad(steps, ((0, 0), (5, 0)))[:, :-5], axis=1)
    scores = steps - CROSSED * passed
    for points, side in ((outside, 1), (inside, -1)):
        dy, dx = (points - centre).T
        ray = np.round(np.arctan2(dy, dx) * ANGLES / (2 * np.pi)).astype(int) % ANGLES
        limit = np.full(ANGLES, np.inf)
        np.minimum.at(limit, ray, side * np.hypot(dy, dx))
        scores[side * radii > limit[:, None]] += BARRED
    path = best_loops(scores[None].astype(np.float32), BEND)[0]

    mask = np.zeros(frame.shape, np.uint8)
    corners = places[np.arange(ANGLES), path][:, ::-1]
    cv2.fillPoly(mask, [corners.round().astype(np.int32)], (1,))
    mask[tuple(inside.T)] = 1
    return mask.view(bool)


def _unroll(frame: Frame, centre: Array, places: Array, radii: Array) -> Floats:
    """(angles, radii, C): the frame at `places`, blurred in step with the radius."""
    y, x = centre.round().astype(int).tolist()
    spot = Window(y, x, y + 1, x + 1)
    window = frame.around(spot, radii[-1] + 2)
    clicked = np.zeros(window.shape, bool)
    clicked[frame.around(spot, 4).moved(-window.y0, -window.x0).slices()] = True
    view = View(frame, window, min(window.area, 500_000), clicked)
    level = cv2.GaussianBlur(view.look, (0, 0), 1.0)
    spots = ((places - window.origin + 0.5) * view.zoom - 0.5).astype(np.float32)
    octave = np.log2(np.maximum(radii * view.zoom.mean() / 16, 1))
    unrolled = np.zeros((*places.shape[:2], view.look.shape[2]), np.float32)
    for n in range(int(octave[-1]) + 2):
        seen = cv2.remap(
            level, spots[..., ::-1] / 2**n, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
        unrolled += np.atleast_3d(seen) * np.maximum(1 - np.abs(octave - n), 0)[:, None]
        level = cv2.pyrDown(level)
    return unrolled
