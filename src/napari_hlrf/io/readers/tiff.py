"""TIFF: plain, ImageJ, OME, Micro-Manager and BigTIFF."""

import logging
import mmap
import weakref
from collections.abc import Callable, Sequence
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from napari_hlrf.errors import InputError
from napari_hlrf.io.axes import letters_for
from napari_hlrf.io.limits import check_size
from napari_hlrf.io.readers.tiff_metadata import calibration
from napari_hlrf.io.source import Index, Source, by_planes, cut_short
from napari_hlrf.vision.types import Array

# tifffile logs the damage that it works around. We say it in the notes, so not on stderr too.
logging.getLogger("tifffile").addHandler(logging.NullHandler())
_KINDS = {"imagej": "ImageJ TIFF", "ome": "OME-TIFF", "mmstack": "Micro-Manager TIFF"}


class _File:
    """Keeps the file open for as long as a series of it is in use."""

    def __init__(self, path: Path, **flags: Any) -> None:
        self.path, self.tiff = path, tifffile.TiffFile(path, **flags)
        weakref.finalize(self, self.tiff.close)
        self.tiff.filehandle.set_lock(True)

    def block(self, offset: int, shape: tuple[int, ...], dtype: Any) -> Callable[[Index], Array]:
        def read(index: Index) -> Array:
            # Mapped anew for each read, so that the frames passed do not stay in memory.
            pixels = mmap.mmap(self.tiff.filehandle.fileno(), 0, access=mmap.ACCESS_READ)
            stored = np.dtype(dtype).newbyteorder(self.tiff.byteorder)
            return np.frombuffer(pixels, stored, prod(shape), offset).reshape(shape)[index].copy()

        return read

    def pages(self, pages: Sequence[Any], shape: tuple[int, ...]) -> Callable[[Index], Array]:
        first = next(page for page in pages if page is not None).keyframe
        size = first.size
        # A crop is no help here, since a page is decoded whole.
        check_size(first.imagelength, first.imagewidth, channels=first.samplesperpixel)
        leading = next(n for n in range(len(shape) - 1, -1, -1) if prod(shape[n:]) >= size)

        def read_plane(*place: int) -> Array:
            with self.tiff.filehandle.lock:
                page = pages[int(np.ravel_multi_index(place, shape[:leading])) if place else 0]
                if page is None:
                    raise InputError(f"{self.path} lacks the plane {place}; is a file missing?")
                return page.asarray(maxworkers=1).reshape(shape[leading:])

        return by_planes(read_plane, shape, leading)


def read(path: Path) -> list[Source]:
    file = _File(path)
    series = file.tiff.series
    first = series[0]
    shaped = file.tiff.shaped_metadata if first.kind == "shaped" else None
    promised = prod(shaped[0]["shape"]) if shaped else 0
    if promised > first.size:
        # Pages are missing, and tifffile has fallen back on the first one alone.
        file = _File(path, is_shaped=False)
        return [_source(file, file.tiff.series[0], 0, promised)]
    if len(series) > 1 and first.kind == "shaped" and len({s.shape for s in series}) == 1:
        # Written a frame at a time, which makes each frame a series.
        frames = [page for one in series for page in one]
        if first.shape == first.keyframe.shape or not any(one.name for one in series):
            shape, axes = (len(series), *first.shape), "Q" + _axes(first, stacked=True)
            found = calibration(file.tiff, first, 0)
            return [Source(shape, first.dtype, axes, file.pages(frames, shape), "TIFF", **found)]
    return [_source(file, one, number) for number, one in enumerate(series)]


def _source(file: _File, series: tifffile.TiffPageSeries, number: int, values: int = 0) -> Source:
    """`values` is how many the series should have, if that is more than tifffile found."""
    tiff, shape, axes = file.tiff, series.shape, _axes(series, stacked=False)
    offset = None if series.is_multifile else series.dataoffset
    page = series.keyframe
    if tiff.is_imagej and series.kind == "generic" and page.is_final:
        # ImageJ writes its pixels in one block, and all headers but the first after it.
        said = tiff.imagej_metadata or {}
        counts = [said.get(name, 1) for name in ("frames", "slices", "channels")]
        counts[0] = max(counts[0], said.get("images", 1) // prod(counts[1:]))
        if counts[0] * counts[1] * counts[2] > len(series):
            shape, axes = (*counts, *page.shape), "TZC" + letters_for(page.axes)
            offset = page.dataoffsets[0]
    outer = next((i for i, size in enumerate(shape) if size > 1), 0)
    promised = shape[outer]
    if axes[outer] in "YXS":
        whole = offset is None or offset + series.nbytes <= tiff.filehandle.size
        present = promised * whole
    elif offset is not None:
        each = prod(shape[outer + 1 :]) * series.dtype.itemsize
        present = min(promised, (tiff.filehandle.size - offset) // each)
    else:
        present = min(promised, _whole_pages(series) * page.size // prod(shape[outer + 1 :]))
    if not present:
        raise InputError(f"{file.path} is cut short before the end of its first frame.")
    shape = (*shape[:outer], present, *shape[outer + 1 :])
    reader = file.pages(series, shape) if offset is None else file.block(offset, shape, page.dtype)
    if axes[outer] not in "YXS":
        promised = max(promised, values // prod(shape[outer + 1 :]))
    return Source(
        shape,
        series.dtype,
        axes,
        reader,
        _KINDS.get(series.kind, "TIFF"),
        series.name or "",
        notes=[cut_short(file.path, present, promised)] if present < promised else [],
        **calibration(tiff, series, number),
    )


def _axes(series: tifffile.TiffPageSeries, stacked: bool) -> str:
    axes = letters_for(series.axes)
    if series.kind == "shaped" and axes.endswith("SYX"):
        # tifffile stores any axis of length 3 or 4 as colour planes, unless told otherwise.
        return axes.replace("S", "C" if stacked or len(axes) > 3 else "Q")
    return axes


def _whole_pages(series: tifffile.TiffPageSeries) -> int:
    """The number of pages up to the last one whose data is all there."""
    for count in range(len(series), 0, -1):
        try:
            page = series[count - 1]
        except (IndexError, ValueError, RuntimeError):
            continue
        if page is not None and page.dataoffsets:
            end = page.dataoffsets[-1] + page.databytecounts[-1]
            if page.dataoffsets[-1] and end <= page.parent.filehandle.size:
                return count
    return 0
