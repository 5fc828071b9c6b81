"""The Cell Tracking Challenge's result folder."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import tifffile

from napari_hlrf.errors import InputError
from napari_hlrf.io.exports.job import Job
from napari_hlrf.vision.objects import find_objects, relabel

_HIGHEST = 65535
Stretches = dict[int, list[list[int]]]
"""{id: [first frame, last frame] of each stretch that it is seen for without a gap}"""


def write(job: Job, path: Path) -> None:
    """The challenge's tracks have no gaps, so an object that returns is its own only daughter."""
    stretches = _stretches(job)
    numbers = _numbers(stretches)
    origin = {number: label for (label, _), number in numbers.items()}
    mothers, lines = job.work.known_lineage, []
    for label, spans in stretches.items():
        for i, (first, last) in enumerate(spans):
            before = label if i else mothers.get(label, 0)
            ended = [start for start, end in stretches.get(before, ()) if end < first]
            parent = numbers[before, ended[-1]] if ended else 0
            lines.append((numbers[label, first], first, last, parent))
    job.make_folder(
        path,
        names={n: job.work.names[i] for n, i in origin.items() if i in job.work.names},
        classes={n: job.work.categories[i] for n, i in origin.items() if i in job.work.categories},
        original_ids={n: i for n, i in origin.items() if n != i},
    )
    text = "".join("{} {} {} {}\n".format(*line) for line in sorted(lines))
    (path / "res_track.txt").write_text(text, "ascii")

    digits, current = max(3, len(str(len(job.video) - 1))), dict[int, int]()
    for t, labels in job.each(path / "provenance.csv"):
        ids = find_objects(labels).ids
        current = {i: numbers.get((i, t)) or current[i] for i in ids.tolist()}
        mask = relabel(labels, ids, np.array(list(current.values()), np.uint16))
        file = path / f"mask{t:0{digits}}.tif"
        tifffile.imwrite(file, mask, compression="zlib", compressionargs={"level": 1})


def _stretches(job: Job) -> Stretches:
    stretches: Stretches = defaultdict(list)
    for t in job.frames:
        for label in find_objects(job.work.frame(t)).ids.tolist():
            if stretches[label] and stretches[label][-1][1] == t - 1:
                stretches[label][-1][1] = t
            else:
                stretches[label].append([t, t])
    return stretches


def _numbers(stretches: Stretches) -> dict[tuple[int, int], int]:
    """{(id, first frame): track number}. An id keeps its number wherever the format allows."""
    if (count := sum(map(len, stretches.values()))) > _HIGHEST:
        raise InputError(f"The challenge's format holds {_HIGHEST} tracks, and there are {count}.")
    unused = (number for number in range(1, _HIGHEST + 1) if number not in stretches)
    return {
        (label, first): label if i == 0 and label <= _HIGHEST else next(unused)
        for label, spans in stretches.items()
        for i, (first, _) in enumerate(spans)
    }
