"""Turns prompts into labels on the frame shown. The work is done by `napari_hlrf.seeding`."""

from collections.abc import Callable
from itertools import filterfalse
from typing import TYPE_CHECKING, Any

import numpy as np
from napari.layers import Points, Shapes

from napari_hlrf.errors import InputError
from napari_hlrf.vision.types import Labels, Mask
from napari_hlrf.widgets.desk import Desk
from napari_hlrf.widgets.session import Session
from napari_hlrf.widgets.shape_layers import is_zones, points_on_frame, shapes_on_frame

if TYPE_CHECKING:
    from napari_hlrf.seeding import Seeder


def with_object(labels: Labels, id_: int, mask: Mask) -> Labels:
    """`labels` with `id_` redrawn as `mask`. Other objects keep their pixels."""
    others = np.where(labels == id_, np.uint32(0), labels)
    return np.where(mask & (others == 0), np.uint32(id_), others)


def _with_new(session: Session, labels: Labels, found: Labels) -> Labels:
    """`labels` and, where it is empty, the objects 1 to n of `found` under new ids."""
    ids = np.array([0, *session.take_ids(int(found.max()))], np.uint32)
    return np.where(labels == 0, ids[found], labels)


class Suggester:
    """Keeps the features of one frame warm, and puts each answer in place as one step of undo."""

    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self._seeder: tuple[Any, Seeder] | None = None

    def ask(
        self,
        session: Session,
        find: Callable[["Seeder"], Any],
        merge: Callable[[Labels, Any], Labels] | None = None,
    ) -> None:
        """`find` runs in the background; `merge` adds its result to the frame as it then is."""
        t, video, settings = session.frame, session.work.video, self.desk.need_settings()
        deep = settings.model_dump(include={"features", "encoder"})

        def job() -> Any:
            from napari_hlrf.seeding import Seeder

            if self._seeder is None or self._seeder[0] != (video, t, deep):
                self._seeder = (video, t, deep), Seeder(video.read(t), rgb=video.rgb, **deep)
            return find(self._seeder[1])

        def place(found: Any) -> None:
            if merge is not None:
                session.suggest(t, merge(session.work.stored(t), found))

        session.worker.submit(job, place)

    def find_rest(self) -> None:
        session = self.desk.need_session()
        examples = session.work.stored(session.frame).copy()
        if not examples.any():
            raise InputError("Paint two or three of the objects on this frame first.")

        def merge(labels: Labels, found: Labels) -> Labels:
            report = f"Found {found.max()} more. Ctrl+Z takes them back."
            self.desk.message.say(report if found.any() else "Found no more objects like these.")
            return _with_new(session, labels, found)

        self.desk.message.say("Looking for objects like these…")
        self.ask(session, lambda seeder: seeder.find_rest(examples), merge)

    def snap(self) -> None:
        session, id_ = self.desk.need_object()
        rough = session.work.stored(session.frame) == id_
        self.ask(session, lambda s: s.snap(rough), lambda labels, m: with_object(labels, id_, m))

    def from_layer(self) -> None:
        """A new object for each shape or point of the selected layer, or else the topmost."""
        viewer = self.desk.viewer
        layers = [*filterfalse(is_zones, viewer.layers), viewer.layers.selection.active]
        prompts = [layer for layer in layers if isinstance(layer, Shapes | Points)]
        if not prompts:
            raise InputError("Add a Shapes or Points layer, and mark each object in it.")
        session, layer = self.desk.need_session(), prompts[-1]
        points = points_on_frame(session, layer) if isinstance(layer, Points) else []
        shapes = shapes_on_frame(session, layer) if isinstance(layer, Shapes) else []
        if not points and not shapes:
            raise InputError(f"The layer {layer.name!r} has nothing on this frame.")

        def find(seeder: "Seeder") -> Labels:
            found = np.zeros(session.work.shape[1:], np.uint32)
            for index, point in enumerate(points, 1):
                found[seeder.select(inside=[point]) & (found == 0)] = index
            for index, shape in enumerate(shapes, 1):
                if shape.kind == "rectangle":
                    mask = seeder.select(box=shape.box(found.shape))
                elif shape.kind in ("line", "path"):
                    stroke = np.zeros_like(found)
                    stroke[tuple(np.transpose(shape.pixels(found.shape)))] = 1
                    mask = seeder.from_scribbles(stroke) > 0
                else:
                    mask = seeder.snap(shape.mask(found.shape))
                found[mask & (found == 0)] = index
            return found

        def merge(labels: Labels, found: Labels) -> Labels:
            self.desk.message.say(f"Made objects from {layer.name!r}. Ctrl+Z takes them back.")
            viewer.layers.selection.active = session.layer
            return _with_new(session, labels, found)

        self.ask(session, find, merge)
