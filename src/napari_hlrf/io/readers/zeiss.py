"""Zeiss CZI."""

import weakref
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from pylibCZIrw.czi import CziReader

from napari_hlrf.io.source import Source, by_planes
from napari_hlrf.io.units import known, microns, seconds
from napari_hlrf.vision.types import Array


class _File:
    """Keeps the file open for as long as a scene of it is in use."""

    def __init__(self, path: Path) -> None:
        self.czi = CziReader(str(path))
        weakref.finalize(self, self.czi.close)


def read(path: Path) -> list[Source]:
    file = _File(path)
    found = _calibration(ElementTree.fromstring(file.czi.raw_metadata or "<none/>"))
    scenes = file.czi.scenes_bounding_rectangle_no_pyramid
    boxes = scenes or {None: file.czi.total_bounding_rectangle_no_pyramid}
    return [_source(file, scene, box, found) for scene, box in boxes.items()]


def _source(file: _File, scene: int | None, box: Any, found: dict[str, Any]) -> Source:
    bounds = file.czi.total_bounding_box
    others = [axis for axis, (a, b) in bounds.items() if axis not in "TZCYX" and b - a > 1]
    ranges = {axis: range(*bounds.get(axis, (0, 1))) for axis in (*others, *"TZC")}
    corner = (box.x, box.y, 1, 1)
    start = {axis: steps[0] for axis, steps in ranges.items()}
    samples = [file.czi.read(corner, start | {"C": c}, scene) for c in ranges["C"]]
    dtype, colours = np.result_type(*samples), max(sample.shape[2] for sample in samples)

    def read_plane(*place: int) -> Array:
        plane = {axis: steps[i] for (axis, steps), i in zip(ranges.items(), place, strict=True)}
        stored_as_bgr = file.czi.read(box, plane, scene)
        return np.broadcast_to(stored_as_bgr[..., ::-1], (box.h, box.w, colours))

    shape = (*map(len, ranges.values()), box.h, box.w, colours)
    reader = by_planes(read_plane, shape, len(ranges))
    axes = "Q" * len(others) + "TZCYXS"
    return Source(shape, dtype, axes, reader, "CZI", f"scene {scene or 0}", **found)


def _calibration(xml: ElementTree.Element) -> dict[str, Any]:
    steps = {
        axis: microns(xml.findtext(f"Metadata/Scaling/Items/Distance[@Id='{axis}']/Value"), "m")
        for axis in "ZYX"
    }
    axes = "Metadata/Information/Image/Dimensions"
    steps["T"] = seconds(xml.findtext(f"{axes}/T/Positions/Interval/Increment"), "s")
    return {
        "spacing": known(**steps),
        "times": [float(t) for t in xml.findtext(f"{axes}/T/Positions/List/Offsets", "").split()],
        "channel_names": [c.get("Name", "") for c in xml.findall(f"{axes}/Channels/Channel")],
    }
