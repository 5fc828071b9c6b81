"""Every object on a frame that is like a few painted ones.

The search is the one that propagation makes on a keyframe. Three examples show little of how
objects vary, so it is also shown brighter and dimmer copies of them, and then its own first finds.
"""

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from napari_hlrf.propagation.lookalikes import find_lookalikes
from napari_hlrf.seeding.view import Frame, View
from napari_hlrf.vision.features import texture_features
from napari_hlrf.vision.objects import find_objects, relabel
from napari_hlrf.vision.regions import inner_distance, plumpness, split_at_waists
from napari_hlrf.vision.types import Array, Bytes, Labels

RADIUS = 20
"""The frame is shrunk until the examples have this radius."""
GAINS = (1, 3, 0.3, 0.12)
KNEE = 4
"""Brightness above 1 / KNEE of the examples' counts by its logarithm."""
WAIST = 0.8
LEAST_AREA, LEAST_PLUMPNESS = 0.2, 0.75
"""Of the examples' median. Scraps, and slivers along other objects, fall short."""
ROUNDS = 2


def find_rest(frame: Frame, examples: Labels) -> Array:
    """The objects that `examples` lacks, numbered from 1."""
    painted = find_objects(examples)
    zoom = min(RADIUS / np.median(painted.radii), 1)
    radius = np.median(painted.radii) * zoom
    view = View(frame, frame.whole, frame.whole.area * zoom**2, examples > 0)
    given = _resized(_numbered(examples, painted.ids), view.shape)
    if not given.any():
        return np.zeros(frame.shape, np.int32)
    reach = np.ones((2 * round(4 * radius) + 1, 1), np.uint8)
    rows = np.flatnonzero(cv2.dilate(np.asarray(given.any(axis=1))[:, None].view(np.uint8), reach))
    # The copies hang below the frame, where only the ground just around the objects is free.
    planes = np.concatenate(_frame_and_copies(view, given, rows), axis=1)
    copies = (planes.shape[1] - len(given)) // len(rows)
    known = given
    for _ in range(ROUNDS):
        shown = known[rows]
        rim = (shown == 0) & (inner_distance(shown) < max(radius / 3, 3))
        apart = [np.where(shown, shown + (n + 1) * known.max(), 0) for n in range(copies)]
        labels, free = np.vstack([given, *apart]), np.vstack([given == 0, *[rim] * copies])
        found = _tidied(find_lookalikes(planes, labels, free)[: len(given)], given)
        known = np.where(found, found + given.max(), given)
    found = _resized(found, frame.shape) * (examples == 0)
    return _numbered(found, find_objects(found).ids)


def _frame_and_copies(view: View, given: Array, rows: Array) -> list[Bytes]:
    """The features of the view, and of its `rows` at each brightness that an object may have."""
    if view.frame.colour or not _glows(view.look[given > 0]):
        return [view.filters, view.filters[:, rows]]
    images = [view.scaled, *(view.scaled[rows] * np.float32(gain) for gain in GAINS)]
    top = np.float32(np.arcsinh(KNEE))
    return [texture_features(np.arcsinh(KNEE * image) / top) for image in images]


def _glows(values: Array) -> bool:
    """Whether (N, C) pixels lie to one side of the background, as those of a stain do."""
    return bool(np.abs(values.mean(axis=0)).sum() > 0.9 * np.abs(values).mean(axis=0).sum())


def _tidied(found: Array, given: Array) -> Array:
    """Close the bodies' holes, part them anew, and keep those that are shaped like `given`."""
    bodies = find_objects(found)
    ground = np.zeros(found.shape, np.int32)
    for id_, (y0, x0, y1, x1) in zip(bodies.ids, bodies.boxes, strict=True):
        ground[y0:y1, x0:x1] |= binary_fill_holes(found[y0:y1, x0:x1] == id_)
    ground[given > 0] = 0
    height = cv2.GaussianBlur(inner_distance(ground) * (ground > 0), (3, 3), 0)
    found = split_at_waists(ground, height, WAIST)
    least = np.median(_build(given), axis=0) * (LEAST_AREA, LEAST_PLUMPNESS)
    return _numbered(found, find_objects(found).ids[(_build(found) > least).all(axis=1)])


def _build(labels: Array) -> Array:
    """(objects, 2): each one's area and plumpness."""
    return np.column_stack([find_objects(labels).areas, plumpness(labels)])


def _numbered(labels: Array, ids: Array) -> Array:
    return relabel(labels, ids, np.arange(1, len(ids) + 1, dtype=np.int32))


def _resized(labels: Array, shape: tuple[int, int]) -> Array:
    return cv2.resize(labels, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
