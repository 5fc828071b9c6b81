"""How quickly the real window answers, and how its rate compares with the API's.

    xvfb-run -a -s "-screen 0 1366x768x24" python benchmarks/window.py

Both read the same TIFF and store their results. numba's cache is warm, as the dock makes it.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import dask.array as da
import napari
import numpy as np
import tifffile
from qtpy.QtCore import QEventLoop, Qt, QTimer

from napari_hlrf import Annotation, samples
from napari_hlrf.annotation import Status

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from window_driver import Driver, centre

BEAT_MS = 5


def live_until(condition):
    """Run Qt's own loop. Gives the time that this took, and the loop's longest pause."""
    loop, timer, beats = QEventLoop(), QTimer(), [time.perf_counter()]

    def beat():
        beats.append(time.perf_counter())
        if condition():
            loop.quit()

    timer.setTimerType(Qt.TimerType.PreciseTimer)
    timer.timeout.connect(beat)
    timer.start(BEAT_MS)
    loop.exec()
    timer.stop()
    return beats[-1] - beats[0], np.diff(beats).max()


def api_seconds(path, sample):
    start = time.perf_counter()
    with Annotation(path, preset=sample.preset) as work:
        work.set_labels(0, sample.labels[0])
        work.compute()
    return time.perf_counter() - start


def run_in_window(window, path, sample):
    """Seconds from Run until frame 1 is on screen, and until the end; and the longest stall."""
    window.viewer.layers.clear()
    window.dock.project.open(path)
    window.dock.desk.settings.controls["preset"].value = sample.preset
    window.dock.desk.need_session().work.set_labels(0, sample.labels[0])
    window.go(1)
    window.wait_for_summaries()
    start = time.perf_counter()
    window.press("Run", settle=False)
    pressing = time.perf_counter() - start
    first, early_stall = live_until(lambda: window.on_screen.any())
    _, stall = live_until(lambda: not window.session.runner.running)
    return pressing + first, time.perf_counter() - start, max(pressing, early_stall, stall)


def stroke_seconds(window, t):
    """With Follow on: from letting go of the brush until the next frame has been redone."""
    window.go(t)
    id_ = int(window.on_screen.max())
    y, x = centre(window.on_screen, id_)
    window.brush(id_, (y, x), (y + (60 if y < 100 else -60), x), settle=False)
    assert window.work.status(t + 1) == Status.STALE
    live_until(lambda: window.work.status(t + 1) == Status.COMPUTED)
    seconds = time.perf_counter() - window.released_at
    window.wait_for_summaries()
    return seconds


def opening_seconds(window):
    window.viewer.layers.clear()
    start = time.perf_counter()
    video = da.zeros((10_000, 1080, 1920, 3), np.uint8, chunks=(1, -1, -1, -1))
    window.viewer.add_image(video, rgb=True)
    window.press("New")
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=60)
    parser.add_argument("--size", type=int, nargs=2, default=(480, 854))
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HLRF_UNSAVED_DIR"] = folder
        window = Driver(napari.Viewer())
        window.viewer.window.resize(1366, 700)
        print(
            "| Sample | First frame | Longest stall | Stroke to next frame | Window | API | Ratio |"
        )
        print("|---" * 7 + "|")
        for make in (samples.animals, samples.cells):
            sample = make(frames=given.frames, size=tuple(given.size))
            path = Path(folder, f"{make.__name__}.tif")
            tifffile.imwrite(path, sample.video, metadata={"axes": "TYXS"[: sample.video.ndim]})
            runs = [
                (api_seconds(path, sample), *run_in_window(window, path, sample))
                for _ in range(given.repeats)
            ]
            api, first, whole, _ = np.median(runs, axis=0)
            if not window.dock.desk.keys["J"].isChecked():
                window.press("Follow")
            places = np.linspace(0, given.frames, given.repeats + 2, dtype=int)[1:-1]
            stroke = np.median([stroke_seconds(window, int(t)) for t in places])
            steps, stall = given.frames - 1, np.max(runs, axis=0)[-1]
            print(
                f"| {make.__name__} | {first:.2f} s | {1000 * stall:.0f} ms | {stroke:.2f} s "
                f"| {steps / whole:.1f} fps | {steps / api:.1f} fps | {api / whole:.0%} |"
            )
        print(f"\nMedians of {given.repeats} runs; the stall is the longest of any.")
        print(f"A lazy 10,000-frame 1080p array, ready to paint: {opening_seconds(window):.2f} s")
        window.viewer.close()


if __name__ == "__main__":
    main()
