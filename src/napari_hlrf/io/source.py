"""What a reader finds in a file, before the user's choices are applied."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from napari_hlrf.vision.types import Array

Index = tuple[int | slice, ...]


@dataclass(frozen=True)
class Source:
    """One image series, with its axes in the file's own order."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    axes: str
    """Position, Time, Z, Channel, Y, X, S for red, green and blue, and Q for an unnamed axis."""
    read: Callable[[Index], Array]
    """Takes a number or a slice for each axis. Any thread may call it."""
    format: str = "array"
    name: str = ""
    spacing: dict[str, float] = field(default_factory=dict)
    """The step along each axis that has one: T in seconds, and Z, Y and X in `unit`."""
    unit: str = "µm"
    times: Sequence[float] | Array | None = None
    """Seconds, for each frame."""
    channel_names: Sequence[str] = ()
    frame_names: Sequence[str] = ()
    """The files of a frame folder."""
    notes: Sequence[str] = ()
    """What the user should know about the file, such as that it is cut short."""
    digest: bytes | None = None
    """Stands for the pixels of a lossy format, which vary a little with the decoder."""


def by_planes(
    read_plane: Callable[..., Array], shape: tuple[int, ...], leading: int
) -> Callable[[Index], Array]:
    """A `Source.read` from a function that takes a number for each of the `leading` axes."""

    def read(index: Index, done: tuple[int, ...] = ()) -> Array:
        if len(done) == leading:
            return read_plane(*done)[index[leading:]]
        wanted = index[len(done)]
        if isinstance(wanted, slice):
            return np.stack([read(index, (*done, i)) for i in range(shape[len(done)])[wanted]])
        return read(index, (*done, wanted))

    return read
