"""A model applied to a video: motons, classifier and field, for any run of frames."""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from napari_hlrf.bilayer import crf
from napari_hlrf.bilayer.cues import find_cues
from napari_hlrf.bilayer.footage import Footage
from napari_hlrf.bilayer.model import ForegroundModel
from napari_hlrf.bilayer.scene import Scene, View, frame_before
from napari_hlrf.bilayer.steady import Shake
from napari_hlrf.vision.types import Bytes, Frames, Mask

if TYPE_CHECKING:
    import dask.array as da

CHUNK = 24
"""Frames to a chunk of the lazy array. Each chunk looks at three more than it holds."""
CHUNK_BYTES = 32_000_000


class Cut(NamedTuple):
    """One frame's foreground, steadied and at the working size."""

    picture: Bytes
    mask: Mask
    shake: Shake
    blank: bool


@dataclass(frozen=True, eq=False)
class Segmenter:
    """It keeps no state, so any thread may ask for any frames in any order."""

    model: ForegroundModel
    scene: Scene

    @classmethod
    def of(cls, model: ForegroundModel, frames: Frames) -> "Segmenter":
        """For a video that the model has not seen. This finds its background."""
        return cls(model, Scene.survey(Footage.fit(frames, model.pixels, model.channels))[0])

    def __len__(self) -> int:
        return len(self.scene.footage.frames)

    def masks(self, start: int = 0, stop: int | None = None) -> Iterator[Bytes]:
        """The foreground of these frames, as 0 and 1."""
        return (self.scene.to_frame(cut.mask, cut.shake) for cut in self.cuts(start, stop))

    def cuts(self, start: int = 0, stop: int | None = None) -> Iterator[Cut]:
        model, scene, length = self.model, self.scene, len(self)
        steadied = lru_cache(4)(scene.steadied)

        @lru_cache(3)
        def glance(t: int) -> crf.Glance:
            before = steadied(frame_before(t, length))[0]
            view = View(steadied(t)[0], before)
            cues = find_cues(view, scene.plate, model.motons)
            return crf.Glance.of(view.picture, cues, model.classifier.scan(cues))

        for t in range(start, length if stop is None else stop):
            before, now, after = (glance(min(max(u, 0), length - 1)) for u in (t - 1, t, t + 1))
            costs = crf.contrast(now.picture, scene.plate.picture, model.weights.damping)
            mask = crf.solve(crf.unary_terms(now, before, after), costs, model.weights)
            blank = _is_blank(now.picture, scene.plate.picture)
            yield Cut(now.picture, mask & (not blank), steadied(t)[1], blank)

    def lazy(self, chunk: int = CHUNK) -> "da.Array":
        """All masks, as a (T, Y, X) dask array with at most `chunk` frames to a chunk."""
        import dask.array as da

        height, width = self.scene.footage.shape
        run = min(max(CHUNK_BYTES // (height * width), 4), chunk)
        return da.map_blocks(
            self._block,
            chunks=da.core.normalize_chunks((run, -1, -1), (len(self), height, width)),
            meta=np.empty((0, 0, 0), np.uint8),
            name=f"foreground-{uuid.uuid4().hex}",
        )

    def _block(self, block_info: Any = None) -> Bytes:
        return np.stack(list(self.masks(*block_info[None]["array-location"][0])))


def _is_blank(picture: Bytes, plate: Bytes) -> bool:
    """A dropped frame or a closed shutter differs from the plate everywhere, and shows nothing."""
    return 8 * int(np.ptp(picture[1])) < int(np.ptp(plate[1]))
