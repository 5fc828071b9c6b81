"""Leica LIF."""

import threading
import weakref
from pathlib import Path
from typing import Any

import liffile

from napari_hlrf.io.axes import letters_for
from napari_hlrf.io.source import Source, by_planes
from napari_hlrf.io.units import known, microns
from napari_hlrf.vision.types import Array


class _File:
    """Keeps the file open for as long as a series of it is in use."""

    def __init__(self, path: Path) -> None:
        self.lif, self.lock = liffile.LifFile(path), threading.Lock()
        weakref.finalize(self, self.lif.close)


def read(path: Path) -> list[Source]:
    file = _File(path)
    images = [image for image in file.lif.images if {"Y", "X"} <= set(image.dims)]
    return [_source(file, image) for image in images if not image.is_flim]


def _source(file: _File, image: Any) -> Source:
    outer = image.dims[: -3 if image.dims[-1] == "S" else -2]

    def read_plane(*place: int) -> Array:
        with file.lock:
            return image.frame(**dict(zip(outer, place, strict=True)))

    coords = {axis: image.coords.get(axis, ()) for axis in "ZYX"}
    steps = {axis: microns(abs(c[1] - c[0]), "m") for axis, c in coords.items() if len(c) > 1}
    return Source(
        image.shape,
        image.dtype,
        letters_for(image.dims),
        by_planes(read_plane, image.shape, len(outer)),
        "LIF",
        image.path,
        known(**steps),
        times=image.coords.get("T"),
        channel_names=[str(name) for name in image.coords.get("C", ())],
    )
