"""Putting the state of a project into a `Task` for the method."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from napari_hlrf.annotation.edits import only
from napari_hlrf.annotation.lineage import links
from napari_hlrf.annotation.plan import ID_LIMIT
from napari_hlrf.annotation.storage.schema import FORWARD, NO_IDS, Ids, Record, Sweep
from napari_hlrf.annotation.store import Store
from napari_hlrf.propagation import Lesson, Task
from napari_hlrf.vision.types import Labels, Mask


class SupersededError(Exception):
    """The user has changed something since the step began, so its result is of no use."""


class Tasks:
    """Call it under the store's lock. A lesson takes the lock by itself when it is loaded."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lessons: tuple[int, Sequence[Lesson]] = -1, ()

    def plain(self, target: int, direction: int) -> Task:
        """Carry every object to `target`, whatever is there now."""
        store, source = self._store, target - direction
        return Task(
            source,
            target,
            store.frames.labels(source),
            store.frames.record(source).states.get(direction, b""),
            self._all_lessons(),
            new_ids=range(store.highest_id + 1, ID_LIMIT),
            lineage=links(store),
        )

    def next_of(self, sweep: Sweep, stored: Record) -> Task:
        """The next step of a sweep. `stored` is the record that its target has now."""
        store, t, direction = self._store, sweep.target, sweep.direction
        spoken, claims = store.words[t].standing, sweep.claims_on(t)
        redone = {
            i
            for i in stored.present - spoken
            if any(c.wants(i, direction, stored.objects[i].direction) for c in claims)
        }
        ids = None
        if all(claim.ids is not None for claim in claims):
            ids = NO_IDS.union(*(claim.ids or () for claim in claims))
            redone |= self._offspring(ids, stored.present - spoken, t, direction)
            ids = ids - spoken - stored.present | redone
        standing = stored.present - redone
        recruitable = NO_IDS if all(claim.exact for claim in claims) else standing - spoken
        return replace(
            self.plain(t, direction),
            new_ids=range(sweep.next_id, ID_LIMIT, sweep.stride),
            standing=only(store.frames.labels(t), standing) if standing else None,
            ids=ids,
            recruitable=frozenset(
                i for i in recruitable if stored.objects[i].direction != -direction
            ),
            barred=(store.barred(t, direction) | spoken) - standing,
            undividable=self._undividable(sweep.source, direction),
        )

    def _offspring(self, ids: Ids, present: Ids, t: int, direction: int) -> set[int]:
        """What an earlier run made of `ids` on this frame. It goes when they are redone."""
        births = self._store.tables.births
        born = (i for i in present & births.keys() if births[i][:2] == (t, direction))
        return {i for i in born if births[i].sources & ids}

    def _undividable(self, source: int, direction: int) -> Ids:
        store = self._store
        ids = store.words.placed_past(source, direction)
        closed = store.words.next_closed(source, direction)
        if closed is not None and store.words[closed].all_accepted:
            ids |= store.frames.record(closed).present
        mothers = store.tables.mothers if direction == FORWARD else {}
        return ids | {mothers[i] for i in ids & mothers.keys() if mothers[i]}

    def _all_lessons(self) -> Sequence[Lesson]:
        store = self._store
        if self._lessons[0] != store.journal.versions["words"]:
            edited = sorted((w.order, t, w) for t, w in store.tables.words.items() if w.order)
            lessons = [
                Lesson(
                    t,
                    word.checksum,
                    None if word.all_drawn else word.drawn | word.erased,
                    partial(_load_lesson, store, t, word.checksum),
                )
                for _, t, word in edited
            ]
            self._lessons = store.journal.versions["words"], lessons
        return self._lessons[1]


def _load_lesson(store: Store, t: int, checksum: int) -> tuple[Labels, Mask]:
    with store.lock:
        if store.closed or store.words[t].checksum != checksum:
            raise SupersededError
        edited, replaced = store.frames.read("edits", t), store.frames.read("replaced", t)
    return edited, (replaced != 0) & (edited == 0)
