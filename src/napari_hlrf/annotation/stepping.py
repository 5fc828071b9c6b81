"""Taking steps of the method, and storing what they give."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from napari_hlrf.annotation.edits import only, overlay
from napari_hlrf.annotation.seams import judge_seam, seam_of
from napari_hlrf.annotation.storage.frames import rows_for
from napari_hlrf.annotation.storage.schema import FORWARD, Birth, Ids, Record, Row
from napari_hlrf.annotation.store import Store
from napari_hlrf.annotation.tasks import SupersededError, Tasks
from napari_hlrf.io import Video
from napari_hlrf.propagation import Cues, Outcome, Propagator, Task
from napari_hlrf.propagation.lookahead import Lookahead
from napari_hlrf.settings import Settings
from napari_hlrf.vision.objects import find_objects
from napari_hlrf.vision.runs import find_runs


class Step(NamedTuple):
    frame: int
    judged: Ids


class Stepper:
    """Any thread may ask for a step. They are taken one at a time, and edits do not wait."""

    def __init__(self, store: Store, video: Video) -> None:
        self._store, self._video, self._tasks = store, video, Tasks(store)
        self._turn, self._lookahead = threading.Lock(), Lookahead()
        self._method: tuple[Settings, Propagator] | None = None

    def step(self, frames: range, focus: int | None = None, name: str | None = None) -> Step | None:
        """One step towards having `frames` up to date, or None if they are.

        With a `name`, the step begins a new entry in the history.
        """
        while True:
            with self._my_turn(), suppress(SupersededError):
                return self._step(frames, focus, name)

    def cues(self, target: int, direction: int) -> Cues:
        while True:
            with self._my_turn(), suppress(SupersededError):
                with self._store.lock:
                    self._store.require_open()
                    task, settings = self._tasks.plain(target, direction), self._store.settings
                return self._method_for(settings).cues(task)

    def close(self) -> None:
        """Does not wait. A step that is under way finds the store closed, and comes back here."""
        if self._turn.acquire(blocking=False):
            try:
                self._lookahead.close()
                self._drop_method()
            finally:
                self._turn.release()

    @contextmanager
    def _my_turn(self) -> Iterator[None]:
        try:
            with self._turn:
                try:
                    yield
                except BaseException:
                    self._drop_method()  # its caches may be half filled
                    raise
        finally:
            if self._store.closed:
                self.close()

    def _step(self, frames: range, focus: int | None, name: str | None) -> Step | None:
        store = self._store
        with store.lock:
            store.require_open()
            if (key := store.plan.next_sweep(frames, focus)) is None:
                return None
            if "dealt" not in store.tables.counters:
                with store.changing(), store.history.sequel():
                    store.plan.deal_ids()
            sweep, epoch, settings = store.plan.sweeps[key], store.epoch, store.settings
            stored = store.frames.record(sweep.target)
            task, seam = self._tasks.next_of(sweep, stored), seam_of(store, sweep)
        if task.standing is not None:
            self._lookahead.start([partial(_read_ahead, store, sweep.target + sweep.direction)])

        if task.ids is not None and task.ids <= task.barred:
            outcome = _nothing_carried(task, stored)
        else:
            method = self._method_for(settings)
            outcome = method.step(task)
            outcome = judge_seam(method, task, outcome, seam) if seam else outcome

        with store.changing():
            if store.epoch != epoch:
                raise SupersededError
            with store.history.action(name, sync=False) if name else store.history.sequel():
                _keep(store, key, task, outcome, stored)
        return Step(task.target, frozenset(outcome.verdicts))

    def _method_for(self, settings: Settings) -> Propagator:
        if self._method is None or self._method[0] != settings:
            self._drop_method()
            self._method = settings, Propagator(self._video, settings)
        return self._method[1]

    def _drop_method(self) -> None:
        method, self._method = self._method, None
        if method is not None:
            method[1].close()


def _read_ahead(store: Store, t: int) -> None:
    """Where a few objects are redone, unpacking the others is much of a step."""
    if t in store.tables.frames:
        find_runs(store.frames.labels(t))


def _nothing_carried(task: Task, stored: Record) -> Outcome:
    labels = np.zeros_like(task.previous) if task.standing is None else task.standing
    state = stored.states.get(task.target - task.source, b"")
    return Outcome(labels, state, {}, blank=stored.blank)


def _keep(store: Store, key: int, task: Task, outcome: Outcome, stored: Record) -> None:
    t, direction = task.target, task.target - task.source
    labels = np.ascontiguousarray(outcome.labels, np.uint32)
    if spoken := store.words[t].standing:  # the user's word does not rest on the method's care
        labels = overlay(labels, store.frames.labels(t), spoken)
    objects = find_objects(labels)
    if trespassers := task.barred.intersection(objects.ids.tolist()):
        labels = labels - only(labels, trespassers)
        objects = find_objects(labels)

    redone = {*outcome.verdicts, *(task.ids or ())} - spoken
    kept = {
        i: row
        for i, row in stored.objects.items()
        if i not in redone and (row.area or task.ids is not None)
    }
    last_seen = store.frames.record(task.source).objects
    judged = {
        int(i): Row(0, *last_seen.get(i, (0, 0.0, 0.0))[1:3], round(float(sure), 3), why, direction)
        for i, (sure, why) in outcome.verdicts.items()
        if i not in spoken and i not in task.barred
    }
    known = kept | judged
    lost = {i: row for i, row in known.items() if not row.area}
    rows = rows_for(objects, known, direction)
    pairs = {*outcome.contacts, *(pair for pair in stored.contacts if redone.isdisjoint(pair))}
    contacts = frozenset((int(a), int(b)) for a, b in pairs if a in rows and b in rows)
    states = stored.states | {direction: outcome.state}
    store.frames.put(t, labels, Record(lost | rows, contacts, bool(outcome.blank), states), stored)

    born = frozenset(i for i in map(int, outcome.born) if i in task.new_ids)
    for label in born:
        sources = _sources(label, outcome, direction)
        store.journal.put("births", label, Birth(t, direction, sources))
    store.use_ids(max(born, default=0))
    joiners = outcome.born | outcome.recruited | (task.ids or frozenset())
    store.plan.advance(key, frozenset(map(int, joiners)), max(born, default=0))


def _sources(label: int, outcome: Outcome, direction: int) -> Ids:
    if direction == FORWARD:
        return frozenset(int(m) for d, m in outcome.parents.items() if d == label)
    return frozenset(int(d) for d, m in outcome.parents.items() if m == label)
