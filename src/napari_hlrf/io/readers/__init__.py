"""One module for each format. Its `read(path)` gives the file's series, and loads on first use."""

import os
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from napari_hlrf.errors import InputError
from napari_hlrf.io.failures import reading
from napari_hlrf.io.readers.arrays import array_source
from napari_hlrf.io.source import Index, Source
from napari_hlrf.vision.types import Array

SUFFIXES = {
    "tiff": (".tif", ".tiff", ".btf", ".tf8", ".tf2", ".stk", ".lsm"),
    "movie": (
        *(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".gif"),
        *(".mpg", ".mpeg", ".mts", ".wmv", ".h264"),
    ),
    "picture": (".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".ppm", ".webp"),
    "ngff": (".zarr",),
    "nikon": (".nd2",),
    "zeiss": (".czi",),
    "leica": (".lif",),
}
_READERS = {suffix: name for name, suffixes in SUFFIXES.items() for suffix in suffixes}
_IN_THE_EXTRA = {"nikon": "nd2", "zeiss": "pylibCZIrw", "leica": "liffile"}


def reader_for(path: Path) -> str | None:
    """The module that reads `path`, judged by its name alone."""
    if not path.is_dir():
        return _READERS.get(path.suffix.lower())
    is_zarr = any((path / name).exists() for name in ("zarr.json", ".zarray", ".zgroup"))
    return "ngff" if is_zarr else "folder"


def can_read(path: str | os.PathLike[str]) -> bool:
    """Whether `path` looks like a video. This opens no file."""
    path = Path(path)
    if (reader := reader_for(path)) == "folder":
        return any(reader_for(file) in ("tiff", "picture") for file in path.glob("[!.]*"))
    return reader is not None and path.suffix != ".hlrf"


def read_series(source: Any) -> list[Source]:
    """The image series of a path or an array."""
    if not isinstance(source, Path):
        return [array_source(source)]
    if not source.exists():
        raise InputError(f"There is no file or folder {source}.")
    if (reader := reader_for(source)) is None:
        raise InputError(f"{source} is not of a kind that can be read: {' '.join(_READERS)}.")
    try:
        module = import_module(f"{__name__}.{reader}")
    except ModuleNotFoundError:
        if reader not in _IN_THE_EXTRA:
            raise
        raise InputError(
            f"Reading {source.name} needs a library. "
            f"Install it with: pip install {_IN_THE_EXTRA[reader]}"
        ) from None
    with reading(source):
        series = module.read(source)
    if not series:
        raise InputError(f"{source} holds no images.")
    return [_with_messages(one, source) for one in series]


def _with_messages(source: Source, path: Path) -> Source:
    def read(index: Index) -> Array:
        with reading(path):
            return source.read(index)

    return replace(source, read=read)
