"""Makes result layers: empty, from a layer that the user has painted, or from a project."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Labels
from qtpy.QtWidgets import QApplication, QFileDialog

from napari_hlrf.annotation import Annotation, MissingVideoError
from napari_hlrf.errors import HlrfError, InputError
from napari_hlrf.io import as_ids
from napari_hlrf.vision.types import Array
from napari_hlrf.widgets.controls import unwrapped
from napari_hlrf.widgets.image_layers import (
    image_layer_data,
    layer_shape,
    placement,
    shown_video,
    time_axis,
    video_of,
    video_placement,
)
from napari_hlrf.widgets.result_data import ResultData
from napari_hlrf.widgets.session import Session, session_of

LayerData = tuple[Any, dict[str, Any], str]
LOOK = {"opacity": 0.5, "cache": False, "multiscale": False}


def show_annotation(viewer: ViewerModel, image: Image, work: Annotation, name: str = "") -> Session:
    """Add `work` as a layer on `image`. The layer owns it from here on, and closes it."""
    viewer, image = unwrapped(viewer), unwrapped(image)
    data = ResultData(work, layer_shape(image), time_axis(image, work.video))
    layer = Labels(data, name=name or f"{image.name} labels", **LOOK, **placement(image))
    session = session_of(viewer, layer)
    assert session is not None
    session.lie_on(image)
    viewer.add_layer(layer)
    return session


def painted_frames(
    layer: Labels, image: Image, axis: int, shown: int
) -> Iterable[tuple[int, Array]]:
    """The frames of a plain Labels layer that hold anything. A 2D layer is frame `shown`."""
    data = layer.data[0] if layer.multiscale else layer.data
    shape = layer_shape(image)
    if tuple(data.shape) == shape[-2:]:
        frames: Iterable[tuple[int, Any]] = [(shown, data)]
    elif tuple(data.shape) == (shape[axis], *shape[-2:]):
        frames = ((t, data[t]) for t in range(shape[axis]))
    elif tuple(data.shape) == shape:
        others = tuple(range(len(shape) - 3))
        frames = (
            (t, np.max(data[(slice(None),) * axis + (t,)], others)) for t in range(shape[axis])
        )
    else:
        raise InputError(
            f"The labels {layer.name!r} have the shape {tuple(data.shape)}, but the video "
            f"{image.name!r} has {shape}. They need that shape, or one frame's, {shape[-2:]}."
        )
    arrays = ((t, np.asarray(frame)) for t, frame in frames)
    return ((t, as_ids(frame)) for t, frame in arrays if frame.any())


def project_layer_data(path: Path, viewer: ViewerModel | None) -> list[LayerData]:
    """napari's description of a project's layers: its video, unless that is open, and labels."""
    work, image = _open_project(path, viewer)
    name = path.stem if work.saved else "recovered"
    own = LOOK | {"name": f"{name} labels"}
    if image is not None:
        data = ResultData(work, layer_shape(image), time_axis(image, work.video))
        return [
            (data, own | placement(image) | {"metadata": {"hlrf_on": image.unique_id}}, "labels")
        ]
    labels = (ResultData(work), own | video_placement(work.video), "labels")
    return [*image_layer_data(work.video, name), labels]


def image_under(viewer: ViewerModel, session: Session) -> Image | None:
    """The image layer of a project that has just been opened."""
    for layer in viewer.layers:
        if isinstance(layer, Image) and (
            shown_video(layer) is session.work.video
            or layer.unique_id == session.layer.metadata.get("hlrf_on")
        ):
            return layer
    return None


def _open_project(path: Path, viewer: ViewerModel | None) -> tuple[Annotation, Image | None]:
    try:
        return Annotation.open(path), None
    except MissingVideoError as missing:
        if viewer is None:
            raise
        for layer in viewer.layers:
            if isinstance(layer, Image) and layer.ndim >= 3:
                try:
                    return Annotation.open(path, video_of(layer)), layer
                except HlrfError:
                    continue
        title = f"Where is the video of {path.name}? For a folder of frames, open it first."
        found, _ = QFileDialog.getOpenFileName(QApplication.activeWindow(), title, str(path.parent))
        if not found:
            raise missing
    return Annotation.open(path, found), None
