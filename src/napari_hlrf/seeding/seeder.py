"""The tools that label one frame."""

from copy import copy
from functools import lru_cache, partial
from typing import Any

import numpy as np

from napari_hlrf.errors import InputError
from napari_hlrf.seeding import guesses
from napari_hlrf.seeding.cut import Cut, grown
from napari_hlrf.seeding.enclosure import enclose
from napari_hlrf.seeding.prompts import as_box, as_image, as_layer, as_points
from napari_hlrf.seeding.scribbles import share_out
from napari_hlrf.seeding.view import Frame
from napari_hlrf.settings import Settings
from napari_hlrf.vision.encoder import DEFAULT_ENCODER, load_encoder
from napari_hlrf.vision.objects import find_objects, relabel
from napari_hlrf.vision.regions import parts_with
from napari_hlrf.vision.types import Array, Labels, Mask

NO_POINTS = np.empty((0, 2), int)


class Seeder:
    """Answers prompts on one image. An answer depends on its prompts alone, not on earlier ones.

    Parameters
    ----------
    image : (Y, X) or (Y, X, C) array
        Of any type and brightness.
    rgb : bool, optional
        Whether the channels are red, green and blue. By default, three channels are.
    features, encoder : str, optional
        As in `Settings`: "deep" adds the features of a pretrained encoder.
    """

    def __init__(
        self,
        image: Any,
        *,
        rgb: bool | None = None,
        features: str = "filters",
        encoder: str | None = None,
    ) -> None:
        Settings.of(features=features)
        pixels = as_image(image)
        if rgb and pixels.shape[2] not in (3, 4):
            raise InputError(f"An RGB image has 3 channels, but this one has {pixels.shape[2]}.")
        rgb = pixels.shape[2] == 3 if rgb is None else rgb
        self._frame = Frame(
            pixels[..., :3] if rgb else pixels,
            rgb,
            load_encoder(encoder or DEFAULT_ENCODER) if features == "deep" else None,
        )
        self._in_box = lru_cache(1)(partial(guesses.in_box, self._frame))

    def select(
        self, box: Any = None, inside: Any = (), outside: Any = (), start: Any = None
    ) -> Mask:
        """One object, as `napari_hlrf.select` gives it."""
        frame = self._frame
        inside = as_points(inside, frame.shape, "inside")
        outside = as_points(outside, frame.shape, "outside")
        if start is not None:
            start = as_layer(start, frame.shape, "start") > 0
        if box is not None:
            window = as_box(box, frame.shape)
            cut, beyond = copy(self._in_box(window)), ~window.holds(inside)
            mask = self._finish(cut, inside[~beyond], outside)
            return self._amend(mask, inside, outside) if beyond.any() else mask
        if start is not None and start.any():
            return self._amend(start, inside, outside)
        if len(inside):
            # A line around several clicks jumps to another size, so later ones only amend.
            mask = self._snap(enclose(frame, inside[:1], outside), inside[:1], outside)
            return self._amend(mask, inside, outside)
        if start is None and not len(outside):
            raise InputError("Give a box around the object, or a point inside it.")
        return np.zeros(frame.shape, bool)

    def snap(self, rough: Any) -> Mask:
        """Move the outline of the mask `rough` to the image's edges near it."""
        mask = as_layer(rough, self._frame.shape, "The outline") > 0
        if not mask.any():
            raise InputError("There is no outline to snap on this frame. Paint one first.")
        return self._snap(mask, NO_POINTS, NO_POINTS)

    def from_scribbles(self, strokes: Any, background: Any = None) -> Labels:
        """Full masks for the ids in `strokes`. The mask `background` marks what is none of them."""
        frame = self._frame
        strokes = as_layer(strokes, frame.shape, "strokes")
        ground = np.zeros(frame.shape, bool)
        if background is not None:
            ground = (as_layer(background, frame.shape, "background") > 0) & (strokes == 0)
        ids = find_objects(strokes).ids
        numbers = relabel(strokes, ids, np.arange(1, len(ids) + 1, dtype=np.int32))
        shared = share_out(frame, numbers, ground) if len(ids) and ground.any() else None
        points = np.argwhere((strokes > 0) | ground)
        owners, labels = numbers[tuple(points.T)], strokes.copy()
        for number, id_ in enumerate(ids, 1):
            inside, outside = points[owners == number], points[owners != number]
            rough = enclose(frame, inside, outside) if shared is None else shared == number
            mask = self._snap(rough, inside, outside)
            # Where two objects overlap, the rough masks decide.
            labels[mask & ((labels == 0) | rough)] = id_
        return labels

    def find_rest(self, examples: Any) -> Labels:
        """The other objects that are like those in the labels `examples`, numbered from 1."""
        from napari_hlrf.seeding.rest import find_rest

        labels = as_layer(examples, self._frame.shape, "examples")
        if not labels.any():
            raise InputError("Paint two or three of the objects on this frame first.")
        return find_rest(self._frame, labels).astype(np.uint32)

    def _snap(self, rough: Mask, inside: Array, outside: Array) -> Mask:
        return self._finish(guesses.near_outline(self._frame, rough, inside), inside, outside)

    def _finish(self, cut: Cut, inside: Array, outside: Array) -> Mask:
        view = cut.view
        cut.obey(inside, outside)
        cut.tidy(view.marks(inside))
        mask = np.zeros(self._frame.shape, bool)
        mask[view.window.slices()] = view.restored(cut.shares) > 0.5
        if not cut.habits.compact and mask.any() and view.zoom.max() < 1:
            cut = guesses.near_outline(self._frame, mask, NO_POINTS, slack=0.1, size=4)
            mask[cut.view.window.slices()] = cut.view.restored(cut.shares) > 0.5
        return _with_clicks(mask, inside, outside)

    def _amend(self, start: Mask, inside: Array, outside: Array) -> Mask:
        """Change `start` around the clicks that disagree with it, and nowhere else."""
        missing, extra = inside[~start[tuple(inside.T)]], outside[start[tuple(outside.T)]]
        mask = start.copy()
        if not start.any():
            return self.select(None, inside, outside)
        if len(missing) or len(extra):
            cut = guesses.as_drawn(self._frame, start, missing)
            view, before = cut.view, cut.mask
            cut.obey(inside, outside)
            part, after = mask[view.window.slices()], view.restored(cut.shares) > 0.5
            for change, clicks, side in (
                (cut.mask & ~before, missing, True),
                (before & ~cut.mask, extra, False),
            ):
                near = grown(parts_with(change, view.marks(clicks)))
                part[(view.restored(near) > 0.5) & (after == side)] = side
        return _with_clicks(mask, inside, outside)


def _with_clicks(mask: Mask, inside: Array, outside: Array) -> Mask:
    mask[tuple(outside.T)], mask[tuple(inside.T)] = False, True
    return mask


def select(
    image: Any,
    *,
    box: Any = None,
    inside: Any = (),
    outside: Any = (),
    start: Any = None,
    rgb: bool | None = None,
    features: str = "filters",
    encoder: str | None = None,
) -> Mask:
    """The mask of one object, from a box around it, points on it, or both.

    Parameters
    ----------
    image : (Y, X) or (Y, X, C) array
        Of any type and brightness.
    box : (y0, x0, y1, x1), optional
        A little wider than the object. The ends are exclusive.
    inside, outside : lists of (y, x)
        Points that the mask holds, and points that it does not.
    start : (Y, X) mask, optional
        The object so far, if there is no box. It changes only around the points.
    rgb, features, encoder
        As for `Seeder`.
    """
    seeder = Seeder(image, rgb=rgb, features=features, encoder=encoder)
    return seeder.select(box, inside, outside, start)
