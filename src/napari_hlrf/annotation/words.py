"""The user's word, looked up by object."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from napari_hlrf.annotation.storage.journal import Journal
from napari_hlrf.annotation.storage.schema import BACKWARD, FORWARD, Ids, Word

SILENCE = Word()


class Words:
    """An index of the `words` table. It catches up by itself, at the cost of what has changed."""

    def __init__(self, journal: Journal) -> None:
        self._journal, self._table = journal, journal.tables.words
        self._version = -1
        self._indexed: dict[int, Word] = {}
        self._frames: defaultdict[int, list[int]] = defaultdict(list)
        """For each id, the frames on which it stands or is erased."""
        self._ever_barred: set[int] = set()
        self._closed: list[int] = []
        self._reaches: dict[int, tuple[int, int]] = {}
        """For each id, the first and the last frame on which it stands."""

    def __getitem__(self, t: int) -> Word:
        return self._table.get(t, SILENCE)

    def update(self, t: int, **changes: Any) -> None:
        word = replace(self[t], **changes)
        self._journal.put("words", t, None if word == SILENCE else word)

    @property
    def closed(self) -> list[int]:
        """The frames that runs leave alone, sorted."""
        self._catch_up()
        return self._closed

    def has_placed(self, label: int) -> bool:
        """Whether the user has drawn or kept this id anywhere."""
        self._catch_up()
        return label in self._reaches

    def frames_of(self, label: int) -> list[int]:
        """The frames with a word on this object, sorted."""
        self._catch_up()
        return list(self._frames.get(label, ()))

    def placed_past(self, t: int, direction: int) -> Ids:
        """The ids that the user has drawn or kept on some frame past `t`."""
        self._catch_up()
        end = direction == FORWARD
        return frozenset(i for i, at in self._reaches.items() if (at[end] - t) * direction > 0)

    def next_frame(self, label: int, t: int, direction: int) -> int | None:
        """The nearest frame past `t` with a word on this object."""
        self._catch_up()
        return _past(self._frames.get(label, []), t, direction)

    def next_closed(self, t: int, direction: int) -> int | None:
        return _past(self.closed, t, direction)

    def placed_before(self, t: int) -> Ids:
        """The ids that the user's last word before frame `t` left in view."""
        self._catch_up()
        last = {label: _past(frames, t, BACKWARD) for label, frames in self._frames.items()}
        return frozenset(i for i, at in last.items() if at is not None and i not in self[at].erased)

    def erased(self, t: int, direction: int) -> Ids:
        """The ids that are absent from frame `t` by an edit there, or on the way to it."""
        self._catch_up()
        return frozenset(i for i in self._ever_barred if self._is_barred(i, t, direction))

    def _is_barred(self, label: int, t: int, direction: int) -> bool:
        frames = self._frames[label]
        place = bisect_right(frames, t)
        before = self[frames[place - 1]] if place else SILENCE
        after = self[frames[place]] if place < len(frames) else SILENCE
        if place and frames[place - 1] == t:
            return label in before.erased
        if direction == BACKWARD and label in after.back:
            if label in after.erased:
                return True
            if after.order > before.order:  # painted again since, and asked to act backward
                return False
        return label in before.erased if place else label in after.starts

    def _catch_up(self) -> None:
        if self._version == self._journal.versions["words"]:
            return
        self._version = self._journal.versions["words"]
        changed = [t for t, word in self._table.items() if self._indexed.get(t) is not word]
        touched: set[int] = set()
        for t in (*changed, *self._indexed.keys() - self._table.keys()):
            old, new = self._indexed.get(t, SILENCE), self[t]
            touched |= old.standing | new.standing
            for label in old.standing | old.erased:
                del self._frames[label][bisect_left(self._frames[label], t)]
            for label in new.standing | new.erased:
                insort(self._frames[label], t)
            self._ever_barred |= new.erased | new.starts
            if old.closed:
                del self._closed[bisect_left(self._closed, t)]
            if new.closed:
                insort(self._closed, t)
        self._indexed = self._table.copy()
        for label in touched:
            self._reaches.pop(label, None)
            frames = self._frames[label]
            if (first := self._first_standing(label, frames)) is not None:
                self._reaches[label] = first, self._first_standing(label, reversed(frames)) or first

    def _first_standing(self, label: int, frames: Iterable[int]) -> int | None:
        return next((t for t in frames if label not in self[t].erased), None)


def _past(frames: list[int], t: int, direction: int) -> int | None:
    place = bisect_right(frames, t) if direction == FORWARD else bisect_left(frames, t) - 1
    return frames[place] if 0 <= place < len(frames) else None
