"""Putting right, on opening, what a power cut or a stray deletion has done to a project."""

import os
import re
import warnings
from itertools import groupby
from pathlib import Path

import numpy as np

from napari_hlrf.annotation import outdating
from napari_hlrf.annotation.edits import contacts_in
from napari_hlrf.annotation.storage.frames import rows_for
from napari_hlrf.annotation.storage.layout import JOURNAL, Kind, damaged, place
from napari_hlrf.annotation.storage.schema import NO_IDS, Ids, Record, Row
from napari_hlrf.annotation.store import Store
from napari_hlrf.errors import ProjectError
from napari_hlrf.vision.objects import find_objects


class MendedWarning(UserWarning):
    """Files of a project were missing. What they held is restored or will be computed again."""


def mend(store: Store) -> None:
    """Keyframes are stored twice, and all else can be computed again."""
    folder, tables = store.journal.folder, store.tables
    labels, records, edits, replaced = (
        _survivors(folder, kind) for kind in ("labels", "record", "edits", "replaced")
    )
    keyframes = {t for t, word in tables.words.items() if word.order}
    if edits - keyframes:
        raise ProjectError(
            f"{damaged(folder / JOURNAL)} The keyframes are still in {folder / 'edits.zarr'}."
        )
    for t in sorted(keyframes - labels - edits):
        raise damaged(folder / place("edits", t))
    lost = tables.frames.keys() - (labels & records)
    # Steps are not flushed one by one, so their files may be ahead of the journal.
    ahead = {t for t in (labels | records) - tables.frames.keys() if t < store.length}
    recomputed = tables.frames.keys() - lost if store.journal.was_interrupted else set()
    recomputed = {t for t in recomputed if store.plan.covers(t)}
    on_record = _present_by_journal(store, lost | recomputed)
    with store.action(None):
        for t in keyframes - (edits & replaced):
            edited = store.frames.read("edits" if t in edits else "labels", t)
            store.words.update(t, checksum=store.frames.put_edit(t, edited, edited))
        for t in ahead:
            store.frames.remove(t)
        for t in recomputed:
            store.frames.turn(t, on_record[t] ^ store.frames.record(t).present)
        for t in lost:
            _restore(store, t, on_record[t], has_labels=t in labels)
        for _, run in groupby(enumerate(sorted(lost - labels)), lambda pair: pair[1] - pair[0]):
            frames = [t for _, t in run]
            outdating.rerun(store, None, range(frames[0], frames[-1] + 1), None)
    if lost - labels:
        warnings.warn(
            f"{folder.name} has lost the labels of {len(lost - labels)} frame(s), from frame "
            f"{min(lost - labels)}. What was painted is restored, and the rest is to be run again.",
            MendedWarning,
            stacklevel=2,
        )


def _restore(store: Store, t: int, on_record: Ids, *, has_labels: bool) -> None:
    word = store.words[t]
    if has_labels or word.order:
        labels = store.frames.read("labels" if has_labels else "edits", t)
    else:
        labels = np.zeros(store.manifest.shape[1:], np.uint32)
    if not has_labels:
        store.words.update(t, all_accepted=False, accepted=NO_IDS, held=NO_IDS)
    record = Record(rows_for(find_objects(labels), {}), contacts_in(labels))
    store.frames.put(t, labels, record, Record(dict.fromkeys(on_record, Row(1, 0, 0))))


def _survivors(folder: Path, kind: Kind) -> set[int]:
    """The frames that have a file of this kind with something in it."""
    before, after = place(kind, -1).split("-1")
    directory, _, prefix = before.partition("/")
    name = re.compile(f"{re.escape(prefix)}(0|[1-9][0-9]*){re.escape(after)}")
    try:
        with os.scandir(folder / directory) as entries:
            found = ((name.fullmatch(entry.name), entry) for entry in entries)
            return {int(match[1]) for match, entry in found if match and entry.stat().st_size}
    except OSError as error:
        raise damaged(folder / directory) from error


def _present_by_journal(store: Store, frames: set[int]) -> dict[int, Ids]:
    present, found = NO_IDS, {}
    for t in sorted(frames | store.tables.turns.keys()):
        present ^= store.tables.turns.get(t, NO_IDS)
        found[t] = present
    return found
