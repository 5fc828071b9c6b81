"""The dialogs in which the user says how a video is to be read."""

from typing import Any

from qtpy.QtWidgets import QApplication, QDialog, QDialogButtonBox, QInputDialog, QVBoxLayout

from napari_hlrf.errors import HlrfError
from napari_hlrf.io import AmbiguityError, Choices, Question, Video, open_video
from napari_hlrf.widgets.controls import Message
from napari_hlrf.widgets.forms import ModelForm


def open_asking(source: Any, **choices: Any) -> Video:
    """Open a video, and ask the user whatever it leaves open."""
    while True:
        try:
            source = open_video(source, **choices)
            source.require_answers()
        except AmbiguityError as doubt:
            choices[doubt.question.choice] = ask(doubt.question)
        else:
            return source


def ask(question: Question) -> Any:
    """The user's answer. With none, or with no window to ask in, the question is raised."""
    if QApplication.instance() is not None and question.answers:
        words, answered = QInputDialog.getItem(
            QApplication.activeWindow(), "HLRF", question.text, list(question.answers), 0, False
        )
        if answered:
            return question.answers[words]
    raise AmbiguityError(question)


class ChoicesDialog(QDialog):
    """Channels, frames, crop and calibration. It stays open until they give a `video`."""

    def __init__(self, video: Video) -> None:
        super().__init__(QApplication.activeWindow())
        self.setWindowTitle("Channels, frames, crop and scale")
        self.video, self.form, self.message = video, ModelForm(Choices), Message()
        self.form.fill(video.choices)
        self.message.say(
            f"Now {len(video)} frames of {video.frame_shape[0]} × {video.frame_shape[1]}, "
            f"{video.scale[2]:g} {video.unit} a pixel, channels {', '.join(video.channel_names)}. "
            "Put commas between values."
        )
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        for part in (self.form.native, self.message, buttons):
            layout.addWidget(part)

    def accept(self) -> None:
        try:
            self.video = open_asking(self.video, **self.form.read().model_dump())
        except HlrfError as error:
            self.message.warn(str(error))
        else:
            super().accept()
