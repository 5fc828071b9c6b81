"""The rules of editing: what a change to one frame says, and what follows from it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

import numpy as np

from napari_hlrf.annotation import outdating
from napari_hlrf.annotation.lineage import pin, spans
from napari_hlrf.annotation.storage.frames import rows_for
from napari_hlrf.annotation.storage.schema import BACKWARD, FORWARD, NO_IDS, Ids, Record, Word
from napari_hlrf.annotation.store import Store
from napari_hlrf.errors import InputError
from napari_hlrf.vision.objects import find_objects, relabel, touching_pairs
from napari_hlrf.vision.types import Labels

Direction = Literal["forward", "backward", "both"]


def ids_in(labels: Labels) -> Ids:
    return frozenset(find_objects(labels).ids.tolist())


def only(labels: Labels, ids: Iterable[int]) -> Labels:
    chosen = np.fromiter(ids, np.uint32)
    return relabel(labels, chosen, chosen)


def overlay(under: Labels, over: Labels, ids: Ids) -> Labels:
    """`under`, with the objects `ids` as `over` has them."""
    result, chosen = under - only(under, ids), only(over, ids)
    np.copyto(result, chosen, where=chosen != 0)
    return result


def differing(a: Labels, b: Labels) -> Ids:
    changed = a != b
    return ids_in(a * changed) | ids_in(b * changed)


def contacts_in(labels: Labels) -> frozenset[tuple[int, int]]:
    return frozenset((a, b) for a, b in touching_pairs(labels).tolist())


def is_known(store: Store, label: int) -> bool:
    return label in store.tables.births or store.words.has_placed(label) or label in spans(store)


def has_edits(store: Store) -> bool:
    return any(word.order for word in store.tables.words.copy().values())


def edit(store: Store, t: int, labels: Labels, ids: Ids | None, direction: Direction) -> None:
    """Make `labels` frame `t`. The objects `ids`, or all of it, become the user's word."""
    old, shown = store.words[t], store.frames.record(t).present
    changed = differing(store.frames.labels(t), labels)
    said = old.drawn | old.erased
    is_said = old.all_drawn if ids is None else ids <= said
    is_asked = direction == "forward" or (old.drawn if ids is None else ids) <= old.back
    if is_said and is_asked and not changed:
        return
    is_first = not has_edits(store)
    if is_first and not shown and not changed:
        raise InputError("The labels are empty. Paint at least one object.")
    write_word(store, t, labels, ids, assume_erased=direction == "forward")

    word = store.words[t]
    touched = (changed | (ids or NO_IDS) - said) & word.drawn | word.erased - old.erased
    asked = NO_IDS if direction == "forward" else word.drawn if ids is None else ids
    back = (word.back | asked) - word.starts
    store.words.update(t, back=back)
    if is_first:
        outdating.spread_first_labels(store, t)
        if not outdating.has_adopted(store):
            return

    fresh = word.new - old.new
    forward = fresh if direction == "backward" else touched
    backward = (asked | touched & back | old.back ^ back | old.starts ^ word.starts) - (
        fresh & word.starts
    )
    is_remade = ids is None and not is_first and word.drawn <= changed
    outdating.outdate(store, t, FORWARD, forward, share=direction == "both")
    if is_remade and direction == "forward":
        outdating.outdate_all(store, t, FORWARD, "gently")
    outdating.outdate(store, t, BACKWARD, backward, share=direction != "backward")
    if ids is None and direction == "both" and not is_first:
        outdating.outdate_all(store, t, BACKWARD, "halfway")
    elif is_remade and word.order == 1:
        outdating.outdate_all(store, t, BACKWARD, "gently")


def write_word(
    store: Store, t: int, labels: Labels, ids: Ids | None, *, assume_erased: bool = False
) -> None:
    """Store an edit without outdating anything."""
    frames, words = store.frames, store.words
    stored, record = frames.labels(t), frames.record(t)
    objects = find_objects(labels)
    present = frozenset(objects.ids.tolist())
    said = (present if ids is None else ids) | record.present - present
    if ids is None and assume_erased and store.plan.covers(t):
        said |= words.placed_before(t)
    new = {i for i in said & present - record.present if not is_known(store, i)}
    pin(store, said & present)

    old, replaced = words[t], stored
    if old.order:
        earlier, found = frames.read("edits", t), frames.read("replaced", t)
        replaced = np.where(earlier != found, found, stored)
    word = replace(
        old,
        drawn=(old.drawn | said) & present,
        erased=(old.erased | said) - present,
        accepted=old.accepted - said,
        held=old.held & present,
        new=old.new | new,
        all_drawn=old.all_drawn or ids is None,
        order=old.order or 1 + max((w.order for w in store.tables.words.values()), default=0),
        checksum=frames.put_edit(t, labels, replaced),
    )
    store.journal.put("words", t, _with_origins(store, word, labels, replaced))
    store.use_ids(max(said | present, default=0))
    store.plan.release([t], None if word.closed else word.standing | word.erased)

    kept = {i: row for i, row in record.objects.items() if i not in said}
    rows = {i: row for i, row in kept.items() if not row.area} | rows_for(objects, kept)
    contacts = contacts_in(labels) | {pair for pair in record.contacts if said.isdisjoint(pair)}
    frames.put(t, labels, Record(rows, contacts, record.blank, record.states), record)


def _with_origins(store: Store, word: Word, labels: Labels, replaced: Labels) -> Word:
    """Tell from the ground that each new id was painted on where it comes from."""
    new = word.new & word.drawn
    if not new:
        return word
    covered = (labels != 0) & (replaced != 0)
    over, under = labels[covered], replaced[covered]
    areas = find_objects(labels)
    heirs, unlabelled = defaultdict(set), set()
    for label, area in zip(areas.ids.tolist(), areas.areas.tolist(), strict=True):
        if label in new:
            ground, counts = np.unique(under[over == label], return_counts=True)
            if 2 * counts.sum() < area:
                unlabelled.add(label)
            removed = [
                (n, i) for n, i in zip(counts, ground.tolist(), strict=True) if i in word.erased
            ]
            if removed:
                heirs[max(removed)[1]].add(label)
    mothers = {d: m for m, daughters in heirs.items() if len(daughters) > 1 for d in daughters}
    for label in new & word.starts ^ mothers.keys():
        store.journal.put("mothers", label, mothers.get(label))
    starts = word.starts - new | mothers.keys()
    return replace(
        word, starts=frozenset(starts), back=frozenset((word.back | unlabelled) - starts)
    )
