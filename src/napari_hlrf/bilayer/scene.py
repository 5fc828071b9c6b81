"""What is learnt of one video without labels: how to read it, how to steady it, its background."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from napari_hlrf.bilayer.footage import Footage, spread
from napari_hlrf.bilayer.plate import Plate, find_plate
from napari_hlrf.bilayer.recurrence import recurring
from napari_hlrf.bilayer.steady import Shake, Steadier, shifted
from napari_hlrf.vision.types import Array, Bytes, Labels, Mask

SAMPLES = 60
SAMPLE_PIXELS = 24_000_000
"""Large pictures get fewer samples, so that memory has a bound."""
UNCERTAIN = 255


class View(NamedTuple):
    """A steadied picture, and the one before it."""

    picture: Bytes
    before: Bytes


@dataclass(frozen=True)
class Scene:
    """A video, with its background."""

    footage: Footage
    steadier: Steadier
    plate: Plate

    @classmethod
    def survey(
        cls, footage: Footage, labels: Mapping[int, Bytes] | None = None
    ) -> tuple["Scene", list[View]]:
        """Find the background from frames spread over the whole video. Also returns those."""
        length = len(footage.frames)
        count = int(np.clip(SAMPLE_PIXELS // np.prod(footage.size), 20, SAMPLES))
        views = []
        for t in spread(length, count):
            before = footage.picture(frame_before(t, length))
            views.append(View(footage.picture(t), before))
        # The picture of middling brightness is neither a blank one nor a flash.
        by_light = np.argsort([view.picture.mean() for view in views])
        steadier = Steadier(views[by_light[len(views) // 2]].picture)
        rough = np.array([steadier(view.picture)[0] for view in views[::2]])
        steadier = Steadier(recurring(rough))
        for i, view in enumerate(views):
            views[i] = View(*(steadier(picture)[0] for picture in view))
        known = []
        for t, marks in (labels or {}).items():
            picture, shake = steadier(footage.picture(t))
            known.append((picture, to_working(marks, footage.size, shake) == 0))
        plate = find_plate(np.array([view.picture for view in views]), known)
        return cls(footage, steadier, plate), views

    def steadied(self, t: int) -> tuple[Bytes, Shake]:
        """Picture `t` in the plate's light and place, and the shake that was taken out."""
        return self.steadier(self.footage.picture(t))

    def view(self, t: int) -> View:
        before = self.steadied(frame_before(t, len(self.footage.frames)))[0]
        return View(self.steadied(t)[0], before)

    def to_frame(self, mask: Mask, shake: Shake) -> Bytes:
        """A mask on a steadied picture, as 0 and 1 on the frame that it came from."""
        soft = mask.astype(np.uint8) * np.uint8(255)
        if any(shake):
            soft = shifted(soft, *shake)
        if self.footage.size != self.footage.shape:
            soft = cv2.resize(soft, self.footage.shape[::-1])
        return (soft > 127).view(np.uint8)

    def labels_to_frame(self, labels: Array, shake: Shake) -> Labels:
        """The same for ids under 2²⁴."""
        ids = labels.astype(np.float32)
        ids = np.where(labels > 0, ids, cv2.dilate(ids, np.ones((3, 3), np.uint8)))
        ids = shifted(ids, round(shake[0]), round(shake[1]))
        ids = cv2.resize(ids, self.footage.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        return ids.astype(np.uint32) * self.to_frame(labels > 0, shake)


def frame_before(t: int, length: int) -> int:
    """The frame that motion is measured against: the one before, or for frame 0 the next."""
    return t - 1 if t else min(1, length - 1)


def to_working(marks: Bytes, size: tuple[int, int], shake: Shake) -> Bytes:
    """A frame's labels of 0, 1 and UNCERTAIN, laid on its steadied picture."""
    inside, outside = (
        cv2.resize((marks == value).astype(np.float32), size[::-1], interpolation=cv2.INTER_AREA)
        for value in (1, 0)
    )
    inside, outside = (shifted(share, -shake[0], -shake[1]) for share in (inside, outside))
    return np.select([inside > 0.5, outside >= 0.5], [1, 0], UNCERTAIN).astype(np.uint8)
