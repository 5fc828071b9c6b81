"""From a fixed camera's video to objects with ids, with no painting."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from napari_hlrf.annotation.foreground import ModelSource, load_model, prepare
from napari_hlrf.bilayer import ForegroundSettings, Segmenter
from napari_hlrf.bilayer.census import Census
from napari_hlrf.errors import InputError
from napari_hlrf.io.zones import Zone, zone_image
from napari_hlrf.propagation import Outcome
from napari_hlrf.propagation.herd import Herd
from napari_hlrf.vision.types import Array

if TYPE_CHECKING:
    from napari_hlrf.annotation import Annotation

MOST_ANIMALS = 1000
"""In one well."""
CHECKPOINT = 50
"""Frames from one stored state to the next. A run that resumes repeats at most so many."""


def track_foreground(
    work: "Annotation",
    *,
    model: ModelSource | None = None,
    zones: Sequence[Zone] = (),
    count: int | None = None,
    **settings: Any,
) -> Iterator[tuple[int, int]]:
    """Fill an unpainted annotation with the objects of its video's foreground.

    It does a frame for each (done, total) that is taken from the result. To stop, leave the loop:
    the same call goes on from there. Once the user has corrected anything, the rest of the frames
    follow from their corrections, and the same call does nothing.

    Parameters
    ----------
    work : Annotation
    model : ForegroundModel or path, optional
        From `train_foreground`. Without one, it trains on what is clear from motion.
    zones : sequence of Zone, optional
        The arena, or the wells. Nothing outside them is an object, and none leaves its own.
        A zone that lies inside a larger one is only for measuring.
    count : int, optional
        How many animals there are in each well. Well w has the ids up to w × count.
    **settings
        Fields of `ForegroundSettings`.
    """
    if count is not None and not (isinstance(count, Integral) and 0 < count <= MOST_ANIMALS):
        raise InputError(f"`count` is a whole number from 1 to {MOST_ANIMALS}, not {count!r}.")
    model, wells = load_model(model, settings), well_image(zones, work.video.frame_shape)
    recipe = hashlib.sha256(wells.tobytes() + f"{count}".encode())
    recipe.update(model.to_bytes() if model else repr(ForegroundSettings.of(**settings)).encode())
    job, notes, length = recipe.hexdigest(), work.extras, len(work.video)
    resumed = notes.get("tracking job") == job
    done, start, state = 0, 0, ""
    if resumed:
        done, (start, state) = notes["tracked frames"], notes["tracking checkpoint"]
    if work.keyframes or work.accepted:
        if not resumed:
            raise InputError(
                "These labels have been painted or accepted, and tracking anew would replace "
                "them. Track into a new project."
            )
        done = length
    if done < length:
        segmenter = prepare(work.video, model=model, **settings)
        outcomes = follow(segmenter, wells, count, start, base64.b64decode(state))
        for t, outcome in enumerate(outcomes, start):
            if t >= done:
                notes = {"tracking job": job, "tracked frames": t + 1}
                if t % CHECKPOINT == 0:
                    notes["tracking checkpoint"] = [t + 1, base64.b64encode(outcome.state).decode()]
                work.adopt(t, outcome.labels, outcome.verdicts, blank=outcome.blank, extras=notes)
                yield t + 1, length


def follow(
    segmenter: Segmenter, wells: Array, count: int | None, start: int = 0, state: bytes = b""
) -> Iterator[Outcome]:
    """The objects of each frame from `start`, given the `state` of the frame before it."""
    scene = segmenter.scene
    wells = cv2.resize(wells, scene.footage.size[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    census = Census(segmenter, wells, count)
    herd, before = Herd(wells, count, census.area), scene.steadied(max(start - 1, 0))[0]
    if state:
        herd.state = state
    for t, cut in enumerate(segmenter.cuts(start), start):
        labels, verdicts = herd.step((cut.picture[1], before[1]), *census.look(t, cut))
        yield Outcome(
            scene.labels_to_frame(labels, cut.shake), herd.state, verdicts, blank=cut.blank
        )
        before = cut.picture


def well_image(zones: Sequence[Zone], shape: tuple[int, int]) -> Array:
    """The zones as numbers from 1, without those that lie mostly inside a larger one."""
    if not zones:
        return np.ones(shape, np.int32)
    places = [np.flatnonzero(zone_image([zone], shape)) for zone in zones]
    owners = np.zeros(shape[0] * shape[1], np.int32)
    for i in sorted(range(len(zones)), key=lambda i: -len(places[i])):
        if not len(places[i]):
            raise InputError(f"The zone {zones[i].name!r} lies outside the video's frames.")
        free = places[i][owners[places[i]] == 0]
        if 2 * len(free) > len(places[i]):
            owners[free] = i + 1
    numbers = np.cumsum(np.isin(np.arange(1, len(zones) + 1), owners), dtype=np.int32)
    return np.append(np.int32(0), numbers).take(owners).reshape(shape)
