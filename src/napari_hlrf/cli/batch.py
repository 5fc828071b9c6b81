"""hlrf batch"""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from napari_hlrf.cli.options import SettingsPath, with_options
from napari_hlrf.cli.terminal import complain, progress_bar, say, show_table
from napari_hlrf.io import FORMATS, Choices
from napari_hlrf.io.exports import USUAL
from napari_hlrf.settings import Settings


@with_options(settings=Settings, reading=Choices)
def batch(
    inputs: Annotated[
        list[Path], typer.Argument(help="Videos, folders of them, .hlrf projects or CSV lists.")
    ],
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder for the results.")],
    settings_path: SettingsPath = None,
    export: Annotated[
        str, typer.Option(help=f"What to write for each video, of: {', '.join(FORMATS)}.")
    ] = ",".join(USUAL),
    foreground: Annotated[
        bool, typer.Option("--foreground", help="Where there are no labels, track what moves.")
    ] = False,
    model: Annotated[
        Path | None, typer.Option(help="A model from `hlrf train`. Implies --foreground.")
    ] = None,
    count: Annotated[
        int | None, typer.Option(min=1, help="Animals in each zone. Implies --foreground.")
    ] = None,
    zones: Annotated[
        Path | None, typer.Option(help="A Shapes layer saved as CSV: the arena, or the wells.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Local worker processes. By default, one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(help="The address, or the scheduler file, of your dask cluster.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Start OUT's projects anew, losing corrections.")
    ] = False,
    *,
    settings: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Run many videos, on this machine or on a cluster. The same command resumes after a stop.

    The exit code is 0 if every video was done, and 1 if any failed.
    """
    from napari_hlrf.batch import SUMMARY, Result, find_jobs, run_batch
    from napari_hlrf.io.settings_file import SettingsFile
    from napari_hlrf.measurements import read_zones

    setup = SettingsFile.load(settings_path) if settings_path else SettingsFile()
    tracking = {
        key: value
        for key, value in (("model", model and model.absolute()), ("count", count))
        if value
    }
    setup = setup.changed({}, reading, tracking if tracking or foreground else None)
    if zones:
        setup = replace(setup, zones=read_zones(zones))
    jobs = find_jobs(
        inputs,
        out,
        setup,
        exports=export.replace(",", " ").split(),
        configure=bool(settings_path),
        changes=settings,
        overwrite=overwrite,
    )
    results: dict[str, Result] = {}
    coming = run_batch(jobs, workers=workers, scheduler=scheduler)
    with closing(coming), progress_bar("Videos") as advance:
        advance(0, len(jobs))
        for result in coming:
            results[result.name] = result
            complain(f"{result.name}: {result.status}")
            advance(len(results), len(jobs))
    ordered = [results[job.name] for job in jobs]
    show_table(
        ("video", "status", "frames", "objects", "details"),
        ((r.name, r.status, r.frames, r.objects, r.details) for r in ordered),
    )
    failed = sum(result.status == "failed" for result in ordered)
    doubtful = sum(result.status == "review" for result in ordered)
    say(f"{len(jobs) - failed} done ({doubtful} to review), {failed} failed. See {out / SUMMARY}.")
    raise typer.Exit(1 if failed else 0)
