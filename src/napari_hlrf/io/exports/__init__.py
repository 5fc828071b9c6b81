"""One module for each format. Its `write(job, path)` streams the frames, and loads on first use."""

import os
import re
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from napari_hlrf.errors import InputError
from napari_hlrf.io.record import RECORD_FILE
from napari_hlrf.io.staging import check_free, staged
from napari_hlrf.io.video import Video

if TYPE_CHECKING:
    from napari_hlrf.io.labelled import Labelled
    from napari_hlrf.io.zones import Zone


class Format(NamedTuple):
    label: str
    suffix: str
    """Empty for a plain folder."""
    subsets: bool
    """Whether it can hold only some of the frames."""


FORMATS = {
    "tiff": Format("Labels as TIFF, for Fiji", ".tif", True),
    "zarr": Format("Labels as OME-Zarr", ".zarr", True),
    "png": Format("Labels as a folder of PNGs", "", True),
    "table": Format("Table of each object on each frame", ".csv", True),
    "tracks": Format("Summary of each track", ".csv", False),
    "overlay": Format("Overlay video", ".mp4", True),
    "coco": Format("COCO training set", "", True),
    "yolo": Format("YOLO segmentation training set", "", True),
    "rois": Format("ImageJ ROIs", ".zip", True),
    "ctc": Format("Cell Tracking Challenge folder", "", False),
    "geff": Format("GEFF track graph", ".geff", False),
}
USUAL = ("tiff", "table", "tracks")
"""What a batch writes unless it is told otherwise."""
_BY_SUFFIX = {found.suffix: name for name, found in reversed(FORMATS.items())}
_BY_SUFFIX |= {".tiff": "tiff", ".json": "coco"}
_IN_OUR_FOLDERS = re.compile(
    r"(mask)?[0-9]+\.(png|jpg|tif|txt)|(lineage|res_track)\.txt|provenance\.csv|data\.yaml"
    r"|(annotations|hlrf)\.json|\.z(attrs|group|array)|[0-9.]+|\.DS_Store|Thumbs\.db|.*\.cache"
)


def export(
    work: "Labelled",
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    every: int = 1,
    accepted_only: bool = False,
    overwrite: bool = False,
    zones: Sequence["Zone"] = (),
    progress: Callable[[int, int], object] | None = None,
) -> Path:
    """Write an annotation's labels or measurements, after computing what is missing.

    Parameters
    ----------
    format
        One of `FORMATS`. If left out, the suffix decides, and no suffix means PNGs.
    every, accepted_only
        Take every nth frame; take only accepted frames.
    zones
        For the table, the summary and the overlay.
    progress
        Called with (done, total). If it raises, the export stops and leaves nothing.
    """
    from napari_hlrf.io.exports.job import Job

    path = Path(path).expanduser().resolve()
    format = check_target(path, format, work.video, overwrite)
    if every < 1:
        raise InputError(f"`every` must be at least 1, not {every}.")
    if (every > 1 or accepted_only) and not FORMATS[format].subsets:
        raise InputError(f"The {format} format follows tracks, so it needs every frame.")
    job = Job(work, every, accepted_only, zones, progress)
    if job.partial and format in ("tiff", "zarr"):
        check_free(job.sidecar(path), overwrite)
    with staged(path) as stage:
        job.compute()
        import_module(f"{__name__}.{format}").write(job, stage)
        check_target(path, format, work.video, overwrite)
    return path


def target_name(stem: str, format: str) -> str:
    """The usual name for a video's export."""
    kind = "labels" if format in ("tiff", "zarr") else format
    return f"{stem}_{kind}{FORMATS[format].suffix}"


def check_target(path: Path, format: str | None, video: Video, overwrite: bool) -> str:
    """The format to write, once it is sure that writing `path` destroys nothing unasked."""
    path, suffix = path.resolve(), path.suffix.lower()
    format = format or _BY_SUFFIX.get(suffix) or ("png" if path.is_dir() else None)
    if format not in FORMATS:
        known = ", ".join(f"{name} ({found.suffix or 'folder'})" for name, found in FORMATS.items())
        raise InputError(f"Say with `format` what to write to {path.name}: {known}.")
    source = video.path and video.path.resolve()
    if source and source.is_relative_to(path):
        raise InputError(f"Writing {path} would destroy the video.")
    check_free(path, overwrite)
    if path.is_dir() and any(path.iterdir()):
        files = (file for file in path.rglob("*") if file.is_file())
        if not _is_export(path) or not all(_IN_OUR_FOLDERS.fullmatch(file.name) for file in files):
            raise InputError(f"{path} holds more than an earlier export, so it is not replaced.")
    return format


def _is_export(folder: Path) -> bool:
    attributes = folder / ".zattrs"
    return (folder / RECORD_FILE).exists() or (
        attributes.exists() and b'"hlrf"' in attributes.read_bytes()
    )
