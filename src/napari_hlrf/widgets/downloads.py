"""Asks before the pretrained encoder is downloaded."""

from collections.abc import Callable
from typing import Any

from qtpy.QtWidgets import QMessageBox, QProgressDialog, QWidget

from napari_hlrf.errors import HlrfError
from napari_hlrf.settings import Settings
from napari_hlrf.vision import encoder
from napari_hlrf.widgets.workers import Worker

DECLINED = "The encoder was not fetched. Choose other features under Advanced to go on without it."

_ready: set[str] = set()


def fetch_encoder(parent: QWidget, settings: Settings) -> None:
    """Return once `settings` need no download, or raise an `HlrfError`."""
    if settings.features != "deep" or (source := settings.encoder) in _ready:
        return
    doing = f"Loading {source}…"
    if size := _wait_for(parent, f"Looking for {source}…", lambda: encoder.download_size(source)):
        question = f"Deep features need {source}. Download {size / 1e6:.0f} MB from Hugging Face?"
        if QMessageBox.question(parent, "Download", question) != QMessageBox.StandardButton.Yes:
            raise HlrfError(DECLINED)
        doing = f"Downloading {size / 1e6:.0f} MB…"
    _wait_for(parent, doing, lambda: encoder.load_encoder(source))
    _ready.add(source)


def _wait_for(parent: QWidget, words: str, job: Callable[[], Any]) -> Any:
    """The result of `job`, while the window goes on drawing."""
    dialog, worker = QProgressDialog(words, "Cancel", 0, 0, parent), Worker()
    results: list[Any] = []
    problems = [DECLINED]
    worker.failed.connect(problems.append)
    worker.idle.connect(dialog.accept)
    worker.submit(job, results.append)
    dialog.exec()
    worker.close()
    dialog.deleteLater()
    if not results:
        raise HlrfError(problems[-1])
    return results[0]
