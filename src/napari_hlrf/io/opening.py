"""The one way in, for napari's reader, the API and the command line."""

import os
import warnings
from pathlib import Path
from typing import Any

from napari_hlrf.io.choices import Choices, ReadingWarning
from napari_hlrf.io.video import Video


def open_video(source: Any, axes: str | None = None, **choices: Any) -> Video:
    """Open a file, a folder of frames, or a numpy, dask, zarr or xarray array, lazily.

    Parameters
    ----------
    source
        A path or an array. Arrays of (T, Y, X) and RGB (T, Y, X, 3) need no `axes`.
    axes
        A letter for each axis, such as "TCYX".
    **choices
        `position`, `z`, `timepoint`, `channels`, `frames`, `crop`, `pixel_size`, `unit`,
        `interval` and `channel_names`: see docs/formats.md.
    """
    if axes is not None:
        choices["axes"] = axes
    if isinstance(source, Video):
        return source.choose(**choices) if choices else source
    if isinstance(source, str | os.PathLike):
        source = Path(source).expanduser().absolute()
    video = Video(source, Choices.of(**choices))
    for note in video.notes:
        warnings.warn(note, ReadingWarning, stacklevel=2)
    return video


def as_video(source: Any, axes: str | None = None) -> Video:
    """A video that is ready to read: one with an open question raises `AmbiguityError`."""
    video = open_video(source, axes)
    video.require_answers()
    return video
