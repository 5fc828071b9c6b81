"""Saving, opening and recovering work, and the choice of how the video is read."""

import warnings
from pathlib import Path
from typing import Any

import dask.array as da
from napari.layers import Image, Layer
from qtpy.QtWidgets import QFileDialog, QInputDialog, QMessageBox

from napari_hlrf.annotation import discard_unsaved, is_project, unsaved_projects
from napari_hlrf.errors import InputError
from napari_hlrf.io import ReadingWarning, open_video
from napari_hlrf.io.settings_file import SettingsFile
from napari_hlrf.widgets.controls import menu_button, row
from napari_hlrf.widgets.desk import Desk
from napari_hlrf.widgets.image_layers import Shown, image_layer_data, shown_video, video_of
from napari_hlrf.widgets.layer_chooser import LayerChooser
from napari_hlrf.widgets.questions import ChoicesDialog, open_asking
from napari_hlrf.widgets.result_layers import project_layer_data
from napari_hlrf.widgets.settings_export import load_settings, reading_of, save_settings
from napari_hlrf.widgets.zones import Zones


class ProjectMenu:
    def __init__(self, desk: Desk, chooser: LayerChooser, zones: Zones) -> None:
        self.desk, self.chooser, self.zones = desk, chooser, zones
        act = desk.action
        recover_tip = "Open labels that were never given a folder"
        discard_tip = "Delete labels that were never given a folder"
        self.widget = menu_button(
            "File",
            act("Open a video…", "A movie or a stack, read lazily", self.ask_for_file),
            act("Open a folder…", "A .hlrf project, a zarr or frames", self.ask_for_folder),
            act(
                "Save the project as…",
                "Give the work a folder, where each stroke is then saved",
                self.save,
            ),
            act("Recover unsaved work…", recover_tip, self.recover),
            act("Discard unsaved work…", discard_tip, self.discard),
            None,
            act("Channels, frames, crop, scale…", "Read the video another way", self.reread),
            act("Use visible layers as channels", "Join images into one video", self.join_channels),
            None,
            act("Save the settings…", "With the zones, for hlrf batch", self.save_settings),
            act("Load settings…", "Take the settings and zones of a file", self.load_settings),
        )
        self.offer = row(
            act("Recover unsaved work…", recover_tip, self.recover),
            act("Discard…", discard_tip, self.discard),
        )
        self.offer.setHidden(not unsaved_projects())
        desk.switched.connect(self.offer.hide)

    def save(self) -> None:
        session = self.desk.need_session()
        name, _ = QFileDialog.getSaveFileName(
            self.widget,
            "Save the project",
            f"{session.stem}.hlrf",
            "Projects (*.hlrf)",
            options=QFileDialog.Option.DontConfirmOverwrite,  # Nothing is ever saved over.
        )
        if name:
            path = Path(name if name.endswith(".hlrf") else f"{name}.hlrf")
            saved = f"Saved as {path.name}. Every stroke now goes there by itself."
            session.operate(
                lambda: session.work.save_as(path), lambda _: self.desk.message.say(saved)
            )

    def ask_for_file(self) -> None:
        if name := QFileDialog.getOpenFileName(self.widget, "Open a video")[0]:
            self.open(name)

    def ask_for_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self.widget, "Open a project or frames"):
            self.open(name)

    def open(self, path: str | Path, **choices: Any) -> None:
        """A project, or a video that is read with `choices`."""
        if is_project(path):
            self._add(project_layer_data(Path(path), self.desk.viewer))
            self.desk.message.say("Opened. Each change is saved by itself.")
            return
        with warnings.catch_warnings(action="ignore", category=ReadingWarning):
            video = open_asking(path, **choices)
        self._add(image_layer_data(video, Path(path).stem))
        if video.notes:
            self.desk.message.warn(" ".join(video.notes))

    def save_settings(self) -> None:
        video = video_of(self.chooser.need_image())
        setup = SettingsFile(self.desk.settings.read(), reading_of(video), self.zones.read())
        if path := save_settings(self.widget, setup, video.path):
            self.desk.message.say(f"Saved. Use it with: hlrf batch VIDEOS --settings {path.name}")

    def load_settings(self) -> None:
        if (setup := load_settings(self.widget)) is not None:
            if setup.zones:
                self.zones.show(setup.zones)
            self.desk.settings.fill(setup.settings)
            self.desk.message.say("The next run takes these settings.")

    def recover(self) -> None:
        if path := self._choose_unsaved("Recover"):
            self._add(project_layer_data(path, self.desk.viewer))
            self.desk.message.say("Recovered. File, Save the project gives it a folder.")

    def discard(self) -> None:
        if path := self._choose_unsaved("Discard"):
            answer = QMessageBox.question(self.widget, "Discard", "Delete these labels for good?")
            if answer == QMessageBox.StandardButton.Yes:
                discard_unsaved(path)
                self.offer.setHidden(not unsaved_projects())

    def reread(self) -> None:
        image, viewer = self.chooser.need_image(), self.desk.viewer
        video = video_of(image)
        dialog = ChoicesDialog(video)
        if not dialog.exec():
            return
        layers = image_layer_data(dialog.video, video.path.stem if video.path else image.name)
        in_use = self.desk.session is not None
        for old in [
            layer for layer in viewer.layers if layer is image or shown_video(layer) is video
        ]:
            if video.path and shown_video(old) and not in_use:
                viewer.layers.remove(old)
            else:
                old.visible = False
        self._add(layers)
        viewer.reset_view()

    def join_channels(self) -> None:
        image = self.chooser.need_image()
        layers = [
            layer
            for layer in self.chooser.image.choices
            if isinstance(layer, Image) and layer.visible and layer.data.shape == image.data.shape
        ]
        if len(layers) < 2 or image.ndim != 3 or image.rgb:
            raise InputError("That takes two or more visible grey (T, Y, X) layers of one shape.")
        channels = [da.asarray(one.data[0] if one.multiscale else one.data) for one in layers]
        choices = video_of(image).choices
        video = open_video(
            da.stack(channels, axis=1),
            "TCYX",
            channel_names=[layer.name for layer in layers],
            **choices.model_dump(include={"pixel_size", "unit", "interval"}),
        )
        for layer in layers:
            layer.metadata["hlrf"] = Shown(video, layer.data)
        self.desk.message.say(f"New labels will use all {len(layers)} channels.")

    def _add(self, layers: list[tuple[Any, dict[str, Any], str]]) -> None:
        """Add them, and go to the first frame, where napari would start in the middle."""
        for description in layers:
            layer = self.desk.viewer.add_layer(Layer.create(*description))
        dims = self.desk.viewer.dims
        dims.set_point(dims.ndim - layer.ndim, layer.data_to_world((0,) * layer.ndim)[0])

    def _choose_unsaved(self, title: str) -> Path | None:
        found = {
            f"{number}. {u.modified:%Y-%m-%d %H:%M}, {Path(u.video).name if u.video else u.shape}, "
            f"{u.keyframes} keyframe(s)": u.path
            for number, u in enumerate(unsaved_projects(), 1)
        }
        if not found:
            raise InputError("There is no unsaved work.")
        words, chosen = QInputDialog.getItem(
            self.widget, title, "Unsaved work", list(found), 0, False
        )
        return Path(found[words]) if chosen else None
