"""Evidence from a pretrained encoder: which labelled patches each patch of a frame is most like."""

from collections.abc import Sequence

import cv2
import numpy as np

from napari_hlrf.propagation.appearance import Appearance
from napari_hlrf.propagation.optics import Optics
from napari_hlrf.propagation.task import Lesson, Task
from napari_hlrf.vision.objects import find_objects
from napari_hlrf.vision.types import Array, Floats
from napari_hlrf.vision.windows import Window, shrink_labels

MARGIN, SNAP = 0.3, 16
"""A crop has this margin around the objects, and snaps to a grid so that a rerun finds it again."""
SHARPNESS, FLOOR = 25.0, 0.03
RECENT = 0.3
"""The weight of the last frame's patches, beside the keyframes'."""
OUTSIDE = -1


def crop_around(objects: Array, whole: Window) -> Window:
    """The part of the frame to encode, given a mask or labels at the working resolution."""
    if not objects.any():
        return whole
    box = find_objects((objects > 0).view(np.uint8)).boxes[0]
    margin = MARGIN * np.sqrt(np.prod(box[2:] - box[:2])) + SNAP / 2
    corners = np.round((box + margin * np.array([-1, -1, 1, 1])) / SNAP).astype(int) * SNAP
    return Window(*corners.clip(0, whole.shape * 2).tolist())


class Patches:
    """The keyframes' patches. The first `founders` of them also show what lies further off."""

    def __init__(
        self, optics: Optics, appearance: Appearance, lessons: Sequence[Lesson], founders: int
    ) -> None:
        self._optics, self._appearance, self._whole = optics, appearance, optics.whole
        self._known = []
        for n, lesson in enumerate(lessons):
            kinds = self._kinds(lesson.load()[0])
            crops = {crop_around(kinds, self._whole), *([self._whole] if n < founders else [])}
            self._known += [self._label(lesson.frame, crop, kinds) for crop in sorted(crops)]

    def log_scores(self, task: Task, last_crop: Array, nearby: bool) -> tuple[Array, Floats]:
        """The crop of the target that is encoded, and the (classes, Y, X) log scores on all of it.

        The crop is the whole frame, unless all objects are `nearby` to where they were. If the
        last step gives its crop, that frame's patches vote too.
        """
        kinds, known = self._kinds(task.previous), self._known
        crop = crop_around(kinds, self._whole) if nearby else self._whole
        if last_crop.size:
            patches, shares = self._label(task.source, Window(*last_crop.tolist()), kinds)
            known = [*known, (patches, RECENT * shares)]
        patches, shares = (np.concatenate(column) for column in zip(*known, strict=True))
        grid = self._optics.encoded(task.target, crop)
        likeness = grid.reshape(-1, grid.shape[2]) @ patches.T
        votes = np.exp(SHARPNESS * (likeness - likeness.max(axis=1, keepdims=True))) @ shares
        votes /= votes.sum(axis=1, keepdims=True)
        scores = np.zeros((votes.shape[1], *self._whole.shape), np.float32)
        scores[1:] = OUTSIDE
        for plane, share in zip(scores, votes.T, strict=True):
            share = cv2.resize(share.reshape(grid.shape[:2]), crop.shape[::-1])
            plane[crop.slices()] = np.log(share + FLOOR)
        return np.array(crop), scores

    def _kinds(self, labels: Array) -> Array:
        return self._appearance.kinds_in(shrink_labels(labels, self._optics.factor))

    def _label(self, t: int, crop: Window, kinds: Array) -> tuple[Floats, Floats]:
        """The patches of a crop as rows, and each class's share of each."""
        grid, part = self._optics.encoded(t, crop), crop.crop(kinds)
        masks = ((part == k).astype(np.float32) for k in range(self._appearance.kind_count + 1))
        shares = [cv2.resize(m, grid.shape[1::-1], interpolation=cv2.INTER_AREA) for m in masks]
        return grid.reshape(-1, grid.shape[2]), np.dstack(shares).reshape(-1, len(shares))
