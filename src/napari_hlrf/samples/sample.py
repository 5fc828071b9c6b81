"""What a sample is, and the drawing tools that the samples share."""

from typing import NamedTuple

import cv2
import numpy as np

from napari_hlrf.vision.types import Array, Floats, Labels


class Sample(NamedTuple):
    """A generated video and the truth about it."""

    video: Array
    """(T, Y, X), or (T, Y, X, 3) in colour."""
    labels: Labels
    """(T, Y, X)"""
    lineage: dict[int, int]
    """{daughter: mother}"""
    preset: str
    """The preset that suits it."""


def texture(rng: np.random.Generator, shape: tuple[int, int], grain: float) -> Floats:
    """Smooth noise of unit spread, with specks about `grain` pixels wide."""
    coarse = rng.standard_normal([int(n / grain) + 4 for n in shape], np.float32)
    noise = cv2.resize(coarse, None, fx=grain, fy=grain, interpolation=cv2.INTER_CUBIC)
    return np.asarray(noise[: shape[0], : shape[1]] / noise.std(), np.float32)


def body_axes(
    centre: Array, heading: float, reach: float, size: tuple[int, int]
) -> tuple[tuple[slice, slice], Floats, Floats]:
    """The window within `reach` of `centre`, and its pixels' positions along and across a body."""
    low = np.clip(centre - reach, 0, np.array(size) - 1).astype(int)
    high = np.clip(centre + reach + 1, low + 1, size).astype(int)
    window = slice(low[0], high[0]), slice(low[1], high[1])
    y, x = np.mgrid[window] - centre[:, None, None]
    sin, cos = np.sin(heading), np.cos(heading)
    return window, (x * cos + y * sin).astype(np.float32), (y * cos - x * sin).astype(np.float32)


def look_up(pattern: Floats, along: Floats, across: Floats) -> Floats:
    """Read `pattern` at positions on a body, so that it moves and turns with the body."""
    return np.asarray(cv2.remap(pattern, along, across, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT))


def pushes(centres: Array, radii: Array) -> Array:
    """For each disc, the move that would take it half way out of those that it overlaps."""
    offsets = centres[:, None] - centres[None]
    distances = np.linalg.norm(offsets, axis=-1) + 1e-6
    overlaps = np.maximum(radii[:, None] + radii[None] - distances, 0)
    return np.asarray((offsets * (overlaps / distances / 2)[..., None]).sum(1))
