"""ImageJ's ROI sets."""

import json
import zipfile
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from roifile import ROI_TYPE, ImagejRoi

from napari_hlrf.errors import InputError
from napari_hlrf.io.labels.found import Found
from napari_hlrf.io.outlines import ellipse, fill
from napari_hlrf.io.record import RECORD_KEY
from napari_hlrf.io.video import Video
from napari_hlrf.vision.types import Array, Labels

_AREAS = (ROI_TYPE.POLYGON, ROI_TYPE.RECT, ROI_TYPE.OVAL, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED)
_LARGEST_ROI_BYTES = 64 << 20
# Java's PathIterator: how many numbers follow move, line, quadratic, cubic and close.
_PATH_OPERANDS = (2, 2, 4, 6, 0)


def read(path: Path, video: Video | None) -> Found:
    if video is None:
        raise InputError(f"{path} does not say how large its image is, so the video is needed too.")
    sizes, along_z = video.selection.sizes, video.selection.along == "Z"
    found, ids = Found(exact_ids=True), dict[str, int]()
    frames: dict[int, list[tuple[int, ImagejRoi]]] = defaultdict(list)
    rois = _rois(path)
    ours: list[dict[str, Any]] = [
        json.loads(roi.properties.get(RECORD_KEY) or "{}") if roi.props else {} for roi in rois
    ]
    taken = max((said.get("id", 0) for said in ours), default=0)
    for number, (roi, said) in enumerate(zip(rois, ours, strict=True)):
        if roi.roitype not in _AREAS:
            raise InputError(f"In {path}, {roi.name} is a {roi.roitype.name.lower()}, not an area.")
        label = said.get("id") or ids.setdefault(roi.name or str(number), taken + len(ids) + 1)
        # ImageJ counts from 1, and has 0 for a ROI that shows on every frame.
        hyperstack = (
            roi.z_position if along_z else roi.t_position or roi.z_position * (sizes["Z"] == 1)
        )
        position = hyperstack or roi.position
        frames[position - 1 if position else video.origin[0]].append((label, roi))
        if name := said.get("name") if said else _given_name(roi):
            found.names[label] = name
        if category := said.get("class"):
            found.categories[label] = category
        if mother := said.get("mother"):
            found.lineage[label] = mother
    found.numbered = {
        t: partial(_draw, shown, (sizes["Y"], sizes["X"])) for t, shown in frames.items()
    }
    return found


def _rois(path: Path) -> list[ImagejRoi]:
    if path.suffix.lower() == ".roi":
        return [ImagejRoi.frombytes(path.read_bytes())]
    with zipfile.ZipFile(path) as archive:
        members = [m for m in archive.infolist() if Path(m.filename.lower()).match("[!.]*.roi")]
        if any(member.file_size > _LARGEST_ROI_BYTES for member in members):
            raise InputError(f"{path} has a ROI of over {_LARGEST_ROI_BYTES >> 20} MB.")
        rois = [ImagejRoi.frombytes(archive.read(member)) for member in members]
    if not rois:
        raise InputError(f"{path} holds no ImageJ ROIs.")
    return rois


def _given_name(roi: ImagejRoi) -> str:
    """ImageJ names a ROI by its coordinates until someone renames it."""
    return "" if roi.name.replace("-", "").isdecimal() else roi.name


def _draw(rois: list[tuple[int, ImagejRoi]], shape: tuple[int, int]) -> Labels:
    labels = np.zeros(shape, np.uint32)
    for label, roi in rois:
        window, inside = fill(_loops(roi), shape)
        if not inside.size:
            raise InputError(f"The ROI {roi.name} lies outside the frames, which are {shape}.")
        labels[window][inside] = label
    return labels


def _loops(roi: ImagejRoi) -> list[Array]:
    if roi.multi_coordinates is not None:
        return _path_loops(roi.multi_coordinates.tolist())
    if roi.roitype not in (ROI_TYPE.RECT, ROI_TYPE.OVAL):
        return [np.asarray(roi.coordinates())]
    x, y, width, height = roi.left, roi.top, roi.right - roi.left, roi.bottom - roi.top
    if roi.roitype == ROI_TYPE.RECT:
        return [np.array([(0, 0), (width, 0), (width, height), (0, height)]) + np.array([x, y])]
    radii = np.diag([width, height]) / 2
    return [ellipse(np.array([x, y]) + radii.sum(axis=0), *radii)]


def _path_loops(path: list[float]) -> list[Array]:
    loops: list[list[Array]] = []
    at = 0
    while at < len(path):
        kind = int(path[at])
        points = np.reshape(path[at + 1 : at + 1 + _PATH_OPERANDS[kind]], (-1, 2))
        at += 1 + _PATH_OPERANDS[kind]
        if kind == 0:
            loops.append([])
        if len(points) > 1:
            # De Casteljau's steps, for 16 places along the curve at once.
            curve, share = (
                np.vstack([loops[-1][-1], points])[:, None],
                np.linspace(0, 1, 16)[:, None],
            )
            while len(curve) > 1:
                curve = curve[:-1] * (1 - share) + curve[1:] * share
            points = curve[0]
        loops[-1].extend(points)
    return [np.array(loop) for loop in loops]
