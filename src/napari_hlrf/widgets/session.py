"""A result layer and its annotation. It lives as long as the layer does, dock or no dock."""

import atexit
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Labels, Layer
from napari.utils.notifications import show_info
from qtpy.QtCore import QObject, Qt, QTimer, Signal
from qtpy.QtWidgets import QApplication

from napari_hlrf.annotation import Annotation
from napari_hlrf.errors import HlrfError
from napari_hlrf.widgets.image_layers import PLACEMENT, placement
from napari_hlrf.widgets.result_data import ResultData
from napari_hlrf.widgets.runner import Runner
from napari_hlrf.widgets.workers import Worker

POLL_MS = 20
STROKE_PAUSE_S = 0.5
"""Writes that end with no paint event, such as a script's, are stored after this long."""

_OPEN: dict[Layer, "Session"] = {}


def session_of(viewer: ViewerModel, layer: Layer | None) -> "Session | None":
    """The session of a result layer, which is begun on first use. None for any other layer."""
    if not isinstance(layer, Labels) or not isinstance(layer.data, ResultData):
        return None
    if layer not in _OPEN and not layer.data.work.closed:
        _OPEN[layer] = Session(viewer, layer)
    return _OPEN.get(layer)


@atexit.register
def close_all() -> None:
    for session in list(_OPEN.values()):
        session.close()


class Session(QObject):
    """Keeps the layer in step with the store, and strokes, undo and "follow" in step with both."""

    changed = Signal()
    """The store has changed."""
    moved = Signal()
    """The slider is on another frame."""
    undone = Signal()
    reported = Signal(str)
    failed = Signal(str)

    def __init__(self, viewer: ViewerModel, layer: Labels) -> None:
        super().__init__()
        self.viewer, self.layer, self.data = viewer, layer, layer.data
        self.work: Annotation = layer.data.work
        self.work.keep_unsaved = self.data.gathers_dabs = True
        self.image: Image | None = None
        self.frame = self.place_of(viewer.dims.point)[0]
        self.following = self.stop_when_unsure = False
        self._follow_due, self._taken_id = False, 0
        self.runner, self.worker = Runner(self.work, lambda: self.frame), Worker()
        self.runner.failed.connect(self.failed)
        self.worker.failed.connect(self.failed)
        self.runner.stopped.connect(self._on_run_stopped)
        self._revision, self._drawn = self.work.revision, self.work.frame_revision(self.frame)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._poll)
        self._timer.start(POLL_MS)

        layer.undo, layer.redo = self.undo, self.redo
        # napari's own key for a new label refuses any data but numpy's.
        layer.bind_key("M", lambda _: self.select_new_id(), overwrite=True)
        self._links: list[tuple[Any, Callable[..., None]]] = []
        self._link(layer.events.paint, self._on_paint)
        self._link(layer.events.data, self._on_data_replaced)
        self._link(viewer.dims.events.point, self._on_slider)
        self._link(viewer.layers.events.removed, self._on_removed)
        QApplication.instance().aboutToQuit.connect(self.close)

    @property
    def stem(self) -> Path:
        """Where this work's files go unless the user says otherwise, without a suffix."""
        if self.work.saved:
            return self.work.path.with_suffix("")
        if (video := self.work.video.path) is not None:
            return video.with_name(video.stem.removesuffix(".ome"))
        return Path.cwd() / re.sub(r"[^\w.-]+", "_", (self.image or self.layer).name)

    def lie_on(self, image: Image) -> None:
        """Take the image's scale and offset, now and whenever they change."""
        self.image = image
        for name in PLACEMENT:
            self._link(getattr(image.events, name), self._take_placement)

    def place_of(self, position: Any) -> tuple[int, float, float]:
        """The frame, row and column of a point in the world."""
        place = self.layer.world_to_data(position)
        t = np.clip(np.round(place[self.data.time_axis]), 0, self.work.shape[0] - 1)
        return int(t), float(place[-2]), float(place[-1])

    def go_to(self, t: int, id_: int = 0, centre: tuple[float, float] | None = None) -> None:
        """Show frame `t`. With an id, select that object and centre it."""
        place = np.array(self.layer.world_to_data(self.viewer.dims.point))
        place[self.data.time_axis] = t
        axis = self.viewer.dims.ndim - self.layer.ndim + self.data.time_axis
        self.viewer.dims.set_point(axis, self.layer.data_to_world(place)[self.data.time_axis])
        if id_:
            self.layer.selected_label = id_
            if centre := centre or self.work.locate(t, id_):
                place[-2:] = centre
                world = dict(
                    zip(range(-self.layer.ndim, 0), self.layer.data_to_world(place), strict=True)
                )
                dims = self.viewer.dims
                self.viewer.scene.camera.center = [
                    world.get(a - dims.ndim, 0) for a in dims.displayed
                ]

    def select_new_id(self) -> int:
        self.end_stroke()
        self.layer.selected_label = self.work.new_id()
        return int(self.layer.selected_label)

    def take_ids(self, count: int) -> list[int]:
        """Ids for a tool, each given once. The one on offer comes first, so none is skipped."""
        offered = self.work.new_id()
        ids = [offered] if count and offered != self._taken_id else []
        self._taken_id = offered if ids else self._taken_id
        return [*ids, *self.work.new_ids(count - len(ids))]

    def end_stroke(self) -> None:
        if self.data.drafting and not self.work.closed:
            try:
                self.data.commit()
            except HlrfError as error:
                self.data.written_at = time.monotonic()
                self.failed.emit(f"{error} The stroke is kept, and saving is tried again.")
            else:
                self._edited()

    def suggest(self, t: int, labels: Any) -> None:
        """Put a tool's version of frame `t` in place, as one step of undo."""
        if (changed := labels != self.work.stored(t)).any():
            with self.work.one_step("suggestion"):
                self.work.paint(t, changed, labels[changed], self.data.stroke_direction)
            self._edited()

    def operate(self, operation: Callable[[], Any], then: Callable[[Any], Any]) -> None:
        """Make an edit that may take a while, such as a swap, in the background."""

        def done(result: Any) -> None:
            self._edited()
            then(result)

        self.end_stroke()
        self.worker.submit(operation, done)

    def undo(self) -> None:
        """In place of napari's undo, which would write old pixels over a newer result."""

        def report(name: str | None) -> None:
            self.reported.emit(f"Took back the {name}." if name else "There is nothing to undo.")
            self.undone.emit()

        self.end_stroke()
        if self.work.undoable in ("run", "rerun"):
            self.stop()
        self.operate(self.work.undo, report)

    def redo(self) -> None:
        def report(name: str | None) -> None:
            self.reported.emit(f"Redid the {name}." if name else "There is nothing to redo.")

        self.operate(self.work.redo, report)

    def follow(self, on: bool) -> None:
        """Whether an edit starts a run by itself."""
        self.following = self._follow_due = on
        self.changed.emit()

    def stop(self) -> None:
        self.follow(False)
        self.runner.cancel()

    def close(self) -> None:
        if _OPEN.pop(self.layer, None) is None:
            return
        for emitter, callback in self._links:
            emitter.disconnect(callback)
        self._timer.stop()
        self.end_stroke()
        self.following = False
        self.runner.close()
        self.worker.close()
        self.work.close()

    def _link(self, emitter: Any, callback: Callable[..., None]) -> None:
        emitter.connect(callback)
        self._links.append((emitter, callback))

    def _on_paint(self) -> None:
        # The event comes after a brush stroke, but before a polygon is written.
        self.end_stroke()
        QTimer.singleShot(0, self.end_stroke)

    def _edited(self) -> None:
        self.work.keep_unsaved = self._follow_due = True
        self._poll()

    def _poll(self) -> None:
        if self.work.closed:
            self.close()
            return
        # An edit that came just as a run was ending is still due when that run has stopped.
        if self.following and self._follow_due and not self.runner.running:
            self._follow_due = False
            if self.work.pending:
                self.runner.start(stop_when_unsure=self.stop_when_unsure, undoable=False)
        if self.data.drafting:
            paused = time.monotonic() - self.data.written_at > STROKE_PAUSE_S
            if paused and QApplication.mouseButtons() == Qt.MouseButton.NoButton:
                self.end_stroke()
        elif self._revision != (revision := self.work.revision):
            self._revision = revision
            if self._drawn != (drawn := self.work.frame_revision(self.frame)):
                self._drawn = drawn
                self.layer.refresh(extent=False)
            self.changed.emit()

    def _on_run_stopped(self, doubt: Any) -> None:
        self._follow_due &= doubt is None
        if self.viewer.dims.ndisplay == 3:
            self.layer.refresh(extent=False)

    def _on_slider(self) -> None:
        if self.viewer.dims.ndim >= self.layer.ndim:
            before, self.frame = self.frame, self.place_of(self.viewer.dims.point)[0]
            if before != self.frame:
                # napari has just read the frame, which is current unless the store has moved on.
                drawn = self.work.frame_revision(self.frame)
                self._drawn = drawn if self.work.revision == self._revision else -1
                self.moved.emit()

    def _take_placement(self) -> None:
        if self.image is not None:
            for name, value in placement(self.image).items():
                setattr(self.layer, name, value)
            self._on_slider()

    def _on_data_replaced(self) -> None:
        if self.layer.data is not self.data:
            del self.layer.undo, self.layer.redo
            self.layer.bind_key("M", None, overwrite=True)
            self.close()

    def _on_removed(self, event: Any) -> None:
        if event.value is self.layer:
            kept = self.work.keep_unsaved and not self.work.saved and self.work.keyframes
            self.close()
            if kept:
                show_info("The labels are kept: see File, Recover in the HLRF dock.")
        elif event.value is self.image:
            self.image = None
            self.stop()
