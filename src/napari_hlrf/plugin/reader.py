"""Opens what is dropped on napari: videos, lazily, and projects."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from napari_hlrf.annotation import is_project
from napari_hlrf.io.readers import can_read


def get_reader(path: str | list[str]) -> Callable[[Any], list[Any]] | None:
    """napari asks every reader about every path, so this opens nothing."""
    if not isinstance(path, str):
        return None
    if is_project(path):
        return read_project
    return read_video if can_read(path) else None


def read_video(path: str) -> list[Any]:
    from napari_hlrf.widgets.image_layers import image_layer_data
    from napari_hlrf.widgets.questions import open_asking

    return image_layer_data(open_asking(path), Path(path).stem)


def read_project(path: str) -> list[Any]:
    from napari import current_viewer
    from qtpy.QtCore import QTimer

    from napari_hlrf.widgets.dock import open_dock
    from napari_hlrf.widgets.result_layers import project_layer_data

    viewer = current_viewer()
    layers = project_layer_data(Path(path), viewer)
    if viewer is not None:
        # The layers are added only once this has returned.
        QTimer.singleShot(0, lambda: viewer.layers and open_dock(viewer))
    return layers
