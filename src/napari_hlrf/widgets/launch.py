"""A window of our own, for the command line."""

from collections.abc import Callable

import napari

from napari_hlrf.widgets.dock import PropagationWidget, open_dock


def show_window(fill: Callable[[PropagationWidget], object]) -> None:
    """Open napari with the dock, let `fill` add layers, and return when the user closes it."""
    viewer = napari.Viewer()
    try:
        fill(open_dock(viewer))
    except BaseException:
        viewer.close()
        raise
    napari.run()
