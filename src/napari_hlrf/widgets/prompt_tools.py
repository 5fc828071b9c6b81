"""The mouse tools that outline objects from clicks, boxes and scribbles."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from napari.layers import Labels as LabelsLayer
from qtpy.QtCore import QRect
from qtpy.QtWidgets import QApplication, QRubberBand

from napari_hlrf.vision.types import Labels, Mask
from napari_hlrf.widgets.aids import add_aid, remove_aid
from napari_hlrf.widgets.desk import Desk
from napari_hlrf.widgets.image_layers import placement_of_axes
from napari_hlrf.widgets.session import Session
from napari_hlrf.widgets.shape_layers import Shape
from napari_hlrf.widgets.suggestions import Suggester, with_object

LONGEST_CLICK = 5
"""Screen pixels that the mouse may move before a click becomes a box."""
SAME_SPOT = 2
"""In the video's pixels."""
BACKGROUND = np.iinfo(np.uint32).max


class MouseTool:
    """Left starts a new object, Shift adds to the selected one, and right or Ctrl takes away."""

    text = tip = key = instructions = ""

    def __init__(self, desk: Desk, suggester: Suggester) -> None:
        self.desk, self.suggester = desk, suggester
        self.action = desk.action(self.text, self.tip, self._toggle, self.key, toggle=True)
        desk.moved.connect(self.forget)

    def drag(self, session: Session, event: Any) -> Iterator[None]:
        raise NotImplementedError

    def forget(self) -> None:
        """Drop the prompts so far."""
        raise NotImplementedError

    def _toggle(self, on: bool) -> None:
        self.desk.mouse.release()
        self.action.setChecked(False)
        if on:
            self.desk.need_settings()
            session = self.desk.need_session()
            self.desk.mouse.grab(session, lambda event: self.drag(session, event), self._put_down)
            self.action.setChecked(True)
            self.desk.message.say(f"{self.instructions} Esc ends.")
            self.suggester.ask(session, lambda seeder: None)

    def _put_down(self) -> None:
        self.action.setChecked(False)
        if self.desk.message.text().startswith(self.instructions):
            self.desk.message.say("When all objects are painted, press Run.")
        self.forget()


def _takes_away(event: Any) -> bool:
    return bool(event.button == 2 or "Control" in event.modifiers)


def _id_for(session: Session, event: Any) -> int:
    """The selected id if the event amends it; else one that no earlier prompt waits to use."""
    if not (session.layer.selected_label and (_takes_away(event) or "Shift" in event.modifiers)):
        session.layer.selected_label = session.take_ids(1)[0]
    return int(session.layer.selected_label)


@dataclass(frozen=True)
class Prompt:
    id: int
    start: Mask | None = None
    box: tuple[int, int, int, int] | None = None
    inside: tuple[tuple[int, int], ...] = ()
    outside: tuple[tuple[int, int], ...] = ()

    def with_click(self, point: tuple[int, int], takes_away: bool) -> "Prompt":
        """A click takes the place of an earlier one on the same spot."""
        inside, outside = (
            tuple(p for p in points if math.dist(p, point) > SAME_SPOT)
            for points in (self.inside, self.outside)
        )
        if takes_away:
            return replace(self, inside=inside, outside=(*outside, point))
        return replace(self, inside=(*inside, point), outside=outside)


class ClickTool(MouseTool):
    text, key = "Click", "W"
    tip = "Outline an object from a click or a box"
    instructions = "Click or box a new object. Shift-click adds to it; right-click takes away."

    def __init__(self, desk: Desk, suggester: Suggester) -> None:
        super().__init__(desk, suggester)
        self._prompt: Prompt | None = None
        desk.undone.connect(self.forget)

    def forget(self) -> None:
        self._prompt = None

    def drag(self, session: Session, event: Any) -> Iterator[None]:
        size, first = session.work.shape[1:], session.place_of(event.position)[1:]
        takes_away, adds = _takes_away(event), "Shift" in event.modifiers
        id_ = _id_for(session, event)
        is_box = yield from _rubber_band(event)
        dragged = Shape("rectangle", np.array([first, session.place_of(event.position)[1:]]))

        prompt = self._prompt
        if prompt is None or prompt.id != id_:
            mask = session.work.stored(session.frame) == id_
            prompt = Prompt(id_, mask if mask.any() else None)
        if is_box and not takes_away:
            prompt = Prompt(id_, box=dragged.box(size))
        elif not all(-0.5 <= place < n - 0.5 for place, n in zip(first, size, strict=True)):
            return
        else:
            prompt = prompt.with_click(dragged.pixels(size)[0], takes_away)
        self._prompt = prompt

        def merge(labels: Labels, mask: Mask) -> Labels:
            # A neighbour gives way only where the user points at it to say so.
            pointed = [labels[point] for point in prompt.inside]
            take = np.isin(labels, pointed) | (adds and is_box)
            return with_object(np.where(mask & take, np.uint32(0), labels), id_, mask)

        self.suggester.ask(
            session,
            lambda seeder: seeder.select(prompt.box, prompt.inside, prompt.outside, prompt.start),
            merge,
        )


def _rubber_band(event: Any) -> Any:
    """Show the box while the mouse is dragged. Returns whether it was dragged at all."""
    canvas = QApplication.widgetAt(event.native.globalPosition().toPoint())
    band, origin = (
        QRubberBand(QRubberBand.Shape.Rectangle, canvas),
        event.native.position().toPoint(),
    )
    is_box = False
    yield
    while event.type == "mouse_move":
        here = event.native.position().toPoint()
        is_box = is_box or (here - origin).manhattanLength() > LONGEST_CLICK
        band.setGeometry(QRect(origin, here).normalized())
        band.setVisible(is_box)
        yield
    band.deleteLater()
    return is_box


class ScribbleTool(MouseTool):
    text, key = "Scribble", "Q"
    tip = "Outline objects from a few strokes on them and on the background"
    instructions = "Drag on a new object. Shift-drag adds to it; right-drag marks background."

    def __init__(self, desk: Desk, suggester: Suggester) -> None:
        super().__init__(desk, suggester)
        self._strokes: list[tuple[int, list[tuple[int, int]]]] = []
        self._layer: LabelsLayer | None = None
        self._before: Labels | None = None
        desk.undone.connect(self._drop_last)

    def forget(self) -> None:
        self._strokes, self._before = [], None
        self._draw()

    def _put_down(self) -> None:
        layer, self._layer = self._layer, None
        remove_aid(self.desk.viewer, layer)
        super()._put_down()

    def drag(self, session: Session, event: Any) -> Iterator[None]:
        if self._before is None:
            self._before = session.work.stored(session.frame).copy()
        if self._layer is None:
            where = placement_of_axes(session.layer, (-2, -1))
            self._layer = LabelsLayer(
                np.zeros_like(self._before), name="scribbles", opacity=1, **where
            )
            add_aid(self.desk.viewer, self._layer)
        points: list[tuple[int, int]] = []
        self._strokes.append(
            (BACKGROUND if _takes_away(event) else _id_for(session, event), points)
        )
        while event.type != "mouse_release":
            _, y, x = session.place_of(event.position)
            points.append((round(x), round(y)))
            self._draw()
            yield
        if self._layer is not None and self._before is not None:
            self._fill(session, self._layer.data.copy(), self._before)

    def _fill(self, session: Session, strokes: Labels, before: Labels) -> None:
        background = strokes == BACKGROUND
        strokes[background] = 0
        if not strokes.any():
            return
        ids = np.unique(strokes[strokes > 0])

        def merge(labels: Labels, found: Labels) -> Labels:
            # Objects that were there stay, but for those that were scribbled with or on.
            others = np.where(np.isin(labels, ids), before * ~np.isin(before, ids), labels)
            free = (others == 0) | np.isin(others, before[strokes > 0])
            return np.where(free & (found > 0), found, others)

        self.suggester.ask(
            session, lambda seeder: seeder.from_scribbles(strokes, background), merge
        )

    def _draw(self) -> None:
        if self._layer is None:
            return
        canvas = self._layer.data.view(np.int32)  # OpenCV draws on no unsigned 32-bit type.
        canvas[:] = 0
        for id_, points in self._strokes:
            line = np.array([points[0], *points], np.int32)
            cv2.polylines(canvas, [line], False, int(np.uint32(id_).view(np.int32)), 2)
        self._layer.refresh(extent=False)

    def _drop_last(self) -> None:
        del self._strokes[-1:]
        self._draw()
