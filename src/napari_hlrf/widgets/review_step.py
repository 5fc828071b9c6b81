"""Step 3: find what is wrong, and say what is right."""

from typing import Any

from qtpy.QtWidgets import QCheckBox, QInputDialog, QLabel, QWidget

from napari_hlrf.annotation import Status
from napari_hlrf.errors import InputError
from napari_hlrf.widgets.controls import button, column, heading, menu_button, row
from napari_hlrf.widgets.desk import Desk
from napari_hlrf.widgets.object_actions import ObjectActions
from napari_hlrf.widgets.timeline import TimelineStrip, legend
from napari_hlrf.widgets.tracks import TracksLayer


class ReviewStep:
    def __init__(self, desk: Desk, zones_menu: QWidget) -> None:
        self.desk, self.strip = desk, TimelineStrip()
        self.objects, self.tracks = ObjectActions(desk), TracksLayer(desk)
        self._doubt: Any = None
        key = QLabel(legend())
        key.setStyleSheet("font-size: 8pt")
        key.setWordWrap(True)
        act = desk.action
        frames = menu_button(
            "Frames",
            act("Accept this frame", "No run will change it", self.accept_frame, "Shift-K"),
            act("Accept up to here…", "Accept a range of frames", self.accept_range),
            act("Take back acceptance", "Let runs change this frame again", self.unaccept),
            None,
            act("Previous doubt", "Go back one doubt", lambda: self.next_doubt(True), "Shift-N"),
            act("Next keyframe", "Go to it", lambda: self.next_keyframe(1), "H"),
            act("Previous keyframe", "Go to it", lambda: self.next_keyframe(-1), "Shift-H"),
        )
        self.widget = column(
            heading("3  Review"),
            self.strip,
            key,
            row(
                act("Next doubt", "Go to the next doubtful object", self.next_doubt, "N"),
                act(
                    "It is right", "Accept the selected object, and go on", self.accept_object, "K"
                ),
                button(self.tracks.action, QCheckBox),
            ),
            row(self.objects.widget, frames, zones_menu),
        )
        self.strip.frame_chosen.connect(lambda t: desk.need_session().go_to(t))
        desk.changed.connect(self._redraw)
        desk.moved.connect(self._move_marker)
        desk.run_stopped.connect(self._on_run_stopped)
        desk.switched.connect(self._start_over)

    def next_doubt(self, backward: bool = False) -> None:
        """From the last doubt if it is still on show, or else from the frame shown."""
        session = self.desk.need_session()
        work, after = session.work, None
        if self._doubt is not None:
            stayed = self._doubt.frame == session.frame
            after = (session.frame, self._doubt.id if stayed else 0)

        def find() -> Any:
            return work.next_doubt(after, backward=backward) or work.next_doubt(backward=backward)

        session.worker.submit(find, self._show_doubt)

    def accept_object(self) -> None:
        session = self.desk.need_session()
        id_, doubt = int(session.layer.selected_label), self._doubt
        # A lost object is in doubt on a frame that it is not on.
        if doubt is None or (doubt.frame, doubt.id) != (session.frame, id_):
            self.desk.need_object()
        t = session.frame
        session.operate(lambda: session.work.accept(t, ids=[id_]), lambda _: self.next_doubt())

    def accept_frame(self) -> None:
        self._accept(self.desk.need_session().frame)

    def accept_range(self) -> None:
        t = self.desk.need_session().frame
        first, given = QInputDialog.getInt(
            self.widget, "Accept", f"Accept up to {t}, from", 0, 0, t
        )
        if given:
            self._accept(first)

    def unaccept(self) -> None:
        session = self.desk.need_session()
        session.work.unaccept(session.frame)
        self.desk.message.say(f"Runs may change frame {session.frame} again.")

    def next_keyframe(self, side: int) -> None:
        session = self.desk.need_session()
        ahead = [t for t in session.work.keyframes[::side] if (t - session.frame) * side > 0]
        if not ahead:
            raise InputError(f"There is no {'later' if side > 0 else 'earlier'} keyframe.")
        session.go_to(ahead[0])

    def _accept(self, first: int) -> None:
        session = self.desk.need_session()
        frames = range(first, session.frame + 1)
        for t in frames:
            if session.work.status(t) == Status.EMPTY:
                raise InputError(f"Frame {t} has no labels to accept yet. Press Run first.")
        which = f"frames {first} to {frames[-1]}" if len(frames) > 1 else f"frame {first}"
        session.operate(
            lambda: session.work.accept(frames),
            lambda _: self.desk.message.say(f"Accepted {which}."),
        )

    def _show_doubt(self, doubt: Any) -> None:
        self._doubt, session = doubt, self.desk.session
        if doubt is None:
            pending = session is not None and session.work.pending
            self.desk.message.say(
                "No doubts so far; press Run for the rest." if pending else "No doubts are left."
            )
        elif session is not None:
            session.go_to(doubt.frame, doubt.id, doubt.centre)
            self.desk.viewer.layers.selection.active = session.layer
            self.desk.message.say(
                f"Frame {doubt.frame}, object {doubt.id}, {doubt.confidence:.0%} sure: "
                f"{doubt.reason}. Fix it, or K if it is right."
            )

    def _on_run_stopped(self, doubt: Any) -> None:
        session = self.desk.session
        if doubt is None or session is None:
            return
        if session.following or session.data.drafting:
            # The user is painting. A jump would put their stroke on another frame and object.
            self._doubt = None
            self.desk.message.say(
                f"Paused at a doubt on frame {doubt.frame}. N goes to the doubts."
            )
        else:
            self._show_doubt(doubt)

    def _start_over(self) -> None:
        self._doubt = None

    def _redraw(self) -> None:
        session = self.desk.session
        self.strip.show_state(session and session.work.timeline(), session.frame if session else 0)

    def _move_marker(self) -> None:
        self.strip.show_state(self.strip.timeline, self.desk.need_session().frame)
