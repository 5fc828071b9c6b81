"""Lets a part of the dock take files that are dropped on it."""

from collections.abc import Callable
from typing import Any

from qtpy.QtCore import QEvent, QObject, QTimer
from qtpy.QtWidgets import QWidget


class DropTarget(QObject):
    """Calls `take` with the path of each file or folder that is dropped on `widget`."""

    def __init__(self, widget: QWidget, take: Callable[[str], None]) -> None:
        super().__init__(widget)
        self._take = take
        widget.setAcceptDrops(True)
        widget.installEventFilter(self)

    def eventFilter(self, widget: QObject, event: Any) -> bool:
        if event.type() not in (QEvent.Type.DragEnter, QEvent.Type.Drop):
            return False
        paths = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        event.setAccepted(bool(paths))
        for path in paths if event.type() == QEvent.Type.Drop else ():
            # The program that the file came from waits until this returns, and we may ask things.
            QTimer.singleShot(0, lambda path=path: self._take(path))
        return bool(paths)
