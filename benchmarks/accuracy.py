"""Accuracy and time from the first frame's labels alone, beside labels carried by flow.

    python benchmarks/accuracy.py [--set preset=cells ...] CLIP...

J is the mean IoU of each object of frame 0, its descendants included. A division is right if the
truth has one within two frames, whose mother the found mother overlaps.
"""

import argparse
import json
import time
from collections import defaultdict

import cv2
import numpy as np
from clips import UNKNOWN, Clip, load_clip, overlaps

import napari_hlrf as hlrf


def by_flow(video: np.ndarray, first: np.ndarray) -> list[np.ndarray]:
    """The baseline: look each pixel up on frame 0, along OpenCV's DIS flow (medium preset)."""
    low, high = np.percentile(video[0], [0.1, 99.9]) - np.median(video[0])

    def grey(frame: np.ndarray) -> np.ndarray:
        if frame.ndim == 3:
            return cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
        share = (frame.astype(np.float32) - np.median(frame[::8, ::8]) - low) / (high - low)
        return (255 * share.clip(0, 1)).astype(np.uint8)

    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    home = places = np.dstack(np.indices(first.shape, np.float32)[::-1])
    labels = [first.astype(np.uint16)]
    for t in range(1, len(video)):
        ends = places + search.calc(grey(video[t]), grey(video[t - 1]), None)
        home = cv2.remap(home, ends, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        labels.append(cv2.remap(labels[0], home, None, cv2.INTER_NEAREST))
    return labels


def by_hlrf(video: np.ndarray, first: np.ndarray, **settings) -> tuple[list[np.ndarray], dict]:
    with hlrf.Annotation(video, **settings) as work:
        work.set_labels(0, first)
        return [work.frame(t) for t in range(len(video))], work.lineage


def region_score(clip: Clip, labels: list[np.ndarray], parents: dict[int, int]) -> float:
    founders = set(np.unique(clip.first).tolist())

    def families(frame: np.ndarray, mothers: dict[int, int], other: int) -> np.ndarray:
        roots = []
        for i in range(int(frame.max()) + 1):
            while i not in founders and i in mothers:
                i = mothers[i]
            roots.append(i if i in founders else other)
        return np.array([*roots, UNKNOWN])[frame]

    scores = defaultdict(list)
    for t in sorted(clip.truth)[1:]:
        true, found = (
            families(clip.truth[t], clip.parents, UNKNOWN),
            families(labels[t], parents, 0),
        )
        for i, score in overlaps(true, found).items():
            scores[i].append(score)
    return float(np.mean([np.mean(values) for values in scores.values()]))


def division_counts(clip: Clip, labels: list[np.ndarray], parents: dict[int, int]) -> dict:
    def mothers(frames: dict[int, np.ndarray], lineage: dict[int, int]) -> list[tuple[int, set]]:
        """The last frame and the pixels of each object that has two daughters."""
        last = {i: t for t in sorted(frames) for i in np.unique(frames[t]).tolist()}
        dividing = {m for m in lineage.values() if list(lineage.values()).count(m) > 1}
        return [(last[m], set(np.flatnonzero(frames[last[m]] == m))) for m in dividing & set(last)]

    true, found = mothers(clip.truth, clip.parents), mothers(dict(enumerate(labels)), parents)
    right = sum(any(abs(t - u) <= 2 and a & b for u, b in found) for t, a in true)
    return {"true divisions": len(true), "found": len(found), "right": right}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("clips", nargs="+")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    options = parser.parse_args()
    settings, rows = dict(word.split("=") for word in options.set), []
    for clip in map(load_clip, options.clips):
        if not rows:
            by_hlrf(clip.video[:2], clip.first, **settings)
        began = time.perf_counter()
        labels, parents = by_hlrf(clip.video, clip.first, **settings)
        middle = time.perf_counter()
        baseline = by_flow(clip.video, clip.first)
        row = {"x flow": (middle - began) / (time.perf_counter() - middle)}
        row |= {
            "J": region_score(clip, labels, parents),
            "flow J": region_score(clip, baseline, {}),
        }
        rows.append(row)
        counts = division_counts(clip, labels, parents) if clip.parents else {}
        print(json.dumps({"clip": clip.name} | {k: round(v, 3) for k, v in row.items()} | counts))
    means = {key: round(float(np.mean([row[key] for row in rows])), 3) for key in rows[0]}
    print(json.dumps({"clip": "mean"} | means))


if __name__ == "__main__":
    main()
