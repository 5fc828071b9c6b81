"""What the user can do to an object or a frame as a whole. Each needs a transaction."""

from collections.abc import Sequence
from dataclasses import replace

from napari_hlrf.annotation.cutting import lesser_half
from napari_hlrf.annotation.edits import contacts_in, edit, is_known, only, overlay
from napari_hlrf.annotation.lineage import ancestors, lineage, links, pin, present_on, spans
from napari_hlrf.annotation.renaming import rename
from napari_hlrf.annotation.storage.frames import rows_for
from napari_hlrf.annotation.storage.schema import FORWARD, NO_IDS, Ids, Record, Row
from napari_hlrf.annotation.store import Store
from napari_hlrf.errors import InputError
from napari_hlrf.propagation import Outcome
from napari_hlrf.vision.objects import find_objects


def require_known(store: Store, *ids: int) -> None:
    for label in ids:
        if not is_known(store, label):
            raise InputError(f"There is no object {label}.")
    if len(set(ids)) < len(ids):
        raise InputError(f"That takes two objects, and both are {ids[0]}.")


def require_on(store: Store, t: int, *ids: int) -> None:
    require_known(store, *ids)
    for label in set(ids) - store.frames.record(t).present:
        raise InputError(f"Object {label} is not on frame {t}.")


def split(store: Store, t: int, label: int) -> int:
    require_on(store, t, label)
    labels = store.frames.labels(t).copy()
    if (mask := labels == label).sum() < 2:
        raise InputError(f"Object {label} is a single pixel on frame {t}, and cannot be split.")
    (new,) = store.take_ids(1)
    labels[lesser_half(mask)] = new
    edit(store, t, labels, frozenset({label, new}), "forward")
    word = store.words[t]
    store.words.update(t, new=word.new - {new}, back=word.back - {new}, starts=word.starts | {new})
    return new


def mark_gone(store: Store, t: int, label: int) -> None:
    require_known(store, label)
    labels = store.frames.labels(t)
    edit(store, t, labels - only(labels, [label]), frozenset({label}), "forward")


def mark_division(store: Store, t: int, label: int, sister: int | None) -> tuple[int, int]:
    bodies = [label] if sister is None else [label, sister]
    require_on(store, t, *bodies)
    mother = next((i for i in bodies if spans(store)[i][0].start < t), None)
    if mother is None:
        raise InputError(f"Object {label} begins on frame {t}, so it cannot divide there.")
    daughters = list(store.take_ids(len(bodies)))
    rename(store, t, dict(zip(bodies, daughters, strict=True)))
    if sister is None:
        daughters.append(split(store, t, daughters[0]))
    store.words.update(t, starts=store.words[t].starts.union(daughters))
    for daughter in daughters:
        store.journal.put("mothers", daughter, mother)
    return daughters[0], daughters[1]


def undo_division(store: Store, label: int) -> int:
    """Of the division that made `label` or, if it has no mother, of its own last division."""
    mothers, runs = lineage(store), spans(store)
    mother = mothers.get(label, label)
    births = {daughter: runs[daughter][0].start for daughter, m in mothers.items() if m == mother}
    if not births:
        raise InputError(f"Object {label} has neither a mother nor daughters.")
    t = births.get(label, max(births.values()))
    # A sister may have come into view a frame or two later; a mother that lives on buds anew.
    lives_on = runs[mother][-1].stop > t
    daughters = [d for d, begins in births.items() if begins == t or not lives_on]
    rename(store, min(births[d] for d in daughters), dict.fromkeys(daughters, mother))
    return mother


def set_parent(store: Store, daughter: int, mother: int | None) -> None:
    require_known(store, daughter, *([mother] if mother else []))
    if mother and daughter in ancestors(links(store), mother):
        raise InputError(f"Object {mother} descends from {daughter}, so it cannot be its mother.")
    pin(store, {daughter, mother or daughter, links(store).get(daughter, daughter)})
    store.journal.put("mothers", daughter, mother or 0)


def describe(store: Store, label: int, name: str | None, category: str | None) -> None:
    require_known(store, label)
    for table, text in (("names", name), ("classes", category)):
        if text is not None:
            # A lone surrogate, as from an undecodable file name, cannot be stored.
            store.journal.put(table, label, str(text).encode(errors="replace").decode() or None)
    if store.journal.changed:
        pin(store, [label])


def accept(store: Store, frames: Sequence[int], ids: Ids | None) -> None:
    """`frames` is sorted. Those without labels are left out."""
    frames = [t for t in frames if t in store.tables.frames]
    pin(store, present_on(store, frames) if ids is None else ids)
    for t in frames:
        word, record = store.words[t], store.frames.record(t)
        if ids is None:
            store.words.update(t, all_accepted=True)
        else:
            chosen = ids.intersection(record.objects) - word.drawn - word.erased
            store.words.update(t, accepted=word.accepted | chosen)
        store.frames.rate(t, record)
    if frames and ids is None:
        store.plan.release(frames)


def unaccept(store: Store, frames: Sequence[int]) -> None:
    for t in store.tables.words.keys() & frames:
        store.words.update(t, all_accepted=False, accepted=NO_IDS)
        store.frames.rate(t, store.frames.record(t))


def adopt(store: Store, t: int, outcome: Outcome) -> None:
    """Store labels from elsewhere as a computed frame. The user's word on it stays."""
    word, old, labels = store.words[t], store.frames.record(t), outcome.labels
    store.journal.put("extras", "adopted", True)
    if word.closed:
        return
    if spoken := word.standing | word.erased | store.barred(t, FORWARD):
        labels = overlay(labels, only(store.frames.labels(t), word.standing), spoken)
    objects = find_objects(labels)
    before = store.frames.record(t - 1).objects if t else {}
    judged = {
        int(i): Row(0, *before.get(i, (0, 0.0, 0.0))[1:3], round(float(sure), 3), why)
        for i, (sure, why) in outcome.verdicts.items()
        if i not in spoken
    }
    record = Record(judged | rows_for(objects, judged), blank=outcome.blank)
    pairs = contacts_in(labels) | {p for p in outcome.contacts if record.present.issuperset(p)}
    store.frames.put(t, labels, replace(record, contacts=pairs), old)
    store.use_ids(int(objects.ids.max(initial=0)))
    store.plan.release([t])
