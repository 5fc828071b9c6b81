"""The layers that the foreground dock reads, and those that it adds."""

from collections.abc import Callable
from typing import Any

import numpy as np
from magicgui.widgets import ComboBox
from napari.components import ViewerModel
from napari.layers import Image, Labels, Layer

from napari_hlrf.annotation.foreground import chosen_frames
from napari_hlrf.errors import InputError
from napari_hlrf.io import Video
from napari_hlrf.widgets.image_layers import placement_of_axes, time_axis
from napari_hlrf.widgets.result_layers import painted_frames
from napari_hlrf.widgets.session import session_of


class LayerBox:
    """A list of the viewer's layers of one kind. With `follow`, a new one is chosen at once."""

    def __init__(
        self,
        viewer: ViewerModel,
        kind: type[Layer],
        tip: str,
        suits: Callable[[Layer], bool] = lambda _: True,
        follow: bool = True,
    ) -> None:
        def choices(_: Any) -> list[tuple[str, Layer]]:
            layers = [each for each in viewer.layers if "hlrf_aid" not in each.metadata]
            return [(each.name, each) for each in layers if isinstance(each, kind) and suits(each)]

        self.box, self._follow = ComboBox(choices=choices, nullable=True, tooltip=tip), follow
        events = viewer.layers.events
        self._emitters = (events.inserted, events.removed, events.renamed)
        for emitter in self._emitters:
            emitter.connect(self._relist)
        if follow:
            self.box.value = self.box.choices[-1]

    @property
    def layer(self) -> Any:
        return self.box.value

    def close(self) -> None:
        for emitter in self._emitters:
            emitter.disconnect(self._relist)

    def _relist(self, event: Any) -> None:
        chosen = self.layer
        self.box.reset_choices()
        if self._follow and event.type == "inserted" and event.value in self.box.choices:
            chosen = event.value
        self.box.value = chosen if chosen in self.box.choices else None


def training_frames(
    viewer: ViewerModel, layer: Labels | None, image: Image, video: Video
) -> Callable[[], Any]:
    """A job that copies some labelled frames of `layer`. It gives None if there is no layer."""
    if layer is None:
        return lambda: None
    if (session := session_of(viewer, layer)) is not None:
        if session.work.video.fingerprint != video.fingerprint:
            raise InputError(f"The labels {layer.name!r} belong to another video.")
        session.end_stroke()
        return lambda: chosen_frames(session.work, video)
    axis = time_axis(image, video)
    shown = int(np.clip(np.round(image.world_to_data(viewer.dims.point)[axis]), 0, len(video) - 1))
    frames = painted_frames(layer, image, axis, shown)
    return lambda: chosen_frames(dict(frames), video)


def lazy_layer(frames: Any, image: Image, video: Video, name: str, **look: Any) -> Image:
    """Lazy frames, laid on `image`. A Labels layer would take strokes that it cannot keep."""
    where = placement_of_axes(image, (time_axis(image, video), -2, -1))
    return Image(frames, name=f"{image.name} {name}", multiscale=False, **where, **look)
