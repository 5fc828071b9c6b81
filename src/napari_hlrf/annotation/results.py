"""Reading an annotation's labels, and computing those that are missing."""

from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from napari_hlrf.annotation import lineage, review
from napari_hlrf.annotation.arguments import frame_number, frame_range
from napari_hlrf.annotation.lazy import lazy_array
from napari_hlrf.annotation.project import Project
from napari_hlrf.annotation.review import Doubt
from napari_hlrf.annotation.storage.schema import BACKWARD, FORWARD
from napari_hlrf.errors import ProjectError
from napari_hlrf.propagation import Cues
from napari_hlrf.vision.types import Labels

if TYPE_CHECKING:
    import dask.array as da


class Progress(NamedTuple):
    """A run, after one of its steps."""

    frame: int
    done: int
    total: int
    doubt: Doubt | None = None
    """What it has stopped at, if it was to stop when unsure."""


class Results(Project):
    """The part of `Annotation` that gives labels."""

    _cancellations = 0

    def frame(self, t: int) -> Labels:
        """The labels of frame `t`, as a new array. What is missing or stale is computed first."""
        t = self._frame_number(t)
        while True:
            with self._store.lock:
                if not self._store.plan.covers(t):
                    return self.stored(t).copy()
            self._stepper.step(range(t, t + 1))

    def stored(self, t: int) -> Labels:
        """Frame `t` as it is now, read-only, and perhaps stale or empty. It never waits."""
        self._store.require_open()
        return self._store.frames.labels(self._frame_number(t))

    @property
    def labels(self) -> "da.Array":
        """All frames, lazily: (T, Y, X) of uint32."""
        return lazy_array(self, "labels")

    @property
    def flow(self) -> "da.Array":
        """(T, Y, X, 2), lazily: the (dy, dx) to each pixel's place on the frame it came from."""
        return lazy_array(self, "flow")

    @property
    def reliability(self) -> "da.Array":
        """(T, Y, X), lazily: where the flow passes the consistency check."""
        return lazy_array(self, "reliable")

    @property
    def scores(self) -> "da.Array":
        """(T, Y, X), lazily: the forests' belief, 0 to 1, that a pixel is part of an object."""
        return lazy_array(self, "scores")

    def cues(self, t: int) -> Cues:
        """One frame of `flow`, `reliability` and `scores`."""
        t, size = self._frame_number(t), self.shape[1:]
        if self.shape[0] == 1 or not self.keyframes:
            still = np.zeros((*size, 2), np.float32)
            return Cues(still, np.ones(size, bool), (self.frame(t) > 0).astype(np.float32))
        self._bring_up_to_date(t)
        votes = sum(row.direction for row in self._store.frames.record(t).objects.values())
        direction = BACKWARD if t == 0 or (votes < 0 and t + 1 < self.shape[0]) else FORWARD
        self._bring_up_to_date(t - direction)
        return self._stepper.cues(t, direction)

    @property
    def lineage(self) -> dict[int, int]:
        """{daughter: mother} for the whole video. What is missing or stale is computed first."""
        for _ in self.run(undoable=False):
            pass
        return self.known_lineage

    @property
    def known_lineage(self) -> dict[int, int]:
        """{daughter: mother} among the frames that are stored."""
        return lineage.lineage(self._store)

    @property
    def keyframes(self) -> list[int]:
        """The frames that the user has edited."""
        return sorted(t for t, word in self._store.tables.words.copy().items() if word.order)

    @property
    def pending(self) -> int:
        """How many steps it takes to bring every frame up to date."""
        return self._store.plan.steps_left(range(self.shape[0]))

    @property
    def revision(self) -> int:
        """Goes up with every change."""
        return self._store.journal.revision

    def frame_revision(self, t: int) -> int:
        """Differs whenever `stored(t)` does."""
        return int(self._store.journal.frame_revisions[self._frame_number(t)])

    def run(
        self,
        focus: Callable[[], int] | None = None,
        *,
        frames: range | None = None,
        stop_when_unsure: bool = False,
        undoable: bool = True,
    ) -> Generator[Progress, None, None]:
        """Bring frames up to date, a step for each item that is taken from the result.

        Edits that come meanwhile are taken in. To stop, leave the loop or call `cancel`.

        Parameters
        ----------
        focus : function, optional
            Gives the frame that the user is looking at. Work near it comes first.
        frames : range, optional
            Stop as soon as these are up to date.
        stop_when_unsure : bool
            Stop at the first new doubt, which is in the last item.
        undoable : bool
            Whether the run is a step of `undo`. If not, it is undone with the edit before it.
        """
        store, wanted = self._store, frame_range(frames, self.shape[0])
        store.require_open()
        cancellations = self._cancellations

        def steps() -> Generator[Progress, None, None]:
            done, doubt = 0, None
            while doubt is None and cancellations == self._cancellations:
                is_new = undoable and not done and store.history.undoable != "rerun"
                try:
                    step = self._stepper.step(wanted, focus and focus(), "run" if is_new else None)
                except ProjectError:
                    if self.closed:
                        return
                    raise
                if step is None:
                    return
                if stop_when_unsure:
                    doubts = review.doubts_on(store, step.frame)
                    doubt = next((d for d in doubts if d.id in step.judged), None)
                done += 1
                yield Progress(step.frame, done, done + store.plan.steps_left(wanted), doubt)

        return steps()

    def compute(
        self, frames: range | None = None, *, stop_when_unsure: bool = False
    ) -> Doubt | None:
        """A whole `run`. Returns the doubt that it stopped at, if any."""
        doubt = None
        for progress in self.run(frames=frames, stop_when_unsure=stop_when_unsure):
            doubt = progress.doubt
        return doubt

    def cancel(self) -> None:
        """From any thread: end the runs that have begun, after their step. What is done stays."""
        self._cancellations += 1

    def _bring_up_to_date(self, t: int) -> None:
        while self._store.plan.covers(t):
            self._stepper.step(range(t, t + 1))

    def _frame_number(self, t: int) -> int:
        return frame_number(t, self.shape[0])
