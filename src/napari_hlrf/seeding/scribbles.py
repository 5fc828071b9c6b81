"""Rough masks from strokes on objects and on the background."""

import cv2
import numpy as np

from napari_hlrf.seeding.cut import habits_for, learn_look
from napari_hlrf.seeding.view import Frame, View
from napari_hlrf.vision.regions import parts_with, spread
from napari_hlrf.vision.types import Array, Mask

PIXELS = 120_000
NEAR, CHANGE, EDGE = 1.0, 10.0, 1.0


def share_out(frame: Frame, strokes: Array, background: Mask) -> Array:
    """Give each pixel the number of the stroke that it belongs with, or 0.

    A forest and the distance to the strokes tell objects from ground. Objects may all look the
    same, so distance alone tells them apart, and what no stroke is joined to stays ground.
    """
    view = View(frame, frame.whole, min(PIXELS, frame.whole.area), strokes > 0)
    places = np.argwhere(strokes)
    seeds = np.zeros(view.shape, np.int32)
    seeds[tuple(((places + 0.5) * view.zoom).astype(int).T)] = strokes[tuple(places.T)]
    objects = seeds > 0
    ground = view.marks(np.argwhere(background)) & ~objects
    attention = objects / objects.sum() + ground / max(ground.sum(), 1)
    look = learn_look(view.planes, objects.astype(np.float32), attention, habits_for(frame.colour))
    look = cv2.GaussianBlur(look, (0, 0), 1)
    change = np.hypot(*np.gradient(look))
    cost = (0.1 + EDGE * view.edges + CHANGE * change).astype(np.float32)
    nearness = np.log((view.distance(ground, cost) + 1) / (view.distance(objects, cost) + 1))
    found = parts_with((look + NEAR * nearness > 0) | objects, objects)
    owners = spread(seeds, np.zeros_like(cost), cost, found.astype(np.int32))[0]
    whole = cv2.resize(owners, frame.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return np.where(strokes > 0, strokes, whole)
