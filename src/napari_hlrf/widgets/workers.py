"""Work off the window's thread."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from qtpy.QtCore import QObject, Qt, Signal

from napari_hlrf.errors import HlrfError


class Worker(QObject):
    """Does jobs one after the other, and hands each result back on the window's thread.

    napari's workers share a pool with a thread per core, where a long run would hold up a click.
    """

    failed = Signal(str)
    idle = Signal()
    """The last job has been answered, however it ended."""
    _finished = Signal(object, object, object)

    def __init__(self) -> None:
        super().__init__()
        self._jobs: deque[tuple[Callable[[], Any], Callable[[Any], Any] | None]] = deque()
        self._lock = threading.Lock()
        self._working = self._closed = False
        self._unanswered = 0
        self._finished.connect(self._answer, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._unanswered > 0

    def submit(self, job: Callable[[], Any], then: Callable[[Any], Any] | None = None) -> None:
        """Call `job` in the background, and `then` with its result. `HlrfError` emits `failed`."""
        with self._lock:
            if self._closed:
                return
            self._unanswered += 1
            self._jobs.append((job, then))
            if not self._working:
                self._working = True
                threading.Thread(target=self._work, daemon=True).start()

    def close(self) -> None:
        """Drop the jobs that wait, and the result of the one that has begun."""
        with self._lock:
            self._closed, self._unanswered = True, 0
            self._jobs.clear()

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._jobs:
                    self._working = False
                    return
                job, then = self._jobs.popleft()
            try:
                result, error = job(), None
            except Exception as raised:
                result, error = None, raised
            if not self._closed:
                self._finished.emit(then, result, error)

    def _answer(self, then: Callable[[Any], Any] | None, result: Any, error: Any) -> None:
        if self._closed:
            return
        self._unanswered -= 1
        try:
            if error is not None:
                raise error
            if then is not None:
                then(result)
        except HlrfError as problem:
            self.failed.emit(str(problem))
        finally:
            if not self.busy:
                self.idle.emit()
