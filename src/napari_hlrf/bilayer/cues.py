"""What the classifiers see of one frame: moton counts, and planes of appearance."""

from typing import NamedTuple

import cv2
import numpy as np

from napari_hlrf.bilayer.motons import derivatives, moton_counts
from napari_hlrf.bilayer.plate import Plate
from napari_hlrf.bilayer.scene import View
from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.types import Array, Bytes, Floats

# Saved models refer to planes by number: new ones go at the end, and none changes its meaning.
EDGE, MOTION, BRIGHTNESS, BLUE, RED, CHANGE, SURPRISE, RATIO, TINT, BLUER, REDDER = range(11)
TEXTURE, EDGE_GAIN = 11, 12
BLURRED = (MOTION, SURPRISE, RATIO, TINT, TEXTURE, EDGE_GAIN)
BLURS = (5, 15)
SHARP = 13
PLANES = SHARP + len(BLURRED) * len(BLURS)

MOTON_PIXELS = 160 * 120
"""Motons are counted on a grid of about the paper's frame size."""


class Cues(NamedTuple):
    planes: Bytes
    """(PLANES, Y, X)"""
    counts: Array
    """The moton bands' integral images."""
    step: int
    """The pixels from one counted moton to the next."""


def find_cues(view: View, plate: Plate, motons: Bytes) -> Cues:
    planes = find_planes(view, plate)
    step = moton_step(planes[0].size)
    return Cues(planes, moton_counts(planes[:2], motons, step), step)


def moton_step(pixels: int) -> int:
    return max(1, round((pixels / MOTON_PIXELS) ** 0.5))


def find_planes(view: View, plate: Plate) -> Bytes:
    planes = np.empty((PLANES, *view.picture.shape[1:]), np.uint8)
    planes[:2] = derivatives(*view)
    now, empty, ratio = _compare_colours(view.picture, plate.picture, plate.noise, planes)
    now, empty = (cv2.copyMakeBorder(p, 1, 1, 1, 1, cv2.BORDER_REPLICATE) for p in (now, empty))
    _compare_edges(now, empty, ratio, planes[TEXTURE], planes[EDGE_GAIN])
    targets = iter(planes[SHARP:])
    for size in BLURS:
        for plane in BLURRED:
            cv2.blur(planes[plane], (size, size), next(targets))
    return planes


def blurred(plane: int, size: int) -> int:
    """The number of the plane that holds `plane`'s mean over `size` × `size` pixels."""
    return SHARP + BLURS.index(size) * len(BLURRED) + BLURRED.index(plane)


@kernel
def _store(values: Floats, gain: float, zero: float, out: Bytes) -> None:
    f = np.float32
    for x in range(len(out)):
        out[x] = np.int32(min(max(f(zero) + f(gain) * values[x], f(0)), f(255)))


@kernel
def _split_colour(picture: Bytes, y: int, grey: Floats, blue: Floats, red: Floats) -> None:
    f = np.float32
    r, g, b = picture[0, y], picture[1, y], picture[2, y]
    for x in range(len(grey)):
        grey[x] = (f(r[x]) + f(g[x]) + f(b[x])) * f(1 / 3)
        blue[x], red[x] = f(b[x]) - grey[x], f(r[x]) - grey[x]


@kernel
def _compare_colours(
    picture: Bytes, plate: Bytes, noise: Floats, planes: Bytes
) -> tuple[Floats, Floats, Floats]:
    """Fill the planes of colour. Returns both brightnesses and their ratio."""
    f = np.float32
    height, width = noise.shape
    now, empty, ratio = np.empty_like(noise), np.empty_like(noise), np.empty_like(noise)
    rows = np.empty((5, width), f)
    u, v, old_u, old_v, work = rows[0], rows[1], rows[2], rows[3], rows[4]
    # Many short loops, because only those that touch few arrays get vectorised.
    for y in range(height):
        a, b, r, spread = now[y], empty[y], ratio[y], noise[y]
        _split_colour(picture, y, a, u, v)
        _split_colour(plate, y, b, old_u, old_v)
        _store(a, 1, 0, planes[BRIGHTNESS, y])
        _store(u, 2, 128, planes[BLUE, y])
        _store(v, 2, 128, planes[RED, y])
        for x in range(width):
            i, j = u[x] - old_u[x], v[x] - old_v[x]
            work[x] = np.sqrt(np.sqrt((a[x] - b[x]) ** 2 + (i * i + j * j + i * j) * f(2 / 3)))
        _store(work, 16, 0, planes[CHANGE, y])
        for x in range(width):
            work[x] /= np.sqrt(spread[x])
        _store(work, 32, 0, planes[SURPRISE, y])
        for x in range(width):
            r[x] = (a[x] + f(8)) / (b[x] + f(8))
            work[x] = r[x] / (r[x] + f(1))
        _store(work, 256, 0, planes[RATIO, y])
        for x in range(width):
            u[x] -= r[x] * old_u[x]
            v[x] -= r[x] * old_v[x]
        _store(u, 4, 128, planes[BLUER, y])
        _store(v, 4, 128, planes[REDDER, y])
        for x in range(width):
            work[x] = np.sqrt(np.sqrt(u[x] ** 2 + v[x] ** 2 + u[x] * v[x]))
        _store(work, 24, 0, planes[TINT, y])
    return now, empty, ratio


@kernel
def _compare_edges(now: Floats, empty: Floats, ratio: Floats, texture: Bytes, gain: Bytes) -> None:
    """How far the gradients are from the plate's in a shadow, and how much steeper they are."""
    f = np.float32
    height, width = ratio.shape
    rows = np.empty((5, width), f)
    dy, dx, old_dy, old_dx, work = rows[0], rows[1], rows[2], rows[3], rows[4]
    for y in range(height):
        for image, down, across in ((now, dy, dx), (empty, old_dy, old_dx)):
            above, row, below = image[y], image[y + 1], image[y + 2]
            for x in range(width):
                down[x], across[x] = below[x + 1] - above[x + 1], row[x + 2] - row[x]
        r = ratio[y]
        for x in range(width):
            dim = min(r[x], f(1))
            off = (dy[x] - dim * old_dy[x]) ** 2 + (dx[x] - dim * old_dx[x]) ** 2
            work[x] = np.sqrt(np.sqrt(off))
        _store(work, 16, 0, texture[y])
        for x in range(width):
            new, old = np.sqrt(dy[x] ** 2 + dx[x] ** 2), np.sqrt(old_dy[x] ** 2 + old_dx[x] ** 2)
            work[x] = (new - old) / (new + old + f(12))
        _store(work, 128, 128, gain[y])
