"""What editing costs through the API, on generated video.

    python benchmarks/editing.py [--quick]

Each measure runs in a process of its own, after a warm-up, and prints a line of JSON.
"""

import argparse
import json
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
import psutil
from meters import seconds

import napari_hlrf as hlrf
from napari_hlrf import samples
from napari_hlrf.propagation import Propagator


class Circling:
    """A grey video of textured discs that go round in circles. Frames are drawn when read."""

    dtype, ndim = np.dtype(np.uint8), 3

    def __init__(
        self, length: int, size: tuple[int, int], grid: tuple[int, int], radius: int = 50
    ) -> None:
        self.shape = (length, *size)
        noise = np.random.default_rng(0).integers(0, 80, size, np.uint8)
        self._texture = cv2.GaussianBlur(noise, (0, 0), 1.2)
        cell = np.divide(size, grid)
        self._radius = min(cell.min() / 4, radius)
        self._centres = (np.argwhere(np.ones(grid)) + 0.5) * cell

    def truth(self, t: int) -> np.ndarray:
        labels = np.zeros(self.shape[1:], np.int32)
        for label, (y, x) in enumerate(self._centres + self._offset(t), 1):
            cv2.circle(labels, (int(x), int(y)), int(self._radius), label, -1)
        return labels

    def __getitem__(self, index: tuple) -> np.ndarray:
        t, *rest = index if isinstance(index, tuple) else (index,)
        skin = np.roll(self._texture, self._offset(t), (0, 1)) + 110
        return np.where(self.truth(t) > 0, skin, self._texture)[tuple(rest)]

    def _offset(self, t: int) -> np.ndarray:
        return np.round(self._radius / 2 * np.array([np.sin(t / 8), np.cos(t / 8)])).astype(int)


def started(video: Circling, path: Path | None = None) -> hlrf.Annotation:
    work = hlrf.Annotation(video, path)
    work.set_labels(0, video.truth(0))
    return work


def run_with_memory(work: hlrf.Annotation, frames: range | None = None) -> tuple[float, list[int]]:
    """The run's seconds, and the resident megabytes after each step."""
    process, began = psutil.Process(), time.perf_counter()
    memory = [process.memory_info().rss // 10**6 for _ in work.run(frames=frames)]
    return time.perf_counter() - began, memory


def stroke(folder: Path, quick: bool) -> dict:
    """From the end of a stroke until it is on disk, and until the next frame is redone."""
    video, stored, updated = Circling(8 if quick else 44, (480, 854), (1, 3)), [], []
    with started(video, folder / "a.hlrf") as work:
        work.compute()
        for t in range(2, video.shape[0] - 2, 2):
            work.frame(t)
            y, x = map(int, work.locate(t, 1))
            stored.append(seconds(work.paint, t, np.s_[y - 8 : y + 8, x + 40 : x + 56], 1))
            updated.append(stored[-1] + seconds(work.frame, t + 1))
    return {
        "median s to disk": np.median(stored),
        "median s to next frame": np.median(updated),
        "worst s to next frame": max(updated),
    }


def long_video(folder: Path, quick: bool) -> dict:
    """10,000 frames of 1920×1080 with two objects."""
    video, began = Circling(10_000, (1080, 1920), (1, 2)), time.perf_counter()
    with started(video, folder / "a.hlrf") as work:
        opening = time.perf_counter() - began
        _, memory = run_with_memory(work, range(4) if quick else None)
    began = time.perf_counter()
    with hlrf.Annotation.open(work.path, video) as work:
        work.stored(3)
        reopening = time.perf_counter() - began
    return {"s to first keyframe": opening, "s to reopen": reopening, "peak MB": max(memory)}


def many_frames(folder: Path, quick: bool) -> dict:
    """2,000 frames of 128×128, and then 20,000."""
    few = 10 if quick else 2_000
    runs = []
    for length in (few, 10 * few):
        with started(Circling(length, (128, 128), (1, 2)), folder / f"{length}.hlrf") as work:
            runs.append(run_with_memory(work))
    (short, _), (long, memory) = runs
    return {
        "x time": long / short,
        "MB at frame 500": memory[few // 4],
        "MB at the end": memory[-1],
    }


def one_of_a_hundred(folder: Path, quick: bool) -> dict:
    """Redoing one object of 100 in 1024×1024, as a share of the run that did them all."""
    length, shares = 4 if quick else 100, {}
    discs, cells = (
        Circling(length, (1024, 1024), (10, 10)),
        samples.cells(frames=length, size=(1024, 1024), count=100),
    )
    for name, pixels, first, preset in (
        ("discs", np.stack([discs[t] for t in range(length)]), discs.truth(0), "general"),
        ("cells", cells.video, cells.labels[0], "cells"),
    ):
        with hlrf.Annotation(pixels, preset=preset) as work:
            work.set_labels(0, first)
            everything = seconds(work.compute)
            work.rerun([45])
            shares[name] = seconds(work.compute) / everything
            work.set_labels(1, np.roll(work.frame(1), 1, 1), ids=[45])
            shares[f"{name}, after an edit"] = seconds(work.compute) / everything
    return shares


def overhead(folder: Path, quick: bool) -> dict:
    """The time of `frame` at 854×480 that is not spent in the method."""
    video, step, inside = Circling(4 if quick else 100, (480, 854), (1, 3)), Propagator.step, []

    def timed(*arguments):
        began, outcome = time.perf_counter(), step(*arguments)
        inside.append(time.perf_counter() - began)
        return outcome

    Propagator.step = timed
    with started(video) as work:
        whole = seconds(lambda: [work.frame(t) for t in range(video.shape[0])])
    outside = whole - sum(inside)
    return {"ms a frame": 1000 * outside / len(inside), "share": outside / whole}


MEASURES = {f.__name__: f for f in (stroke, one_of_a_hundred, overhead, many_frames, long_video)}


def measure(name: str, quick: bool) -> dict:
    with started(Circling(3, (128, 128), (1, 2))) as warm_up:
        warm_up.compute()
    with tempfile.TemporaryDirectory() as folder:
        figures = MEASURES[name](Path(folder), quick)
    return {"measure": name} | {key: round(float(value), 3) for key, value in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=list(MEASURES))
    parser.add_argument("--quick", action="store_true", help="A few frames, to see that it runs.")
    options = parser.parse_args()
    for name in options.only:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            print(json.dumps(pool.submit(measure, name, options.quick).result()), flush=True)


if __name__ == "__main__":
    main()
