"""Layers that only help to see something, and are never offered as input."""

from napari.components import ViewerModel
from napari.layers import Layer


def add_aid(viewer: ViewerModel, layer: Layer) -> Layer:
    """Add `layer`, and leave the selection, and so the brush and the keys, where they were."""
    layer.metadata["hlrf_aid"] = True
    active = viewer.layers.selection.active
    viewer.add_layer(layer)
    viewer.layers.selection.active = active
    return layer


def remove_aid(viewer: ViewerModel, layer: Layer | None) -> None:
    if layer is not None and layer in viewer.layers:
        active = viewer.layers.selection.active
        viewer.layers.remove(layer)
        if active is not layer:
            viewer.layers.selection.active = active
