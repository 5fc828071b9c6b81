"""Which frames an edit or a rerun makes out of date."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from napari_hlrf.annotation.lineage import pin, spans
from napari_hlrf.annotation.storage.schema import BACKWARD, FORWARD, NO_IDS, Claim, Ids
from napari_hlrf.annotation.store import Store


def has_adopted(store: Store) -> bool:
    return "adopted" in store.tables.extras


def spread_first_labels(store: Store, t: int) -> None:
    """Everything is to be computed from frame `t`, except what was adopted ready-made."""
    done = [t, *store.tables.frames] if has_adopted(store) else [t]
    _add(store, FORWARD, [Claim(max(done) + 1, store.length, gentle=True)])
    _add(store, BACKWARD, [Claim(0, min(done), gentle=True)])


def outdate(store: Store, t: int, direction: int, ids: Iterable[int], *, share: bool) -> None:
    """Outdate each object from frame `t` up to its next keyframe.

    With `share`, a keyframe that acts this way too keeps the frames that are nearer to it.
    """
    words, closed = store.words, store.words.next_closed(t, direction)
    by_end = defaultdict(set)
    for label in ids:
        stops = [s for s in (words.next_frame(label, t, direction), closed) if s is not None]
        end = min(stops, key=lambda s: abs(s - t), default=_beyond(store, direction))
        acting = words[end].drawn & words[end].back if direction == FORWARD else words[end].drawn
        by_end[_halfway(t, end) if share and label in acting else end].add(label)
    _add(store, direction, [_between(t, end, frozenset(ids)) for end, ids in by_end.items()])


def outdate_all(store: Store, t: int, direction: int, how: Literal["gently", "halfway"]) -> None:
    """Outdate every object, newcomers included, from a frame that the user has drawn whole."""
    end = store.words.next_closed(t, direction)
    if end is None:
        end = _beyond(store, direction)
    elif how == "halfway":
        end = _halfway(t, end)
    _add(store, direction, [_between(t, end, None, gentle=how == "gently")])


def rerun(store: Store, ids: Ids | None, frames: range, direction: int | None) -> None:
    """Outdate what the user asks for. With no direction, each object keeps the one that it had."""
    if not store.tables.frames:
        return
    for outside in (frames.start - 1, frames.stop):  # tracks must go on past the range's ends
        if 0 <= outside < store.length:
            pin(store, store.frames.record(outside).present & _newborn(store, frames))

    def claim(way: int, start: int, stop: int, which: Ids | None) -> None:
        if ids is not None:
            which = ids if which is None else which & ids
        start, stop = max(start, frames.start), min(stop, frames.stop)
        if which != NO_IDS:
            _add(store, way, [Claim(start, stop, which, gentle=direction is None, exact=True)])

    if direction is not None:
        claim(direction, int(direction == FORWARD), store.length - (direction == BACKWARD), None)
        return
    edits = {t: word for t, word in store.tables.words.items() if word.order}
    origin = min(edits, key=lambda t: edits[t].order, default=min(store.tables.frames))
    claim(FORWARD, origin + 1, store.length, None)
    claim(BACKWARD, 0, origin, None)
    if later := {t: word.back for t, word in edits.items() if t > origin and word.back}:
        claim(BACKWARD, origin, max(later), NO_IDS.union(*later.values()))
    if earlier := {t: word.drawn for t, word in edits.items() if t < origin}:
        claim(FORWARD, min(earlier) + 1, origin + 1, NO_IDS.union(*earlier.values()))


def _newborn(store: Store, frames: range) -> Ids:
    births = store.tables.births
    return frozenset(i for i in spans(store) if i in births and births[i].frame in frames)


def _add(store: Store, direction: int, claims: list[Claim]) -> None:
    store.plan.add(direction, claims, store.words.closed)


def _beyond(store: Store, direction: int) -> int:
    return store.length if direction == FORWARD else -1


def _halfway(t: int, other: int) -> int:
    """The first frame from `t` that belongs to `other`. The earlier keyframe gets the middle."""
    return (t + other) // 2 + (other > t)


def _between(a: int, b: int, ids: Ids | None, *, gentle: bool = False) -> Claim:
    return Claim(min(a, b) + 1, max(a, b), ids, gentle)
