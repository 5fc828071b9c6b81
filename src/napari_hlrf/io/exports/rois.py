"""An ImageJ ROI set, with a ROI for each object on each frame, placed on the uncropped video."""

import json
import zipfile
from pathlib import Path

import numpy as np
from roifile import ROI_TYPE, ImagejRoi

from napari_hlrf.io.exports.job import Job
from napari_hlrf.io.outlines import cut_out, trace
from napari_hlrf.io.record import RECORD_KEY
from napari_hlrf.vision.types import Mask

_MOVE, _LINE, _CLOSE = 0, 1, 4


def write(job: Job, path: Path) -> None:
    first, y, x = job.video.origin
    names, categories, chosen = job.work.names, job.work.categories, job.video.selection
    mothers = job.work.known_lineage
    hyperstack = sum(chosen.sizes[axis] > 1 for axis in "TZC") > 1
    position = f"{chosen.along.lower()}_position" if hyperstack else "position"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for t, labels in job.each():
            sources = job.work.provenance(t)
            for label, mask, top, left in cut_out(labels):
                roi = _roi(mask, y + top, x + left)
                roi.name = f"{job.stem(first + t + 1)}-{label}"
                setattr(roi, position, first + t + 1)
                said = {"id": label, "name": names.get(label), "class": categories.get(label)}
                said |= {"mother": mothers.get(label), "source": sources.get(label)}
                roi.props = f"{RECORD_KEY}: {json.dumps(said)}\n"
                archive.writestr(f"{roi.name}.roi", roi.tobytes())


def _roi(mask: Mask, top: int, left: int) -> ImagejRoi:
    loops = trace(mask)
    roi = ImagejRoi(top=top, left=left, bottom=top + mask.shape[0], right=left + mask.shape[1])
    if len(loops) == 1 and len(loops[0]) < 1 << 16:
        roi.roitype = ROI_TYPE.TRACED
        roi.integer_coordinates, roi.n_coordinates = loops[0], len(loops[0])
        return roi
    path: list[float] = []
    for loop in loops:
        steps = np.column_stack([np.full(len(loop), _LINE), loop + np.array([left, top])])
        steps[0, 0] = _MOVE
        path += [*steps.ravel().tolist(), _CLOSE]
    roi.roitype = ROI_TYPE.RECT
    roi.multi_coordinates, roi.shape_roi_size = np.array(path, np.float32), len(path)
    return roi
