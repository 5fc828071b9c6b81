"""How a step's time and memory grow with the frame, the objects and the channels.

    python benchmarks/scaling.py

Each row runs in a process of its own, on a generated TIFF. "read" is the time to decode a frame.
"""

import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import tifffile
from editing import Circling
from meters import metered, seconds

import napari_hlrf as hlrf

FRAMES = 50
ROWS = [
    # side, objects along each side, their radius, channels, what to run
    (256, (1, 1), 25, 1, "general"),
    (1024, (1, 1), 50, 1, "general"),
    (1024, (1, 1), 50, 5, "general"),
    (1024, (1, 1), 50, 1, "paper"),
    (1024, (1, 1), 50, 1, "foreground"),
    (1024, (5, 2), 31, 1, "general"),
    (1024, (10, 10), 10, 1, "general"),
    (1024, (5, 4), 38, 1, "cells"),
    (1024, (20, 10), 12, 1, "cells"),
    (4096, (50, 40), 20, 1, "cells"),
    (4096, (1, 2), 15, 1, "general"),
]


def write(path: Path, side: int, grid: tuple[int, int], radius: int, channels: int) -> np.ndarray:
    video = Circling(FRAMES, (side, side), grid, radius)
    frames = np.stack([[video[t]] * channels for t in range(FRAMES)])
    tifffile.imwrite(path, frames, ome=True, metadata={"axes": "TCYX"}, compression="zlib")
    return video.truth(0)


def run(video: hlrf.Video, first: np.ndarray, job: str) -> tuple[float, float]:
    if job == "foreground":
        began, masks = time.perf_counter(), hlrf.foreground(video)
        return time.perf_counter() - began, seconds(masks.compute) / len(video)
    with hlrf.Annotation(video, preset=job) as work:
        work.set_labels(0, first)
        return seconds(work.frame, 1), seconds(work.compute) / (len(video) - 2)


def time_job(path: Path, first: np.ndarray, job: str) -> tuple[float, float, float, int]:
    """Seconds to train, ms for a later frame, ms to read one, and the peak of memory in MB."""
    run(hlrf.open_video(path, frames=(0, 4)), first, job)  # This loads the compiled code.
    with metered() as cost:
        training, step = run(hlrf.open_video(path), first, job)
    video = hlrf.open_video(path)
    reading = seconds(lambda: [video.read(t).size for t in range(FRAMES)]) / FRAMES
    return training, 1000 * step, 1000 * reading, cost.megabytes


def main() -> None:
    print("| Frame | Objects | Channels | Job | First frame, s | Step, ms | Read, ms | Peak, MB |")
    print("|---" * 8 + "|")
    for side, grid, radius, channels, job in ROWS:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "video.ome.tif")
            first = write(path, side, grid, radius, channels)
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                training, step, reading, peak = pool.submit(time_job, path, first, job).result()
        print(
            f"| {side}² | {np.prod(grid)} | {channels} | {job} "
            f"| {training:.1f} | {step:.0f} | {reading:.1f} | {peak} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
