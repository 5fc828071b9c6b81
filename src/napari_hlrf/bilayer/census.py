"""What a video's animals are like, and what else has changed in its scene, from a few frames."""

from bisect import bisect_left
from typing import NamedTuple

import cv2
import numpy as np

from napari_hlrf.bilayer.footage import spread
from napari_hlrf.bilayer.fringe import without_fringe
from napari_hlrf.bilayer.litter import LINGER, find_litter, find_pieces, weighted_median
from napari_hlrf.bilayer.recurrence import distance
from napari_hlrf.bilayer.segmenter import Cut, Segmenter
from napari_hlrf.vision.regions import inner_distance, split_at_waists
from napari_hlrf.vision.types import Array, Bytes, Floats, Mask

SAMPLES = 32


class Sight(NamedTuple):
    """What one frame shows of the animals."""

    mask: Mask
    strength: Floats
    """Each pixel's contrast with the background; the usual animal has about 1."""
    settled: Mask
    """What has turned up since the start, and stays in place to the end."""
    lingering: Mask
    """What stays in place for a while."""


class Census:
    """`wells` numbers the enclosures from 1, at the working size. Each has `count` animals."""

    def __init__(self, segmenter: Segmenter, wells: Array, count: int | None) -> None:
        self._segmenter, self._wells = segmenter, wells
        self._times = spread(len(segmenter), SAMPLES)
        cuts = [next(segmenter.cuts(t, t + 1)) for t in self._times]
        self._masks, pieces = [], []
        for cut in cuts:
            mask, gap = self._enclosed(cut)
            self._masks.append(mask)
            pieces.append(find_pieces(wells * mask, cut.picture, gap))
        self._litter = find_litter(pieces, [cut.picture for cut in cuts])
        masks = [self._tidied(*at) for at in zip(self._times, cuts, self._masks, strict=True)]
        self.area = _usual_area(masks, wells, count)
        """Of one animal."""
        every = [piece for some in pieces for piece in some]
        self._contrast = weighted_median([p.contrast for p in every], [p.area for p in every])

    def look(self, t: int, cut: Cut) -> Sight:
        """The foreground inside the wells, less what is known to be no animal."""
        mask, gap = self._enclosed(cut)
        later = self._masks[max(min(bisect_left(self._times, t), len(self._times) - 2), 0) :]
        return Sight(
            self._tidied(t, cut, mask),
            np.divide(gap, self._contrast, dtype=np.float32),
            np.logical_and.reduce([*later, ~self._masks[0]]),
            np.logical_and.reduce(later[: LINGER + 1]),
        )

    def _enclosed(self, cut: Cut) -> tuple[Mask, Bytes]:
        gap = distance(cut.picture, self._segmenter.scene.plate.picture)
        mask = cut.mask & (self._wells > 0)
        return mask if self._segmenter.model.labelled else without_fringe(mask, gap), gap

    def _tidied(self, t: int, cut: Cut, mask: Mask) -> Mask:
        near, litter = bisect_left(self._times, t), np.zeros(mask.shape, np.uint8)
        for pieces in self._litter[max(near - 2, 0) : near + 2]:
            for piece in pieces:
                litter.ravel()[piece.shown_in(cut.picture)] = 1
        return mask & (cv2.dilate(litter, np.ones((3, 3), np.uint8)) == 0)


def _usual_area(masks: list[Mask], wells: Array, count: int | None) -> float:
    areas: list[float] = []
    for mask in masks:
        ground = wells * mask
        # A count tells how many share a huddle. Without one, its waists must.
        bodies = split_at_waists(ground, inner_distance(ground), 0.0 if count else 0.7)
        sizes = np.bincount(bodies[mask])[1:]
        if count:
            homes = np.zeros(len(sizes), int)
            homes[bodies[mask] - 1] = wells[mask]
            areas += [np.sort(sizes[homes == w])[-count:].sum() / count for w in np.unique(homes)]
        else:
            areas += list(sizes)
    return weighted_median(areas, areas)
