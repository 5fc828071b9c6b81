"""COCO instances as run lengths, with track ids: a folder with the images, or the JSON alone."""

import json
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from pycocotools import mask as coco_mask

from napari_hlrf.io.exports.job import Classes, Job
from napari_hlrf.io.exports.pictures import Pictures, saving_pictures
from napari_hlrf.io.outlines import cut_out
from napari_hlrf.io.record import RECORD_KEY
from napari_hlrf.vision.types import Mask


def write(job: Job, path: Path) -> None:
    folder = None if path.suffix.lower() == ".json" else path
    if folder:
        job.make_folder(folder)
        (folder / "images").mkdir()
    pictures, classes = Pictures(job.video), Classes(job.work)
    height, width = job.video.frame_shape
    images = (
        {"id": t + 1, "file_name": job.stem(t) + pictures.suffix, "height": height, "width": width}
        | {"video_id": 1, "frame_id": t}
        for t in job.frames
    )
    head = {
        "info": {"description": "Exported by napari-hlrf", RECORD_KEY: job.record()},
        "licenses": [],
        "videos": [{"id": 1, "name": job.video.path.name if job.video.path else "video"}],
    }
    with (folder / "annotations.json" if folder else path).open("w", encoding="ascii") as file:
        file.write(json.dumps(head).removesuffix("}"))
        _write_list(file, "images", images)
        _write_list(file, "annotations", _annotations(job, classes, pictures, folder))
        _write_list(
            file, "categories", ({"id": i + 1, "name": n} for n, i in classes.numbers.items())
        )
        file.write("}\n")


def _write_list(file: TextIO, key: str, items: Iterable[Any]) -> None:
    file.write(f',\n"{key}": [')
    for i, item in enumerate(items):
        file.write(("," if i else "") + "\n" + json.dumps(item))
    file.write("]")


def _annotations(
    job: Job, classes: Classes, pictures: Pictures, folder: Path | None
) -> Iterator[dict[str, Any]]:
    numbers = count(1)
    with saving_pictures() as save:
        for t, labels in job.each(folder and folder / "provenance.csv"):
            if folder:
                save(folder / "images" / (job.stem(t) + pictures.suffix), pictures[t])
            sources = job.work.provenance(t)
            for label, mask, top, left in cut_out(labels):
                yield {
                    "id": next(numbers),
                    "image_id": t + 1,
                    "category_id": classes.number(label) + 1,
                    "track_id": label,
                    "source": sources.get(label),
                    "iscrowd": 0,
                    "area": int(np.count_nonzero(mask)),
                    "bbox": [left, top, *mask.shape[::-1]],
                    "segmentation": _run_lengths(mask, top, left, *labels.shape),
                }


def _run_lengths(mask: Mask, top: int, left: int, height: int, width: int) -> dict[str, Any]:
    """Runs down the frame's columns, found in the object's box alone."""
    columns = np.zeros((mask.shape[1], mask.shape[0] + 2), bool)
    columns[:, 1:-1] = mask.T
    x, y = np.nonzero(columns[:, 1:] != columns[:, :-1])
    # A run that ends at the foot of a column and one that starts the next are the same run.
    changes, times = np.unique((x + left) * height + y + top, return_counts=True)
    changes = changes[(times == 1) & (changes < height * width)]
    counts = np.diff([0, *changes.tolist(), height * width]).tolist()
    packed = coco_mask.frPyObjects({"size": [height, width], "counts": counts}, height, width)
    return {"size": [height, width], "counts": packed["counts"].decode("ascii")}
