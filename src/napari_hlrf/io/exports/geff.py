"""The Graph Exchange File Format: a node for each object on each frame."""

from pathlib import Path
from typing import Any

import numpy as np
import zarr

from napari_hlrf.io.exports.job import Job
from napari_hlrf.io.record import RECORD_KEY
from napari_hlrf.io.units import ngff_name
from napari_hlrf.vision.objects import find_objects

_BLOCK = 1 << 14
_PROPERTIES = {
    "t": "int64",
    "time": "float64",
    "y": "float64",
    "x": "float64",
    "area": "float64",
    "seg_id": "uint32",
}


class _Column:
    """A zarr array that grows by blocks."""

    def __init__(self, group: zarr.Group, name: str, dtype: str, *width: int) -> None:
        self._array = group.create_array(
            name, shape=(0, *width), chunks=(_BLOCK, *width), dtype=dtype
        )
        self._waiting: list[Any] = []

    def extend(self, values: Any) -> None:
        self._waiting.extend(values)
        if len(self._waiting) >= _BLOCK:
            self.flush()

    def flush(self) -> None:
        if self._waiting:
            self._array.append(np.array(self._waiting, self._array.dtype))
            self._waiting.clear()


def write(job: Job, path: Path) -> None:
    group = zarr.create_group(path, zarr_format=2, attributes=_attributes(job))
    nodes, edges = _Column(group, "nodes/ids", "uint64"), _Column(group, "edges/ids", "uint64", 2)
    group.create_group("edges/props")
    columns = [
        _Column(group, f"nodes/props/{name}/values", kind) for name, kind in _PROPERTIES.items()
    ]
    mothers, size = job.work.known_lineage, np.array(job.video.scale[1:])
    latest, count = dict[int, int](), 0
    for t, labels in job.each():
        objects = find_objects(labels)
        here = {label: node for node, label in enumerate(objects.ids.tolist(), count)}
        count += len(here)
        before = (latest.get(label, latest.get(mothers.get(label, 0))) for label in here)
        edges.extend((a, b) for a, b in zip(before, here.values(), strict=True) if a is not None)
        nodes.extend(here.values())
        latest |= here
        when = ([t] * len(here), [job.video.times[t]] * len(here))
        values = (*when, *(objects.centres * size).T, objects.areas * size.prod(), objects.ids)
        for column, new in zip(columns, values, strict=True):
            column.extend(new)
    for column in (nodes, edges, *columns):
        column.flush()


def _attributes(job: Job) -> dict[str, Any]:
    unit = ngff_name(job.video.unit) or job.video.unit
    axes = [{"name": "t", "type": "time", "unit": "frame"}]
    axes += [{"name": name, "type": "space", "unit": unit} for name in "yx"]
    described = {name: {"identifier": name, "dtype": kind} for name, kind in _PROPERTIES.items()}
    described["time"]["unit"] = ngff_name(job.video.time_unit) or job.video.time_unit
    geff = {
        "geff_version": "1.0",
        "directed": True,
        "axes": axes,
        "node_props_metadata": described,
        "edge_props_metadata": {},
    }
    return {"geff": geff, RECORD_KEY: job.record()}
