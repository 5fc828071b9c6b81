"""Optical flow. A field is (Y, X, 2) and holds (dx, dy), as OpenCV has it."""

from functools import lru_cache

import cv2
import numpy as np

from napari_hlrf.vision.types import Array, Bytes, Floats, Mask
from napari_hlrf.vision.windows import Window

SMALLEST_SIDE = 48
"""DIS needs room for its pyramid; smaller images are padded."""
LARGE = 250_000
HOME = 0.3
"""The radius r of the consistency check, in pixels."""


def optical_flow(start: Bytes, end: Bytes, *, fine: bool = False) -> Floats:
    """For each pixel of the grey image `start`, the way to its place in `end`.

    Unless `fine`, it is found at half the images' resolution, or a quarter where they are `LARGE`.
    """
    height, width = start.shape
    # OpenCV picks the pyramid's height from the longer side, and crashes on a thin strip.
    least = max(SMALLEST_SIDE, max(height, width) // 4)
    padded = Window(0, 0, max(height, least), max(width, least))
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    search.setFinestScale(0 if fine else 1 if start.size < LARGE else 2)
    search.setPatchStride(4 if fine else 3)
    search.setVariationalRefinementIterations(3)
    field = search.calc(padded.crop(start), padded.crop(end), None)
    return np.ascontiguousarray(field[:height, :width])


@lru_cache(8)
def pixel_grid(shape: tuple[int, int]) -> Floats:
    """Each pixel's own (x, y)."""
    ys, xs = np.indices(shape, np.float32)
    return np.dstack([xs, ys])


def pull(image: Array, flow: Floats) -> Array:
    """For each pixel, the value of `image` at the end of its `flow`."""
    ends = pixel_grid(flow.shape[:2]) + flow
    return cv2.remap(image, ends, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


def is_reliable(there: Floats, back: Floats) -> Mask:
    """The consistency check: whether going `there` and `back` brings each pixel home."""
    return np.asarray(cv2.magnitude(*cv2.split(there + pull(back, there))) <= HOME)
