"""A YOLO segmentation data set: images, one polygon for each object, and data.yaml."""

import json
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from napari_hlrf.io.exports.job import Classes, Job
from napari_hlrf.io.exports.pictures import Pictures, saving_pictures
from napari_hlrf.io.outlines import cut_out, trace
from napari_hlrf.vision.types import Array


def write(job: Job, path: Path) -> None:
    job.make_folder(path)
    pictures, classes = Pictures(job.video), Classes(job.work)
    # Neighbouring frames are alike, so validation gets the last fifth and not a random one.
    training = len(job.frames) - max(len(job.frames) // 5, len(job.frames) > 1)
    size = np.array(job.video.frame_shape[::-1])
    with saving_pictures() as save:
        for i, (t, labels) in enumerate(job.each(path / "provenance.csv")):
            images, texts = (
                path / kind / ("train" if i < training else "val") for kind in ("images", "labels")
            )
            if i in (0, training):
                images.mkdir(parents=True)
                texts.mkdir(parents=True)
            save(images / (job.stem(t) + pictures.suffix), pictures[t])
            with (texts / f"{job.stem(t)}.txt").open("w", encoding="ascii") as file:
                for label, mask, top, left in cut_out(labels):
                    outline = _joined(trace(mask)) + np.array([left, top])
                    points = (outline / size).ravel().tolist()
                    file.write(f"{classes.number(label)}{' %.6f' * len(points) % tuple(points)}\n")
    validation = "val" if training < len(job.frames) else "train"
    names = "".join(
        f"  {i}: {json.dumps(n, ensure_ascii=False)}\n" for n, i in classes.numbers.items()
    )
    text = f"train: images/train\nval: images/{validation}\nnames:\n{names}"
    (path / "data.yaml").write_text(text, "utf-8")


def _joined(loops: list[Array]) -> Array:
    """Parts and holes hang on the longest loop by bridges of no width."""
    main, *others = sorted(loops, key=len, reverse=True)
    if not others:
        return main
    tree, detours = KDTree(main), []
    for loop in others:
        distances, nearest = tree.query(loop)
        start = int(np.argmin(distances))
        detours.append((int(nearest[start]), np.concatenate([loop[start:], loop[: start + 1]])))
    pieces, done = [], 0
    for at, detour in sorted(detours, key=lambda found: found[0]):
        pieces += [main[done : at + 1], detour]
        done = at
    return np.concatenate([*pieces, main[done:]])
