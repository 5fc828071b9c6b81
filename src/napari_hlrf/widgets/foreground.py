"""The dock for a fixed camera: find the foreground, track it, or change what is behind it."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from magicgui.widgets import CheckBox, Container, SpinBox
from napari import Viewer
from napari.layers import Image, Labels, Layer, Shapes
from qtpy.QtCore import QTimer
from qtpy.QtGui import QAction
from qtpy.QtWidgets import QFileDialog, QProgressBar

from napari_hlrf.annotation import Annotation
from napari_hlrf.annotation.foreground import replace_background, train_foreground
from napari_hlrf.annotation.tracking import MOST_ANIMALS, track_foreground
from napari_hlrf.bilayer import ForegroundModel, ForegroundSettings, Segmenter
from napari_hlrf.errors import HlrfError, InputError
from napari_hlrf.io import Video
from napari_hlrf.io.settings_file import SettingsFile, Unpainted
from napari_hlrf.io.zones import Zone
from napari_hlrf.widgets.aids import add_aid, remove_aid
from napari_hlrf.widgets.backdrop import BackdropChooser
from napari_hlrf.widgets.closing import CloseWatcher
from napari_hlrf.widgets.controls import Message, column, folded, heading, row, unwrapped
from napari_hlrf.widgets.dock import open_dock, share_space
from napari_hlrf.widgets.foreground_layers import LayerBox, lazy_layer, training_frames
from napari_hlrf.widgets.forms import ModelForm
from napari_hlrf.widgets.image_layers import video_of
from napari_hlrf.widgets.result_layers import show_annotation
from napari_hlrf.widgets.settings_export import reading_of, save_settings
from napari_hlrf.widgets.shape_layers import is_zones, zones_of
from napari_hlrf.widgets.workers import Worker

MODELS = "Foreground model (*.npz)"
NO_MODEL = "There is no model yet. Press Train, or load one."


class Trained(NamedTuple):
    model: ForegroundModel
    videos: list[tuple[Video, Any]]
    """What it was trained on; nothing, if it was loaded."""
    path: Path | None = None


class ForegroundWidget(Container):
    """Find what moves before a fixed camera, with no painting."""

    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(labels=False)
        self.viewer = viewer = unwrapped(napari_viewer)
        self.trained: Trained | None = None
        self.message, self.worker, self.form = Message(), Worker(), ModelForm(ForegroundSettings)
        self.video = LayerBox(viewer, Image, "The video of a fixed camera", lambda i: i.ndim > 2)
        self.marks = LayerBox(
            viewer,
            Labels,
            "Frames to train on, each painted whole; 255 is uncertain. With none, it learns from "
            "motion.",
            follow=False,
        )
        self.zones = LayerBox(
            viewer, Shapes, "The arena, or the wells. With none, the whole frame."
        )
        self.backdrop = BackdropChooser(viewer)
        self.together = CheckBox(
            text="Together with the videos trained on before",
            tooltip="One model for several videos of the same rig",
        )
        self.animals = SpinBox(max=MOST_ANIMALS, tooltip="How many there are in each well")
        self.animals.native.setSpecialValueText("unknown")
        self.bar, self._clock = QProgressBar(), QTimer(self.native)
        self._preview: Layer | None = None
        self._stopped, self._progress = threading.Event(), (0, 0)

        act = self._action
        self._actions: list[QAction] = []
        self.stop = QAction("Stop")
        self.stop.triggered.connect(lambda: self._stopped.set())
        body = column(
            row("Video", self.video.box),
            heading("1  Model"),
            row("Labels", self.marks.box),
            self.together,
            row(
                act("Train", "Train a model, and show the foreground", self._train),
                act("Load…", "Apply a saved model to this video", self._load_model),
                act("Save…", "Save the model, for other videos and for hlrf batch", self._save),
            ),
            folded("Advanced", self.form.native),
            heading("2  Animals"),
            row("Arena", self.zones.box),
            row("Count", self.animals),
            row(
                act("Track", "Give each animal an id, to review and export", self._track),
                act("Settings for batch…", "Save the arena, count and model", self._save_settings),
            ),
            heading("Another background"),
            row(
                self.backdrop.kind,
                self.backdrop.picture.box,
                act("Replace", "Add as a layer", self._replace),
            ),
            row(self.bar, self.stop),
            self.message,
        )
        body.layout().addStretch()
        self.margins = (4, 2, 4, 2)
        self.native.layout().addWidget(body)
        self.worker.failed.connect(self.message.warn)
        self._clock.timeout.connect(self._redraw)
        self._watcher = CloseWatcher(self.native, self._close)
        docked = QTimer(self.native, singleShot=True)  # napari has yet to dock it.
        docked.timeout.connect(lambda: share_space(self.native))
        docked.start(0)
        self._redraw()
        self.message.say("Press Train to see the foreground, or Track to follow the animals.")

    def _action(self, text: str, tip: str, do: Callable[[], None]) -> QAction:
        def attempt() -> None:
            try:
                do()
            except HlrfError as error:
                self.message.warn(str(error))
            self._redraw()

        action = QAction(text)
        action.setToolTip(tip)
        action.triggered.connect(lambda *_: attempt())
        self._actions.append(action)
        return action

    def _start(self, words: str, job: Callable[[], Any], then: Callable[[Any], None]) -> None:
        self._stopped.clear()
        self._progress = (0, 0)
        self.message.say(words)
        self.worker.submit(job, then)
        self._clock.start(100)

    def _redraw(self) -> None:
        busy = self.worker.busy
        done, total = self._progress if busy else (0, 1)
        self.bar.setRange(0, total)
        self.bar.setValue(done)
        self.bar.setTextVisible(busy)
        self.stop.setEnabled(busy and total > 0)
        for action in self._actions:
            action.setEnabled(not busy)
        if not busy:
            self._clock.stop()

    def _chosen(self) -> tuple[Image, Video]:
        if self.video.layer is None:
            raise InputError("Open a video first: drop it on the window, or use File, Open Sample.")
        return self.video.layer, video_of(self.video.layer)

    def _zones(self, image: Image) -> tuple[Zone, ...]:
        return () if self.zones.layer is None else zones_of(self.zones.layer, image)

    def _trainer(self, image: Image, video: Video) -> Callable[[], Trained]:
        """Reads the controls now, and gives a job that trains."""
        settings = self.form.read().model_dump()
        frames = training_frames(self.viewer, self.marks.layer, image, video)
        earlier = self.trained.videos if self.trained and self.together.value else []

        def train() -> Trained:
            videos = [pair for pair in earlier if pair[0].fingerprint != video.fingerprint]
            videos.append((video, frames()))
            return Trained(train_foreground(videos, **settings), videos)

        return train

    def _model(self, image: Image, video: Video) -> Callable[[], Trained]:
        """A job that gives the model in hand. One that only taught itself is not carried over."""
        if (trained := self.trained) is not None:
            own = any(seen.fingerprint == video.fingerprint for seen, _ in trained.videos)
            if trained.model.labelled or trained.path or (own and self.marks.layer is None):
                return lambda: trained
        return self._trainer(image, video)

    def _train(self) -> None:
        image, video = self._chosen()
        self._show_foreground(image, video, self._trainer(image, video))

    def _load_model(self) -> None:
        image, video = self._chosen()
        if name := QFileDialog.getOpenFileName(self.native, "Load a model", "", MODELS)[0]:
            trained = Trained(ForegroundModel.load(name), [], Path(name))
            self._show_foreground(image, video, lambda: trained)

    def _save(self) -> None:
        if self.trained is None:
            raise InputError(NO_MODEL)
        if name := QFileDialog.getSaveFileName(self.native, "Save the model", "rig.npz", MODELS)[0]:
            self.trained.model.save(name)
            self.trained = self.trained._replace(path=Path(name))
            self.message.say(f"Saved {name}.")

    def _save_settings(self) -> None:
        image, video = self._chosen()
        trained = self.trained
        if trained and trained.model.labelled and not trained.path:
            raise InputError("Save the model first, so that the settings can name its file.")
        path = trained.path if trained else None
        settings = {} if path else self.form.read().model_dump(mode="json", exclude_defaults=True)
        how = Unpainted.of(model=path, count=self.animals.value or None, settings=settings)
        setup = SettingsFile(reading=reading_of(video), zones=self._zones(image), foreground=how)
        if saved := save_settings(self.native, setup, video.path):
            self.message.say(f"Saved. Run: hlrf batch VIDEOS -o OUT --settings {saved}")

    def _show_foreground(self, image: Image, video: Video, model: Callable[[], Trained]) -> None:
        def show(result: tuple[Trained, Any]) -> None:
            self.trained, masks = result
            remove_aid(self.viewer, self._preview)
            look = {"colormap": "magenta", "blending": "additive", "opacity": 0.5}
            layer = lazy_layer(masks, image, video, "foreground", contrast_limits=(0, 1), **look)
            self._preview = add_aid(self.viewer, layer)
            self.message.say(
                "If this is wrong, paint a few frames in a Labels layer and train again."
            )

        self._start("Learning the foreground…", lambda: _with_masks(model(), video), show)

    def _replace(self) -> None:
        image, video = self._chosen()
        if (backdrop := self.backdrop.read(image, video)) is None:
            return
        model = self._model(image, video)

        def replace() -> tuple[Trained, Any]:
            trained, masks = _with_masks(model(), video)
            return trained, replace_background(video, masks, backdrop)

        def show(result: tuple[Trained, Any]) -> None:
            self.trained, frames = result
            frames = frames if video.rgb or frames.ndim == 3 else frames.max(axis=-1)
            look = {"rgb": video.rgb, "contrast_limits": image.contrast_limits}
            add_aid(self.viewer, lazy_layer(frames, image, video, "on a new background", **look))
            self.message.say("For a movie of it, use hlrf foreground --background.")

        self._start("Replacing the background…", replace, show)

    def _track(self) -> None:
        image, video = self._chosen()
        zones, count, model = (
            self._zones(image),
            self.animals.value or None,
            self._model(image, video),
        )

        def track() -> tuple[Trained, Annotation]:
            trained, work = model(), Annotation(video)
            try:
                for step in track_foreground(work, model=trained.model, zones=zones, count=count):
                    self._progress = step
                    if self._stopped.is_set() or image not in self.viewer.layers:
                        break
            except BaseException:
                work.close()
                raise
            return trained, work

        def show(result: tuple[Trained, Annotation]) -> None:
            self.trained, work = result
            if image not in self.viewer.layers or not (objects := len(work.objects())):
                work.close()
                raise InputError("Nothing was tracked. What never moves is background.")
            remove_aid(self.viewer, self._preview)
            if zones and (shapes := self.zones.layer) is not None and not is_zones(shapes):
                shapes.name = f"zones ({shapes.name})"
            show_annotation(self.viewer, image, work, f"{image.name} animals")
            open_dock(self.viewer)
            share_space(self.native)
            self.message.say(
                f"{objects} objects on {self._progress[0]} frames. "
                "Review, correct and export them under Propagate labels."
            )

        self._start("Learning the foreground, then tracking…", track, show)

    def _close(self) -> None:
        self._stopped.set()
        self._clock.stop()
        self.worker.close()
        for chooser in (self.video, self.marks, self.zones, self.backdrop.picture):
            chooser.close()


def _with_masks(trained: Trained, video: Video) -> tuple[Trained, Any]:
    masks = Segmenter.of(trained.model, video).lazy(chunk=1)
    masks[0].compute()  # What has yet to be compiled must not be so in the window's thread.
    return trained, masks
