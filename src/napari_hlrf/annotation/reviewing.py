"""An annotation's account of itself: what is done, what is doubtful, and what happened."""

from collections.abc import Iterator

from napari_hlrf.annotation import review
from napari_hlrf.annotation.results import Results
from napari_hlrf.annotation.review import Doubt, Event, ObjectSummary, Status, Timeline
from napari_hlrf.propagation import Verdict
from napari_hlrf.vision.types import Array


class Reviewing(Results):
    """The part of `Annotation` for review. A method computes only where it says so."""

    def status(self, t: int) -> Status:
        return review.status(self._store, self._frame_number(t))

    def timeline(self) -> Timeline:
        """Every frame's status, whether it is a keyframe, and its lowest confidence."""
        return review.timeline(self._store)

    @property
    def accepted(self) -> list[int]:
        """The frames that are accepted as a whole."""
        return sorted(t for t, w in self._store.tables.words.copy().items() if w.all_accepted)

    @property
    def names(self) -> dict[int, str]:
        return self._store.tables.names.copy()

    @property
    def categories(self) -> dict[int, str]:
        """The objects' classes."""
        return self._store.tables.classes.copy()

    def confidence(self, t: int) -> dict[int, float]:
        """{id: 0 to 1} for the objects on frame `t`, which is computed if need be."""
        rows = review.rows_on(self._store, self._fresh(t))
        return {label: row.confidence for label, row in sorted(rows.items()) if row.area}

    def verdicts(self, t: int) -> dict[int, Verdict]:
        """As `confidence`, with the reasons, and with the objects that were lost on this frame."""
        rows = review.rows_on(self._store, self._fresh(t))
        return {label: Verdict(row.confidence, row.reason) for label, row in sorted(rows.items())}

    def provenance(self, t: int) -> dict[int, str]:
        """{id: "drawn", "accepted" or "computed"} for frame `t`, which is computed if need be."""
        return review.provenance(self._store, self._fresh(t))

    def locate(self, t: int, id: int) -> tuple[float, float] | None:
        """The (y, x) of an object on the stored frame `t`, or None if it is not there."""
        row = self._store.frames.record(self._frame_number(t)).objects.get(id)
        return (row.y, row.x) if row and row.area else None

    def doubts(self) -> Iterator[Doubt]:
        """Where objects become doubtful, in order of frame and id. Stale frames are left out."""
        self._store.require_open()
        return review.doubts(self._store, None, backward=False)

    def next_doubt(
        self, after: tuple[int, int] | None = None, *, backward: bool = False
    ) -> Doubt | None:
        """The first of `doubts` past the place `after`, which is (frame, id)."""
        self._store.require_open()
        return next(review.doubts(self._store, after, backward), None)

    def events(self) -> list[Event]:
        """Objects that are new, divided, in contact, lost, back again or gone; blank frames."""
        self._store.require_open()
        return review.events(self._store)

    def objects(self) -> list[ObjectSummary]:
        """A row for each object on the stored frames."""
        self._store.require_open()
        return review.objects(self._store)

    def tracks(self) -> tuple[Array, dict[int, list[int]]]:
        """For napari's Tracks layer: rows of (id, t, y, x), and {daughter: [mother]}."""
        self._store.require_open()
        return review.tracks(self._store)

    def _fresh(self, t: int) -> int:
        self._store.require_open()
        t = self._frame_number(t)
        self._bring_up_to_date(t)
        return t
