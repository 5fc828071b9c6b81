"""What a reader finds in a file, before the user's choices are applied."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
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
    """The step along each axis that has one: T in seconds, and Z, Y and X in µm."""
    times: Sequence[float] | Array | None = None
    """Seconds, for each frame."""
    channel_names: Sequence[str] = ()
    frame_names: Sequence[str] = ()
    """The files of a frame folder."""
    notes: Sequence[str] = ()
    """What the user should know about the file, such as that it is cut short. It may grow."""
    digest: bytes | None = None
    """Stands for the pixels of a lossy format, which vary a little with the decoder."""

    def __post_init__(self) -> None:
        # Where a letter repeats, as with tiles within positions, its longest axis keeps it.
        longest = {self.axes[i]: i for i in np.argsort(self.shape, kind="stable")}
        axes = "".join(a if longest[a] == i else "Q" for i, a in enumerate(self.axes))
        object.__setattr__(self, "axes", axes)


def cut_short(path: Path, present: int, promised: int) -> str:
    """The note for a file with fewer frames than it claims."""
    return f"{path.name} should have {promised} frames, but only {present} can be read."


def by_planes(
    read_plane: Callable[..., Array], shape: tuple[int, ...], leading: int
) -> Callable[[Index], Array]:
    """A `Source.read` from a function that takes a number for each of the `leading` axes."""

    def read(index: Index) -> Array:
        wanted = [range(size)[i] for size, i in zip(shape[:leading], index, strict=False)]
        places = product(*(i if isinstance(i, range) else [i] for i in wanted))
        planes = [read_plane(*place)[index[leading:]] for place in places]
        kept = tuple(len(i) for i in wanted if isinstance(i, range))
        return (np.stack(planes) if planes[1:] else planes[0]).reshape(kept + planes[0].shape)

    return read
