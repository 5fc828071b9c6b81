"""Animals tracked with no labels but their count.

    python benchmarks/animals.py CLIP...

Ids are matched to the truth on frame 0. With a points.csv of frame, id, x and y, the score is the
share of points inside the right animal, while that has 0.5 to 2 times its first area. Else it is J.
"""

import sys

import numpy as np
from clips import load_clip, overlaps

import napari_hlrf as hlrf

for clip in map(load_clip, sys.argv[1:]):
    animals = np.unique(clip.first)[1:].tolist()
    with hlrf.Annotation(clip.video) as work:
        list(hlrf.track_foreground(work, count=len(animals)))
        first = work.frame(0)
        ours = {
            i: np.bincount(first[clip.first == i], minlength=2)[1:].argmax() + 1 for i in animals
        }
        if (file := clip.folder / "points.csv").exists():
            name, scores = "hits", []
            for t, i, x, y in np.loadtxt(file, delimiter=",", skiprows=1).astype(int).tolist():
                mask = work.frame(t) == ours[i]
                scores.append(mask[y, x] and 0.5 <= mask.sum() / (first == ours[i]).sum() <= 2)
        else:
            name, later = "J", sorted(clip.truth)[1:]
            scores = [
                overlaps(clip.truth[t] == i, work.frame(t) == ours[i])[1]
                for t in later
                for i in animals
            ]
    print(f"{clip.name:16}{name:6}{np.mean(scores):.3f}", flush=True)
