"""Undo and redo. Each step restores the project exactly, down to what was stale."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from napari_hlrf.annotation.storage.journal import Journal, Memento

_MOST_STEPS, _MOST_FILES, _MOST_BYTES = 200, 200_000, 1 << 30


class History:
    """Changes are either the user's actions, or computing that follows from the last action."""

    def __init__(self, journal: Journal, *, keep: bool) -> None:
        self._journal, self._keep = journal, keep
        self._done: list[Memento] = []
        self._undone: list[Memento] = []
        self._since_undo = Memento()
        """Computing since the last undo. It is taken back first, so that redo stays possible."""
        self._groups: dict[int, Memento] = {}
        """By thread: the one step that its actions are to be."""

    @property
    def undoable(self) -> str | None:
        return next((memento.name for memento in self._done[-1:]), None)

    @property
    def redoable(self) -> str | None:
        return next((memento.name for memento in self._undone[-1:]), None)

    @contextmanager
    def action(self, name: str, *, sync: bool) -> Iterator[None]:
        """A transaction that can be undone."""
        memento, revision = self._groups.get(threading.get_ident()), self._journal.revision
        is_new = not self._done or self._done[-1] is not memento
        if memento is None or (is_new and (memento.values or memento.files)):
            memento = Memento(memento.name if memento else name)
        with self._journal.transaction(memento if self._keep else None, sync=sync):
            yield
        if self._keep and is_new and self._journal.revision != revision:
            self._push(memento)

    @contextmanager
    def sequel(self, *, sync: bool = False) -> Iterator[None]:
        """A transaction that is undone with the action before it."""
        memento = self._since_undo if self._undone else self._done[-1] if self._done else None
        with self._journal.transaction(memento, sync=sync):
            yield

    @contextmanager
    def group(self, name: str) -> Iterator[None]:
        thread, memento = threading.get_ident(), Memento(name)
        self._groups.setdefault(thread, memento)
        try:
            yield
        finally:
            if self._groups[thread] is memento:
                del self._groups[thread]

    def undo(self) -> str | None:
        return self._move(self._done, self._undone)

    def redo(self) -> str | None:
        return self._move(self._undone, self._done)

    def _move(self, source: list[Memento], target: list[Memento]) -> str | None:
        if not source:
            return None
        self._restore(self._since_undo, None)
        self._since_undo, inverse = Memento(), Memento(source[-1].name)
        self._restore(source[-1], inverse)
        target.append(inverse)
        return source.pop().name

    def _restore(self, memento: Memento, inverse: Memento | None) -> None:
        # Counters only go up: an id that was once handed out may still be on the user's brush.
        memento.values.pop("counters", None)
        with self._journal.transaction(inverse, sync=True):
            self._journal.restore(memento)
            if self._journal.changed:
                self._journal.put("counters", "dealt", None)

    def _push(self, memento: Memento) -> None:
        if self._done:
            self._fold_into(self._done[-1])
        for dropped in (*self._undone, self._since_undo):
            self._journal.forget(dropped.files)
        self._undone, self._since_undo = [], Memento()
        self._done.append(memento)
        while len(self._done) > 2 and self._is_too_much():
            self._journal.forget(self._done.pop(0).files)

    def _fold_into(self, earlier: Memento) -> None:
        later = self._since_undo
        for table, values in later.values.items():
            earlier.values[table] = values | earlier.values.get(table, {})
        for file in later.files.keys() - earlier.files.keys():
            earlier.files[file] = later.files.pop(file)
        earlier.size += later.size

    def _is_too_much(self) -> bool:
        return (
            len(self._done) > _MOST_STEPS
            or sum(len(memento.files) for memento in self._done) > _MOST_FILES
            or sum(memento.size for memento in self._done) > _MOST_BYTES
        )
