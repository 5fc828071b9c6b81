"""Each feature through each interface that has it: seconds, and the process's peak of memory.

    xvfb-run -a -s "-screen 0 1366x768x24" python benchmarks/interfaces.py [small] [large]

All three read the same generated file. Commands are called in this process, so that their figures
leave out Python's start; files.py has that. Everything is first run once on a tiny video.
"""

import argparse
import io
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import napari
import numpy as np
import tifffile
from meters import metered

import napari_hlrf as hlrf
from napari_hlrf import cli, samples
from napari_hlrf.io import FORMATS, export
from napari_hlrf.io.exports import target_name
from napari_hlrf.seeding import Seeder
from napari_hlrf.widgets.controls import unwrapped

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from window_dialogs import choose_exports
from window_driver import Driver, wait_until

SIZES = {"small": (256, 3, 1, 50), "large": (2048, 300, 3, 50)}
"""A frame's side, and how many objects, channels and frames there are."""
PRESETS = ("paper", "general", "cells")
ANIMALS = 4


class Inputs(NamedTuple):
    folder: Path
    cells: Path
    labels: Path
    first: np.ndarray
    animals: Path

    def box(self, label: int) -> tuple[int, ...]:
        inside = np.argwhere(self.first == label)
        return (*(inside.min(0) - 3).tolist(), *(inside.max(0) + 4).tolist())


class Table:
    def __init__(self) -> None:
        self.rows: dict[str, dict[str, str]] = defaultdict(dict)
        self.column = ""

    @contextmanager
    def timing(self, feature: str) -> Iterator[None]:
        with metered() as cost:
            yield
        self.rows[feature][self.column] = f"{cost.seconds:.2f} s, {cost.megabytes / 1000:.1f} GB"


def write_inputs(folder: Path, side: int, count: int, channels: int, frames: int) -> Inputs:
    folder.mkdir()
    paths = [folder / name for name in ("cells.ome.tif", "first.tif", "animals.tif")]
    sample = samples.cells(frames=frames, size=(side, side), count=count)
    stack = np.stack([sample.video // (c + 1) for c in range(channels)], axis=1)
    tifffile.imwrite(paths[0], stack, photometric="minisblack", metadata={"axes": "TCYX"})
    tifffile.imwrite(paths[1], sample.labels[0])
    tifffile.imwrite(
        paths[2], samples.animals(frames=frames, size=(side, side), count=ANIMALS).video
    )
    return Inputs(folder, *paths[:2], sample.labels[0].copy(), paths[2])


def through_api(given: Inputs, table: Table) -> None:
    with table.timing("open a video"):
        frame = hlrf.open_video(given.cells).read(0)
    with table.timing("the first box"):
        seeder = Seeder(frame, rgb=False)
        seeder.select(box=given.box(1))
    with table.timing("another box"):
        seeder.select(box=given.box(2))
    with table.timing("find the rest"):
        seeder.find_rest(given.first * (given.first <= 2))
    for preset in PRESETS:
        project = given.folder / f"api-{preset}.hlrf"
        with (
            table.timing(f"propagate, {preset}"),
            hlrf.Annotation(given.cells, project, preset=preset) as work,
        ):
            work.set_labels(0, given.first)
            work.compute()
    with table.timing("open a project"):
        work = hlrf.Annotation.open(project)
        work.stored(0)
    with work:
        for format in FORMATS:
            with table.timing(f"export {format}"):
                export(work, given.folder / target_name("api", format), format)
        with table.timing("rerun one object"):
            work.rerun([1])
            work.compute()
    with table.timing("train a foreground"):
        model = hlrf.train_foreground([(given.animals, None)])
    with table.timing("track the foreground"), hlrf.Annotation(given.animals) as work:
        list(hlrf.track_foreground(work, model=model, count=ANIMALS))


def through_command(given: Inputs, table: Table) -> None:
    def run(feature: str, *words: object) -> None:
        with (
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()) as errors,
            table.timing(feature),
        ):
            code = cli.main([str(word) for word in words])
        if code:
            raise RuntimeError(errors.getvalue())

    run("open a video", "info", given.cells)
    for preset in PRESETS:
        project = given.folder / f"command-{preset}.hlrf"
        run(
            f"propagate, {preset}",
            "propagate",
            given.cells,
            given.labels,
            "--preset",
            preset,
            "-o",
            project,
        )
    run("open a project", "info", project)
    for format in FORMATS:
        target = given.folder / target_name("command", format)
        run(f"export {format}", "export", project, "-f", format, "-o", target)
    model, project = given.folder / "rig.npz", given.folder / "tracked.hlrf"
    run("train a foreground", "train", given.animals, "-o", model)
    run(
        "track the foreground",
        "foreground",
        given.animals,
        "--model",
        model,
        "--count",
        ANIMALS,
        "-o",
        project,
    )


def through_window(given: Inputs, table: Table, window: Driver) -> None:
    viewer, dock = window.viewer, window.dock
    with table.timing("open a video"):
        dock.project.open(given.cells)
    window.press("New")
    for label, feature in enumerate(("the first box", "another box"), 1):
        with table.timing(feature):
            if label == 1:
                window.press("Click")
            window.drag(given.box(label)[:2], given.box(label)[2:])
    window.key("Esc")
    with table.timing("find the rest"):
        window.press("Find the rest")
    for preset in PRESETS:
        window.press("New")
        dock.desk.settings.controls["preset"].value = preset
        with table.timing(f"propagate, {preset}"):
            window.work.set_labels(0, given.first)
            window.press("Run")
    viewer.layers.clear()
    with table.timing("open a project"):
        dock.project.open(given.folder / "command-cells.hlrf")
    window.wait_for_summaries()
    for format in FORMATS:
        with table.timing(f"export {format}"):
            window.press("Export…", choose_exports(given.folder / "window", format))
    window.press("Advanced")
    dock.run.objects.value = "1"
    with table.timing("rerun one object"):
        window.press("Rerun these")
    window.press("Advanced")
    viewer.layers.clear()

    dock.project.open(given.animals)
    finder = unwrapped(viewer.window.add_plugin_dock_widget("napari-hlrf", "Find foreground")[1])
    finder.animals.value = ANIMALS
    for feature, button in (("train a foreground", "Train"), ("track the foreground", "Track")):
        with table.timing(feature):
            window.press(button, within=finder)
            wait_until(lambda: not finder.worker.busy, 600)
    viewer.window.remove_dock_widget(finder.native)
    viewer.layers.clear()


def measure(given: Inputs, window: Driver) -> Table:
    table = Table()
    table.column = "API"
    through_api(given, table)
    table.column = "Command"
    through_command(given, table)
    table.column = "Window"
    through_window(given, table, window)
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", default=list(SIZES))
    names, columns = parser.parse_args().sizes, ("API", "Command", "Window")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HLRF_UNSAVED_DIR"] = folder
        window = Driver(napari.Viewer())
        window.viewer.window.resize(1366, 700)
        measure(write_inputs(Path(folder, "warm"), 128, 3, 1, 12), window)
        for name in names:
            table = measure(write_inputs(Path(folder, name), *SIZES[name]), window)
            print("\n{}², {} objects, {} channels, {} frames\n".format(*SIZES[name]))
            print("| |", " | ".join(columns), "|\n|---|---|---|---|")
            for feature, row in table.rows.items():
                print(
                    f"| {feature} |", " | ".join(row.get(c, "") for c in columns), "|", flush=True
                )
        window.viewer.close()


if __name__ == "__main__":
    main()
