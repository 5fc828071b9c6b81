"""The part of a source that the user has chosen."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np

from napari_hlrf.errors import InputError
from napari_hlrf.io.axes import settle_axes
from napari_hlrf.io.choices import Choices, Question
from napari_hlrf.io.limits import MOST_CHANNELS, MOST_FRAMES, MOST_PLANES, check_size
from napari_hlrf.io.source import Source
from napari_hlrf.vision.types import Array

_PROJECTIONS: dict[str, Callable[..., Any]] = {"max": np.max, "mean": np.mean, "min": np.min}


class Selection:
    """Checks the choices against a file's series, and reads what they select."""

    def __init__(self, series: Sequence[Source], choices: Choices) -> None:
        self.choices = choices
        self.questions: list[Question] = []
        self._choose_position(series)
        self.sizes = dict.fromkeys("TZCS", 1) | dict(zip(self.axes, self.source.shape, strict=True))
        if self.sizes["C"] * self.sizes["S"] > MOST_CHANNELS or self.sizes["Z"] > MOST_PLANES:
            raise InputError(
                f"{self.axes} {self.source.shape} is past the limit of {MOST_CHANNELS} channels "
                f"or {MOST_PLANES:,} planes. If the axes are named wrongly, give `axes`."
            )
        self._choose_z()
        self._choose_channels()
        self._choose_extent()

    def read(self, t: int, z: int | None = None) -> Array:
        """Frame `t` of the selection as (Y, X, C); `z` is for when no plane has been chosen."""
        plane = self.choices.z if z is None else z
        where = self._fixed | {"Y": self.rows, "X": self.columns}
        where["Z"] = slice(None) if plane in _PROJECTIONS else plane or 0  # type: ignore[assignment]
        where[self.along] = self.frames[t]
        first, last = min(self.channels), max(self.channels)
        where |= {"C": slice(None), "S": slice(None)}
        if self.sizes["C"] == 1 or self.sizes["S"] == 1:
            where["C" if self.sizes["C"] > 1 else "S"] = slice(first, last + 1)
        else:
            first = 0
        index = tuple(where.get(letter, 0) for letter in self.axes)
        kept = [a for a, i in zip(self.axes, index, strict=True) if isinstance(i, slice)]
        block = np.asarray(self.source.read(index))
        block = block.transpose([kept.index(letter) for letter in "ZYXCS" if letter in kept])
        if "Z" in kept:
            block = _PROJECTIONS[str(plane)](block, axis=0)
        block = block.reshape(*block.shape[:2], -1)
        wanted = [channel - first for channel in self.channels]
        if wanted != list(range(block.shape[2])):
            block = block[..., wanted]
        if block.shape[2] > 1 and block.strides[2] > block.strides[1]:
            # Plane by plane is several times as fast as numpy's own reordering.
            return np.stack(list(np.moveaxis(block, 2, 0)), axis=2, dtype=self.dtype)
        return np.ascontiguousarray(block, self.dtype)

    def _choose_position(self, series: Sequence[Source]) -> None:
        places = []
        for number, source in enumerate(series):
            name = source.name or f"series {number}"
            axes = self.choices.axes if len(series) == 1 else None
            letters = settle_axes(source.shape, source.axes, axes) if axes else source.axes
            count = prod(n for a, n in zip(letters, source.shape, strict=True) if a == "P")
            if count > MOST_PLANES:
                raise InputError(f"{count:,} positions are past the limit of {MOST_PLANES:,}.")
            places += [(source, p, f"{name}, {p}" if count > 1 else name) for p in range(count)]
        self.positions = [name for _, _, name in places]
        if self.choices.position is None and len(places) > 1:
            text = f"There are {len(places)} positions. Which one, from 0 to {len(places) - 1}?"
            answers = {f"{i}: {name}": i for i, name in enumerate(self.positions)}
            self.questions.append(Question("position", text, answers))
        self.source, p, _ = places[_within("position", self.choices.position or 0, len(places))]
        self.axes = settle_axes(self.source.shape, self.source.axes, self.choices.axes)
        self._fixed: dict[str, int | slice] = {"P": p}

    def _choose_z(self) -> None:
        z, planes, times = self.choices.z, self.sizes["Z"], self.sizes["T"]
        self.along = "Z" if z == "time" else "T"
        self.dtype = np.dtype("f4" if z == "mean" else self.source.dtype).newbyteorder("=")
        if self.dtype.kind not in "biuf":
            raise InputError(f"Pixels of type {self.source.dtype} are not real numbers.")
        if isinstance(z, int):
            _within("plane", z, planes)
        if z is None and planes > 1:
            self.questions.append(_z_question(planes, times))
        if z == "time" and planes == 1:
            raise InputError("There is no Z axis to go along.")
        if z == "time" and times > 1 and self.choices.timepoint is None:
            text = f"There are {times} time points. Which one's stack, from 0 to {times - 1}?"
            self.questions.append(Question("timepoint", text, {str(t): t for t in range(times)}))
        if z != "time" and self.choices.timepoint is not None:
            raise InputError("A time point is chosen only when going along Z, with z='time'.")
        self._fixed["T"] = _within("time point", self.choices.timepoint or 0, times)

    def _choose_channels(self) -> None:
        with_alpha = self.sizes["S"] == 4 and (self.source.dtype == np.uint8 or self.choices.axes)
        colour = bool(self.sizes["S"] == 3 or with_alpha) and self.sizes["C"] == 1
        count = 3 if colour else self.sizes["C"] * self.sizes["S"]
        found = ("red", "green", "blue") if colour else self.source.channel_names
        if len(found) != count or not all(found):
            found = [f"channel {i}" for i in range(count)]
        names = list(self.choices.channel_names or found)
        if len(names) != count:
            raise InputError(f"{len(names)} channel names were given for {count} channels.")
        self.file_channel_names = names
        wanted = self.choices.channels or range(count)
        self.channels = [_channel_number(channel, names) for channel in wanted]
        self.rgb = colour and self.channels == [0, 1, 2]

    def _choose_extent(self) -> None:
        length, height, width = self.sizes[self.along], self.sizes["Y"], self.sizes["X"]
        self.frames = range(length)[slice(*self.choices.frames or (None,))]
        if not self.frames:
            raise InputError(f"frames={self.choices.frames} leaves none of the {length} frames.")
        y0, x0, y1, x1 = self.choices.crop or (0, 0, height, width)
        if not (y0 < y1 <= height and x0 < x1 <= width):
            raise InputError(
                f"crop={self.choices.crop} is not a box (y0, x0, y1, x1) within the frames, "
                f"which are {height} high and {width} wide."
            )
        if len(self.frames) > MOST_FRAMES:
            raise InputError(
                f"{len(self.frames):,} frames are past the limit of {MOST_FRAMES:,}. Use `frames`."
            )
        planes = self.sizes["Z"] if self.choices.z in _PROJECTIONS else 1
        check_size(y1 - y0, x1 - x0, planes * len(self.channels), " Use `crop`.")
        self.rows, self.columns = slice(y0, y1), slice(x0, x1)


def _z_question(planes: int, times: int) -> Question:
    along = {"Go along Z in place of time": "time"}
    flat = {f"{name.capitalize()} projection": name for name in _PROJECTIONS}
    single = {f"Plane {z}": z for z in range(planes)}
    ways = f"a plane (0 to {planes - 1}), a projection (max, mean or min)"
    if times > 1:
        text = f"Each frame has {planes} Z planes. Use {ways}, or go along Z (time)?"
        return Question("z", text, flat | along | single)
    text = f"There is no time axis, but {planes} Z planes. Go along Z (time), or use {ways}?"
    return Question("z", text, along | flat | single)


def _channel_number(channel: int | str, names: list[str]) -> int:
    if isinstance(channel, int) or (channel.isdecimal() and channel not in names):
        return _within("channel", int(channel), len(names))
    if names.count(channel) != 1:
        raise InputError(f"No one channel is called {channel!r}. They are: {', '.join(names)}.")
    return names.index(channel)


def _within(what: str, number: int, count: int) -> int:
    if number >= count:
        raise InputError(f"There is no {what} {number}: they go from 0 to {count - 1}.")
    return number
