"""hlrf export"""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from napari_hlrf import io
from napari_hlrf.cli.options import Overwrite, with_options
from napari_hlrf.cli.terminal import progress_bar, say
from napari_hlrf.errors import InputError


@with_options(reading=io.Choices)
def export(
    source: Annotated[Path, typer.Argument(help="A .hlrf project, or labels with --video.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The file or folder to write.")],
    format: Annotated[
        str | None,
        typer.Option("--format", "-f", help=f"{', '.join(io.FORMATS)}. By default, OUT's suffix."),
    ] = None,
    video: Annotated[
        Path | None, typer.Option(help="The labels' video, or a project's if it has moved.")
    ] = None,
    every: Annotated[int, typer.Option(min=1, help="Take every nth frame.")] = 1,
    accepted_only: Annotated[
        bool, typer.Option("--accepted-only", help="Take only accepted frames.")
    ] = False,
    zones: Annotated[
        Path | None, typer.Option(help="A settings file, or a Shapes layer saved as CSV.")
    ] = None,
    overwrite: Overwrite = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Write labels, tables, training sets or an overlay video."""
    from napari_hlrf.measurements import read_zones

    regions = read_zones(zones) if zones else ()
    with _opened(source, video, reading) as work, progress_bar("Exporting") as advance:
        io.export(
            work,
            out,
            format,
            every=every,
            accepted_only=accepted_only,
            overwrite=overwrite,
            zones=regions,
            progress=advance,
        )
    say(f"Wrote {out}.")


def _opened(
    source: Path, video: Path | None, reading: dict[str, Any]
) -> AbstractContextManager[Any]:
    from napari_hlrf.annotation import Annotation, is_project
    from napari_hlrf.io.labelled import Finished

    if is_project(source) or source.suffix == ".hlrf":
        if reading:
            given = ", ".join(f"`{name}`" for name in reading)
            raise InputError(f"A project keeps the way its video is read. Leave out {given}.")
        return Annotation.open(source, video)
    if video is None:
        raise InputError(f"{source} is not a project. If it holds labels, give their `video`.")
    clip = io.as_video(io.open_video(video, **reading))
    return nullcontext(Finished(clip, io.read_labels(source, clip)))
