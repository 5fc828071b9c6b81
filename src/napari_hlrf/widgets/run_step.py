"""Step 2: carry the labels through the video."""

import re
from datetime import timedelta
from typing import Any

from magicgui.widgets import ComboBox, Container, LineEdit
from qtpy.QtWidgets import QCheckBox, QProgressBar

from napari_hlrf.errors import InputError
from napari_hlrf.widgets.controls import button, column, heading, labelled, row
from napari_hlrf.widgets.cue_layers import CueLayers
from napari_hlrf.widgets.desk import Desk
from napari_hlrf.widgets.session import Session


class RunStep:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self.run_action = desk.action("Run", "Do the frames that are new or stale", self.run, "G")
        self.cancel_action = desk.action(
            "Cancel", "Stop, and keep what is done", self.cancel, "Shift-G"
        )
        self.undo_action = desk.action(
            "Undo",
            "Take back the last run, stroke or action (Ctrl+Z)",
            lambda: desk.need_session().undo(),
        )
        self.follow = desk.action(
            "Follow", "Rerun by itself after each stroke", self._set_follow, "J", toggle=True
        )
        self.unsure = desk.action(
            "Stop when unsure", "Pause at the first doubt", self._set_unsure, toggle=True
        )
        self.progress = QProgressBar()
        self.progress.setFixedHeight(18)

        self.objects = LineEdit(name="objects", tooltip="The ids to redo, such as 2, 5.")
        self.frames = LineEdit(name="frames", tooltip="The frames to redo, such as 30-60.")
        for line in (self.objects, self.frames):
            line.native.setPlaceholderText("all")
        self.direction = ComboBox(
            name="direction",
            choices=[("as before", ""), ("forward", "forward"), ("backward", "backward")],
            tooltip="From which side those frames take their labels.",
        )
        self.strokes = ComboBox(
            name="strokes_act",
            choices=("forward", "backward", "both"),
            tooltip="Which frames a correction outdates: the later ones, the earlier ones or both.",
        )
        self.strokes.changed.connect(self._prepare)
        scope = Container(widgets=[self.strokes, self.objects, self.frames, self.direction])
        scope.margins = (0, 0, 0, 0)
        scope.native.layout().setSpacing(2)
        self.cues = CueLayers(desk)
        self.advanced = column(
            scope,
            desk.action("Rerun these", "Redo just these objects and frames", self.rerun),
            button(self.cues.action, QCheckBox),
            desk.settings,
        )
        self.advanced.hide()
        unfold = desk.action(
            "Advanced",
            "Show partial reruns and all settings",
            self.advanced.setVisible,
            toggle=True,
        )
        self.widget = column(
            heading("2  Run"),
            labelled("Preset", desk.settings.controls["preset"], unfold),
            row(self.run_action, self.cancel_action, self.undo_action),
            row(button(self.follow, QCheckBox), button(self.unsure, QCheckBox)),
            self.progress,
            self.advanced,
        )
        desk.switched.connect(self._prepare)
        desk.changed.connect(self._redraw)
        desk.run_stopped.connect(self._report)

    def run(self, frames: range | None = None) -> None:
        session = self._ready_session()
        self.desk.message.say("Running. You can look around and paint meanwhile.")
        session.runner.start(frames=frames, stop_when_unsure=self.unsure.isChecked())
        self._redraw()

    def rerun(self) -> None:
        session = self._ready_session()
        ids = _numbers(self.objects.value, ",; ", "Objects are ids, such as 2, 5")
        ends = _numbers(self.frames.value, "-–: ", "Frames are a range, such as 30-60")
        if len(ends) > 2 or ends != sorted(ends) or max(ends, default=0) >= session.work.shape[0]:
            raise InputError(f"Frames are a range within 0-{session.work.shape[0] - 1}.")
        frames = range(ends[0], ends[-1] + 1) if ends else None
        session.runner.cancel()
        direction = self.direction.value or None
        session.worker.submit(
            lambda: session.work.rerun(ids or None, frames, direction), lambda _: self.run(frames)
        )

    def cancel(self) -> None:
        if self.desk.session is not None:
            self.desk.session.stop()

    def _ready_session(self) -> Session:
        settings = self.desk.need_settings()
        session = self.desk.need_labels()
        session.work.configure(settings)
        return session

    def _set_follow(self, on: bool) -> None:
        session = self.desk.need_session()
        if on:
            session.work.configure(self.desk.need_settings())
        session.follow(on)

    def _set_unsure(self, on: bool) -> None:
        self._prepare()

    def _prepare(self) -> None:
        if (session := self.desk.session) is not None:
            session.stop_when_unsure = self.unsure.isChecked()
            session.data.stroke_direction = self.strokes.value

    def _redraw(self) -> None:
        session = self.desk.session
        running = session is not None and session.runner.running
        undoable = session.work.undoable if session else None
        self.cancel_action.setEnabled(running)
        self.undo_action.setEnabled(bool(undoable))
        self.undo_action.setText("Undo run" if undoable in ("run", "rerun") else "Undo")
        self.follow.setChecked(session is not None and session.following)
        if session is None or not running:
            pending = session.work.pending if session else 0
            done = bool(session and not pending and session.work.keyframes)
            self._show_progress(done, 1, f"{pending} to do" if pending else "Up to date" * done)
        else:
            runner, left = session.runner, session.runner.seconds_left
            text = f"%v of %m, {timedelta(seconds=round(left))} left" if left else "Learning…"
            self._show_progress(runner.done, max(runner.total, 1), text)

    def _show_progress(self, done: int, total: int, text: str) -> None:
        self.progress.setRange(0, total)
        self.progress.setValue(int(done))
        self.progress.setFormat(text)

    def _report(self, doubt: Any) -> None:
        self.desk.redraw_soon()
        session = self.desk.session
        if doubt is None and session is not None and not session.following:
            cancelled = "Cancelled. What was done is kept."
            done = "Done. N goes to the first doubt."
            self.desk.message.say(cancelled if session.runner.cancelled else done)


def _numbers(text: str, separators: str, advice: str) -> list[int]:
    parts = [part for part in re.split(f"[{re.escape(separators)}]", text) if part]
    if not all(part.isdecimal() for part in parts):
        raise InputError(f"{advice}, and not {text!r}.")
    return [int(part) for part in parts]
