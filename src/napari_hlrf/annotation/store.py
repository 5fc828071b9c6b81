"""An open project: its folder, its lock, and the parts that read and change it."""

import os
import shutil
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from napari_hlrf.annotation.plan import ID_LIMIT, Plan
from napari_hlrf.annotation.storage.folder import Manifest, lock
from napari_hlrf.annotation.storage.frames import FrameStore
from napari_hlrf.annotation.storage.history import History
from napari_hlrf.annotation.storage.interrupts import uninterrupted
from napari_hlrf.annotation.storage.journal import Journal
from napari_hlrf.annotation.storage.schema import Ids
from napari_hlrf.annotation.words import Words
from napari_hlrf.errors import InputError, ProjectError
from napari_hlrf.settings import Settings


@dataclass
class Tenancy:
    """What must happen when a project is closed, forgotten, or still open at exit."""

    journal: Journal
    unlock: Callable[[], None]
    saved: bool
    keep_unsaved: bool = False

    @property
    def lasts(self) -> bool:
        return self.saved or (self.keep_unsaved and bool(self.journal.tables.frames))

    def end(self) -> None:
        if self.lasts:
            self.journal.tidy()
        self.leave(os.getpid())

    def leave(self, process: int) -> None:
        """All that is safe when nobody has called `close`: a thread may still be writing."""
        if process == os.getpid():  # a forked child owns nothing
            self.unlock()
            if not self.lasts:
                shutil.rmtree(self.journal.folder, ignore_errors=True)


class Store:
    """Changes happen under `lock`, which nobody holds while the method computes."""

    def __init__(self, folder: Path, manifest: Manifest, *, saved: bool, scratch: bool) -> None:
        """A `scratch` project has no undo."""
        unlock = lock(folder)
        try:
            self.journal = Journal(folder, manifest.shape[0])
        except BaseException:
            unlock()
            raise
        self.manifest, self.length = manifest, manifest.shape[0]
        self.tables = self.journal.tables
        self.frames = FrameStore(self.journal, manifest.shape[1:])
        self.history = History(self.journal, keep=not scratch)
        self.words, self.plan = Words(self.journal), Plan(self.journal)
        self.lock = threading.RLock()
        self.epoch = 0
        """Counts actions. A step that began in another epoch is thrown away."""
        self.tenancy = Tenancy(self.journal, unlock, saved)
        self._finalizer = weakref.finalize(self, self.tenancy.leave, os.getpid())

    @property
    def closed(self) -> bool:
        return not self._finalizer.alive

    @property
    def settings(self) -> Settings:
        return self.journal.derived(_settings, "settings")

    def close(self) -> None:
        with uninterrupted(), self.lock:
            if self._finalizer.detach():
                self.epoch += 1
                self.tenancy.end()

    def abandon(self) -> None:
        """Let go of a project that cannot be opened, and leave it as it is."""
        if self._finalizer.detach():
            self.tenancy.unlock()

    def require_open(self) -> None:
        if self.closed:
            raise ProjectError("The annotation is closed.")

    @contextmanager
    def changing(self) -> Iterator[None]:
        with uninterrupted(), self.lock:
            self.require_open()
            yield

    @contextmanager
    def action(self, name: str | None) -> Iterator[None]:
        """A change by the user. One without a name is undone with the action before it."""
        sync = self.tenancy.saved or self.tenancy.keep_unsaved
        transaction = self.history.action(name, sync=sync) if name else self.history.sequel()
        with self.changing(), transaction:
            yield
            if self.journal.changed:
                self.epoch += 1
                self.journal.put("counters", "dealt", None)

    def barred(self, t: int, direction: int) -> Ids:
        """The ids that a step in this direction must not put on frame `t`.

        An erasure reaches only up to an accepted frame that shows the object.
        """
        words = self.words
        barred, closed = words.erased(t, direction), words.next_closed(t, -direction)
        if not barred or closed is None or not words[closed].all_accepted:
            return barred
        shown = barred & self.frames.record(closed).present
        since = {i: words.next_frame(i, closed, direction) for i in shown}
        return barred - {i for i, at in since.items() if at is None or (at - t) * direction > 0}

    def use_ids(self, highest: int) -> None:
        self.journal.put("counters", "highest", max(highest, self.highest_id))

    def take_ids(self, count: int) -> range:
        ids = range(self.highest_id + 1, self.highest_id + 1 + count)
        if ids.stop > ID_LIMIT:
            raise InputError(f"There are no ids left above {self.highest_id}.")
        self.use_ids(ids.stop - 1)
        return ids

    @property
    def highest_id(self) -> int:
        return self.tables.counters.get("highest", 0)


def _settings(stored: dict[str, Any]) -> Settings:
    try:
        return Settings.of(**{name: stored[name] for name in stored.keys() & Settings.model_fields})
    except InputError as error:
        raise ProjectError(f"The project's settings are damaged. {error}") from error
