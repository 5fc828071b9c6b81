"""A 16-bit id image for each frame, with lineage.txt."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from napari_hlrf.errors import InputError
from napari_hlrf.io.exports.job import Job
from napari_hlrf.io.exports.pictures import saving_pictures
from napari_hlrf.vision.objects import find_objects

_HIGHEST = 65535


def write(job: Job, path: Path) -> None:
    job.make_folder(path)
    spans: dict[int, list[int]] = {}
    with saving_pictures() as save:
        for t, labels in job.each(path / "provenance.csv"):
            ids = find_objects(labels).ids.tolist()
            check_ids(ids)
            for label in ids:
                spans.setdefault(label, [t, t])[1] = t
            save(path / f"{job.stem(t)}.png", labels.astype(np.uint16))
    mothers = job.work.known_lineage
    lines = (f"{i} {a} {b} {mothers.get(i, 0)}\n" for i, (a, b) in sorted(spans.items()))
    (path / "lineage.txt").write_text("".join(lines), "ascii")


def check_ids(ids: Collection[int]) -> None:
    if (highest := max(ids, default=0)) > _HIGHEST:
        raise InputError(f"PNG has no room for the id {highest}. Write TIFF or zarr.")
