"""The second paper's comparisons, on fixed-camera clips with truth.

    python benchmarks/bilayer.py [unseen] [terms] [cube] --clips CLIP... [--plot FILE]

Training takes five frames of a clip's first third, and testing its other two thirds. The
classifiers see motons alone, as in the paper, and are scored by their balanced error on sampled
pixels, before the CRF.
"""

import argparse
import time
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
from clips import UNKNOWN, Clip, load_clip

import napari_hlrf as hlrf
from napari_hlrf.annotation.foreground import prepare
from napari_hlrf.bilayer import ForegroundSettings
from napari_hlrf.bilayer.cube import PATHS, grow
from napari_hlrf.bilayer.cues import find_cues
from napari_hlrf.bilayer.examples import pick_pixels, study
from napari_hlrf.bilayer.filters import responses, shape_filters
from napari_hlrf.bilayer.scene import UNCERTAIN
from napari_hlrf.bilayer.stumps import Table
from napari_hlrf.bilayer.training import find_motons
from napari_hlrf.io import as_video

CANDIDATES, FILTERS, PIXELS, REPEATS = 100, 600, 3000, 3
NAMED = {
    "Gentle Boost": ("B", [{"B": n} for n in (5, 20, 70, 195)]),
    "boosted trees": ("HB", [{"H": 50, "B": n} for n in (1, 3, 8, 19)]),
    "random forest": ("HA", [{"H": 50, "A": n} for n in (1, 4, 14, 47)]),
}


def marks(clip: Clip, first: float, last: float) -> dict[int, np.ndarray]:
    """Five masks, from this part of the clip."""
    known = [t for t in sorted(clip.truth) if first <= t / len(clip.video) < last]
    chosen = (known[round(n * (len(known) - 1) / 5)] for n in range(1, 6))
    truths = ((t, clip.truth[t]) for t in chosen)
    return {t: np.where(i == UNKNOWN, UNCERTAIN, i > 0).astype(np.uint8) for t, i in truths}


def f_measure(clip: Clip, segmenter) -> float:
    start, shared, total = len(clip.video) // 3, 0, 0
    for t, mask in enumerate(segmenter.masks(start), start):
        if t in clip.truth:
            true, found = clip.truth[t] > 0, (mask > 0) & (clip.truth[t] != UNKNOWN)
            shared, total = shared + 2 * (true & found).sum(), total + true.sum() + found.sum()
    return shared / total


def unseen(clips: list[Clip], options) -> None:
    """F on each clip, by a model of the others"""
    scores = []
    for clip in clips:
        model = hlrf.train_foreground([(c.video, marks(c, 0, 1)) for c in clips if c is not clip])
        scores.append(f_measure(clip, prepare(as_video(clip.video), model=model)))
        print(f"  {clip.name:20}{scores[-1]:.3f}")
    print(f"  {'mean':20}{np.mean(scores):.3f}")


def terms(clips: list[Clip], options) -> None:
    """Mean F with each term of the CRF left out"""
    whole = [prepare(as_video(clip.video), marks(clip, 0, 1 / 3)) for clip in clips]
    for name in ("nothing", *whole[0].model.weights._fields):
        scores = []
        for clip, segmenter in zip(clips, whole, strict=True):
            weights = segmenter.model.weights._replace(**{} if name == "nothing" else {name: 0.0})
            model = replace(segmenter.model, weights=weights)
            scores.append(f_measure(clip, replace(segmenter, model=model)))
        print(f"  {name:20}{np.mean(scores):.3f}")


class Exam:
    """One clip's training pixels, and test frames."""

    def __init__(self, clip: Clip, raw: bool = False) -> None:
        labels = marks(clip, 0, 1 / 3) | marks(clip, 1 / 3, 1)
        examples = study(as_video(clip.video), labels, None, None, len(labels))[1]
        motons = find_motons(examples[:5])
        if raw:  # A fixed grid on the two derivatives, in place of learnt clusters.
            bins = [np.arange(n) * 3 // n for n in motons.shape]
            motons = np.add.outer(3 * bins[0], bins[1]).astype(motons.dtype)
        self.frames = [(find_cues(view, plate, motons), known) for view, plate, known in examples]

    def table(self, seed: int) -> Table:
        rng = np.random.default_rng(seed)
        filters, answers, truths = shape_filters(FILTERS, rng), [], []
        for cues, known in self.frames[:5]:
            y, x = pick_pixels(cues, known, PIXELS, rng)
            answers.append(responses(filters, cues, y, x))
            truths.append(known[y, x] == 1)
        return Table(filters, np.hstack(answers), np.concatenate(truths))

    def sit(self, path: str, sizes: dict[str, int], repeats: int = 1) -> np.ndarray:
        """Error, its part that the runs share (bias), their disagreement, and ms a frame."""
        truth = np.concatenate([known.ravel() for _, known in self.frames[5:]])
        runs = []
        for seed in range(repeats):
            classifier = grow(self.table(seed), path, sizes, CANDIDATES, seed)
            began = time.perf_counter()
            scans = [classifier.scan(cues) for cues, _ in self.frames[5:]]
            seconds = (time.perf_counter() - began) / len(scans)
            runs.append(np.concatenate([scan.ravel() > 0 for scan in scans]))
        usual = np.mean(runs, axis=0) > 0.5
        parts = (
            np.not_equal(runs, truth).mean(0),
            usual != truth,
            np.not_equal(runs, usual).mean(0),
        )
        balanced = [50 * (part[truth == 0].mean() + part[truth == 1].mean()) for part in parts]
        return np.array([*balanced, 1000 * seconds])


def cube(clips: list[Clip], options) -> None:
    """Error %, bias %, variance % and ms a frame"""
    exams = [Exam(clip) for clip in clips]

    def report(name: str, *task, exams: list[Exam] = exams) -> np.ndarray:
        means = np.mean([exam.sit(*task) for exam in exams], axis=0)
        print(f"  {name:40}", *(f"{mean:6.1f}" for mean in means), flush=True)
        return means

    figure, plots = plt.subplots(1, 2, figsize=(9, 3.4))
    for name, (path, ensembles) in NAMED.items():
        rows = np.array([report(f"{name} {sizes}", path, sizes) for sizes in ensembles])
        for plot, values in zip(plots, rows.T[[0, 3]], strict=True):
            plot.semilogx([sizes[path[-1]] for sizes in ensembles], values, marker="o", label=name)
        report(f"{name}, {REPEATS} runs", path, ensembles[-1], REPEATS)
    for plot, label in zip(plots, ("balanced error, %", "ms a frame"), strict=True):
        plot.set(xlabel="members", ylabel=label)
    plots[0].legend()
    if options.plot:
        figure.savefig(options.plot, dpi=100, bbox_inches="tight")
    for path in PATHS:
        sizes = ForegroundSettings.of(classifier=path, preset="paper").members
        report(f"{path} {sizes}", path, sizes)
    raw = [Exam(clip, raw=True) for clip in clips]
    report("HA on raw derivatives", "HA", {"H": 50, "A": 47}, exams=raw)


def main() -> None:
    parts = {part.__name__: part for part in (unseen, terms, cube)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--clips", nargs="+", required=True)
    parser.add_argument("--plot")
    options = parser.parse_args()
    clips = [load_clip(folder) for folder in options.clips]
    for name in options.parts or parts:
        print(parts[name].__doc__, flush=True)
        parts[name](clips, options)


if __name__ == "__main__":
    main()
