"""The pixels of a keyframe that the forests learn from."""

from dataclasses import dataclass

import cv2
import numpy as np

from napari_hlrf.propagation.lookalikes import find_lookalikes
from napari_hlrf.propagation.optics import Optics
from napari_hlrf.propagation.task import Lesson
from napari_hlrf.vision.objects import Objects, find_objects, relabel
from napari_hlrf.vision.regions import inner_distance, parts_with
from napari_hlrf.vision.types import Array, Bytes, Floats, Mask
from napari_hlrf.vision.windows import Window, shrink_labels, windows_around

PER_STRATUM = 12_000
"""Pixels taken from the objects, and as many from the ground around them."""
FAR_WEIGHT = 0.15
DIMMER = 6
"""Objects are also learnt at this many steps of fade, as some will be fainter than any painted."""


@dataclass(frozen=True)
class Examples:
    """Pixels of one keyframe, at the working resolution."""

    frame: int
    objects: Objects
    """The objects that the user vouches for."""
    lookalikes: Objects
    """Unlabelled things that look like them."""
    features: Bytes
    """(N, features)"""
    ids: Array
    """The object under each pixel, or 0."""
    depths: Floats
    """0 on an object's outline, up to 1 well inside it."""
    places: Floats
    """(N, 2) as (y, x)"""
    weights: Floats
    """How many pixels each stands for."""


def ring_width(radius: float) -> float:
    """How far from an object the ground tells most about its outline."""
    return float(np.clip(0.75 * radius, 6, 30))


def take_examples(
    optics: Optics, lesson: Lesson, *, founding: bool, all_alike: bool, crowd: bool
) -> Examples:
    """Sample the objects of `lesson` and the ground around them.

    A `founding` lesson brings in objects, so the rest of its frame is learnt as ground too. Things
    there that look like the objects are left out, unless the user has painted `all_alike`.
    In a `crowd`, an object that was erased whole is still a look-alike, and is left out too.
    """
    full, erased = lesson.load()
    labels, erased = shrink_labels(full, optics.factor), shrink_labels(erased, optics.factor)
    present = find_objects(labels).ids
    ids = present if lesson.ids is None else present[np.isin(present, list(lesson.ids))]
    vouched = relabel(labels, ids, ids)
    objects = find_objects(vouched)
    ring = ring_width(np.median(objects.radii)) if len(ids) else 0

    dropped = np.zeros_like(erased)
    if crowd:
        dropped = erased & ~parts_with(erased | (vouched > 0), vouched > 0)
        erased = erased & ~dropped

    window = optics.whole
    if not founding:
        boxes = find_objects(((vouched > 0) | erased).view(np.uint8)).boxes
        margins = (ring + 16) * np.array([-1, -1, 1, 1])
        window = next(iter(windows_around(boxes + margins, window.shape)), Window(0, 0, 1, 1))
    fade = optics.fade(lesson.frame, labels > 0)
    planes = optics.features(lesson.frame, window, fade)
    labels, vouched, erased = (window.crop(image) for image in (labels, vouched, erased))
    inside = vouched > 0
    distance = inner_distance(vouched)
    near = ((distance <= ring) | erased) & (labels == 0)
    far = (labels == 0) & ~near if founding else np.zeros_like(near)
    near, far = (ground & ~window.crop(dropped) for ground in (near, far))

    alike = np.zeros(labels.shape, np.int32)
    if founding and len(ids):
        alike = find_lookalikes(planes, vouched, (labels == 0) & ~erased)
    lookalikes = find_objects(alike)
    if not (all_alike and 4 * len(lookalikes.ids) <= len(ids)):
        clear = cv2.dilate((alike > 0).view(np.uint8), np.ones((5, 5), np.uint8)) == 0
        near, far = near & clear, far & clear

    random = np.random.default_rng(lesson.frame)
    far_weight = min(FAR_WEIGHT, (inside.sum() + near.sum()) / max(far.sum(), 1))
    strata = [
        _draw(inside, PER_STRATUM, 1, random),
        _draw(near, PER_STRATUM, 1, random),
        _draw(far, PER_STRATUM // 2, far_weight, random),
    ]
    pixels, weights = (np.concatenate(column) for column in zip(*strata, strict=True))
    features = planes.reshape(len(planes), -1)[:, pixels].T
    if optics.texture and DIMMER:
        dim = optics.features(lesson.frame, window, tuple(f + DIMMER for f in fade))
        features[::3] = dim.reshape(len(dim), -1)[:, pixels[::3]].T
    owners = vouched.ravel()[pixels]
    radii = np.append(1, objects.radii)[np.searchsorted(np.append(0, ids), owners)]
    depths = np.where(owners, (distance.ravel()[pixels] - 1) / (0.5 * radii), 0).clip(0, 1)
    places = np.column_stack(np.divmod(pixels, window.shape[1])) + window.origin
    return Examples(
        lesson.frame,
        objects,
        lookalikes,
        np.ascontiguousarray(features),
        owners,
        *(values.astype(np.float32) for values in (depths, places, weights)),
    )


def _draw(
    where: Mask, count: int, weight: float, random: np.random.Generator
) -> tuple[Array, Array]:
    pixels = np.flatnonzero(where)
    drawn = np.sort(random.choice(pixels, min(count, len(pixels)), replace=False, shuffle=False))
    return drawn, np.full(len(drawn), weight * len(pixels) / max(len(drawn), 1))
