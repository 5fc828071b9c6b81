"""The strip that shows the state of every frame."""

from typing import Any

import numpy as np
from qtpy.QtCore import QRect, Qt, Signal
from qtpy.QtGui import QColor, QImage, QPainter
from qtpy.QtWidgets import QWidget

from napari_hlrf.annotation import Status
from napari_hlrf.vision.types import Array, Bytes

# Worst first: where frames share a pixel, it shows the worst of them. The colours are from
# Okabe and Ito's set for colour-blind readers.
STATES = {
    Status.STALE: ("stale", (230, 159, 0, 255)),
    Status.EMPTY: ("to do", (128, 128, 128, 90)),
    Status.COMPUTED: ("done", (86, 180, 233, 255)),
    Status.ACCEPTED: ("accepted", (0, 158, 115, 255)),
}
KEYFRAME, DOUBT, TRACK = (204, 121, 167, 255), (213, 94, 0, 255), (128, 128, 128, 35)
KEY_ROWS, STATE_ROWS, DOUBT_ROWS = slice(0, 7), slice(8, 20), slice(21, 35)
HEIGHT = DOUBT_ROWS.stop


def legend() -> str:
    entries = [("keyframe", KEYFRAME), *(v for k, v in STATES.items() if k != Status.EMPTY)]
    return " ".join(
        f'<span style="color:rgb{colour[:3]}">■</span>&nbsp;{name}'
        for name, colour in [*entries, ("doubt", DOUBT)]
    )


def strip_picture(timeline: Any, width: int) -> Bytes:
    """RGBA: keyframes on top, then the frames' states, then a bar as high as the doubt."""
    starts = np.arange(width) * len(timeline.status) // width

    def any_in_column(frames: Array) -> Array:
        return np.asarray(np.logical_or.reduceat(frames, starts))

    picture = np.zeros((HEIGHT, width, 4), np.uint8)
    picture[KEY_ROWS, np.convolve(any_in_column(timeline.keyframes), [1, 1, 1], "same") > 0] = (
        KEYFRAME
    )
    for status, (_, colour) in reversed(STATES.items()):
        picture[STATE_ROWS, any_in_column(timeline.status == status)] = colour
    doubt = np.maximum.reduceat(1 - np.nan_to_num(timeline.confidence, nan=1), starts)
    bars = picture[DOUBT_ROWS]
    bars[:] = TRACK
    bars[doubt > np.linspace(1, 0, len(bars) + 1, endpoint=False)[1:, None]] = DOUBT
    return picture


class TimelineStrip(QWidget):
    """A click or a drag emits the frame under the mouse."""

    frame_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(HEIGHT)
        self.setMouseTracking(True)
        self.timeline: Any = None
        self.frame = 0

    def show_state(self, timeline: Any, frame: int) -> None:
        self.timeline, self.frame = timeline, frame
        self.update()

    def paintEvent(self, event: Any) -> None:
        painter = QPainter(self)
        if self.timeline is None:
            painter.fillRect(self.rect(), QColor(*TRACK))
            return
        width = max(self.width(), 3)
        picture = strip_picture(self.timeline, width)
        painter.drawImage(0, 0, QImage(picture.data, width, HEIGHT, QImage.Format.Format_RGBA8888))
        x = int((self.frame + 0.5) * width / len(self.timeline.status))
        painter.fillRect(QRect(x - 1, 0, 2, HEIGHT), self.palette().windowText())

    def mousePressEvent(self, event: Any) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: Any) -> None:
        if self.timeline is None:
            return
        count = len(self.timeline.status)
        t = int(np.clip(event.position().x() * count / self.width(), 0, count - 1))
        self.setToolTip(f"Frame {t}: {STATES[self.timeline.status[t]][0]}")
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.frame_chosen.emit(t)
