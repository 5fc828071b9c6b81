"""Look-alike animals that roam a round arena, as a fixed colour camera shows them from above."""

import cv2
import numpy as np

from napari_hlrf.samples.sample import Sample, body_axes, look_up, pushes, texture
from napari_hlrf.vision.types import Array, Floats, Labels

# The animal as ellipses: centre along and across, then the two half axes, in half body lengths.
PARTS = ((-0.15, 0, 0.85, 0.5), (0.62, 0, 0.58, 0.3), (0.55, 0.33, 0.15, 0.16))
FUR = np.array([84, 66, 56], np.float32)


def animals(
    *, frames: int = 120, size: tuple[int, int] = (384, 512), count: int = 3, seed: int = 0
) -> Sample:
    """An RGB video of `count` animals that walk, pause and brush past each other."""
    rng = np.random.default_rng(seed)
    middle, wall = np.array(size) / 2, 0.46 * min(size)
    length = wall * min(0.14, 0.3 / np.sqrt(count))
    floor, fur = _floor(rng, size, wall), texture(rng, (128, 128), 2.5)

    # A sunflower's spiral spreads any number of animals evenly.
    turns = 2.4 * np.arange(count) + rng.uniform(0, 2 * np.pi)
    spokes = 0.75 * wall * np.sqrt((np.arange(count) + 0.5) / count)
    centres = middle + spokes[:, None] * _direction(turns)
    headings, gaits = rng.uniform(0, 2 * np.pi, (2, count))
    turning = np.zeros(count)

    video, labels = np.empty((frames, *size, 3), np.uint8), np.zeros((frames, *size), np.uint32)
    for t in range(frames):
        picture = floor.copy()
        for index in range(count):
            _draw(picture, labels[t], index + 1, centres[index], headings[index], length, fur)
        noise = 2 * rng.standard_normal((*size, 1), np.float32)
        video[t] = (cv2.GaussianBlur(picture, (0, 0), 0.6) + noise).clip(0, 255)

        outward = centres - middle
        room = wall - 1.3 * length
        closeness = (np.linalg.norm(outward, axis=1) / room) ** 6
        to_wall = (headings - np.arctan2(*outward.T) + np.pi) % (2 * np.pi) - np.pi
        turning = 0.8 * turning + rng.normal(0, 0.03, count)
        headings += turning + 0.3 * closeness * np.sign(to_wall) * (np.abs(to_wall) < 1.8)
        speeds = 0.2 * length * np.clip(0.6 + 0.7 * np.sin(gaits + 0.09 * t), 0, 1)
        outward += speeds[:, None] * _direction(headings)
        outward += 0.5 * pushes(centres, np.full(count, 0.95 * length))
        outward *= np.minimum(1, room / np.linalg.norm(outward, axis=1, keepdims=True))
        centres = middle + outward
    return Sample(video, labels, {}, "general")


def _direction(angles: Array) -> Array:
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1)


def _floor(rng: np.random.Generator, size: tuple[int, int], wall: float) -> Floats:
    y, x = np.indices(size) - np.array(size)[:, None, None] / 2
    out = (np.hypot(y, x) / wall)[..., None]
    bedding = (6 * texture(rng, size, 2.5) + 4 * texture(rng, size, 9))[..., None]
    floor = np.array([224, 206, 172]) * (1 - 0.12 * out**2 - 0.15 * out.clip(0, 1) ** 30) + bedding
    bench = np.array([112, 128, 140]) + 3 * texture(rng, size, 40)[..., None]
    rim = 232 - 900 * np.abs(out - 1.025)
    return np.where(out < 1, floor, np.where(out < 1.05, rim, bench)).astype(np.float32)


def _draw(
    picture: Floats,
    labels: Labels,
    id_: int,
    centre: Array,
    heading: float,
    length: float,
    fur: Floats,
) -> None:
    window, along, across = body_axes(centre, heading, 1.7 * length, labels.shape)
    u, v = along / length, np.abs(across) / length
    depth = np.min([np.hypot((u - a) / c, (v - b) / d) for a, b, c, d in PARTS], axis=0)
    inside = depth < 1
    shadow = 1 - 0.25 * np.clip(1.4 - depth, 0, 0.4) / 0.4
    picture[window] *= shadow[..., None]
    specks = look_up(fur, along + 41 * id_ % 128, across + 64)
    shade = 1.2 - 0.45 * depth**2 + 0.1 * specks - 0.3 * np.exp(-((v / 0.08) ** 2)) * (u < 0.4)
    picture[window][inside] = shade[inside, None] * FUR
    labels[window][inside] = id_
