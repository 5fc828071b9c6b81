"""A video, whatever it came from."""

import hashlib
import operator
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import numpy as np

from napari_hlrf.errors import InputError
from napari_hlrf.io.choices import AmbiguityError, Choices
from napari_hlrf.io.readers import read_series
from napari_hlrf.io.selection import Selection
from napari_hlrf.io.source import Source
from napari_hlrf.io.units import microns
from napari_hlrf.vision.types import Array

if TYPE_CHECKING:
    import dask.array as da


class Video:
    """Frames that are read when they are asked for. Make one with `open_video`.

    Attributes
    ----------
    frame_shape : (height, width)
    scale : (between frames, pixel height, pixel width), and 1 where the file does not say
    times : when each frame was taken
    time_unit, unit : those of `times` and of the pixel size; "frame" and "pixel" if unknown
    origin : the (frame, y, x) in the file at which the chosen frames and crop begin
    questions : what must be answered, with `choose`, before frames can be read
    """

    def __init__(
        self, source: Any, choices: Choices, series: Sequence[Source] | None = None
    ) -> None:
        self._source, self.choices = source, choices
        self._series = read_series(source) if series is None else series
        self.selection = chosen = Selection(self._series, choices)
        self.path: Path | None = source if isinstance(source, Path) else None
        self.questions, self.rgb, self.dtype = chosen.questions, chosen.rgb, chosen.dtype
        self.channel_names = [chosen.file_channel_names[c] for c in chosen.channels]
        rows, columns = chosen.rows, chosen.columns
        self.frame_shape: tuple[int, int] = (rows.stop - rows.start, columns.stop - columns.start)
        self.origin: tuple[int, int, int] = (chosen.frames[0], rows.start, columns.start)
        self.times, step, self.time_unit = _timing(chosen)
        height, width, self.unit = _pixel_size(chosen)
        self.scale = (step, height, width)
        self._token = uuid4().hex

    def __len__(self) -> int:
        return len(self.selection.frames)

    def read(self, t: int) -> Array:
        """Frame `t` as (Y, X, C) at its own bit depth. Do not write to it."""
        self.require_answers()
        return self.selection.read(operator.index(t))

    def require_answers(self) -> None:
        """Raise the first open question, if there is one."""
        if self.questions:
            raise AmbiguityError(self.questions[0])

    def choose(self, **choices: Any) -> "Video":
        """The same file with these choices changed. None takes a choice back."""
        return Video(self._source, Choices.of(**self.choices.given() | choices), self._series)

    @property
    def notes(self) -> list[str]:
        """What the user should know about the file, with the damage that reading has met."""
        notes = list(self.selection.source.notes)
        if self.path and self.selection.sizes[self.selection.along] == 1:
            # ImageJ and tifffile call the axis of a bare stack channels or planes.
            hint = " If its channels are frames, give axes TYX." if self.axes == "TCYX" else ""
            notes.append(f"{self.path.name} has no time axis.{hint}")
        return notes

    @property
    def axes(self) -> str:
        """Those of `data`: TYX, TYXS for colour or TCYX, with Z after T until it is chosen."""
        z = "Z" if any(question.choice == "z" for question in self.questions) else ""
        return f"T{z}" + ("YXS" if self.rgb else "CYX" if len(self.channel_names) > 1 else "YX")

    @property
    def shape(self) -> tuple[int, ...]:
        """That of `data`."""
        sizes = {"T": len(self), "Z": self.selection.sizes["Z"]}
        sizes |= dict(zip("YX", self.frame_shape, strict=True))
        return tuple(sizes.get(letter, len(self.channel_names)) for letter in self.axes)

    @cached_property
    def data(self) -> "da.Array":
        """The pixels as a dask array, with a chunk for each frame."""
        import dask.array as da

        return da.from_array(
            _Chunks(self),
            chunks=tuple(1 if letter in "TZ" else -1 for letter in self.axes),
            name=f"video-{self._token}",
            meta=np.empty((0,) * len(self.axes), self.dtype),
            fancy=False,
        )

    @property
    def reference(self) -> dict[str, Any] | None:
        """JSON for `open_video(**reference)`; None for a video that is not a file."""
        return {"source": str(self.path), **self.choices.given()} if self.path else None

    @cached_property
    def fingerprint(self) -> str:
        """Tells this video from others by a sample of its content, wherever the file is kept."""
        chosen = self.selection
        digest = hashlib.sha256(repr((len(self), self.frame_shape)).encode())
        if chosen.source.digest is not None:
            digest.update(chosen.source.digest + repr((self.origin, chosen.channels)).encode())
        else:
            for t in (0, len(self) // 2, len(self) - 1):
                digest.update(self.read(t)[:: 1 + self.frame_shape[0] // 256].tobytes())
        return digest.hexdigest()[:32]

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopened, (self._source, self.choices, self._token)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Video":
        return self

    def __dask_tokenize__(self) -> str:
        return self._token

    def __repr__(self) -> str:
        return f"<Video {self.path or 'array'}: {self.axes} {self.shape} {self.dtype}>"


_LAST_REOPENED: dict[str, Video] = {}


def _reopened(source: Any, choices: Choices, token: str) -> Video:
    """A worker gets the video with each task, and must not index the file each time."""
    if not isinstance(source, Path) or (video := _LAST_REOPENED.get(token)) is None:
        video = Video(source, choices)
        video._token = token
        if video.path:
            _LAST_REOPENED.clear()
            _LAST_REOPENED[token] = video
    return video


class _Chunks:
    """What dask slices: never more than one frame at a time."""

    def __init__(self, video: Video) -> None:
        self.video, self.shape, self.dtype = video, video.shape, video.dtype
        self.ndim = len(self.shape)

    def __getitem__(self, index: tuple[int | slice, ...]) -> Array:
        axes = self.video.axes
        leading = 2 if "Z" in axes else 1
        place = [np.arange(n)[i] for n, i in zip(self.shape[:leading], index, strict=False)]
        frame = self.video.selection.read(*(int(i.item()) for i in place))
        frame = frame if "S" in axes else np.moveaxis(frame, 2, 0) if "C" in axes else frame[..., 0]
        return frame[(None,) * sum(i.ndim for i in place) + index[leading:]]


def _timing(chosen: Selection) -> tuple[Array, float, str]:
    source, frames, interval = chosen.source, np.asarray(chosen.frames), chosen.choices.interval
    if interval:
        return frames * interval, interval, "s"
    stamps = source.times if chosen.along == "T" and "T" in source.axes else None
    if stamps is not None and len(stamps) >= chosen.sizes["T"] > 1 and (np.diff(stamps) > 0).all():
        return np.asarray(stamps, float)[frames], _usual_step(np.diff(stamps)), "s"
    if step := source.spacing.get(chosen.along):
        return frames * step, step, "s" if chosen.along == "T" else "µm"
    return frames * 1.0, 1.0, "frame"


def _usual_step(steps: Array) -> float:
    """Leaves out gaps, and evens out timestamps that were rounded to milliseconds."""
    median = np.quantile(steps, 0.5, method="lower")
    return float(steps[abs(steps - median) <= 0.2 * median].mean())


def _pixel_size(chosen: Selection) -> tuple[float, float, str]:
    size, unit, spacing = chosen.choices.pixel_size, chosen.choices.unit, chosen.source.spacing
    if size is not None:
        height, width = size if isinstance(size, tuple) else (size, size)
        return height, width, unit or "µm"
    if "X" in spacing:
        if (factor := microns(1, unit or "µm")) is None:
            raise InputError(f"The file's pixel size cannot be put in {unit}. Give `pixel_size`.")
        return spacing.get("Y", spacing["X"]) / factor, spacing["X"] / factor, unit or "µm"
    return 1.0, 1.0, "pixel"
