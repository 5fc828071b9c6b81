"""The video with outlines, ids and trails drawn on it."""

import colorsys
from collections import deque
from pathlib import Path

import cv2
import numpy as np

from napari_hlrf.io.exports.job import Job
from napari_hlrf.io.exports.pictures import Pictures
from napari_hlrf.io.movies import TIME_LAPSE_RATE, playing_rate, write_movie
from napari_hlrf.io.outlines import cut_out, trace
from napari_hlrf.vision.types import Array, Bytes, Labels

_TRAIL_FRAMES = 30
_SMALLEST_SIDE, _LARGEST_SIDE = 512, 2048
_GOLDEN = 0.618033988749895


def write(job: Job, path: Path) -> None:
    painter = _Painter(job)
    rate = TIME_LAPSE_RATE if job.accepted_only else playing_rate(job.video, job.every)
    write_movie(path, (painter.paint(t, labels) for t, labels in job.each()), rate)


class _Painter:
    def __init__(self, job: Job) -> None:
        self._job, self._pictures, self._names = job, Pictures(job.video), job.work.names
        sides = np.array(job.video.frame_shape[::-1])
        zoom = min(np.ceil(_SMALLEST_SIDE / sides.max()), _LARGEST_SIDE / sides.max())
        # H.264 needs even sides.
        width, height = (2 * np.ceil(sides * zoom / 2)).astype(int).tolist()
        self.size, self._zoom = (width, height), np.array([width, height]) / sides
        self._pen = 1 + max(self.size) // 1200
        self._trails: dict[int, deque[Array]] = {}

    def paint(self, t: int, labels: Labels) -> Bytes:
        picture = cv2.resize(self._pictures[t], self.size, interpolation=cv2.INTER_AREA)
        if picture.ndim == 2:
            picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)
        for zone in self._job.zones:
            outline = np.array(zone.polygon)[:, ::-1] + 0.5
            self._line(picture, [outline], True, (255, 255, 255))
            self._text(picture, zone.name, outline[outline.sum(axis=1).argmin()], (255, 255, 255))
        trails = {}
        for label, mask, top, left in cut_out(labels):
            hue = colorsys.hsv_to_rgb(label * _GOLDEN % 1, 0.75, 255)
            corner, moments = np.array([left, top]), cv2.moments(mask.view(np.uint8))
            centre = corner + np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
            trails[label] = trail = self._trails.get(label, deque(maxlen=_TRAIL_FRAMES))
            trail.append(centre)
            self._line(picture, [loop + corner for loop in trace(mask)], True, hue)
            self._line(picture, [np.array(trail)], False, hue)
            self._text(picture, f"{label} {self._names.get(label, '')}", centre, hue)
        self._trails = trails
        self._text(
            picture, f"frame {t}", np.array([0, 16 * self._pen]) / self._zoom, (255, 255, 255)
        )
        return picture

    def _line(
        self, picture: Array, lines: list[Array], closed: bool, colour: tuple[float, ...]
    ) -> None:
        points = [(line * self._zoom).astype(np.int32) for line in lines]
        cv2.polylines(picture, points, closed, colour, self._pen, cv2.LINE_AA)

    def _text(self, picture: Array, text: str, at: Array, colour: tuple[float, ...]) -> None:
        x, y = (at * self._zoom).astype(int).tolist()
        for shift, ink in ((1, (0, 0, 0)), (0, colour)):
            place, font = (x + 3 + shift, y - 3 + shift), cv2.FONT_HERSHEY_SIMPLEX
            cv2.putText(picture, text, place, font, 0.45 * self._pen, ink, self._pen, cv2.LINE_AA)
