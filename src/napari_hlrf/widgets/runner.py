"""Runs an annotation in the background."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

from qtpy.QtCore import QObject, Signal

from napari_hlrf.annotation import Annotation
from napari_hlrf.widgets.workers import Worker


class Runner(QObject):
    """One run at a time. The window reads its progress at its own pace, not once a frame."""

    started = Signal()
    stopped = Signal(object)
    """With the doubt that it stopped at, or None."""
    failed = Signal(str)

    def __init__(self, work: Annotation, focus: Callable[[], int]) -> None:
        super().__init__()
        self._work, self._focus = work, focus
        self._cancelled = threading.Event()
        self._worker = Worker()
        self._worker.failed.connect(self.failed)
        self.done = self.total = 0
        self._first_step_at = 0.0

    @property
    def running(self) -> bool:
        return self._worker.busy

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    @property
    def seconds_left(self) -> float | None:
        # The first step also trains the forests, so it says little about the others.
        if self.done < 2:
            return None
        return (time.monotonic() - self._first_step_at) / (self.done - 1) * (self.total - self.done)

    def start(self, **options: Any) -> None:
        """Do what is pending, with the options of `Annotation.run`, unless a run is under way."""
        if self.running and not self.cancelled:
            return
        self._cancelled = cancelled = threading.Event()
        self.done, self.total = 0, 0
        self._worker.submit(lambda: self._run(cancelled, options), self.stopped.emit)
        self.started.emit()

    def perform(self, job: Callable[[], Any], then: Callable[[Any], Any]) -> None:
        """Do something that makes a run of its own, such as an export, in place of ours."""
        self.cancel()
        self.done, self.total = 0, 0
        self._worker.submit(job, then)
        self.started.emit()

    def cancel(self) -> None:
        if self.running:
            self._cancelled.set()
            self._work.cancel()

    def close(self) -> None:
        self.cancel()
        self._worker.close()

    def _run(self, cancelled: threading.Event, options: dict[str, Any]) -> Any:
        doubt = None
        with closing(self._work.run(self._focus, **options)) as steps:
            while not cancelled.is_set() and (progress := next(steps, None)):
                if not self.done:
                    self._first_step_at = time.monotonic()
                self.done, self.total, doubt = progress.done, progress.total, progress.doubt
        return doubt
