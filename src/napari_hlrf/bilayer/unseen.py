"""Fill in ground that no picture shows, because an animal that only fidgets always covers it."""

import cv2
import numpy as np
from scipy import ndimage

from napari_hlrf.bilayer.recurrence import distance
from napari_hlrf.vision.types import Bytes, Mask

MARGIN = 7


def fill_unseen(pictures: Bytes, plate: Bytes, tolerance: int) -> Bytes:
    """Paint over each mark on plain ground that is never seen clear, and is like what covers it."""
    differs = np.array([distance(picture, plate) > 2 * tolerance for picture in pictures])
    haunts = ndimage.binary_fill_holes(_grown(differs.mean(axis=0) > 0.5, MARGIN))
    numbers, hidden = ndimage.label(haunts)[0], np.zeros_like(haunts)
    for number, box in enumerate(ndimage.find_objects(numbers), 1):
        box = tuple(slice(max(side.start - MARGIN, 0), side.stop + MARGIN) for side in box)
        haunt, old, covered = numbers[box] == number, plate[:, *box], differs[:, *box]
        ring = _grown(haunt, MARGIN) & ~haunt
        if not ring.any():
            continue
        ground = np.median(old[:, ring], axis=1)
        off = np.sqrt(np.mean((old - ground[:, None, None]) ** 2, axis=0))
        cover = np.median(np.moveaxis(pictures[:, :, *box], 1, -1)[covered & haunt], axis=0)
        grain = 2 * np.quantile(off[ring], 0.9)
        if grain > 0.6 * np.sqrt(np.mean((cover - ground) ** 2)):
            continue
        marks, count = ndimage.label(off > max(2 * tolerance, grain))
        for mark in (marks == i for i in range(1, count + 1)):
            around = _grown(mark, 2)
            inside = haunt[mark].mean() > 0.8
            if inside and covered[:, around].mean(axis=1).min() > 0.05:
                towards = (old[:, mark].mean(axis=1) - ground) @ (cover - ground)
                hidden[box] |= around & (towards > 0)
    if not hidden.any():
        return plate
    return np.stack([cv2.inpaint(p, hidden.view(np.uint8), 3, cv2.INPAINT_NS) for p in plate])


def _grown(mask: Mask, by: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * by + 1,) * 2, np.uint8)).view(bool)
