"""A part of the frame at the resolution that suits a prompt, whatever the object's size."""

from functools import cached_property

import cv2
import numpy as np

from napari_hlrf.vision.encoder import Encoder, Reduction
from napari_hlrf.vision.features import colour_features, texture_features
from napari_hlrf.vision.intensity import (
    as_floats,
    is_colour,
    measure_contrast,
    median_level,
    thin_out,
    to_bytes,
    to_lab,
)
from napari_hlrf.vision.regions import spread
from napari_hlrf.vision.types import Array, Bytes, Floats, Mask
from napari_hlrf.vision.windows import Window

MOST_ZOOM = 1.5
BLUR = 0.8
DEEP_PLANES, SHARP_PLANES = 8, 2
CHROMA = 2.0


class Frame:
    """A (Y, X, C) image, and how to describe its pixels."""

    def __init__(self, pixels: Array, rgb: bool, encoder: Encoder | None) -> None:
        sample = as_floats(thin_out(pixels))
        self.colour = rgb and is_colour(sample)
        self.pixels = pixels[..., 1:2] if rgb and not self.colour else pixels
        self.white = 255.0 if pixels.dtype == np.uint8 else max(float(sample.max()), 1e-12)
        self.shape = (pixels.shape[0], pixels.shape[1])
        self.whole, self.encoder = Window(0, 0, *self.shape), encoder

    def around(self, box: Window, margin: float) -> Window:
        """`box` with a margin, as far as the frame goes."""
        wider = np.add(box, int(margin) * np.array([-1, -1, 1, 1]))
        return Window(*wider.clip(0, self.shape * 2).tolist())


class View:
    """`window` of a frame, resampled to about `size` pixels.

    Brightness is scaled to suit `objects`, a mask of the window, so a dim cell is as clear as a
    bright one.
    """

    def __init__(self, frame: Frame, window: Window, size: float, objects: Mask) -> None:
        self.frame, self.window = frame, window
        zoom = min(np.sqrt(size / window.area), MOST_ZOOM)
        height, width = (max(round(side * zoom), 2) for side in window.shape)
        self.shape = (height, width)
        self.zoom = np.divide(self.shape, window.shape)
        self.pixels = np.atleast_3d(self.resampled(as_floats(frame.pixels[window.slices()])))
        if frame.colour:
            self._lab = to_lab(self.pixels, frame.white)
            self.look = self._lab * np.array([1, CHROMA, CHROMA], np.float32) / np.float32(64)
        else:
            contrast = measure_contrast(self.pixels, self.resampled(objects) > 0.5)
            self.scaled = (self.pixels - median_level(self.pixels)) / contrast.objects
            self.look = np.arcsinh(self.scaled) * np.sqrt(contrast.weights)

    @cached_property
    def filters(self) -> Bytes:
        return colour_features(self._lab) if self.frame.colour else texture_features(self.scaled)

    @cached_property
    def planes(self) -> Bytes:
        """What the forests see."""
        if self.frame.encoder is None:
            return self.filters
        deep = Reduction.fit(self._grid, DEEP_PLANES).planes(self._grid, self.shape)
        return np.concatenate([self.filters, deep])

    @cached_property
    def sharp_planes(self) -> Bytes:
        """The planes that are hardly blurred, so that an object's look ends at its edge."""
        if self.frame.colour:
            return self.filters[:3]
        by_channel = self.filters.reshape(self.scaled.shape[2], -1, *self.shape)
        return by_channel[:, :SHARP_PLANES].reshape(-1, *self.shape)

    @cached_property
    def _grid(self) -> Floats:
        assert self.frame.encoder
        if self.frame.colour:
            picture = to_bytes(as_floats(self.frame.pixels[self.window.slices()]), self.frame.white)
        else:
            picture = cv2.normalize(self.look.sum(axis=2), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
        return self.frame.encoder.encode(picture)

    def novelty(self, within: Mask) -> Floats:
        """About -0.5 to 0.5: how little the encoder finds each pixel like those not `within`.

        It is the chance that a walk from patch to like patch stays within for ten steps.
        """
        size, rows = self._grid.shape[1::-1], self._grid.reshape(-1, self._grid.shape[2])
        rows = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
        share = cv2.resize(within.astype(np.float32), size, interpolation=cv2.INTER_AREA)
        inside = share.ravel() >= 0.3
        if inside.all() or not inside.any():
            return np.zeros(self.shape, np.float32)
        steps = np.exp(20 * (rows @ rows.T - 1))
        np.fill_diagonal(steps, 0)
        steps /= steps.sum(axis=1, keepdims=True)
        chances = np.ones(len(rows), np.float32)
        for _ in range(10):
            chances = steps @ (inside * chances)
        chances = chances / np.float32(np.percentile(chances[inside], 90) + 1e-12) - 0.5
        return np.asarray(cv2.resize(chances.reshape(size[::-1]), self.shape[::-1]), np.float32)

    @cached_property
    def edges(self) -> Floats:
        """The step from each pixel to the next ones right and down. Its mean is about 1."""
        smooth = cv2.GaussianBlur(self.look, (0, 0), BLUR)
        steps = [np.atleast_3d(cv2.filter2D(smooth, -1, k, anchor=(0, 0))) for k in _STEPS]
        strength = np.sqrt(sum(np.einsum("yxc,yxc->yx", step, step) for step in steps))
        return np.asarray(strength / (strength.mean() + 1e-6), np.float32)

    def distance(self, seeds: Mask, cost: Array) -> Floats:
        """The cheapest way from `seeds` to each pixel."""
        everywhere = np.ones(self.shape, np.int32)
        start = np.zeros(self.shape, np.float32)
        return spread(seeds.astype(np.int32), start, cost.astype(np.float32), everywhere)[1]

    def resampled(self, image: Array) -> Floats:
        """An image or mask of the window, at the view's resolution."""
        how = cv2.INTER_AREA if self.zoom.max() < 1 else cv2.INTER_LINEAR
        resized = cv2.resize(
            image.astype(np.float32, copy=False), self.shape[::-1], None, 0, 0, how
        )
        return np.asarray(resized, np.float32)

    def restored(self, shares: Array) -> Floats:
        """An image of the view, at the window's resolution."""
        return np.asarray(
            cv2.resize(shares.astype(np.float32), self.window.shape[::-1]), np.float32
        )

    def places(self, points: Array) -> Array:
        """The flat pixels of the view that show the frame's (N, 2) `points`, if it shows them."""
        spots = (points[self.window.holds(points)] - self.window.origin + 0.5) * self.zoom
        return np.asarray(np.ravel_multi_index(tuple(spots.astype(int).T), self.shape))

    def marks(self, points: Array) -> Mask:
        """`places` as a mask."""
        marked = np.zeros(self.shape, bool)
        marked.ravel()[self.places(points)] = True
        return marked


_STEPS = (np.array([[-1, 1]], np.float32), np.array([[-1], [1]], np.float32))
