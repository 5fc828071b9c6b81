"""What can be done to the selected object, from the frame shown onward."""

from collections.abc import Callable
from typing import Any

from magicgui.widgets import request_values

from napari_hlrf.errors import InputError
from napari_hlrf.widgets.controls import menu_button
from napari_hlrf.widgets.desk import Desk
from napari_hlrf.widgets.session import Session


class ObjectActions:
    """An action on two objects takes the selected one, and asks for a click on the other."""

    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        act = desk.action
        self.widget = menu_button(
            "Object",
            act("Swap with…", "Exchange two ids from this frame on", self.swap, "Shift-S"),
            act("Merge with…", "Give another object this id from here on", self.merge, "Shift-M"),
            act("Split", "Cut it in two from this frame on", self.split, "Shift-T"),
            act("Mark as gone", "It is absent until its next keyframe", self.gone, "Shift-X"),
            act("Delete from here on", "Remove it, keyframes included", self.delete),
            None,
            act("Mark a division…", "It has divided on this frame", self.divide, "Shift-D"),
            act("Undo a division", "Join the daughters into the mother", self.undivide, "Shift-U"),
            act("Name its mother…", "Tie it to an object on an earlier frame", self.set_mother),
            act("Forget its mother", "Take it out of the lineage", self.forget_mother),
            None,
            act("Name and class…", "Both go into the tables and exports", self.describe),
        )

    def swap(self) -> None:
        session, id_ = self.desk.need_object()
        t = session.frame
        self._pick(
            session,
            f"Click the object to swap with {id_}.",
            lambda other: self._do(
                session, f"Swapped {id_} and {other} from frame {t}", "swap", t, id_, other
            ),
        )

    def merge(self) -> None:
        session, id_ = self.desk.need_object()
        t = session.frame
        self._pick(
            session,
            f"Click the object that is to become part of {id_}.",
            lambda other: self._do(
                session, f"Merged {other} into {id_} from frame {t}", "merge", t, id_, other
            ),
        )

    def split(self) -> None:
        session, id_ = self.desk.need_object()
        self._do(session, f"Split {{}} off {id_}", "split", session.frame, id_)

    def gone(self) -> None:
        session, id_ = self.desk.need_object()
        self._do(session, f"{id_} is gone from here", "mark_gone", session.frame, id_)

    def delete(self) -> None:
        session, id_ = self.desk.need_object()
        self._do(session, f"Deleted {id_} from here on", "delete", session.frame, id_)

    def divide(self) -> None:
        session, id_ = self.desk.need_object()
        t = session.frame

        def mark(other: int) -> None:
            sister = None if other == id_ else other
            self._do(session, f"{id_} divides into {{}}", "mark_division", t, id_, sister)

        advice = f"Click the other daughter, or {id_} again if it covers both."
        self._pick(session, advice, mark, itself=True)

    def undivide(self) -> None:
        session = self.desk.need_session()
        self._do(
            session, "The daughters are {} again", "undo_division", session.layer.selected_label
        )

    def set_mother(self) -> None:
        session, id_ = self.desk.need_object()

        def tie(mother: int) -> None:
            session.work.set_parent(id_, mother)
            self.desk.message.say(f"{id_} is a daughter of {mother}.")

        self._pick(session, f"Go to an earlier frame, and click the mother of {id_}.", tie)

    def forget_mother(self) -> None:
        session, id_ = self.desk.need_object()
        session.work.set_parent(id_, None)
        self.desk.message.say(f"{id_} has no mother.")

    def describe(self) -> None:
        session, id_ = self.desk.need_object()
        work = session.work
        words = request_values(
            name={"value": work.names.get(id_, "")},
            category={"value": work.categories.get(id_, ""), "label": "class"},
            title=f"Object {id_}",
            parent=self.widget,
        )
        if words is not None:
            work.describe(id_, **words)

    def _do(self, session: Session, report: str, operation: str, *arguments: Any) -> None:
        def say(result: Any) -> None:
            self.desk.message.say(f"{report.format(result)}. Ctrl+Z takes it back.")

        if session.work.pending:  # It may have to compute a frame first.
            self.desk.need_settings(session.work.settings)
        self.desk.message.say("Working…")
        session.operate(lambda: getattr(session.work, operation)(*arguments), say)

    def _pick(
        self, session: Session, advice: str, then: Callable[[int], None], itself: bool = False
    ) -> None:
        selected = session.layer.selected_label

        def picked(position: Any) -> None:
            other = session.layer.get_value(position, world=True)
            if not other or (other == selected and not itself):
                raise InputError(f"{advice} Esc cancels.")
            self.desk.mouse.release()
            then(int(other))

        self.desk.mouse.grab(
            session,
            lambda event: self.desk.attempt(picked, event.position),
            lambda: self.desk.message.say(""),
        )
        self.desk.message.say(f"{advice} Esc cancels.")
