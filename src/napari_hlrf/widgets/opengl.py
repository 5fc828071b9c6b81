"""Keeps the removal of a layer from crashing napari."""

from typing import Any

from napari import Viewer
from qtpy.QtWidgets import QOpenGLWidget


def guard_removals(viewer: Viewer) -> None:
    """napari 0.10 flushes its OpenGL commands on removal, into whichever context is current.

    Once Qt has repainted a dock, that is Qt's own, and the canvas's next drawing crashes.
    """
    window = viewer.window.main_menu.window()
    if window.property("hlrf_guarded"):
        return

    def use_canvas(_: Any) -> None:
        for canvas in window.findChildren(QOpenGLWidget)[:1]:
            canvas.makeCurrent()

    viewer.layers.events.removing.connect(use_canvas)
    window.destroyed.connect(lambda: viewer.layers.events.removing.disconnect(use_canvas))
    window.setProperty("hlrf_guarded", True)
