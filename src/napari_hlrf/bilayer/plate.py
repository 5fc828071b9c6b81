"""The empty scene, from pictures in none of which it need be empty.

The median of a clip holds every animal that rests for half of it. Here, where a picture and the
plate differ, the outline of the difference decides: it is an edge in whichever holds the object.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from napari_hlrf.bilayer.recurrence import distance, least_noise, recurring
from napari_hlrf.bilayer.unseen import fill_unseen
from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.types import Array, Bytes, Floats, Mask

WIDE = 1.5
SQUARE = np.ones((3, 3), np.uint8)


class Plate(NamedTuple):
    """The per-pixel background model."""

    picture: Bytes
    """(3, Y, X)"""
    noise: Floats
    """(Y, X): the usual distance of a background pixel from the picture."""


def find_plate(pictures: Bytes, known: Sequence[tuple[Bytes, Mask]] = ()) -> Plate:
    """The background of (N, 3, Y, X) steadied pictures.

    `known` holds more pictures, each with the pixels that are labelled as background.
    """
    tolerance = int(max(10, 3 * least_noise(pictures)))
    plate = _settle(pictures, recurring(pictures), tolerance)[0]
    for _ in range(2):
        alike = np.array([distance(picture, plate) <= tolerance for picture in pictures])
        returns = np.asarray(np.sum(alike[1:] > alike[:-1], axis=0), np.uint8)
        for picture in pictures:
            ghosts = _ghosts(picture, plate, returns, tolerance)
            if ghosts is not None:
                np.copyto(plate, picture, where=ghosts)
        plate = _settle(pictures, plate, tolerance)[0]
    plate = fill_unseen(pictures, plate, tolerance)
    if known:
        plate = _obey(plate, known, tolerance)
    plate = _settle(pictures, plate, tolerance)[0]
    # Leaves and flicker stray further than the sensor's noise does.
    spread = _settle(pictures, plate, int(WIDE * tolerance))[1]
    noise = np.sqrt(cv2.blur(spread, (3, 3)))
    return Plate(plate, np.maximum(noise, max(1.0, float(np.median(noise)))))


def _obey(plate: Bytes, known: Sequence[tuple[Bytes, Mask]], tolerance: int) -> Bytes:
    """Where the plate is like none of the labelled backgrounds, take the one most like it."""
    # A labelled background may be in shadow or be a passer-by, so one witness is not enough.
    gaps = np.array([np.where(clear, distance(p, plate), 255) for p, clear in known])
    nearest = np.take_along_axis(np.array([p for p, _ in known]), gaps.argmin(0)[None, None], 0)[0]
    witnesses = np.sum([clear & (distance(p, nearest) <= tolerance) for p, clear in known], axis=0)
    return np.where((gaps.min(0) > tolerance) & (witnesses >= 2), nearest, plate)


def _ghosts(picture: Bytes, plate: Bytes, returns: Bytes, tolerance: int) -> Mask | None:
    """The regions where the plate holds an object and the picture does not."""
    gap = cv2.blur(distance(picture, plate), (3, 3))
    darker = picture.sum(axis=0, dtype=np.uint16) < plate.sum(axis=0, dtype=np.uint16)
    found = None
    # A higher threshold, or one sign alone, parts a ghost from what touches it.
    for level, part in itertools.product((tolerance, 3 * tolerance), (True, darker, ~darker)):
        differs = (gap > level) & part
        if np.count_nonzero(differs) < 9:
            continue
        differs = cv2.morphologyEx(differs.view(np.uint8), cv2.MORPH_CLOSE, SQUARE)
        count, regions = cv2.connectedComponents(differs)
        edges = _outline_edges(regions, count, picture, plate, gap <= 1.5 * tolerance)
        in_plate, in_picture, length, free = edges.T
        ghost = (in_plate > 2 * in_picture) & (in_plate > 0.5 * level * length)
        # A wholly covered background object has edges in the plate too, but no free outline.
        ghost &= (length >= 12) & (free > 0.5 * length)
        if ghost.any():
            # What is covered and comes back again and again is background, unless it is plain.
            usual = np.bincount(regions.ravel(), returns.ravel()) / (
                np.bincount(regions.ravel()) + 1
            )
            ghost &= (usual < 3) | ((in_plate > 10 * in_picture) & (free > 0.8 * length))
            grown = cv2.dilate(ghost[regions].view(np.uint8), SQUARE).view(bool)
            found = grown if found is None else found | grown
    return found


@kernel
def _outline_edges(regions: Array, count: int, picture: Bytes, plate: Bytes, alike: Mask) -> Array:
    """For each outline: the plate's contrast, the picture's, its length, and that on `alike`."""
    height, width = regions.shape
    sums = np.zeros((count, 4))
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            region = regions[y, x]
            if not region:
                continue
            for dy, dx in ((0, 1), (0, -1), (1, 0), (-1, 0)):
                if regions[y + dy, x + dx]:
                    continue
                in_y, in_x = min(max(y - 2 * dy, 0), height - 1), min(max(x - 2 * dx, 0), width - 1)
                lead = 0.0
                for c in range(3):
                    lead += abs(np.float64(plate[c, in_y, in_x]) - plate[c, y + dy, x + dx])
                    lead -= abs(np.float64(picture[c, in_y, in_x]) - picture[c, y + dy, x + dx])
                sums[region, 0 if lead > 0 else 1] += abs(lead) / 3
                sums[region, 2] += 1
                out_y, out_x = (
                    min(max(y + 3 * dy, 0), height - 1),
                    min(max(x + 3 * dx, 0), width - 1),
                )
                sums[region, 3] += alike[out_y, out_x]
    return sums


@kernel
def _settle(pictures: Bytes, plate: Bytes, tolerance: int) -> tuple[Bytes, Floats]:
    """The mean of the pictures' pixels that are near the plate, and their mean square distance."""
    size = plate[0].size
    sums = plate.reshape(3, size).astype(np.float32)
    counts, spread = np.ones(size, np.float32), np.zeros(size, np.float32)
    for i in range(len(pictures)):
        gap, picture = distance(pictures[i], plate).ravel(), pictures[i].reshape(3, size)
        near = (gap <= tolerance).astype(np.float32)
        counts += near
        spread += near * gap * gap
        for channel in range(3):
            sums[channel] += near * picture[channel]
    mean = (sums / counts + np.float32(0.5)).astype(np.uint8)
    spread /= counts
    return mean.reshape(plate.shape), spread.reshape(plate.shape[1:])
