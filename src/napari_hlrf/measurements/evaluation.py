"""Scores of labels against a truth, whose ids need not be the same."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from napari_hlrf.errors import InputError
from napari_hlrf.io.masks import as_ids
from napari_hlrf.vision.types import Labels

Pair = tuple[int, int]


def evaluate(
    labels: Any, truth: Any, *, skip: Collection[int] = (), ignore: int | None = None
) -> dict[str, float]:
    """Score `labels` on the frames that `truth` has.

    Parameters
    ----------
    labels, truth
        Each a (T, Y, X) array or {frame: mask}.
    skip
        Frames to leave out, such as those that were painted.
    ignore
        An id that marks the pixels of the truth that are unknown.

    Returns
    -------
    frames, J, SEG, precision, recall, id_switches and pixel_error: see docs/cli.md.
    """
    frames = [
        t for t in (truth if isinstance(truth, Mapping) else range(len(truth))) if t not in skip
    ]
    tally = _Tally()
    for t in sorted(frames):
        true = as_ids(truth[t])
        if isinstance(labels, Mapping):
            found = labels.get(t, np.zeros_like(true))
        elif t < len(labels):
            found = labels[t]
        else:
            raise InputError(f"The truth has frame {t}, but the labels end at {len(labels) - 1}.")
        tally.add(_overlaps(true, as_ids(found, true.shape), ignore))
    if not tally.true_frames:
        raise InputError("The truth has no object on any frame that is left to score.")
    return {"frames": len(frames), **tally.scores()}


def _overlaps(true: Labels, found: Labels, ignore: int | None) -> Counter[Pair]:
    """How many pixels have each (true id, found id). Counted by runs, since labels are flat."""
    pairs = (true.astype(np.uint64) << 32 | found).ravel()
    starts = np.flatnonzero(np.append(True, pairs[1:] != pairs[:-1]))
    values, which = np.unique(pairs[starts], return_inverse=True)
    counts = np.bincount(which, np.diff(starts, append=len(pairs))).astype(int)
    found_pairs = zip(
        (divmod(value, 1 << 32) for value in values.tolist()), counts.tolist(), strict=True
    )
    return Counter({pair: count for pair, count in found_pairs if pair[0] != ignore})


class _Tally:
    def __init__(self) -> None:
        self.pixels, self.summed_iou = Counter[Pair](), defaultdict[Pair, float](float)
        self.true_frames: dict[int, int] = defaultdict(int)
        self.found_frames: dict[int, int] = defaultdict(int)
        """For each id, a bit for each scored frame that it is on."""
        self.followed_as: dict[int, int] = {}
        self.count = self.hits = self.switches = 0
        self.seg = 0.0

    def add(self, overlaps: Counter[Pair]) -> None:
        self.pixels += overlaps
        true_areas, found_areas = Counter[int](), Counter[int]()
        for (a, b), count in overlaps.items():
            true_areas[a] += count
            found_areas[b] += count
        for areas, seen in ((true_areas, self.true_frames), (found_areas, self.found_frames)):
            for label in areas.keys() - {0}:
                seen[label] |= 1 << self.count
        self.count += 1
        for (a, b), count in overlaps.items():
            if a and b:
                iou = count / (true_areas[a] + found_areas[b] - count)
                self.summed_iou[a, b] += iou
                self.seg += iou * (2 * count > true_areas[a])
                if iou > 0.5:
                    self.hits += 1
                    self.switches += self.followed_as.get(a, b) != b
                    self.followed_as[a] = b

    def scores(self) -> dict[str, float]:
        true, found = (
            sum(map(int.bit_count, f.values())) for f in (self.true_frames, self.found_frames)
        )
        mean_iou = {
            (a, b): total / (self.true_frames[a] | self.found_frames[b]).bit_count()
            for (a, b), total in self.summed_iou.items()
        }
        matched = _best_pairs(mean_iou)
        right = sum(self.pixels[pair] for pair in (*matched, (0, 0)))
        return {
            "J": sum(mean_iou[pair] for pair in matched) / len(self.true_frames),
            "SEG": self.seg / true,
            "precision": self.hits / found if found else 0.0,
            "recall": self.hits / true,
            "id_switches": self.switches,
            "pixel_error": 1 - right / self.pixels.total(),
        }


def _best_pairs(worth: dict[Pair, float]) -> list[Pair]:
    """Pair true and found tracks one to one, for the highest total."""
    if not worth:
        return []
    (true, rows), (found, columns) = (
        np.unique(ids, return_inverse=True) for ids in np.transpose(list(worth))
    )
    # Each true track has a spare column of its own, for staying unpaired.
    spare = np.arange(len(true))
    weights = np.append(1 + np.array(list(worth.values())), np.ones(len(true)))
    places = (
        np.append(rows, spare).astype(np.int32),
        np.append(columns, spare + len(found)).astype(np.int32),
    )
    pairs = min_weight_full_bipartite_matching(coo_array((weights, places)).tocsr(), maximize=True)
    return [(int(true[a]), int(found[b])) for a, b in zip(*pairs, strict=True) if b < len(found)]
