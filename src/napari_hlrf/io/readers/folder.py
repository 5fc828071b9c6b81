"""A folder with a file for each frame, or for each frame, channel and plane."""

import re
from dataclasses import replace
from itertools import pairwise
from math import prod
from pathlib import Path

import numpy as np

from napari_hlrf.errors import InputError
from napari_hlrf.io.names import NUMBER, counter, numbers_in, sequences, visible_files
from napari_hlrf.io.readers import SUFFIXES, read_series
from napari_hlrf.io.source import Source, by_planes
from napari_hlrf.vision.types import Array

_WORDS = {
    "C": ("c", "ch", "channel", "w"),
    "Z": ("z", "plane", "slice"),
    "P": ("p", "pos", "position", "s", "xy"),
}
_AXIS_OF = {word: axis for axis, words in _WORDS.items() for word in words}


def read(path: Path) -> list[Source]:
    files = visible_files(path, SUFFIXES["picture"] + SUFFIXES["tiff"])
    if not files:
        inside = [child.name for child in sorted(path.glob("[!.]*"))]
        hint = f" Did you mean something in it: {', '.join(inside[:5])}?" if inside else ""
        raise InputError(f"{path} has no frames: no TIFF, PNG, JPEG or BMP files.{hint}")
    runs, strays = sequences(files)
    notes = []
    if strays:
        named = ", ".join(file.name for file in strays[:3]) + (", ..." if strays[3:] else "")
        notes.append(
            f"In {path.name}, images that are not named like the frames are skipped: {named}"
        )
    return [_sequence(run, notes) for run in runs]


def _sequence(files: list[Path], notes: list[str]) -> Source:
    outer, grid = _arrange(files)
    first = read_series(files[0])[0]
    inner = first.axes
    if any(letter == "T" and size > 1 for letter, size in zip(inner, first.shape, strict=True)):
        raise InputError(
            f"{files[0]} has a time axis of its own, so its folder is not one of frames. "
            "Open one of the files, or run them all with `hlrf batch`."
        )
    if inner.count("Q") == 1 and not {"Z"} & {*inner, *outer}:
        inner = inner.replace("Q", "Z")

    def read_file(*place: int) -> Array:
        source = read_series(grid[place])[0]
        if source.shape != first.shape or not np.can_cast(source.dtype, first.dtype):
            raise InputError(
                f"{grid[place]} is {source.shape} {source.dtype}, but the frames before it "
                f"are {first.shape} {first.dtype}."
            )
        return source.read((slice(None),) * len(source.shape))

    names = [file.stem for file in grid.reshape(len(grid), -1)[:, 0]]
    shape = grid.shape + first.shape
    return replace(
        first,
        shape=shape,
        axes=outer + inner,
        read=by_planes(read_file, shape, grid.ndim),
        format=f"folder of {first.format}",
        name=NUMBER.sub("#", files[0].name),
        times=None,
        frame_names=names,
        notes=notes + _gaps(files[0].parent, names),
        digest=first.digest and first.digest + (read_series(files[-1])[0].digest or b""),
    )


def _arrange(files: list[Path]) -> tuple[str, Array]:
    """The files as an array, with an axis for each of c, z and position that their names count."""
    grid = np.array(files, object)
    numbers = [numbers_in(file.stem) for file in files]
    words = re.findall("([a-z]*)[_-]?[0-9]+", files[0].stem.lower())
    if any(len(found) != len(words) for found in numbers):
        return "T", grid
    varying = [i for i in range(len(words)) if len({found[i] for found in numbers}) > 1]
    named = {_AXIS_OF[words[i]]: i for i in varying if words[i] in _AXIS_OF}
    timing = [i for i in varying if i not in named.values()]
    if not named or (len(varying) == 1 and "Z" not in named):
        return "T", grid
    keys = [
        (tuple(found[i] for i in timing), *(found[i] for i in named.values())) for found in numbers
    ]
    shape = tuple(len(set(values)) for values in zip(*keys, strict=True))
    if prod(shape) != len(files):
        if shape[0] == len(files):
            return "T", grid
        raise InputError(
            f"The names in {files[0].parent} count {' × '.join(map(str, shape))} images "
            f"(T{''.join(named)}), but there are {len(files)}."
        )
    return "T" + "".join(named), grid[sorted(range(len(files)), key=keys.__getitem__)].reshape(
        shape
    )


def _gaps(folder: Path, names: list[str]) -> list[str]:
    numbers = counter(names) or []
    steps = [after - before for before, after in pairwise(numbers)]
    odd = [i for i, step in enumerate(steps) if step != 1]
    if not odd or 2 * len(odd) >= len(steps):
        return []
    return [f"In {folder.name}, frames seem to be missing after {names[odd[0]]}."]
