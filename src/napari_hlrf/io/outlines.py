"""Between masks and polygons. Points are (x, y), and the first pixel spans (0, 0) to (1, 1)."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from napari_hlrf.vision.objects import find_objects
from napari_hlrf.vision.types import Array, Labels, Mask


def cut_out(labels: Labels) -> Iterator[tuple[int, Mask, int, int]]:
    """(id, its mask within its box, the box's top, its left) for each object."""
    objects = find_objects(labels)
    for label, (y0, x0, y1, x1) in zip(objects.ids.tolist(), objects.boxes.tolist(), strict=True):
        yield label, labels[y0:y1, x0:x1] == label, y0, x0


def trace(mask: Mask) -> list[Array]:
    """A loop along the pixels' edges for each part and each hole, which `fill` undoes exactly."""
    # OpenCV traces pixel centres. At twice the size, each of those lies next to one corner.
    doubled = cv2.resize(mask.view(np.uint8), None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    contours, _ = cv2.findContours(doubled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    loops = [(contour[:, 0] + 1) >> 1 for contour in contours]
    return [loop[(loop != np.concatenate([loop[1:], loop[:1]])).any(axis=1)] for loop in loops]


def fill(loops: Sequence[Array], shape: tuple[int, int]) -> tuple[tuple[slice, slice], Mask]:
    """A window of the frame, and in it the pixels whose centres an odd number of loops enclose."""
    starts = np.concatenate(loops).astype(float)
    ends = np.concatenate([np.roll(loop, -1, axis=0) for loop in loops]).astype(float)
    left, top = np.floor(starts.min(axis=0)).clip(0, shape[::-1]).astype(int)
    right, bottom = np.ceil(starts.max(axis=0)).clip(0, shape[::-1]).astype(int)
    first, last = np.sort(np.floor(np.stack([starts, ends])[..., 1] + 0.5).clip(top, bottom), 0)
    counts = (last - first).astype(int)
    edge = np.repeat(np.arange(len(starts)), counts)
    rows = first.astype(int)[edge] + np.arange(len(edge)) - (counts.cumsum() - counts)[edge]
    (x0, y0), (x1, y1) = starts[edge].T, ends[edge].T
    columns = np.floor(x0 + (rows + 0.5 - y0) * (x1 - x0) / (y1 - y0) + 0.5).clip(left, right)
    crossings = np.zeros((bottom - top, right - left + 1), bool)
    np.logical_xor.at(crossings, (rows - top, columns.astype(int) - left), True)
    inside = np.logical_xor.accumulate(crossings, axis=1)[:, :-1]
    return (slice(top, bottom), slice(left, right)), inside


def ellipse(centre: Array, one_radius: Array, other_radius: Array) -> Array:
    """A polygon for the ellipse with these two half-axes."""
    angles = np.linspace(0, 2 * np.pi, 180, endpoint=False)[:, None]
    return centre + np.cos(angles) * one_radius + np.sin(angles) * other_radius
