"""One module for each format. Its `read(path)` gives the file's series, and loads on first use."""

from importlib import import_module
from pathlib import Path
from typing import Any

from napari_hlrf.errors import InputError
from napari_hlrf.io.failures import reading
from napari_hlrf.io.readers.arrays import array_source
from napari_hlrf.io.source import Source

SUFFIXES = {
    "tiff": (".tif", ".tiff", ".btf", ".tf8", ".tf2", ".stk", ".lsm"),
}
_READERS = {suffix: name for name, suffixes in SUFFIXES.items() for suffix in suffixes}


def read_series(source: Any) -> list[Source]:
    """The image series of a path or an array."""
    if not isinstance(source, Path):
        return [array_source(source)]
    if not source.exists():
        raise InputError(f"There is no file or folder {source}.")
    with reading(source):
        return import_module(f"{__name__}.{_READERS[source.suffix.lower()]}").read(source)
