"""A compressed ImageJ hyperstack, which Fiji opens with its calibration."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from napari_hlrf.errors import InputError
from napari_hlrf.io.exports.job import Job
from napari_hlrf.io.record import RECORD_KEY

_MOST_BYTES = 2**32 - 2**25


def write(job: Job, path: Path) -> None:
    # 16 bits suit every tool. Higher ids are rare, so we begin again if one turns up.
    if not _write_as(np.uint16, job, path):
        _write_as(np.uint32, job, path)


def _write_as(dtype: Any, job: Job, path: Path) -> bool:
    _, height, width = job.video.scale
    description: str | None = _description(job)
    with tifffile.TiffWriter(path) as tiff:
        for _, labels in job.each(job.sidecar(path) if job.partial else None):
            if labels.max() > np.iinfo(dtype).max:
                return False
            if tiff.filehandle.tell() + labels.nbytes > _MOST_BYTES:
                raise InputError("The labels are past the 4 GB of an ImageJ TIFF. Write zarr.")
            tiff.write(
                labels.astype(dtype),
                photometric="minisblack",
                compression="zlib",
                compressionargs={"level": 1},
                rowsperstrip=len(labels),
                resolution=(1 / width, 1 / height),
                resolutionunit="none",
                description=description,
                metadata=None,
            )
            description = None
    return True


def _description(job: Job) -> str:
    video = job.video
    along_z = video.choices.z == "time" and video.time_unit != "s"
    said: dict[str, Any] = {}
    if video.unit != "pixel":
        said["unit"] = _escaped(video.unit)
    if video.time_unit != "frame" and not job.accepted_only:
        said["spacing" if along_z else "finterval"] = video.scale[0] * job.every
        if along_z and video.unit != video.time_unit:
            said["zunit"] = _escaped(video.time_unit)
    # tifffile before 2026.3 drops a line with a second equals sign.
    said[RECORD_KEY] = json.dumps(job.record()).replace("=", "\\u003d")
    shape = (len(job.frames), *video.frame_shape)
    return tifffile.imagej_description(shape, axes="ZYX" if along_z else "TYX", **said)


def _escaped(unit: str) -> str:
    return "micron" if unit == "µm" else json.dumps(unit)[1:-1]
