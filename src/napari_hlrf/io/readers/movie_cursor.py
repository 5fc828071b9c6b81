"""Decoding a movie onward from a keyframe, with each frame's true number."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np

from napari_hlrf.io.readers.movie_index import MovieIndex, open_container, packets

# H.264 and HEVC move a frame by at most this many places.
_REORDERING = 17


class Cursor:
    """One open decoder. `frames` yields (number, frame), and `last` is the latest number."""

    def __init__(self, path: Path, index: MovieIndex) -> None:
        self._path, self._index = path, index
        self._container: av.container.InputContainer | None = None
        self.frames: Iterator[tuple[int, av.VideoFrame]] = iter(())
        self.last = -1

    def start_at(self, key: int) -> None:
        """Go to the keyframe that is `index.keys[key]`."""
        self.frames = iter(())
        index, start = self._index, int(self._index.keys[key])
        numbered = self._seek(key) if key else None
        if numbered is None:
            self._container = self._open()
            numbered = enumerate(packets(self._container))
        assert self._container is not None
        decoder = self._container.streams.video[0].codec_context
        decoded = _decode(decoder, numbered, start, len(index.frame_of))
        self.frames = _count(decoded, index) if index.counted else _look_up(decoded, index, start)
        self.last = -1

    def _open(self) -> av.container.InputContainer:
        container = open_container(self._path)
        container.streams.video[0].codec_context.thread_type = "AUTO"
        return container

    def _seek(self, key: int) -> Iterator[tuple[int, av.Packet]] | None:
        """Containers seek loosely, so check where we land, and aim earlier if it is too late."""
        index = self._index
        self._container = container = self._container or _primed(self._open())
        for start in index.keys[max(key - 2, 0) : key + 1][::-1]:
            with suppress(av.FFmpegError):
                container.seek(int(index.seek_times[start]), stream=container.streams.video[0])
                stream = packets(container)
                for packet in stream:
                    number = index.number_of(packet) if packet.is_keyframe else None
                    if number is not None and number <= index.keys[key]:
                        return enumerate(chain([packet], stream), number)
                    if number is not None:
                        break
        return None


def _primed(container: av.container.InputContainer) -> av.container.InputContainer:
    """Only the first packet names the encoder, and the decoder allows for old encoders' bugs."""
    decoder = container.streams.video[0].codec_context
    for packet in (*islice(packets(container), 1), None):
        with suppress(av.FFmpegError):
            decoder.decode(packet)
    return container


def _decode(
    decoder: av.VideoCodecContext, numbered: Iterator[tuple[int, av.Packet]], start: int, stop: int
) -> Iterator[tuple[int, av.VideoFrame]]:
    """(packet number, frame) in the order of display."""
    wanted = ((number, packet) for number, packet in numbered if start <= number < stop)
    for number, packet in chain(wanted, [(stop, None)]):
        if packet is not None:
            # The decoder hands this on to the packet's frame, wherever that comes out.
            packet.pts = packet.dts = number
        with suppress(av.InvalidDataError, av.EOFError, av.PermissionError):
            for frame in decoder.decode(packet):
                if frame.pts is not None and start <= frame.pts < stop:
                    yield frame.pts, frame


def _look_up(
    decoded: Iterator[tuple[int, av.VideoFrame]], index: MovieIndex, start: int
) -> Iterator[tuple[int, av.VideoFrame]]:
    # Frames shown before their keyframe lean on the group before it, which we have not decoded.
    first = max(index.frame_of[start], 0)
    return ((int(index.frame_of[p]), frame) for p, frame in decoded if index.frame_of[p] >= first)


def _count(
    decoded: Iterator[tuple[int, av.VideoFrame]], index: MovieIndex
) -> Iterator[tuple[int, av.VideoFrame]]:
    """Count frames as they come out, and take a bearing at each keyframe."""
    ahead: deque[tuple[int, av.VideoFrame]] = deque()
    keys, before = set(index.keys.tolist()), int(np.argmax(index.frame_of >= 0))
    number = None
    while item := ahead.popleft() if ahead else next(decoded, None):
        packet, frame = item
        if packet in keys:
            # Packets between this and the first one that is shown after it are shown before it.
            for later in islice(decoded, max(_REORDERING - len(ahead), 0)):
                ahead.append(later)
                if later[0] == packet + 1:
                    break
            number = min((p for p, _ in ahead if p > packet), default=len(index.frame_of)) - 1
        elif number is not None:
            number += 1
        if number is not None and 0 <= number - before < index.length:
            yield number - before, frame
