"""What a reviewer wants to know. Nothing here computes or waits, and any thread may ask."""

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from napari_hlrf.annotation.lineage import lineage, spans
from napari_hlrf.annotation.storage.frames import trusted
from napari_hlrf.annotation.storage.schema import Row
from napari_hlrf.annotation.store import Store
from napari_hlrf.vision.types import Array

DOUBTFUL = 0.5
"""An object with less confidence than this is in doubt."""


class Status(IntEnum):
    EMPTY = 0
    STALE = 1
    COMPUTED = 2
    ACCEPTED = 3


class Timeline(NamedTuple):
    """An entry for each frame."""

    status: Array
    keyframes: Array
    confidence: Array
    """That of the weakest object; NaN where the frame is empty or stale."""


class Doubt(NamedTuple):
    frame: int
    id: int
    confidence: float
    reason: str
    centre: tuple[float, float]


class Event(NamedTuple):
    frame: int
    kind: str
    """new, divided, in contact, lost, back again, gone or blank frame"""
    ids: tuple[int, ...]
    """For a division, the mother and then her daughters."""


class ObjectSummary(NamedTuple):
    id: int
    first: int
    last: int
    mother: int | None
    confidence: float
    """The lowest that it has, which is on `weakest_frame`."""
    weakest_frame: int
    name: str
    category: str


def status(store: Store, t: int) -> Status:
    if t not in store.tables.frames:
        return Status.EMPTY
    if store.words[t].all_accepted:
        return Status.ACCEPTED
    return Status.STALE if store.plan.covers(t) else Status.COMPUTED


def timeline(store: Store) -> Timeline:
    sweeps, words = store.plan.sweeps.copy(), store.tables.words.copy()
    lowest = store.tables.frames.copy()
    frames = np.fromiter(lowest, int, len(lowest))
    states = np.zeros(store.length, np.uint8)
    states[frames] = Status.COMPUTED
    for sweep in sweeps.values():
        covered = states[sweep.frames.start : sweep.frames.stop]
        np.minimum(covered, np.uint8(Status.STALE), out=covered)
    states[[t for t, word in words.items() if word.all_accepted]] = Status.ACCEPTED
    keyframes = np.zeros(store.length, bool)
    keyframes[[t for t, word in words.items() if word.order]] = True
    confidence = np.full(store.length, np.nan, np.float32)
    confidence[frames] = np.fromiter(lowest.values(), np.float32, len(lowest))
    confidence[states < Status.COMPUTED] = np.nan
    return Timeline(states, keyframes, confidence)


def rows_on(store: Store, t: int) -> dict[int, Row]:
    """Each object's row, in which what the user has drawn or accepted is sure."""
    return trusted(store.frames.record(t), store.tables.words.get(t)).objects


def doubts_on(store: Store, t: int) -> list[Doubt]:
    """The doubts that begin on this frame. One that lingers counts again only if it deepens."""
    weak = {i: row for i, row in rows_on(store, t).items() if row.confidence < DOUBTFUL}
    sources = {t - (row.direction or 1) for row in weak.values()}
    records = {source: store.frames.record(source) for source in sources if source >= 0}

    def is_new(label: int, row: Row) -> bool:
        record = records.get(t - (row.direction or 1))
        before = record.objects.get(label) if record else None
        if before is None or before.confidence >= DOUBTFUL:
            return True
        return row.confidence < before.confidence / 2 or bool(row.area) != bool(before.area)

    return [
        Doubt(t, i, row.confidence, row.reason, (row.y, row.x))
        for i, row in sorted(weak.items())
        if is_new(i, row)
    ]


def doubts(store: Store, after: tuple[int, int] | None, backward: bool) -> Iterator[Doubt]:
    """On up-to-date frames, in order of frame and id, from just past `after`."""
    way = -1 if backward else 1
    for t in np.flatnonzero(timeline(store).confidence < DOUBTFUL)[::way].tolist():
        if after is None or (t - after[0]) * way >= 0:
            for doubt in doubts_on(store, t)[::way]:
                if after is None or (doubt[:2] < after if backward else doubt[:2] > after):
                    yield doubt


def events(store: Store) -> list[Event]:
    """What happens between neighbouring frames that are both up to date."""
    fresh = np.append(timeline(store).status >= Status.COMPUTED, False)
    runs, mothers = spans(store), lineage(store)
    families = defaultdict(list)
    for daughter, mother in mothers.items():
        families[runs[daughter][0].start if daughter in runs else 0, mother].append(daughter)
    found = [Event(t, "divided", (mother, *young)) for (t, mother), young in families.items()]
    for label, stays in runs.items():
        if label not in mothers:
            found.append(Event(stays[0].start, "new", (label,)))
        if (stays[-1].stop, label) not in families:
            found.append(Event(stays[-1].stop, "gone", (label,)))
        found += [Event(stay.stop, "lost", (label,)) for stay in stays[:-1]]
        found += [Event(stay.start, "back again", (label,)) for stay in stays[1:]]
    touching: frozenset[tuple[int, int]] = frozenset()
    for t in np.flatnonzero(fresh).tolist():
        record = store.frames.record(t)
        found += [Event(t, "in contact", pair) for pair in record.contacts - touching]
        found += [Event(t, "blank frame", ())] * record.blank
        touching = record.contacts
    return sorted(event for event in found if fresh[event.frame] and fresh[event.frame - 1])


def objects(store: Store) -> list[ObjectSummary]:
    runs, mothers, tables = spans(store), lineage(store), store.tables
    weakest = {label: (1.0, stays[0].start) for label, stays in runs.items()}
    for t in np.flatnonzero(timeline(store).confidence < 1).tolist():
        for label, row in rows_on(store, t).items():
            if label in weakest and row.confidence < weakest[label][0]:
                weakest[label] = row.confidence, t
    return [
        ObjectSummary(
            label,
            stays[0].start,
            stays[-1].stop - 1,
            mothers.get(label),
            *weakest[label],
            tables.names.get(label, ""),
            tables.classes.get(label, ""),
        )
        for label, stays in sorted(runs.items())
    ]


def tracks(store: Store) -> tuple[Array, dict[int, list[int]]]:
    parts = [np.empty((0, 4))]
    for t in sorted(store.tables.frames.copy()):
        rows = store.frames.record(t).objects.items()
        parts.append(np.reshape([(i, t, row.y, row.x) for i, row in rows if row.area], (-1, 4)))
    points = np.concatenate(parts)
    graph = {daughter: [mother] for daughter, mother in lineage(store).items()}
    return points[np.argsort(points[:, 0], kind="stable")], graph


def provenance(store: Store, t: int) -> dict[int, str]:
    word = store.words[t]

    def source(label: int) -> str:
        if label in word.drawn:
            return "drawn"
        return "accepted" if word.all_accepted or label in word.accepted else "computed"

    return {label: source(label) for label in sorted(store.frames.record(t).present)}
