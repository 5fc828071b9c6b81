"""Which video and which labels the dock works on."""

from typing import Any

import numpy as np
from magicgui.widgets import ComboBox
from napari.layers import Image, Labels, Layer

from napari_hlrf.annotation import Annotation
from napari_hlrf.errors import InputError
from napari_hlrf.widgets.desk import Desk
from napari_hlrf.widgets.image_layers import shown_video, time_axis, video_of
from napari_hlrf.widgets.result_layers import image_under, painted_frames, show_annotation
from napari_hlrf.widgets.session import Session, session_of


class LayerChooser:
    """Two lists of layers that follow the viewer. Layers are told apart by identity, not name."""

    def __init__(self, desk: Desk) -> None:
        self.desk, self.viewer = desk, desk.viewer
        self._painted_at: dict[Any, tuple[float, ...]] = {}
        self.image = ComboBox(
            choices=lambda _: self._choices(Image),
            nullable=True,
            tooltip="The video to label. Drop a video or a project here.",
        )
        self.labels = ComboBox(
            choices=lambda _: self._choices(Labels),
            nullable=True,
            tooltip="The labels to work on: made with New, or any 2D or 3D Labels layer. "
            "Drop a file of labels here to import it.",
        )
        self.image.changed.connect(self._on_image)
        self.labels.changed.connect(self._on_labels)
        events = self.viewer.layers.events
        self._links = [
            (events.inserted, self._on_inserted),
            (events.removed, self._on_removed),
            (events.renamed, self._relist),
        ]
        for emitter, callback in self._links:
            emitter.connect(callback)
        desk.closing.connect(self._close)

    def choose_newest(self) -> None:
        for layer in self.viewer.layers:
            self._welcome(layer)

    def need_image(self) -> Image:
        if self.image.value is None:
            raise InputError("Open a video first: drop it on the window, or use File, Open Sample.")
        return self.image.value

    def new(self) -> Session:
        """An empty result layer on the chosen video."""
        image = self.need_image()
        work = Annotation(video_of(image), settings=self.desk.need_settings())
        return show_annotation(self.viewer, image, work)

    def begin(self) -> Session:
        """A result layer that starts from the chosen labels, which are hidden and left alone."""
        image, painted = self.need_image(), self.labels.value
        if painted is None:
            return self.new()
        video = video_of(image)
        axis = time_axis(image, video)
        # A 2D layer records no time: it belongs to the frame that it was last painted on.
        point = self._painted_at.get(painted.unique_id, self.viewer.dims.point)
        shown = int(np.clip(np.round(image.world_to_data(point)[axis]), 0, len(video) - 1))
        frames = painted_frames(painted, image, axis, shown)
        work = Annotation(video, settings=self.desk.need_settings())
        try:
            for t, frame in frames:
                work.set_labels(t, frame, direction="both")
        except BaseException:
            work.close()
            raise
        session = show_annotation(self.viewer, image, work)
        session.layer.selected_label = painted.selected_label
        work.keep_unsaved = "hlrf_preset" not in image.metadata  # An untouched sample is no loss.
        painted.visible = False
        if painted.ndim == 2:
            session.go_to(shown)
        return session

    def _choices(self, kind: type[Layer]) -> list[tuple[str, Layer]]:
        layers = [layer for layer in self.viewer.layers if isinstance(layer, kind)]
        return [(layer.name, layer) for layer in layers if "hlrf_aid" not in layer.metadata]

    def _relist(self) -> None:
        for box in (self.image, self.labels):
            with box.changed.blocked():
                chosen = box.value
                box.reset_choices()
                box.value = chosen if chosen in box.choices else None

    def _on_inserted(self, event: Any) -> None:
        self._relist()
        self._welcome(event.value)

    def _welcome(self, layer: Layer) -> None:
        running = self.desk.session is not None and self.desk.session.runner.running
        if layer in self.image.choices and layer.ndim >= 3 and not running:
            self.image.value = layer
        elif layer in self.labels.choices:
            if (session := session_of(self.viewer, layer)) is None:
                layer.events.paint.connect(self._on_paint)
            elif session.image is None and (image := image_under(self.viewer, session)):
                session.lie_on(image)
            if session is not None or self.desk.session is None:
                self.labels.value = layer

    def _on_removed(self) -> None:
        self._relist()
        self.desk.switch(session_of(self.viewer, self.labels.value))

    def _on_paint(self, event: Any) -> None:
        self._painted_at[event.source.unique_id] = self.viewer.dims.point

    def _on_image(self, image: Image | None) -> None:
        if image is None:
            return
        sessions = [s for layer in self.labels.choices if (s := session_of(self.viewer, layer))]
        video = shown_video(image)
        own = [s for s in sessions if s.image is image or s.work.video is video]
        self.labels.value = own[-1].layer if own else None
        if not own and (preset := image.metadata.get("hlrf_preset")):
            self.desk.settings.controls["preset"].value = preset

    def _on_labels(self, layer: Labels | None) -> None:
        session = session_of(self.viewer, layer)
        self.desk.switch(session)
        if session is not None:
            with self.image.changed.blocked():
                self.image.value = session.image if session.image in self.image.choices else None

    def _close(self) -> None:
        for emitter, callback in self._links:
            emitter.disconnect(callback)
        for layer in self.labels.choices:
            if layer is not None:
                layer.events.paint.disconnect(self._on_paint)
