"""Writes the exports in the background."""

import threading
from functools import partial
from pathlib import Path
from typing import Any

from qtpy.QtCore import QObject, Qt, Signal
from qtpy.QtWidgets import QProgressBar, QProgressDialog

from napari_hlrf.errors import HlrfError
from napari_hlrf.io import FORMATS, export
from napari_hlrf.widgets.desk import Desk
from napari_hlrf.widgets.export_dialog import ExportDialog
from napari_hlrf.widgets.session import Session
from napari_hlrf.widgets.zones import Zones


class Exporter(QObject):
    """The window takes no strokes meanwhile, so all the files are of the same labels."""

    _advanced = Signal(str, int)
    _ended = Signal()

    def __init__(self, desk: Desk, zones: Zones) -> None:
        super().__init__()
        self.desk, self.zones = desk, zones
        self.action = desk.action(
            "Export…", "Write labels, tables, training sets or an overlay video", self.ask
        )
        self._ticked = {"tiff", "table", "tracks"}
        self._progress: QProgressDialog | None = None
        self._advanced.connect(self._show_progress)
        self._ended.connect(self._end)
        desk.switched.connect(self._end)

    def ask(self) -> None:
        session, zones = self.desk.need_labels(), self.zones.read()
        if session.work.pending:
            self.desk.need_settings(session.work.settings)
        window = self.desk.message.window()
        dialog = ExportDialog(window, session.work.video, session.stem, zones, self._ticked)
        if dialog.exec():
            self._ticked = set(dialog.targets)
            self._start(session, dialog.targets, zones=zones, **dialog.options)
        dialog.deleteLater()

    def _start(self, session: Session, targets: dict[str, Path], **options: Any) -> None:
        cancelled = threading.Event()
        self._progress = QProgressDialog("Exporting…", "Cancel", 0, 100, self.desk.message.window())
        self._progress.setWindowModality(Qt.WindowModality.WindowModal)
        self._progress.canceled.connect(cancelled.set)
        self._progress.show()

        def advance(format: str, done: int, total: int) -> None:
            if cancelled.is_set():
                raise HlrfError("The export was cancelled, and left no file half written.")
            self._advanced.emit(FORMATS[format].label, 100 * done // max(total, 1))

        def write() -> list[Path]:
            try:
                return [
                    export(session.work, path, format, progress=partial(advance, format), **options)
                    for format, path in targets.items()
                ]
            finally:
                self._ended.emit()

        session.runner.perform(write, self._report)

    def _show_progress(self, label: str, percent: int) -> None:
        if (progress := self._progress) is not None and not progress.wasCanceled():
            progress.setLabelText(label)
            # The dialog's own setValue would process events, and so come back here.
            progress.findChild(QProgressBar).setValue(percent)

    def _end(self) -> None:
        progress, self._progress = self._progress, None
        if progress is not None:
            progress.close()
            progress.deleteLater()

    def _report(self, paths: list[Path]) -> None:
        names = ", ".join(path.name for path in paths)
        self.desk.message.say(f"Wrote {names} in {paths[0].parent}.")
