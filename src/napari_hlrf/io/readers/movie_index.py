"""Which packet of a movie holds which frame, and when it is shown. Nothing is decoded."""

import hashlib
from array import array
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from napari_hlrf.errors import InputError

# No playlists: those would have FFmpeg open other files, or the network.
_CONTAINERS = "mov,avi,matroska,gif,mpegts,mpeg,mpegvideo,asf,flv,ogg,h264,hevc,m4v"
_WITHOUT_DISPLAY_TIMES = ("avi", "h264", "hevc", "m4v")
_NONE = np.iinfo(np.int64).min


def open_container(path: Path) -> InputContainer:
    try:
        container = av.open(str(path), options={"format_whitelist": _CONTAINERS})
    except (av.InvalidDataError, av.EOFError, av.ArgumentError):
        cause = "is damaged, was never finished, or is not a video"
        raise InputError(f"{path} {cause if path.stat().st_size else 'is empty'}.") from None
    if not container.streams.video:
        raise InputError(f"{path} has no video stream.")
    return container


def packets(container: InputContainer) -> Iterator[av.Packet]:
    """The video's packets from where the container stands, up to any damage that stops it."""
    with suppress(av.InvalidDataError, av.EOFError):
        yield from (packet for packet in container.demux(video=0) if packet.size)


class MovieIndex:
    """Packets are numbered in the order of the file, and frames in the order of display.

    Attributes
    ----------
    counted : the file does not say in which order frames are shown, so only decoding tells
    frame_of : the frame of each packet, or -1; if `counted`, only roughly
    keys : the packets at which decoding can start
    """

    def __init__(self, path: Path) -> None:
        with open_container(path) as container:
            stream = container.streams.video[0]
            found = array("q")
            for p in packets(container):
                stamps = (_NONE if value is None else value for value in (p.pts, p.dts, p.pos))
                found.extend((*stamps, p.size, p.is_keyframe, p.is_discard, p.is_corrupt))
            table = np.asarray(found).reshape(-1, 7)
            if len(table) and table[-1, 6]:
                table = table[:-1]
            if not len(table):
                raise InputError(f"{path} has no whole frame.")
            pts, dts, places, sizes, is_key, hidden, _ = table.T
            self.keys = np.flatnonzero(is_key) if is_key.any() else np.zeros(1, int)
            self.digest = hashlib.sha256(sizes.tobytes()).digest()
            self.seek_times = np.where(pts == _NONE, dts, pts)
            self._stamped = (
                container.format.name not in _WITHOUT_DISPLAY_TIMES
                and pts.min() > _NONE
                and len(np.unique(pts)) == len(pts)
            )
            in_order = not self._stamped or bool((np.diff(pts) > 0).all())
            self.counted = in_order and stream.codec_context.has_b_frames
            self._marks = pts if self._stamped else places
            self._by_mark = np.argsort(self._marks, kind="stable")

            order = pts if self._stamped else np.arange(len(pts))
            usable = (order >= order[self.keys[0]]) & (hidden == 0)
            shown = np.flatnonzero(usable)[np.argsort(order[usable])]
            self.frame_of = np.full(len(pts), -1)
            self.frame_of[shown] = np.arange(len(shown))
            self.length = len(shown)
            if not self.length:
                raise InputError(f"{path} has no whole frame.")

            stamps = (pts if self._stamped else dts)[shown]
            timed = stamps.min() > _NONE and container.format.name not in ("h264", "hevc", "m4v")
            self.times = (stamps - stamps[0]) * float(stream.time_base or 0) if timed else None
            self.promised = stream.frames - int(hidden.sum()) or self._by_duration(container)

    def number_of(self, packet: av.Packet) -> int | None:
        """Which packet this is, after a seek."""
        mark = packet.pts if self._stamped else packet.pos
        if mark is None:
            return None
        place = np.searchsorted(self._marks, mark, sorter=self._by_mark)
        same = [int(i) for i in self._by_mark[place : place + 2] if self._marks[i] == mark]
        return same[0] if len(same) == 1 else None

    def _by_duration(self, container: InputContainer) -> int:
        """Matroska states a duration and no count. With sound, it may be the sound's."""
        if self.times is None or self.length < 2 or len(container.streams) > 1:
            return 0
        steps = np.diff(self.times)
        missing = (container.duration or 0) / av.time_base - self.times[-1]
        if not container.format.name.startswith("matroska") or missing <= 4 * steps.max():
            return 0
        return self.length - 1 + round(missing / np.median(steps))
