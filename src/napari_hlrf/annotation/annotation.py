"""A video's labels, as the user corrects them."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from napari_hlrf.annotation import actions, outdating
from napari_hlrf.annotation.arguments import (
    check_direction,
    frame_numbers,
    frame_range,
    object_id,
    object_ids,
)
from napari_hlrf.annotation.edits import Direction, differing, edit, is_known, overlay
from napari_hlrf.annotation.renaming import rename
from napari_hlrf.annotation.reviewing import Reviewing
from napari_hlrf.annotation.storage.schema import BACKWARD, FORWARD
from napari_hlrf.errors import InputError
from napari_hlrf.io import as_ids
from napari_hlrf.propagation import Outcome, Verdict


class Annotation(Reviewing):
    """Labels for a video: what the user has painted, and what follows from it.

    Each change is on disk when its call returns, and can be undone. Nothing is computed until a
    frame is asked for. Any thread may call any method.

    Parameters
    ----------
    video : path, array or Video
    path : path, optional
        The project folder, such as "cells.hlrf". One that exists is opened.
    axes : str, optional
        As for `open_video`.
    settings : Settings, optional
    **changes
        `preset`, or any single setting.
    """

    _offered_id = 0

    def set_labels(
        self,
        t: int,
        labels: Any,
        ids: Iterable[int] | None = None,
        direction: Direction = "forward",
    ) -> None:
        """Make `labels` the user's word on frame `t`.

        Parameters
        ----------
        ids : optional
            Only these objects are taken from `labels`, and one that is absent there is gone.
            By default the whole frame is taken.
        direction : "forward", "backward" or "both"
            Which way a correction acts. First labels and new objects always spread both ways.
        """
        t, chosen, store = self._frame_number(t), object_ids(ids), self._store
        labels = as_ids(labels, self.shape[1:])
        check_direction(direction)
        with store.action("edit"):
            if chosen is not None:
                labels = overlay(store.frames.labels(t), labels, chosen)
            edit(store, t, labels, chosen, direction)

    def paint(self, t: int, where: Any, values: Any, direction: Direction = "forward") -> None:
        """A stroke: `stored(t)[where] = values`. It is the word on the objects that it changes."""
        t, store = self._frame_number(t), self._store
        values = as_ids(np.reshape(values, (1, -1))).reshape(np.shape(values))
        check_direction(direction)
        with store.action("stroke"):
            before = store.frames.labels(t)
            labels = before.copy()
            labels[where] = values
            if touched := differing(before, labels):
                edit(store, t, labels, touched, direction)

    def new_id(self) -> int:
        """An id that no object has, and that no run will take. It is the same until it is used."""
        with self._store.action(None):
            if not self._offered_id or is_known(self._store, self._offered_id):
                (self._offered_id,) = self._store.take_ids(1)
            return self._offered_id

    def new_ids(self, count: int) -> range:
        """As `new_id`, but others at each call."""
        with self._store.action(None):
            return self._store.take_ids(count)

    def rerun(
        self,
        ids: Iterable[int] | None = None,
        frames: range | None = None,
        direction: str | None = None,
    ) -> None:
        """Outdate these objects on these frames, and nothing else. `run` or `frame` redoes them.

        They take their labels from the side `direction`, "forward" or "backward", or else from
        the same side as before.
        """
        ways = {None: None, "forward": FORWARD, "backward": BACKWARD}
        if direction not in ways:
            raise InputError(f"A rerun goes forward or backward, not {direction!r}.")
        chosen, frames = object_ids(ids), frame_range(frames, self.shape[0])
        with self._store.action("rerun"):
            actions.require_known(self._store, *(chosen or ()))
            outdating.rerun(self._store, chosen, frames, ways[direction])

    def accept(self, frames: int | Iterable[int], ids: Iterable[int] | None = None) -> None:
        """Keep frames, or some objects on them, as they are shown. Empty frames are computed."""
        chosen, numbers = object_ids(ids), frame_numbers(frames, self.shape[0])
        for t in numbers:
            self._fill(t)
        with self._store.action("acceptance"):
            actions.accept(self._store, numbers, chosen)

    def unaccept(self, frames: int | Iterable[int]) -> None:
        """Let runs change these frames again."""
        with self._store.action("withdrawal of acceptance"):
            actions.unaccept(self._store, frame_numbers(frames, self.shape[0]))

    def swap(self, t: int, a: int, b: int) -> None:
        """Exchange two ids from frame `t` on, keyframes included."""
        a, b = object_id(a), object_id(b)
        self._rename("swap", t, {a: b, b: a}, a, b)

    def merge(self, t: int, id: int, other: int) -> None:
        """Make `other` part of `id` from frame `t` on. This also joins two pieces of a track."""
        id, other = object_id(id), object_id(other)
        self._rename("merge", t, {other: id}, id, other)

    def delete(self, t: int, id: int) -> None:
        """Remove an object from frame `t` on, keyframes included."""
        self._rename("deletion", t, {object_id(id): 0}, object_id(id))

    def mark_gone(self, t: int, id: int) -> None:
        """The object is absent from frame `t` until its next keyframe."""
        t = self._fill(t)
        with self._store.action("mark as gone"):
            actions.mark_gone(self._store, t, object_id(id))

    def split(self, t: int, id: int) -> int:
        """Cut an object in two from frame `t` on. Returns the id of the smaller part."""
        t = self._fill(t)
        with self._store.action("split"):
            return actions.split(self._store, t, object_id(id))

    def mark_division(self, t: int, id: int, sister: int | None = None) -> tuple[int, int]:
        """Object `id` has divided on frame `t`. Returns the daughters' ids, which are new.

        They are what `id` and `sister` are on that frame or, with no sister, the halves of `id`.
        """
        t = self._fill(t)
        self._fill(max(t - 1, 0))
        with self._store.action("division"):
            other = None if sister is None else object_id(sister)
            return actions.mark_division(self._store, t, object_id(id), other)

    def undo_division(self, id: int) -> int:
        """Join a daughter and her sister, or a mother's daughters, into the mother. Returns her."""
        with self._store.action("joining of daughters"):
            return actions.undo_division(self._store, object_id(id))

    def set_parent(self, daughter: int, mother: int | None) -> None:
        """Name an object's mother, or with None say that it has none."""
        with self._store.action("change of lineage"):
            actions.set_parent(
                self._store, object_id(daughter), object_id(mother) if mother else None
            )

    def describe(self, id: int, name: str | None = None, category: str | None = None) -> None:
        """Give an object a name, a class or both. An empty text removes one."""
        with self._store.action("naming"):
            actions.describe(self._store, object_id(id), name, category)

    def adopt(
        self,
        t: int,
        labels: Any,
        verdicts: Mapping[int, tuple[float, str]] | None = None,
        *,
        contacts: Iterable[tuple[int, int]] = (),
        blank: bool = False,
        extras: Mapping[str, Any] | None = None,
    ) -> None:
        """Store another method's labels as a computed frame, to be reviewed and corrected.

        `verdicts` is {id: (confidence, reason)}. `extras` is JSON that is stored in the same
        transaction, such as what that method needs in order to resume.
        """
        t, labels = self._frame_number(t), as_ids(labels, self.shape[1:])
        judged = {object_id(i): Verdict(*verdict) for i, verdict in (verdicts or {}).items()}
        pairs = frozenset((int(min(pair)), int(max(pair))) for pair in contacts)
        outcome = Outcome(labels, b"", judged, contacts=pairs, blank=bool(blank))
        with self._store.action(None):
            actions.adopt(self._store, t, outcome)
            for name, value in (extras or {}).items():
                self._store.journal.put("extras", name, value)

    @property
    def extras(self) -> dict[str, Any]:
        """What was stored with `adopt`."""
        return self._store.tables.extras.copy()

    def one_step(self, name: str) -> AbstractContextManager[None]:
        """The changes in this `with` block are undone together, under this name."""
        return self._store.history.group(name)

    @property
    def undoable(self) -> str | None:
        """The name of what `undo` would take back."""
        return self._store.history.undoable

    @property
    def redoable(self) -> str | None:
        return self._store.history.redoable

    def undo(self) -> str | None:
        """Take back the last edit, action or run, and what was computed since. Returns its name."""
        return self._travel(self._store.history.undo)

    def redo(self) -> str | None:
        return self._travel(self._store.history.redo)

    def _travel(self, move: Callable[[], str | None]) -> str | None:
        with self._store.changing():
            self._store.epoch += 1
            return move()

    def _rename(self, name: str, t: int, new_ids: dict[int, int], *ids: int) -> None:
        t = self._fill(t)
        with self._store.action(name):
            actions.require_known(self._store, *ids)
            rename(self._store, t, new_ids)

    def _fill(self, t: int) -> int:
        """An action is about the frame as it is shown. One that shows nothing yet is computed."""
        t = self._frame_number(t)
        return t if t in self._store.tables.frames else self._fresh(t)

    def __repr__(self) -> str:
        state = "closed" if self.closed else f"{self.pending} steps to compute"
        return f"<Annotation {self.shape}: {len(self.keyframes)} keyframes, {state}>"
