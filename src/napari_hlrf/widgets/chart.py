"""A line over time, drawn with Qt alone."""

from typing import Any

import numpy as np
from qtpy.QtCore import QPointF, QRectF, Qt, Signal
from qtpy.QtGui import QColor, QPainter, QPen, QPolygonF
from qtpy.QtWidgets import QSizePolicy, QWidget

from napari_hlrf.vision.types import Array

LINE = QColor(42, 123, 208)


class Chart(QWidget):
    """A value for some of the frames. The line breaks where one is missing; a click goes there."""

    frame_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.frames: Array = np.empty(0)
        self.values: Array = np.empty(0)
        self.frame = 0

    def plot(self, frames: Array, values: Array) -> None:
        known = np.isfinite(values)
        self.frames, self.values = frames[known], values[known]
        self.update()

    def mark(self, frame: int) -> None:
        self.frame = frame
        self.update()

    def paintEvent(self, event: Any) -> None:
        painter, area, align = QPainter(self), self._area(), Qt.AlignmentFlag
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if not len(self.values):
            painter.drawText(self.rect(), align.AlignCenter, "Select an object that has labels.")
            return
        low, high = self.values.min(), self.values.max()
        left = QRectF(0, area.top(), area.left() - 3, area.height())
        below = QRectF(area.left(), area.bottom(), area.width(), self.height() - area.bottom())
        painter.drawText(left, align.AlignRight | align.AlignTop, f"{high:.4g}")
        painter.drawText(left, align.AlignRight | align.AlignBottom, f"{low:.4g}")
        painter.drawText(below, align.AlignLeft, f"{self.frames[0]:g}")
        painter.drawText(below, align.AlignHCenter, "frame")
        painter.drawText(below, align.AlignRight, f"{self.frames[-1]:g}")
        painter.setPen(QColor("gray"))
        painter.drawRect(area)
        if self.frames[0] <= self.frame <= self.frames[-1]:
            marker = float(self._across(self.frame))
            painter.drawLine(QPointF(marker, area.top()), QPointF(marker, area.bottom()))

        heights = (
            (self.values - low) / (high - low) if high > low else np.full(len(self.values), 0.5)
        )
        points = np.stack([self._across(self.frames), area.bottom() - heights * area.height()], 1)
        painter.setPen(QPen(LINE, 1))
        for piece in np.split(points, np.flatnonzero(np.diff(self.frames) > 1) + 1):
            line = QPolygonF([QPointF(x, y) for x, y in piece.tolist()])
            (painter.drawPolyline if len(piece) > 1 else painter.drawPoints)(line)

    def mousePressEvent(self, event: Any) -> None:
        if len(self.frames):
            nearest = np.abs(self._across(self.frames) - event.position().x()).argmin()
            self.frame_chosen.emit(int(self.frames[nearest]))

    def _area(self) -> QRectF:
        metrics = self.fontMetrics()
        return QRectF(self.rect()).adjusted(
            metrics.horizontalAdvance("-0.0000"), 3, -3, -metrics.height()
        )

    def _across(self, frames: Any) -> Any:
        area, span = self._area(), max(self.frames[-1] - self.frames[0], 1)
        return area.left() + (frames - self.frames[0]) / span * area.width()
