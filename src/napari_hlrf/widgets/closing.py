"""Notices that a dock has been closed."""

import atexit
from collections.abc import Callable

from qtpy.QtCore import QEvent, QObject
from qtpy.QtWidgets import QWidget


class CloseWatcher(QObject):
    """Calls `on_close` once. napari takes the widget out of its dock, and sends no close event."""

    def __init__(self, widget: QWidget, on_close: Callable[[], None]) -> None:
        super().__init__(widget)
        self._on_close: Callable[[], None] | None = on_close
        widget.installEventFilter(self)
        widget.destroyed.connect(self._close)
        # At exit Qt deletes its objects in any order, so closing must come before that.
        atexit.register(self._close)

    def eventFilter(self, widget: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ParentChange and widget.parent() is None:
            self._close()
        return False

    def _close(self) -> None:
        atexit.unregister(self._close)
        on_close, self._on_close = self._on_close, None
        if on_close is not None:
            on_close()
