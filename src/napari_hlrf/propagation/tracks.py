"""What is remembered about each object from frame to frame, as rows of one array."""

import numpy as np

from napari_hlrf.vision.objects import Objects, find_objects
from napari_hlrf.vision.types import Array

TRACK = np.dtype(
    [
        ("id", "<u4"),  # 0 for a look-alike that has no label, and is followed only to keep it so
        ("kind", "<u2"),
        ("centre", "<f4", 2),
        ("velocity", "<f4", 2),
        ("spread", "<f4", 3),
        ("area", "<f4"),  # 0 while it is lost
        ("usual", "<f4"),  # its area when nothing hides it
        ("missing", "<u4"),  # frames since it was last seen
        ("age", "<u4"),  # frames since it was born
        ("coasting", "?"),  # it overlaps a look-alike, so its place is reckoned and not measured
    ]
)
GROWN = 1000
"""The age of an object whose birth was not seen."""
MEMORY, UNNAMED_MEMORY = 200, 12
"""Frames for which a lost object is looked for."""
SHORT = 0.6
"""An object with less than this share of its usual area is missing a part."""


def new_tracks(objects: Objects, ids: Array | int | None = None) -> Array:
    tracks = np.zeros(len(objects.ids), TRACK)
    tracks["id"] = objects.ids if ids is None else ids
    tracks["centre"], tracks["spread"] = objects.centres, objects.spreads
    tracks["area"] = tracks["usual"] = objects.areas
    tracks["kind"], tracks["age"] = 1, GROWN
    return tracks


def tracks_of(labels: Array, factor: int) -> Array:
    """The objects of `labels`, in a frame that is `factor` times smaller."""
    tracks = new_tracks(find_objects(labels))
    tracks["centre"] = (tracks["centre"] + 0.5) / factor - 0.5
    for name in ("spread", "area", "usual"):
        tracks[name] /= factor**2
    return tracks


def still_sought(tracks: Array) -> Array:
    return np.asarray(tracks["missing"] <= np.where(tracks["id"] > 0, MEMORY, UNNAMED_MEMORY))


def are_whole(tracks: Array) -> bool:
    return bool((tracks["area"] >= SHORT * tracks["usual"]).all())


def radii(tracks: Array) -> Array:
    return np.asarray(np.sqrt(tracks["usual"] / np.pi))


def reach(tracks: Array) -> Array:
    """How far from its predicted place each object may turn up."""
    speed = np.hypot(*tracks["velocity"].T)
    lost_for = np.minimum(tracks["missing"], 20)
    return np.asarray(radii(tracks) * (2.5 + 0.2 * lost_for) + speed * (1 + 0.5 * lost_for) + 10)


def reconcile(remembered: Array, present: Array) -> Array:
    """Join what the last step remembered with the objects that are there, perhaps since edited.

    An object that the user has removed becomes a look-alike with no label.
    """
    _, old, new = np.intersect1d(remembered["id"], present["id"], return_indices=True)
    tracks, before, after = present.copy(), remembered[old], present[new]
    moved = np.hypot(*(after["centre"] - before["centre"]).T) > 0.25 * radii(before) + 1
    resized = np.abs(after["area"] - before["area"]) > 0.15 * before["area"] + 4
    edited = resized | (moved & ~before["coasting"])
    after["age"], after["velocity"] = before["age"], before["velocity"] * ~moved[:, None]
    tracks[new] = np.where(edited, after, before)

    others = np.delete(remembered, old)
    others["id"][others["area"] > 0] = 0
    if len(present) and len(others):
        gaps = np.linalg.norm(others["centre"][:, None] - present["centre"], axis=2)
        labelled_over = (gaps < 0.7 * np.maximum(radii(present), radii(others)[:, None])).any(
            axis=1
        )
        others = others[(others["id"] > 0) | ~labelled_over | others["coasting"]]
    return np.concatenate([tracks, others])


def advance(tracks: Array, sightings: Array, crowded: Array) -> Array:
    """Update `tracks` from their `sightings`, which have no area where there was none.

    `crowded` tells for each track whether it and the look-alikes that it touches have lost area.
    """
    tracks, rows = tracks.copy(), np.flatnonzero(sightings["area"])
    areas, centres = sightings["area"][rows], sightings["centre"][rows]
    before, predicted = tracks[rows], tracks["centre"] + tracks["velocity"]
    after = before.copy()
    moving = np.hypot(*before["velocity"].T) > 0.08 * radii(before)
    after["coasting"] = coasting = crowded[rows] & (moving | before["coasting"])
    surprise = centres - predicted[rows]
    after["centre"] = predicted[rows] + np.where(coasting, 0.15, 1)[:, None] * surprise
    # The centre of a mask that has just changed size says little about the object's speed.
    steadiness = np.minimum(areas, before["area"]) / np.maximum(areas, before["area"])
    whole = np.minimum(areas / before["usual"], 1)
    after["velocity"] += (0.6 * (steadiness * whole) ** 2 * ~coasting)[:, None] * surprise
    after["spread"] = np.where(coasting[:, None], before["spread"], sightings["spread"][rows])
    rate = np.where(areas > before["usual"], 0.3, 0.05) * ~coasting
    after["usual"] += rate * (areas - before["usual"])
    after["area"], after["missing"] = areas, 0

    tracks["centre"] = predicted
    tracks["velocity"] *= 0.97
    tracks["area"], tracks["coasting"] = 0, False
    tracks["missing"] += 1
    tracks[rows] = after
    tracks["age"] += 1
    return tracks


def find_crowded(tracks: Array, seen: Array, contacts: Array) -> Array:
    """Which tracks touch one of their kind, and have lost area together with it."""
    pairs = contacts[(contacts < len(tracks)).all(axis=1)]
    alike = tracks["kind"][pairs[:, 0]] == tracks["kind"][pairs[:, 1]]
    shrunk = seen["area"][pairs].sum(axis=1) < 0.9 * tracks["usual"][pairs].sum(axis=1)
    return np.isin(np.arange(len(tracks)), pairs[alike & shrunk])
