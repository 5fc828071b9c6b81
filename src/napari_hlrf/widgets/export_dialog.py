"""The dialog that asks what to export, and where."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from magicgui.types import FileDialogMode
from magicgui.widgets import FileEdit
from qtpy.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QMessageBox,
    QSpinBox,
    QWidget,
)

from napari_hlrf.errors import HlrfError, InputError
from napari_hlrf.io import FORMATS, ExistsError, Video
from napari_hlrf.io.exports import check_target, target_name
from napari_hlrf.io.zones import Zone
from napari_hlrf.widgets.controls import Message


class ExportDialog(QDialog):
    """It stays open until the choices give `targets` that may be written."""

    def __init__(
        self, parent: QWidget, video: Video, start: Path, zones: Sequence[Zone], ticked: set[str]
    ) -> None:
        """The files go beside `start`, and are named after it."""
        super().__init__(parent)
        self.setWindowTitle("Export")
        self.video, self.message = video, Message()
        self.targets: dict[str, Path] = {}
        self.options: dict[str, Any] = {}
        """Those of `export`."""
        self.formats = {name: QCheckBox(found.label) for name, found in FORMATS.items()}
        self.every = QSpinBox(minimum=1, maximum=len(video))
        self.every.setToolTip("Take every nth frame, for a training set.")
        self.accepted_only = QCheckBox("Accepted frames only")
        self.folder = FileEdit(mode=FileDialogMode.EXISTING_DIRECTORY, value=start.parent)
        self.name = QLineEdit(start.name)
        self.name.setToolTip("Each file's name starts with this.")
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
        buttons.button(kinds.Ok).setText("Export")

        layout = QFormLayout(self)
        for name, box in self.formats.items():
            box.setChecked(name in ticked)
            layout.addRow(box)
        layout.addRow("Every nth frame", self.every)
        layout.addRow("", self.accepted_only)
        layout.addRow("Folder", self.folder.native)
        layout.addRow("Name", self.name)
        layout.addRow(self.message)
        layout.addRow(buttons)
        self.setMinimumWidth(440)
        listed = ", ".join(zone.name for zone in zones)
        self.message.say(f"The tables will have the zones {listed}." if zones else "")
        self.every.valueChanged.connect(self._offer_formats)
        self.accepted_only.toggled.connect(self._offer_formats)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

    def accept(self) -> None:
        try:
            self.targets = self._chosen_targets()
            taken = [path.name for name, path in self.targets.items() if self._is_taken(name, path)]
        except HlrfError as error:
            self.message.warn(str(error))
            return
        if taken:
            answer = QMessageBox.question(self, "Export", f"Replace {', '.join(taken)}?")
            if answer != QMessageBox.StandardButton.Yes:
                return
        self.options = {
            "every": self.every.value(),
            "accepted_only": self.accepted_only.isChecked(),
            "overwrite": bool(taken),
        }
        super().accept()

    def _offer_formats(self) -> None:
        some_frames = self.every.value() > 1 or self.accepted_only.isChecked()
        for name, box in self.formats.items():
            box.setEnabled(FORMATS[name].subsets or not some_frames)
            box.setToolTip("" if box.isEnabled() else "It follows tracks, so it needs every frame.")

    def _chosen_targets(self) -> dict[str, Path]:
        chosen = [name for name, box in self.formats.items() if box.isChecked() and box.isEnabled()]
        if not chosen:
            raise InputError("Tick at least one format.")
        if not (stem := self.name.text().strip()):
            raise InputError("Give the files a name.")
        folder = Path(str(self.folder.value)).expanduser()
        return {name: folder / target_name(stem, name) for name in chosen}

    def _is_taken(self, format: str, path: Path) -> bool:
        """Raises if it is taken by something that no export may replace."""
        check_target(path, format, self.video, overwrite=True)
        try:
            check_target(path, format, self.video, overwrite=False)
        except ExistsError:
            return True
        return False
