"""On which frames each object is, and who its mother is."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from napari_hlrf.annotation.storage.schema import BACKWARD, FORWARD, Birth, Ids
from napari_hlrf.annotation.store import Store


def spans(store: Store) -> Mapping[int, list[range]]:
    """For each stored object, the runs of frames that it is on."""
    return store.journal.derived(_spans, "turns")


def links(store: Store) -> Mapping[int, int]:
    """{daughter: mother}, whether or not both are on a frame at present."""
    return store.journal.derived(_links, "births", "mothers")


def lineage(store: Store) -> dict[int, int]:
    present = spans(store)
    return {d: m for d, m in sorted(links(store).items()) if d in present and m in present}


def ancestors(mothers: Mapping[int, int], label: int) -> Iterator[int]:
    """`label`, its mother, and so on."""
    seen = set()
    while label and label not in seen:
        seen.add(label)
        yield label
        label = mothers.get(label, 0)


def present_on(store: Store, frames: Sequence[int]) -> Ids:
    """The objects that are on any of the sorted `frames`."""
    return frozenset(
        label
        for label, runs in spans(store).items()
        if any(bisect_left(frames, run.start) < bisect_left(frames, run.stop) for run in runs)
    )


def pin(store: Store, ids: Iterable[int]) -> None:
    """Keep the ids that the method gave these objects and their forebears through every rerun.

    A rerun hands out fresh ids. Once the user has built on one, by an edit or a name, its birth
    becomes part of their word.
    """
    births = store.tables.births
    waiting = [label for label in ids if label in births]
    while waiting:
        label = waiting.pop()
        if (birth := births.get(label)) is None:
            continue
        born = {i for i, other in births.items() if other == birth} if birth.sources else {label}
        for i in born:
            store.journal.put("births", i, None)
        _hold(store, birth.frame, born)
        if birth.sources:
            is_forward = birth.direction == FORWARD
            (mother,), daughters = (birth.sources, born) if is_forward else (born, birth.sources)
            _hold_division(store, birth.frame + (not is_forward), mother, set(daughters))
        waiting += birth.sources


def _hold(store: Store, t: int, ids: set[int]) -> Ids:
    present = store.frames.record(t).present
    store.words.update(t, held=store.words[t].held | ids & present)
    return present


def _hold_division(store: Store, t: int, mother: int, daughters: set[int]) -> None:
    present, word = _hold(store, t, daughters), store.words[t]
    if daughters & present:
        erased = word.erased | {mother} - present
        store.words.update(t, starts=word.starts | daughters & present, erased=erased)
    for daughter in daughters - store.tables.mothers.keys():
        store.journal.put("mothers", daughter, mother)


def _spans(turns: Mapping[int, Ids]) -> dict[int, list[range]]:
    edges = defaultdict(list)
    for t in sorted(turns):
        for label in turns[t]:
            edges[label].append(t)
    # Another thread may be between the two entries of one change: an odd edge is left out.
    return {i: list(map(range, at[::2], at[1::2])) for i, at in edges.items() if len(at) > 1}


def _links(births: Mapping[int, Birth], mothers: Mapping[int, int]) -> dict[int, int]:
    found: dict[int, int] = {}
    for label, birth in births.items():
        for source in birth.sources:
            found |= {source: label} if birth.direction == BACKWARD else {label: source}
    return {daughter: mother for daughter, mother in (found | dict(mothers)).items() if mother}
