"""Where the last few frames showed bare ground, and how the camera has moved since."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

import cv2
import numpy as np

from napari_hlrf.propagation.state import State
from napari_hlrf.vision.types import Array, Bytes, Mask
from napari_hlrf.vision.windows import Window

EVERY, KEPT = 4, 3
COARSE = 2
"""Masks are remembered at this fraction of the working resolution, to keep states small."""


@dataclass(frozen=True)
class Recall:
    """The frame that a step leaves comes first, then a few earlier ones."""

    frames: list[int] = field(default_factory=list)
    clear: list[Bytes] = field(default_factory=list)
    """Bit-packed rows."""
    cameras: list[Array] = field(default_factory=list)
    """The homography from the first frame to each."""

    @classmethod
    def of(cls, state: State, frame: int, objects: Mask) -> Self:
        covered = cv2.dilate(objects.view(np.uint8), np.ones((4, 4), np.uint8), anchor=(1, 1))
        clear = np.packbits(covered[::COARSE, ::COARSE] == 0, axis=1)
        return cls(
            [frame, *state.recalled.tolist()], [clear, *state.clear], [np.eye(3), *state.cameras]
        )

    def within(self, window: Window) -> Iterator[tuple[int, Bytes, Array]]:
        """Each frame's number, its mask of ground in `window` as 0 and 255, and its homography."""
        coarse = Window(*(-(-side // COARSE) for side in window))
        for frame, packed, camera in zip(self.frames, self.clear, self.cameras, strict=True):
            bits = np.unpackbits(packed[coarse.y0 : coarse.y1], axis=1)[:, coarse.x0 : coarse.x1]
            clear = cv2.resize(
                255 * bits, None, fx=COARSE, fy=COARSE, interpolation=cv2.INTER_NEAREST
            )
            yield frame, clear[: window.shape[0], : window.shape[1]], camera

    def handed_on(self, camera: Array) -> State:
        """What the next step recalls. `camera` leads from the new frame to the first."""
        kept = [n for n, frame in enumerate(self.frames) if frame % EVERY == 0][:KEPT]
        if not kept:
            return State()
        return State(
            recalled=np.array(self.frames)[kept],
            clear=np.array(self.clear)[kept],
            cameras=np.array(self.cameras)[kept] @ camera,
        )
