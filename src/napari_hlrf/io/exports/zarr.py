"""A label image in OME-Zarr 0.4, the version that most readers know."""

from pathlib import Path
from typing import Any

import zarr

from napari_hlrf.io.exports.job import Job
from napari_hlrf.io.record import RECORD_KEY
from napari_hlrf.io.units import ngff_name

_LARGEST_CHUNK_SIDE = 2048


def write(job: Job, path: Path) -> None:
    video = job.video
    group = zarr.create_group(path, zarr_format=2, attributes=_attributes(job))
    array = group.create_array(
        "0",
        shape=(len(job.frames), *video.frame_shape),
        chunks=(1, *(min(side, _LARGEST_CHUNK_SIDE) for side in video.frame_shape)),
        dtype="uint32",
        compressors=[{"id": "blosc", "cname": "lz4", "clevel": 5, "shuffle": 1}],
        chunk_key_encoding={"name": "v2", "separator": "/"},
        # Looking for empty chunks takes longer than writing them.
        config={"write_empty_chunks": True},
    )
    for i, (_, labels) in enumerate(job.each(job.sidecar(path) if job.partial else None)):
        array[i] = labels


def _attributes(job: Job) -> dict[str, Any]:
    video = job.video
    step, unit = (1.0, "frame") if job.accepted_only else (video.scale[0], video.time_unit)
    along_z = video.choices.z == "time" and video.time_unit != "s"
    axes = [
        _axis("z", "space", unit) if along_z else _axis("t", "time", unit),
        _axis("y", "space", video.unit),
        _axis("x", "space", video.unit),
    ]
    scale = {"type": "scale", "scale": [step * job.every, *video.scale[1:]]}
    datasets = [{"path": "0", "coordinateTransformations": [scale]}]
    return {
        "multiscales": [{"version": "0.4", "name": "labels", "axes": axes, "datasets": datasets}],
        "image-label": {"version": "0.4"},
        RECORD_KEY: job.record(),
    }


def _axis(name: str, kind: str, unit: str) -> dict[str, str]:
    known = ngff_name(unit)
    return {"name": name, "type": kind} | ({"unit": known} if known else {})
