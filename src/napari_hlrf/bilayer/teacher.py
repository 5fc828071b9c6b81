"""Training labels with no user: what is clear from motion and the background model."""

from collections.abc import Sequence

import cv2
import numpy as np

from napari_hlrf.bilayer import crf
from napari_hlrf.bilayer.cues import CHANGE, RATIO, SURPRISE, TEXTURE, TINT, find_planes
from napari_hlrf.bilayer.plate import Plate
from napari_hlrf.bilayer.recurrence import distance
from napari_hlrf.bilayer.scene import UNCERTAIN, View
from napari_hlrf.vision.types import Bytes, Floats

CLEAR = 4.0
"""A change is clear at this many times the pixel's noise."""
HALF = 0.45
SHADE = (0.6, 1.2)
"""The ratios of brightness that a soft shadow or a glow can explain."""


def clear_labels(views: Sequence[View], plate: Plate) -> list[Bytes]:
    """For each view: 1 where an object clearly is, 0 where none is, and UNCERTAIN between."""
    contrast = _usual_contrast(views, plate)
    labels = []
    for view in views:
        odds = _evidence(find_planes(view, plate), plate.noise, contrast)
        costs = crf.contrast(view.picture, plate.picture, damping=1)
        mask = crf.solve(odds[None], costs, crf.Weights(smoothness=5)).view(np.uint8)
        # The rim and the gaps of an object are left for the classifier to decide.
        doubtful = cv2.dilate(mask, _disk(3)) | cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _disk(11))
        # Blur spreads an object outward. Its true outline is where its contrast has halved.
        gap = distance(view.picture, plate.picture)
        mask &= cv2.erode(mask, _disk(3)) | (gap > HALF * cv2.dilate(gap, _disk(3)))
        labels.append(np.where(doubtful > mask, np.uint8(UNCERTAIN), mask))
    return labels


def usual_views(views: Sequence[View], plate: Plate) -> list[View]:
    """Without the blank, flashed and garbled ones, in which far more differs than in the others."""
    shares = [
        np.mean(distance(view.picture, plate.picture) > CLEAR * plate.noise) for view in views
    ]
    most = 2 * np.median(shares) + 0.25
    return [view for view, share in zip(views, shares, strict=True) if share <= most]


def _usual_contrast(views: Sequence[View], plate: Plate) -> float:
    """How far the objects of this video usually are from the background."""
    gaps = [distance(view.picture, plate.picture) for view in views]
    solid = [cv2.erode((g > CLEAR * plate.noise).view(np.uint8), _disk(3)) > 0 for g in gaps]
    values = np.concatenate([gap[where] for gap, where in zip(gaps, solid, strict=True)])
    return float(np.quantile(values, 0.75)) if len(values) else 255.0


def _evidence(planes: Bytes, noise: Floats, contrast: float) -> Floats:
    """Log odds of an object, from −2 to 2."""
    surprise, gap, tint, texture = (
        (planes[plane] / np.float32(gain)) ** 2
        for plane, gain in ((SURPRISE, 32), (CHANGE, 16), (TINT, 24), (TEXTURE, 16))
    )
    ratio = planes[RATIO] / (np.float32(256) - planes[RATIO])
    odds = np.clip(3 * (np.minimum(surprise / CLEAR, gap / (contrast / 4)) - 1), -2, 2)
    # Light changes neither hue nor texture. Above 1, something opaque is there.
    opaque = np.maximum(cv2.blur(tint, (3, 3)), cv2.blur(texture, (5, 5)) / 2) / np.sqrt(14 * noise)
    # What is as strong as this video's objects is no shadow: a plain grey animal looks like one.
    shade = (ratio > SHADE[0]) & (ratio < SHADE[1]) & (gap < 0.7 * contrast)
    odds = np.where(shade, np.minimum(odds, np.clip(3 * (opaque - 1), -1, 2)), odds)
    return np.where((surprise > 2.5) & (opaque > 1.5), np.maximum(odds, 1), odds).astype(np.float32)


def _disk(size: int) -> Bytes:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size)).astype(np.uint8)
