"""Evidence from motion: an object is what does not move with the scene."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from napari_hlrf.vision.camera import fit_homography
from napari_hlrf.vision.flow import pixel_grid, pull
from napari_hlrf.vision.types import Array, Bytes, Floats, Mask

AGAINST_CAMERA, AGAINST_FLOW, AGAINST_GROUND, FLOW_HISTOGRAM = 0.85, 1.0, 1.1, 0.2
"""The weights of the four cues of `motion_evidence`."""
BINS = 25


class Neighbour(NamedTuple):
    """A frame next to the one in hand."""

    look: Bytes
    flow: Floats
    """From the frame in hand to this one."""


class Ground(NamedTuple):
    """An earlier frame."""

    look: Bytes
    clear: Bytes
    """255 where it showed the ground."""
    camera: Array
    """The homography from the frame before the one in hand to this one."""


def ground_pixels(distance: Floats, inside: Mask) -> Array:
    """A few hundred flat pixels of ground, mostly near the objects."""
    stride = max(round(np.sqrt(inside.size / 1500)), 1)
    ys, xs = np.mgrid[
        stride // 2 : inside.shape[0] : stride, stride // 2 : inside.shape[1] : stride
    ]
    away = np.where(inside[ys, xs], 0, distance[ys, xs])
    sparse = (ys // stride % 2 == 0) & (xs // stride % 2 == 0)
    chosen = (away > 6) & (sparse | (away < 50))
    pixels = ys * inside.shape[1] + xs
    return np.asarray(pixels[chosen] if chosen.sum() > 20 else pixels.ravel())


def camera_motion(flow: Floats, ground: Array) -> Array:
    """The homography that `flow` shows on the `ground` pixels."""
    return fit_homography(
        pixel_grid(flow.shape[:2]).reshape(-1, 2)[ground], flow.reshape(-1, 2)[ground]
    )


def motion_evidence(
    look: Bytes,
    neighbours: Sequence[Neighbour],
    earlier: Sequence[Ground],
    camera: Array,
    ground: Array,
    inside: Mask,
    pixels: Array,
) -> tuple[Floats, Floats]:
    """The log odds that each of the flat `pixels` is an object's, and how well flow explains it.

    The first neighbour is the frame before, `camera` leads to it, and `inside` is where flow has
    carried the objects.
    """
    cameras = [camera, *(camera_motion(n.flow, ground) for n in neighbours[1:])]
    still = [
        _mismatch(look, _warp(n.look, c, cv2.BORDER_REPLICATE))
        for n, c in zip(neighbours, cameras, strict=True)
    ]
    flowing = [_mismatch(look, pull(n.look, n.flow))[pixels] for n in neighbours]
    noise = np.median(still[0][ground]) + 3
    # What is covered or uncovered on one side still shows on the other, so the better side counts.
    by_camera = np.log((np.min([s[pixels] for s in still], axis=0) + 3) / noise)
    by_flow = np.log((np.min(flowing, axis=0) + 3) / noise)
    evidence = AGAINST_CAMERA * by_camera - AGAINST_FLOW * by_flow
    evidence += AGAINST_GROUND * _unlike_ground(look, earlier, camera, ground, pixels)
    evidence += FLOW_HISTOGRAM * _flows_alike(neighbours[0].flow, camera, inside, pixels)
    return evidence.astype(np.float32), np.asarray(1 / (1 + flowing[0] / 8), np.float32)


def _warp(image: Array, camera: Array, border: int = cv2.BORDER_CONSTANT) -> Array:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(image, camera, image.shape[1::-1], flags=flags, borderMode=border)


def _mismatch(look: Bytes, other: Array) -> Array:
    """The flat, slightly blurred difference of two images."""
    difference = cv2.absdiff(look, other.reshape(look.shape))
    total = cv2.transform(difference, np.ones((1, look.shape[2]), np.float32))
    return cv2.GaussianBlur(total, (5, 5), 0).ravel().astype(np.float32)


def _unlike_ground(
    look: Bytes, earlier: Sequence[Ground], camera: Array, ground: Array, pixels: Array
) -> Array:
    """How far each pixel differs from the ground that earlier frames showed in its place."""
    total, trust = np.zeros(len(pixels), np.float32), np.full(len(pixels), 0.01, np.float32)
    for frame in earlier:
        way = frame.camera @ camera
        known = _warp(frame.clear, way).ravel() > 250
        checks = ground[known[ground]]
        if len(checks) < 10:
            continue
        mismatch = _mismatch(look, _warp(frame.look, way))
        # A frame counts for less the worse it fits where there is ground for certain.
        noise = np.median(mismatch[checks]) + 2
        weight = known[pixels] / noise
        total += weight * np.log((mismatch[pixels] + 2) / (2 * noise)).clip(-1.5, 1.5)
        trust += weight
    return total / trust


def _flows_alike(flow: Floats, camera: Array, inside: Mask, pixels: Array) -> Array:
    """The log odds of each pixel's flow, between the objects' flow and the ground's."""
    places = pixel_grid(flow.shape[:2]).reshape(-1, 2).take(pixels, axis=0)
    own = places + flow.reshape(-1, 2).take(pixels, axis=0)
    own -= cv2.perspectiveTransform(places[None], camera)[0]
    steps = (2 * np.arcsinh(4 * own) + BINS / 2).clip(0, BINS - 1).astype(np.int32)
    codes = steps[:, 0] * BINS + steps[:, 1]
    counts = np.bincount(codes + BINS**2 * inside.ravel()[pixels], minlength=2 * BINS**2)
    outer, inner = (
        cv2.GaussianBlur(side / max(side.sum(), 1), (0, 0), 0.7).ravel() + 0.002
        for side in counts.reshape(2, BINS, BINS)
    )
    return np.asarray(np.log(inner / outer)[codes], np.float32)
