"""How a step sees the video: its working resolution, its scale of brightness, and flow."""

from typing import NamedTuple

import cv2
import numpy as np

from napari_hlrf.propagation.lookahead import Recent
from napari_hlrf.settings import Settings
from napari_hlrf.vision.camera import THUMBNAIL, stage_jump
from napari_hlrf.vision.encoder import Reduction, load_encoder
from napari_hlrf.vision.features import colour_features, texture_features
from napari_hlrf.vision.flow import optical_flow
from napari_hlrf.vision.intensity import (
    as_floats,
    is_colour,
    measure_contrast,
    median_level,
    object_contrast,
    thin_out,
    to_bytes,
    to_lab,
)
from napari_hlrf.vision.objects import find_objects, touching_pairs
from napari_hlrf.vision.types import Array, Bytes, Floats, Frames, Mask
from napari_hlrf.vision.windows import Window, shrink, shrink_labels

WORKING_PIXELS = 100_000
"""A frame is shrunk to about this many pixels, as far as its objects allow."""
WORKING_RADIUS, CROWDED_RADIUS = 4.5, 6
"""Shrinking leaves the smaller objects at least this radius, or that if they have a neighbour."""
FADE_STEP = 1.1
"""Fading is counted in powers of this, so that features can be cached by it."""
LONGEST_BLANK = 3
PATCHES, DEEP_PLANES = 400, 8
REMEMBERED = 256
"""So many encoded pictures are kept, which spares a rerun the encoder."""

Fade = tuple[int, ...]
"""For each channel, how far the objects' contrast has moved from the first keyframe's."""


def bearable_factors(labels: Array) -> dict[int, float]:
    """How far each object can be shrunk. Seams between objects need more detail than outlines."""
    objects = find_objects(labels)
    # On a coarse grid, objects with a narrow gap between them touch too.
    crowded = np.isin(objects.ids, touching_pairs(labels[::4, ::4]))
    factors = objects.radii / np.where(crowded, CROWDED_RADIUS, WORKING_RADIUS)
    return dict(zip(objects.ids.tolist(), factors.tolist(), strict=True))


def working_factor(shape: tuple[int, ...], bearable: list[float]) -> int:
    """By how much to shrink frames of `shape`, for objects with these `bearable_factors`."""
    for_frame = round(np.sqrt(shape[0] * shape[1] / WORKING_PIXELS))
    for_objects = sorted(bearable)[(len(bearable) - 1) // 5]
    return max(int(min(for_frame, for_objects)), 1)


class Picture(NamedTuple):
    """One frame at the working resolution."""

    pixels: Array
    level: Floats
    """The background's brightness, for each channel."""


class Optics:
    """Frames, features and flow, as calibrated on the first keyframe. Any thread may use it."""

    def __init__(
        self, frames: Frames, factor: int, first: int, objects: Mask, settings: Settings
    ) -> None:
        self.frames, self.factor, self._fine_flow = frames, factor, settings.preset == "paper"
        self._pictures, self._thumbnails, self._jumps = Recent(20), Recent(8), Recent(8)
        self._by_window, self._features = Recent(48), Recent(8)
        frame = frames.read(first)
        self.colour = frames.rgb and is_colour(as_floats(thin_out(frame)))
        # Deep features are an addition to what the preset would use.
        own = Settings.of(preset=settings.preset) if settings.features == "deep" else settings
        self.texture = own.features == "texture" or not self.colour
        pixels = self.picture(first).pixels
        self.whole = Window(0, 0, *pixels.shape[:2])
        self.white = 255.0 if frame.dtype == np.uint8 else max(float(pixels.max()), 1e-12)
        self.contrast = measure_contrast(pixels, shrink_labels(objects, factor))
        self.unfaded: Fade = (0,) * pixels.shape[2]
        self._encoded, self._reduction = Recent(REMEMBERED), None
        if settings.features == "deep":
            self._encoder = load_encoder(settings.encoder)
            if self.texture:
                self._reduction = Reduction.fit(self.encoded(first, self.whole), DEEP_PLANES)

    def picture(self, t: int) -> Picture:
        def make() -> Picture:
            pixels = shrink(self._read(t), self.factor)
            return Picture(pixels, median_level(pixels))

        return self._pictures.get(t, make)

    def look(self, t: int, window: Window) -> Bytes:
        """(Y, X, 3) Lab for colour video, else (Y, X, 1) grey: for comparing frames."""

        def make() -> Bytes:
            pixels, level = self.picture(t)
            return self._look(window.crop(pixels), level)

        return self._by_window.get(("look", t, window), make)

    def full_look(self, t: int) -> Bytes:
        """The `look` of the whole frame at its own resolution."""
        return self._look(self._read(t), self.picture(t).level)

    def fine_look(self, t: int, window: Window, detail: int) -> Bytes:
        """`look` at `detail` times the working resolution, for finding borders."""

        def make() -> Bytes:
            pixels = self._read(t)
            part = Window(*(side * self.factor for side in window)).crop(pixels)
            size = [side * detail for side in window.shape[::-1]]
            part = np.atleast_3d(cv2.resize(part, size, interpolation=cv2.INTER_AREA))
            return self._look(part, self.picture(t).level)

        return self._features.get((t, window), make) if detail > 1 else self.look(t, window)

    def encoded(self, t: int, window: Window) -> Floats:
        """(rows, columns, features): the encoder's patches of `window`, each of length 1."""

        def make() -> Array:
            pixels = self._read(t)[window.slices(self.factor)]
            level = self.picture(t).level
            photo = to_bytes(pixels, self.white) if self.colour else self._look(pixels, level)
            grid = self._encoder.encode(photo, PATCHES)
            return np.asarray(grid / np.linalg.norm(grid, axis=2, keepdims=True), np.float16)

        return self._encoded.get((t, window), make).astype(np.float32)

    def _read(self, t: int) -> Array:
        frame = self.frames.read(t)
        if frame.dtype not in (np.uint8, np.uint16):
            frame = as_floats(frame)
        if self.frames.rgb and not self.colour:
            return cv2.extractChannel(frame, 1)[..., None]
        return frame

    def _look(self, pixels: Array, level: Floats) -> Bytes:
        if self.colour:
            return to_lab(pixels, self.white)
        mix = self.contrast.weights / self.contrast.objects
        grey = cv2.transform(pixels.astype(np.float32), np.append(mix, -mix @ level)[None])
        grey = cv2.divide(grey, np.abs(grey) + np.float32(1), scale=127)
        return np.asarray(cv2.convertScaleAbs(grey, beta=128)[..., None], np.uint8)

    def features(self, t: int, window: Window, fade: Fade) -> Bytes:
        """What the forests see."""

        def make() -> Bytes:
            if not self.texture:
                return colour_features(self.look(t, window))
            pixels, level = self.picture(t)
            contrast = self.contrast.objects * np.power(FADE_STEP, fade, dtype=np.float32)
            planes = texture_features((window.crop(pixels) - level) / contrast)
            if self._reduction is None:
                return planes
            deep = self._reduction.planes(self.encoded(t, self.whole), self.whole.shape)
            return np.concatenate([planes, deep[:, *window.slices()]])

        return self._features.get((t, window, fade), make)

    def fade(self, t: int, objects: Mask) -> Fade:
        """How far `objects`, at the working resolution, have faded or brightened on frame `t`."""
        if not self.texture or not objects.any():
            return self.unfaded
        pixels, level = self.picture(t)
        now = object_contrast(pixels.reshape(-1, len(level))[np.flatnonzero(objects)], level)
        ratio = (np.maximum(now, self.contrast.noise) / self.contrast.objects).clip(0.1, 10)
        return tuple(np.round(np.log(ratio) / np.log(FADE_STEP)).astype(int).tolist())

    def flow(self, start: int, end: int, window: Window) -> Floats:
        """The flow from `window` of frame `start` to frame `end`."""

        def make() -> Floats:
            dy, dx = self.jump(start, end)
            views = (self.look(start, window), self.look(end, window.moved(dy, dx)))
            field = optical_flow(
                *(cv2.extractChannel(view, 0) for view in views), fine=self._fine_flow
            )
            return field + np.array([dx, dy], np.float32) if dy or dx else field

        return self._by_window.get(("flow", start, end, window), make)

    def jump(self, start: int, end: int) -> tuple[int, int]:
        """The (dy, dx) of a stage jump from frame `start` to frame `end`; mostly zero."""
        first, last = sorted((start, end))
        dy, dx = self._jumps.get(
            (first, last), lambda: stage_jump(self._thumbnail(first), self._thumbnail(last))
        )
        scale = self._thumbnail_factor * (1 if start < end else -1)
        return dy * scale, dx * scale

    def is_blank(self, t: int, seen: int) -> bool:
        """Whether frame `t` shows nothing, though frame `seen` and one soon after `t` do."""
        little = 4 * self._structure(t)
        way = 1 if t > seen else -1
        later = (t + way * n for n in range(1, LONGEST_BLANK + 1))
        return self._structure(seen) > little and any(
            not 0 <= u < len(self.frames) or self._structure(u) > little for u in later
        )

    @property
    def _thumbnail_factor(self) -> int:
        return max(round(np.sqrt(self.whole.area) / THUMBNAIL), 1)

    def _thumbnail(self, t: int) -> Bytes:
        def make() -> Bytes:
            pixels, level = self.picture(t)
            small = self._look(shrink(pixels, self._thumbnail_factor), level)
            return np.ascontiguousarray(small[..., 0])

        return self._thumbnails.get(t, make)

    def _structure(self, t: int) -> float:
        """The range of the thumbnail, without its noise and hot pixels."""
        return float(np.ptp(cv2.blur(cv2.medianBlur(self._thumbnail(t), 3), (3, 3))))
