"""MP4, MOV, AVI, MKV and GIF, exact to the frame in any order of reading."""

import threading
import warnings
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from napari_hlrf.errors import InputError
from napari_hlrf.io.choices import ReadingWarning
from napari_hlrf.io.readers.movie_cursor import Cursor
from napari_hlrf.io.readers.movie_index import MovieIndex
from napari_hlrf.io.source import Source, by_planes, cut_short
from napari_hlrf.vision.types import Array

# Frames decoded on the way to another are kept, which is what makes going backward cheap.
_CACHE_BYTES, _CACHE_FRAMES = 256 << 20, 256
# A run, the viewer and a look back each keep their own place in the file.
_CURSORS = 3
_MOST_NOTES = 3


class Movie:
    """Decodes frames by number, for any thread."""

    def __init__(self, path: Path) -> None:
        self.path, self.index = path, MovieIndex(path)
        self._key_frames = np.maximum.accumulate(self.index.frame_of[self.index.keys])
        self._lock = threading.Lock()
        self._cursors: list[Cursor] = []
        self._cache: dict[int, av.VideoFrame] = {}
        self._capacity = 2
        self.notes: list[str] = []
        self._converter = VideoReformatter()
        first = self._frame(0)
        size = sum(plane.buffer_size for plane in first.planes)
        self._capacity = min(max(_CACHE_BYTES // size, 4), _CACHE_FRAMES)
        self._target = (first.width, first.height, _pixel_format(first.format))
        self._turn = _display_turn(first)

    def read(self, t: int) -> Array:
        with self._lock:
            pixels = self._converter.reformat(self._frame(t), *self._target).to_ndarray()
        swap, down, right = self._turn
        return (pixels.swapaxes(0, 1) if swap else pixels)[::down, ::right]

    def _frame(self, t: int) -> av.VideoFrame:
        if t in self._cache:
            return self._cache[t]
        key = max(int(np.searchsorted(self._key_frames, t, "right")) - 1, 0)
        on_the_way = [c for c in self._cursors if max(self._key_frames[key] - 4, 0) <= c.last < t]
        cursor = max(on_the_way, key=lambda c: c.last) if on_the_way else self._spare_cursor()
        self._cursors = [*(c for c in self._cursors if c is not cursor), cursor]
        if on_the_way:
            self._decode_to(cursor, t)
        # A keyframe may lean on the ones before it: an open group, or a gradual refresh.
        for earlier in range(key, max(key - 3, -1), -1):
            if t not in self._cache:
                cursor.start_at(earlier)
                self._decode_to(cursor, t)
        return self._cache[t] if t in self._cache else self._stand_in(t)

    def _spare_cursor(self) -> Cursor:
        full = len(self._cursors) == _CURSORS
        return self._cursors[0] if full else Cursor(self.path, self.index)

    def _decode_to(self, cursor: Cursor, t: int) -> None:
        for number, frame in cursor.frames:
            cursor.last = number
            self._cache.pop(number, None)
            self._cache[number] = frame
            if len(self._cache) > self._capacity:
                del self._cache[next(iter(self._cache))]
            if cursor.last >= t:
                return

    def _stand_in(self, t: int) -> av.VideoFrame:
        """A player would go on showing the frame before a damaged one, and so do we."""
        held = next((s for s in range(t - 1, max(t - 4, -1), -1) if s in self._cache), None)
        if held is None:
            raise InputError(f"{self.path} is damaged: frame {t} cannot be decoded.")
        message = f"Frame {t} of {self.path.name} cannot be decoded; frame {held} stands in."
        if len(self.notes) < _MOST_NOTES and message not in self.notes:
            self.notes.append(message)
        warnings.warn(message, ReadingWarning, stacklevel=2)
        return self._cache[held]


def read(path: Path) -> list[Source]:
    movie = Movie(path)
    index, first = movie.index, movie.read(0)
    shape = (index.length, *first.shape)
    if index.promised > index.length:
        movie.notes.append(cut_short(path, index.length, index.promised))
    return [
        Source(
            shape,
            first.dtype,
            "TYXS"[: len(shape)],
            by_planes(movie.read, shape, 1),
            f"{path.suffix[1:].upper()} video",
            times=index.times,
            notes=movie.notes,
            digest=index.digest,
        )
    ]


def _pixel_format(stored: av.VideoFormat) -> str:
    deep = stored.components[0].bits > 8
    if stored.name.startswith("gray"):
        return stored.name if stored.name in ("gray", "gray10le", "gray12le") else "gray16le"
    return "rgb48le" if deep else "rgb24"


def _display_turn(frame: av.VideoFrame) -> tuple[bool, int, int]:
    """Whether to swap the axes to stand the frame upright, and the step along each after that."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, 1, 1
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    swap = abs(b) > abs(a)
    down, right = (b, c) if swap else (d, a)
    return swap, -1 if down < 0 else 1, -1 if right < 0 else 1
