"""Rectangles of a frame, so that work follows the objects' area and not the frame's."""

from typing import NamedTuple

import cv2
import numpy as np

from napari_hlrf.vision.types import Array

GRID = 16
"""Windows snap to this grid, so that one frame's windows usually serve the next."""


class Window(NamedTuple):
    y0: int
    x0: int
    y1: int
    x1: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.y1 - self.y0, self.x1 - self.x0

    @property
    def area(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def origin(self) -> Array:
        return np.array([self.y0, self.x0])

    def slices(self, scale: int = 1) -> tuple[slice, slice]:
        """Where the window lies in an image that is `scale` times as fine."""
        return slice(self.y0 * scale, self.y1 * scale), slice(self.x0 * scale, self.x1 * scale)

    def moved(self, dy: int, dx: int) -> "Window":
        return Window(self.y0 + dy, self.x0 + dx, self.y1 + dy, self.x1 + dx)

    def holds(self, points: Array) -> Array:
        """Which of the (N, 2) `points` lie inside."""
        return np.asarray(((points >= self[:2]) & (points < self[2:])).all(axis=1))

    def crop(self, image: Array) -> Array:
        """This part of `image`, repeating its edge where the window sticks out."""
        if min(self) >= 0 and self.y1 <= image.shape[0] and self.x1 <= image.shape[1]:
            return np.ascontiguousarray(image[self.slices()])
        rows = image.take(np.arange(self.y0, self.y1), axis=0, mode="clip")
        return rows.take(np.arange(self.x0, self.x1), axis=1, mode="clip")


def windows_around(boxes: Array, shape: tuple[int, int]) -> list[Window]:
    """Windows inside `shape` that do not overlap, and hold each (y0, x0, y1, x1) box whole."""
    covered = np.zeros([-(-side // GRID) for side in shape], np.uint8)
    cells = np.hstack([boxes[:, :2] // GRID, -(-boxes[:, 2:] // GRID)]).astype(int).clip(0)
    while True:
        for y0, x0, y1, x1 in cells:
            covered[y0:y1, x0:x1] = 1
        left, top, width, height, area = cv2.connectedComponentsWithStats(covered)[2][1:].T
        cells = np.column_stack([top, left, top + height, left + width])
        if (area == width * height).all():
            return [Window(*box) for box in np.minimum(cells * GRID, shape * 2).tolist()]


def shrink(image: Array, factor: int) -> Array:
    """The mean of each `factor` × `factor` block. A part block at the edge counts as whole."""
    if factor == 1:
        return image
    height, width = (-(-side // factor) for side in image.shape[:2])
    below, right = height * factor - image.shape[0], width * factor - image.shape[1]
    whole = image
    if below or right:
        whole = cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_REPLICATE)
    small = cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)
    return small.reshape(height, width, *image.shape[2:])


def shrink_labels(labels: Array, factor: int) -> Array:
    """The label at the middle of each block of `shrink`."""
    height, width = (-(-side // factor) for side in labels.shape)
    middle = labels[factor // 2 :: factor, factor // 2 :: factor]
    if not middle.size:
        middle = labels[::factor, ::factor]
    return Window(0, 0, height, width).crop(middle)
