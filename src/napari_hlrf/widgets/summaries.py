"""Keeps a view of the whole annotation up to date, without getting in a run's way."""

from collections.abc import Callable
from typing import Any

from qtpy.QtCore import QObject, QTimer

from napari_hlrf.widgets.desk import Desk
from napari_hlrf.widgets.session import Session
from napari_hlrf.widgets.workers import Worker

QUIET_MS = 250


class Summary(QObject):
    """Calls `gather` in the background and then `show`, once the store has been quiet a moment."""

    def __init__(
        self,
        desk: Desk,
        wanted: Callable[[], bool],
        gather: Callable[[Session], Any],
        show: Callable[[Any], None],
        subject: Callable[[Session], Any] = lambda session: None,
    ) -> None:
        """`subject` gives whatever else, besides the store, the view depends on."""
        super().__init__()
        self._desk, self._wanted, self._gather, self._show = desk, wanted, gather, show
        self._subject = subject
        self._shown: Any = None
        self._worker, self._timer = Worker(), QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._update)
        self._worker.failed.connect(self._on_failure)
        desk.changed.connect(self.outdate)
        desk.switched.connect(self.forget)
        desk.closing.connect(self._worker.close)
        desk.closing.connect(self._timer.stop)

    def outdate(self) -> None:
        self._timer.start(QUIET_MS)

    def forget(self) -> None:
        """The view has been emptied, so it needs filling even if nothing has changed."""
        self._shown = None
        self.outdate()

    @property
    def busy(self) -> bool:
        return self._timer.isActive() or self._worker.busy

    def _update(self) -> None:
        session = self._desk.session
        if session is None or not self._wanted():
            return
        if self._worker.busy or session.runner.running:
            self.outdate()
            return

        def state() -> Any:
            return session.work.revision, self._subject(session)

        def show(result: Any) -> None:
            if self._desk.session is session and self._wanted():
                self._shown = asked if asked == state() else None
                self._show(result)

        if (asked := state()) != self._shown:
            self._worker.submit(lambda: self._gather(session), show)

    def _on_failure(self, text: str) -> None:
        if self._desk.session is not None:
            self._desk.message.warn(text)
