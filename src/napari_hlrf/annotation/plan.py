"""What is out of date, and in which order it is redone.

The result is always that of finishing the sweeps one after another, by rank. Steps are taken out
of that order only where it makes no difference, so labels do not depend on the order of reading.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from napari_hlrf.annotation.storage.journal import Journal
from napari_hlrf.annotation.storage.schema import FORWARD, Claim, Ids, Sweep

ID_LIMIT = 2**32


class Plan:
    def __init__(self, journal: Journal) -> None:
        self._journal, self.sweeps = journal, journal.tables.sweeps

    def covers(self, t: int) -> bool:
        return any(t in sweep.frames for sweep in self.sweeps.copy().values())

    def steps_left(self, frames: range) -> int:
        """How many steps bring `frames` up to date, not counting those that others wait for."""
        return sum(
            min(s.frames.stop, frames.stop) - s.target
            if s.direction == FORWARD
            else s.target + 1 - max(s.frames.start, frames.start)
            for s in self.sweeps.copy().values()
            if _overlap(s.frames, frames)
        )

    def next_sweep(self, frames: range, focus: int | None = None) -> int | None:
        """The sweep whose next step brings `frames` closer to done, those at `focus` first."""

        def urgency(key: int) -> tuple[int, int, int]:
            span = self.sweeps[key].frames
            distance = 0 if focus is None else max(span.start - focus, focus - span[-1], 0)
            return distance, self.sweeps[key].rank, key

        wanted = [key for key, sweep in self.sweeps.items() if _overlap(sweep.frames, frames)]
        if not wanted:
            return None
        key = min(wanted, key=urgency)
        while (earlier := self._waits_for(self.sweeps[key])) is not None:
            key = earlier
        return key

    def add(self, direction: int, claims: Iterable[Claim], closed: Sequence[int]) -> None:
        """Mark frames as out of date, except the `closed` ones, which are sorted."""
        for group in _groups(piece for claim in claims for piece in _without(claim, closed)):
            rank = 1 + max((sweep.rank for sweep in self.sweeps.values()), default=0)
            new = Sweep(rank, 1 if direction == FORWARD else -1, group)
            later: list[Sweep] = []
            for key, old in sorted(self.sweeps.items(), key=lambda item: -item[1].rank):
                joins = old.direction == direction and _overlap(old.frames, _padded(new.frames))
                if joins and not any(_interfere(old, other) for other in later):
                    new = replace(new, claims=_groups(old.claims + new.claims)[0])
                    self._journal.put("sweeps", key, None)
                else:
                    later.append(old)
            self._insert(new)

    def release(self, frames: Sequence[int], ids: Ids | None = None) -> None:
        """Take sorted `frames` out of the claims that want no more than `ids` of them."""
        for key, sweep in list(self.sweeps.items()):
            if _overlap(sweep.frames, range(frames[0], frames[-1] + 1)):
                pieces: list[Claim] = []
                for claim in sweep.claims:
                    is_met = ids is None or (claim.ids is not None and claim.ids <= ids)
                    pieces += _without(claim, frames) if is_met else [claim]
                self._journal.put("sweeps", key, None)
                for group in _groups(pieces):
                    self._insert(replace(sweep, claims=group))

    def widen(self, ids: Ids) -> None:
        """Where one of `ids` is out of date, all of them now are."""
        for key, sweep in list(self.sweeps.items()):
            claims = [
                replace(c, ids=c.ids | ids) if c.ids and c.ids & ids else c for c in sweep.claims
            ]
            self._journal.put("sweeps", key, replace(sweep, claims=tuple(claims)))

    def advance(self, key: int, joiners: Ids, highest_born: int) -> None:
        """A step is done. The `joiners` are redone too, as far as the objects that they joined."""
        sweep = self.sweeps[key]
        claims, t = list(sweep.claims), sweep.target
        named = [claim for claim in sweep.claims_on(t) if claim.ids is not None]
        joiners = joiners.difference(*(claim.ids or () for claim in named))
        if joiners and named:
            claims.append(replace(max(named, key=lambda c: c.stop - c.start), ids=joiners))
        groups = _groups(piece for claim in claims for piece in _without(claim, [t]))
        taken = len(range(sweep.next_id, highest_born + 1, sweep.stride))
        next_id = sweep.next_id + taken * sweep.stride
        rest = replace(sweep, claims=groups[0], next_id=next_id) if groups else None
        self._journal.put("sweeps", key, rest)

    def deal_ids(self) -> None:
        """Give each sweep its own share of the unused ids, so that none depends on another."""
        first = self._journal.tables.counters.get("highest", 0) + 1
        for offset, key in enumerate(sorted(self.sweeps)):
            dealt = replace(self.sweeps[key], next_id=first + offset, stride=len(self.sweeps))
            self._journal.put("sweeps", key, dealt)
        self._journal.put("counters", "dealt", 1)

    def _insert(self, sweep: Sweep) -> None:
        self._journal.put("sweeps", max(self.sweeps, default=0) + 1, sweep)

    def _waits_for(self, sweep: Sweep) -> int | None:
        """An earlier sweep that has yet to write what this step reads, or read what it writes."""
        for key, other in self.sweeps.items():
            if other.rank < sweep.rank and (
                sweep.source in other.frames or sweep.target in _reach(other)
            ):
                return key
        return None


def _overlap(a: range, b: range) -> bool:
    return max(a.start, b.start) < min(a.stop, b.stop)


def _padded(frames: range) -> range:
    return range(frames.start - 1, frames.stop + 1)


def _reach(sweep: Sweep) -> range:
    """The frames that a sweep reads or writes."""
    return range(min(sweep.frames.start, sweep.source), max(sweep.frames.stop, sweep.source + 1))


def _interfere(a: Sweep, b: Sweep) -> bool:
    return _overlap(a.frames, _reach(b)) or _overlap(b.frames, _reach(a))


def _without(claim: Claim, frames: Sequence[int]) -> Iterator[Claim]:
    start = claim.start
    inside = frames[bisect_left(frames, start) : bisect_left(frames, claim.stop)]
    for stop in (*inside, claim.stop):
        if start < stop:
            yield replace(claim, start=start, stop=stop)
        start = stop + 1


def _groups(claims: Iterable[Claim]) -> list[tuple[Claim, ...]]:
    """The claims in runs without a gap, with those that differ only in their ids made one."""
    merged: dict[tuple[int, int, bool, bool, bool], Claim] = {}
    for claim in claims:
        key = claim.start, claim.stop, claim.ids is None, claim.gentle, claim.exact
        if claim.ids is not None and key in merged:
            claim = replace(claim, ids=claim.ids.union(merged[key].ids or ()))
        merged[key] = claim
    groups: list[list[Claim]] = []
    stop = -1
    for _, claim in sorted(merged.items()):
        if claim.start > stop:
            groups.append([])
        groups[-1].append(claim)
        stop = max(stop, claim.stop)
    return [tuple(group) for group in groups]
