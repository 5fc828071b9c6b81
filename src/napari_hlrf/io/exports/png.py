"""A 16-bit id image for each frame, with lineage.txt."""

from pathlib import Path

import numpy as np

from napari_hlrf.errors import InputError
from napari_hlrf.io.exports.job import Job
from napari_hlrf.io.exports.pictures import save_picture
from napari_hlrf.vision.objects import find_objects

_HIGHEST = 65535


def write(job: Job, path: Path) -> None:
    job.make_folder(path)
    spans: dict[int, list[int]] = {}
    for t, labels in job.each(path / "provenance.csv"):
        for label in find_objects(labels).ids.tolist():
            if label > _HIGHEST:
                raise InputError(f"PNG has no room for the id {label}. Write TIFF or zarr.")
            spans.setdefault(label, [t, t])[1] = t
        save_picture(path / f"{job.stem(t)}.png", labels.astype(np.uint16))
    mothers = job.work.known_lineage
    lines = (f"{i} {a} {b} {mothers.get(i, 0)}\n" for i, (a, b) in sorted(spans.items()))
    (path / "lineage.txt").write_text("".join(lines), "ascii")
