"""From videos, with or without labels, to the frames and pixels that a classifier trains on."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from napari_hlrf.bilayer.cues import SURPRISE, Cues
from napari_hlrf.bilayer.footage import Footage, spread
from napari_hlrf.bilayer.plate import Plate
from napari_hlrf.bilayer.scene import Scene, View, to_working
from napari_hlrf.bilayer.teacher import clear_labels, usual_views
from napari_hlrf.vision.types import Array, Bytes, Frames

WORKING_PIXELS = (160_000, 640_000, 2_100_000)
SMALLEST_OBJECT = 120
"""The working size grows until the usual object has this many pixels."""
FRAMES = 24
"""The most frames of one video to train on."""


class Example(NamedTuple):
    view: View
    plate: Plate
    marks: Bytes
    """0, 1 or UNCERTAIN for each pixel."""


def study(
    frames: Frames,
    labels: Mapping[int, Bytes] | None,
    pixels: int | None,
    channels: tuple[int, int, int] | None,
    count: int = FRAMES,
) -> tuple[Scene, list[Example], int]:
    """A video's scene, up to `count` examples, and the working size, which is chosen if None."""
    for tried in [pixels] if pixels else WORKING_PIXELS:
        footage = Footage.fit(frames, tried, channels)
        scene, views = Scene.survey(footage, labels)
        if labels:
            views = [scene.view(t) for t in labels]
            marks = [to_working(m, footage.size, scene.steadied(t)[1]) for t, m in labels.items()]
        else:
            views = usual_views(views, scene.plate)
            views = [views[i] for i in spread(len(views), count)]
            marks = clear_labels(views, scene.plate)
        if footage.size == footage.shape or _usual_area(marks) >= SMALLEST_OBJECT:
            break
    return scene, [Example(v, scene.plate, m) for v, m in zip(views, marks, strict=True)], tried


def pick_pixels(
    cues: Cues, marks: Bytes, count: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """(y, x) in thirds: foreground, background that is near it or has changed, any background."""
    inside, outside = marks == 1, marks == 0
    near = cv2.dilate(inside.view(np.uint8), np.ones((9, 9), np.uint8)).view(bool)
    hard = outside & (near | (cues.planes[SURPRISE] > 55))
    pools = [np.flatnonzero(kind) for kind in (inside, hard, outside)]
    picked = np.concatenate([rng.choice(p, min(len(p), count // 3), replace=False) for p in pools])
    y, x = np.divmod(np.sort(picked).astype(np.int32), np.int32(marks.shape[1]))
    return y, x


def _usual_area(marks: Sequence[Bytes]) -> float:
    """The area of the piece that the median foreground pixel lies in."""
    pieces = [cv2.connectedComponentsWithStats((m == 1).view(np.uint8))[2] for m in marks]
    areas = np.sort(np.concatenate([stats[1:, cv2.CC_STAT_AREA] for stats in pieces]))
    return float(areas[np.searchsorted(areas.cumsum(), areas.sum() / 2)]) if len(areas) else 0.0
