"""The settings file, with which `hlrf batch` does to other videos what the dock does to this."""

from pathlib import Path

from qtpy.QtWidgets import QFileDialog, QWidget

from napari_hlrf.io import Choices, Video
from napari_hlrf.io.settings_file import SettingsFile

FILTER = "Settings (*.json)"


def save_settings(parent: QWidget, setup: SettingsFile, near: Path | None = None) -> Path | None:
    """Ask for a name, starting in the folder of `near`, and save. None if the user cancels."""
    start = (near.parent if near else Path()) / "settings.json"
    name, _ = QFileDialog.getSaveFileName(parent, "Save the settings", str(start), FILTER)
    if not name:
        return None
    setup.save(name)
    return Path(name)


def load_settings(parent: QWidget, near: Path | None = None) -> SettingsFile | None:
    start = near.parent if near else Path()
    name, _ = QFileDialog.getOpenFileName(parent, "Load settings", str(start), FILTER)
    return SettingsFile.load(name) if name else None


def reading_of(video: Video) -> Choices:
    """The choices that carry over to other files. An array's axes say nothing about those."""
    return video.choices if video.path else video.choices.model_copy(update={"axes": None})
