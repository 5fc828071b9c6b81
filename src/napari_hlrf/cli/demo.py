"""hlrf demo"""

from enum import StrEnum
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from napari_hlrf.cli.options import Overwrite
from napari_hlrf.cli.screen import why_no_window
from napari_hlrf.cli.terminal import complain, progress_bar, say


class SampleName(StrEnum):
    cells = "cells"
    animals = "animals"


def demo(
    sample: Annotated[SampleName, typer.Argument(help="Which sample.")] = SampleName.cells,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="Open no window: run, and write into this folder."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Open napari on a generated sample, ready to run.

    With no screen, run the sample, and write its labels and an overlay into a new folder.
    """
    if out is None and (cause := why_no_window()):
        complain(f"{cause}\nRunning the sample without one.")
        names = (Path("hlrf-demo" if n == 1 else f"hlrf-demo-{n}") for n in count(1))
        out = next(name for name in names if not name.exists())
    if out is not None:
        _run(sample, out, overwrite)
        return

    from napari_hlrf.widgets.launch import show_window

    show_window(lambda dock: dock.desk.viewer.open_sample("napari-hlrf", sample.value))


def _run(name: str, out: Path, overwrite: bool) -> None:
    from napari_hlrf import samples
    from napari_hlrf.annotation import Annotation
    from napari_hlrf.io import export
    from napari_hlrf.io.staging import check_free

    targets = out / "labels.tif", out / "overlay.mp4"
    for target in targets:
        check_free(target, overwrite)
    sample = getattr(samples, name)()
    with Annotation(sample.video, preset=sample.preset) as work:
        work.set_labels(0, sample.labels[0])
        say("The very first run also compiles the method, which later runs need not do.")
        with progress_bar("Propagating") as advance:
            for step in work.run():
                advance(step.done, step.total)
        for target in targets:
            export(work, target, overwrite=overwrite)
        objects = len(work.objects())
    say(f"Wrote {targets[0]} and {targets[1]}: {len(sample.video)} frames, {objects} objects.")
