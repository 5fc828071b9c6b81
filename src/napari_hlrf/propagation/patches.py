"""Evidence from a pretrained encoder: which labelled patches each patch of a frame is most like."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from napari_hlrf.propagation.lookahead import Recent
from napari_hlrf.propagation.optics import Optics
from napari_hlrf.vision.encoder import Encoder
from napari_hlrf.vision.objects import find_objects
from napari_hlrf.vision.types import Array, Floats
from napari_hlrf.vision.windows import Window

PATCHES = 400
MARGIN, SNAP = 0.3, 16
"""A crop has this margin around the objects, and snaps to a grid so that a rerun finds it again."""
SHARPNESS, FLOOR = 25.0, 0.03
REMEMBERED = 256
RECENT = 0.3


class Shown(NamedTuple):
    """A part of a frame whose labels are known."""

    frame: int
    crop: Window
    kinds: Array
    """For the whole frame, at the working resolution."""


def crop_around(objects: Array, whole: Window) -> Window:
    """The part of the frame to encode, given a mask or labels at the working resolution."""
    if not objects.any():
        return whole
    box = find_objects((objects > 0).view(np.uint8)).boxes[0]
    margin = MARGIN * np.sqrt(np.prod(box[2:] - box[:2])) + SNAP / 2
    corners = np.round((box + margin * np.array([-1, -1, 1, 1])) / SNAP).astype(int) * SNAP
    return Window(*corners.clip(0, whole.shape * 2).tolist())


class Patches:
    """The encoder's view of one video. It keeps the last crops that it has seen."""

    def __init__(self, optics: Optics, encoder: Encoder) -> None:
        self._optics, self._encoder, self._grids = optics, encoder, Recent(REMEMBERED)

    def log_scores(
        self, t: int, crop: Window, keyframes: Sequence[Shown], recent: Sequence[Shown], kinds: int
    ) -> Floats:
        """(kinds + 1, Y, X) for `crop` of frame `t`: each class's log share of its likes."""
        grid = self._grid(t, crop)
        known, shares = [], []
        for n, shown in enumerate([*keyframes, *recent]):
            patches, labels = self._grid(shown.frame, shown.crop), shown.crop.crop(shown.kinds)
            size, weight = patches.shape[1::-1], 1 if n < len(keyframes) else RECENT
            masks = [(labels == k).astype(np.float32) for k in range(kinds + 1)]
            parts = [cv2.resize(mask, size, interpolation=cv2.INTER_AREA) for mask in masks]
            known.append(patches.reshape(-1, patches.shape[2]))
            shares.append(weight * np.dstack(parts).reshape(-1, kinds + 1))
        likeness = grid.reshape(-1, grid.shape[2]) @ np.concatenate(known).T
        votes = np.exp(SHARPNESS * (likeness - likeness.max(axis=1, keepdims=True)))
        votes = votes @ np.concatenate(shares)
        scores = (votes / votes.sum(axis=1, keepdims=True)).T.reshape(-1, *grid.shape[:2])
        planes = [cv2.resize(plane, crop.shape[::-1]) for plane in scores]
        return np.asarray(np.log(np.stack(planes) + FLOOR), np.float32)

    def _grid(self, t: int, crop: Window) -> Floats:
        """(rows, columns, features), of length 1 each."""

        def encode() -> Array:
            grid = self._encoder.encode(self._optics.photo(t, crop), PATCHES)
            return np.asarray(grid / np.linalg.norm(grid, axis=2, keepdims=True), np.float16)

        return self._grids.get((t, crop), encode).astype(np.float32)
