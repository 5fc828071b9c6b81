"""Frames as 8-bit pictures, for people and for training tools."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from napari_hlrf.io.video import Video
from napari_hlrf.vision.threads import cores
from napari_hlrf.vision.types import Array, Bytes

# Green, magenta, blue, yellow, red, cyan.
_TINTS = np.array([(0, 1, 0), (1, 0, 1), (0, 0.4, 1), (1, 1, 0), (1, 0, 0), (0, 1, 1)], np.float32)


class Pictures:
    """8-bit grey or RGB is left as it is. All else gets one contrast for the whole video."""

    def __init__(self, video: Video) -> None:
        self._video = video
        channels = len(video.channel_names)
        self._tints = None if video.rgb or channels == 1 else np.resize(_TINTS, (channels, 3)).T
        self._as_is = video.dtype == np.uint8 and self._tints is None
        # Camera frames would fill a disk as PNG, and take longer to write than to label.
        self.suffix = ".jpg" if video.rgb or video.selection.source.digest else ".png"
        if not self._as_is:
            low, high = np.broadcast_to(_limits(video), (2, channels))
            self._low, self._gain = low, 255 / np.where(high > low, high - low, 1)

    def __getitem__(self, t: int) -> Bytes:
        """(Y, X, 1) or (Y, X, 3)."""
        frame = self._video.read(t)
        if self._as_is:
            return frame
        scaled = np.empty(frame.shape, np.uint8)
        for c, (low, gain) in enumerate(zip(self._low, self._gain, strict=True)):
            plane = (frame[..., c].astype(np.float32) - low) * gain
            scaled[..., c] = cv2.convertScaleAbs(np.fmax(plane.clip(max=255), 0))
        return scaled if self._tints is None else cv2.transform(scaled, self._tints)


@contextmanager
def saving_pictures() -> Iterator[Callable[[Path, Array], None]]:
    """Gives a function that saves a picture on another core. All are saved when the block ends."""
    pending: deque[Future[None]] = deque()
    with ThreadPoolExecutor(cores()) as pool:

        def save(path: Path, pixels: Array) -> None:
            if len(pending) > cores():
                pending.popleft().result()
            pending.append(pool.submit(_save, path, pixels))

        yield save
        for picture in pending:
            picture.result()


def _save(path: Path, pixels: Array) -> None:
    """Grey or RGB. Not `imwrite`, which fails silently, and on non-ASCII paths in Windows."""
    if pixels.ndim == 3 and pixels.shape[2] == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    path.write_bytes(cv2.imencode(path.suffix, pixels)[1].tobytes())


def _limits(video: Video) -> Array:
    step = 1 + max(video.frame_shape) // 512
    frames = [video.read(t)[::step, ::step] for t in {0, len(video) // 2, len(video) - 1}]
    pixels = np.stack(frames).reshape(-1, 1 if video.rgb else frames[0].shape[2]).astype(np.float32)
    limits = [
        np.percentile(finite, (0.1, 99.9))
        if (finite := channel[np.isfinite(channel)]).size
        else (0, 1)
        for channel in pixels.T
    ]
    return np.array(limits, np.float32).T
