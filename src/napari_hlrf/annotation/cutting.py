"""Cutting one mask in two."""

import cv2
import numpy as np

from napari_hlrf.vision.types import Mask

_CLEAR_WAIST = 0.1
"""How much narrower than its two sides a place must be, as a share of the greatest width."""
_SPECK = 0.1
"""A part with less than this share of the largest part's area is no body of its own."""


def lesser_half(mask: Mask) -> Mask:
    """The smaller of two bodies: a part that lies apart, or else one side of the waist.

    A mask with no waist is cut across the middle of its long axis. It needs two pixels or more.
    """
    _, parts, statistics, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    areas = statistics[1:, cv2.CC_STAT_AREA]
    order = np.argsort(-areas)
    if len(areas) > 1 and areas[order[1]] >= _SPECK * areas[order[0]]:
        return np.asarray(parts == order[1] + 1)
    points = np.argwhere(mask)
    along = points @ np.linalg.eigh(np.cov(points.T))[1][:, -1]
    places = ((along - along.min()) / 2).astype(int)  # single pixels' widths would be ragged
    widths = np.bincount(places)
    sides = np.minimum(np.maximum.accumulate(widths), np.maximum.accumulate(widths[::-1])[::-1])
    if (sides - widths).max() > _CLEAR_WAIST * widths.max():
        beyond = places > np.argmax(sides - widths)
    else:
        beyond = np.argsort(np.argsort(along)) >= len(along) // 2
    half = np.zeros_like(mask)
    half[tuple(points[beyond if 2 * beyond.sum() <= len(beyond) else ~beyond].T)] = True
    return half
