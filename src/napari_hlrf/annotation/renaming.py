"""Giving objects other ids from some frame on, in the labels, the keyframes and the lineage."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from napari_hlrf.annotation.edits import ids_in, write_word
from napari_hlrf.annotation.lineage import ancestors, links, pin, spans
from napari_hlrf.annotation.storage.frames import rows_for
from napari_hlrf.annotation.storage.schema import BACKWARD, Ids
from napari_hlrf.annotation.store import Store
from napari_hlrf.vision.objects import find_objects, relabel
from napari_hlrf.vision.types import Labels


def rename(store: Store, t: int, new_ids: Mapping[int, int]) -> None:
    """Apply {old id: new id} from frame `t` on. A new id of 0 removes the object.

    Nothing is recomputed. The first frame of each change becomes the user's word, so that a rerun
    does not bring the old ids back.
    """
    involved = frozenset({*new_ids, *new_ids.values()} - {0})
    runs, mothers = spans(store), links(store)
    family = [pair for pair in mothers.items() if involved.intersection(pair)]
    pin(store, involved.union(*family))
    stays = {i: [run for run in runs.get(i, ()) if run.stop > t] for i in new_ids}
    frames = {f for label in new_ids for run in stays[label] for f in run}
    frames.update(*map(store.words.frames_of, new_ids))
    for frame in sorted(f for f in frames if f >= t):
        _rename_on(store, frame, new_ids)

    said = {t: set(new_ids)}
    for label, new in new_ids.items():
        if new and stays[label]:
            said.setdefault(max(stays[label][0].start, t), set()).add(new)
    for frame, ids in said.items():
        write_word(store, frame, store.frames.labels(frame), frozenset(ids))
    if t:
        _hold_what_ran_backward(store, t - 1, involved)
    store.plan.widen(involved)
    firsts = {label: stay[0].start for label, stay in runs.items()}
    _relink(store, t, new_ids, dict(family), firsts)


def _rename_on(store: Store, t: int, new_ids: Mapping[int, int]) -> None:
    def renamed(ids: Iterable[int]) -> Ids:
        return frozenset(new_ids.get(i, i) for i in ids) - {0}

    frames, word, old = store.frames, store.words[t], store.frames.record(t)
    labels = _relabelled(frames.labels(t), new_ids)
    # Of rows that become one, that of an object in view with the least confidence comes last.
    ordered = sorted(old.objects.items(), key=lambda row: (row[1].area > 0, -row[1].confidence))
    known = {new: row for i, row in ordered if (new := new_ids.get(i, i))}
    lost = {i: row for i, row in known.items() if not row.area}
    pairs = (sorted(renamed(pair)) for pair in old.contacts)
    contacts = frozenset((pair[0], pair[1]) for pair in pairs if len(pair) == 2)
    record = replace(old, objects=lost | rows_for(find_objects(labels), known), contacts=contacts)

    checksum = word.checksum
    if word.order:
        edited, replaced = frames.read("edits", t), frames.read("replaced", t)
        checksum = frames.put_edit(t, _relabelled(edited, new_ids), _relabelled(replaced, new_ids))
    is_swap = set(new_ids) == set(new_ids.values())
    # That one part of a merged object is absent says nothing of a part that is yet to be computed.
    erased = word.erased if is_swap or not store.plan.covers(t) else word.erased - set(new_ids)
    beginnings = frozenset() if is_swap else frozenset(new_ids)
    store.words.update(
        t,
        drawn=renamed(word.drawn),
        erased=renamed(erased) - record.present,
        accepted=renamed(word.accepted),
        held=renamed(word.held),
        new=renamed(word.new - beginnings),
        back=renamed(word.back - beginnings),
        starts=renamed(word.starts - beginnings),
        checksum=checksum,
    )
    frames.put(t, labels, record, old)


def _relabelled(labels: Labels, new_ids: Mapping[int, int]) -> Labels:
    old = sorted(ids_in(labels))
    new = [new_ids.get(label, label) for label in old]
    return relabel(labels, np.array(old, np.uint32), np.array(new, np.uint32))


def _hold_what_ran_backward(store: Store, t: int, ids: Ids) -> None:
    """Or else a rerun would carry the new ids back past the frame of the change."""
    record = store.frames.record(t)
    held = {i for i in ids & record.present if record.objects[i].direction == BACKWARD}
    store.words.update(t, held=store.words[t].held | held)


def _relink(
    store: Store,
    t: int,
    new_ids: Mapping[int, int],
    family: Mapping[int, int],
    firsts: Mapping[int, int],
) -> None:
    """A link follows the pixels: the daughter's as she begins, and the mother's just before."""
    for daughter in family:
        store.journal.put("mothers", daughter, None)
    for daughter, mother in family.items():
        begins = firsts.get(daughter, t)
        heir = new_ids.get(daughter, daughter) if begins >= t else daughter
        mother = new_ids.get(mother, mother) if begins > t else mother
        is_beginning = heir == daughter or spans(store).get(heir, [range(0)])[0].start == begins
        if heir and mother and is_beginning and heir not in ancestors(links(store), mother):
            store.journal.put("mothers", heir, mother)
