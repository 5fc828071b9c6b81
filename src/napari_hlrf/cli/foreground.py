"""hlrf foreground"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import typer

from napari_hlrf.bilayer.settings import ForegroundSettings
from napari_hlrf.cli.options import FirstFrame, Overwrite, SettingsPath, with_options
from napari_hlrf.cli.terminal import complain, progress_bar, say
from napari_hlrf.errors import InputError
from napari_hlrf.io import Choices, Video, as_video, export, open_video, read_labels
from napari_hlrf.io.exports import check_target

if TYPE_CHECKING:
    from napari_hlrf.bilayer import Segmenter
    from napari_hlrf.bilayer.substitution import Backdrop


@with_options(training=ForegroundSettings, reading=Choices)
def foreground(
    video: Annotated[Path, typer.Argument(help="A video, a stack or a folder of frames.")],
    out: Annotated[
        Path,
        typer.Option(
            "--out",
            "-o",
            help="A .tif, .zarr, .csv or .mp4, a folder for PNGs, or a .hlrf project.",
        ),
    ],
    labels: Annotated[Path | None, typer.Option(help="Labelled frames to train on.")] = None,
    frame: FirstFrame = None,
    model: Annotated[Path | None, typer.Option(help="A model from `hlrf train`.")] = None,
    track: Annotated[
        bool, typer.Option("--track", help="Give each animal an id. A project always does.")
    ] = False,
    zones: Annotated[
        Path | None,
        typer.Option(help="A Shapes layer saved as CSV: the arena or wells. Implies --track."),
    ] = None,
    count: Annotated[
        int | None, typer.Option(min=1, help="Animals in each well. Implies --track.")
    ] = None,
    background: Annotated[
        str | None,
        typer.Option(help="Write the video, as .mp4, on this: blur, a colour or an image file."),
    ] = None,
    softness: Annotated[
        float, typer.Option(min=0, max=100, help="The edge on a new background, in pixels.")
    ] = 1.5,
    settings_path: SettingsPath = None,
    overwrite: Overwrite = False,
    *,
    training: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Find what moves before a fixed camera, with no painting.

    It writes masks of 0 and 1, or tracked ids, or the video on another background.
    A .hlrf project can be corrected in napari, and the same command resumes it after a stop.
    """
    from napari_hlrf.annotation import Annotation
    from napari_hlrf.annotation.foreground import load_model, prepare, train_foreground
    from napari_hlrf.annotation.tracking import track_foreground
    from napari_hlrf.batch.projects import start_project
    from napari_hlrf.io.settings_file import SettingsFile, Unpainted, read_zones

    setup = SettingsFile.load(settings_path) if settings_path else SettingsFile()
    saved = setup.foreground or Unpainted.of()
    how = Unpainted.of(
        model=model or (None if labels else saved.model),
        count=count or saved.count,
        settings=training if model else saved.settings | training,
    )
    setup = replace(
        setup.changed({}, reading),
        zones=read_zones(zones) if zones else setup.zones,
        foreground=how,
    )
    clip = as_video(open_video(video, **setup.reading.given()))
    is_project = out.suffix.lower() == ".hlrf"
    if background and (out.suffix.lower() != ".mp4" or track or zones or count):
        raise InputError("`background` writes an .mp4 of the whole foreground, with no tracking.")
    backdrop = _backdrop(background) if background else None
    if not is_project:
        check_target(out, None, clip, overwrite)
    marks = read_labels(labels, clip, frame) if labels else None
    trained, settings = load_model(how.model, labels or how.settings), how.settings
    ForegroundSettings.of(**settings)

    if backdrop is not None:
        _write_on(backdrop, softness, clip, prepare(clip, marks, trained, **settings), out)
        say(f"Wrote {out}: {len(clip)} frames.")
        return
    track = bool(track or is_project or setup.zones or how.count)
    if track and marks is not None:
        trained, settings = train_foreground([(clip, marks)], **settings), {}
    work = (
        start_project(out, clip, None, setup.settings, overwrite)
        if is_project
        else Annotation(clip)
    )
    with work:
        with progress_bar("Finding the foreground") as advance:
            if track:
                for done, total in track_foreground(
                    work, model=trained, zones=setup.zones, count=how.count, **settings
                ):
                    advance(done, total)
            else:
                for t, mask in enumerate(prepare(clip, marks, trained, **settings).masks()):
                    work.adopt(t, mask)
                    advance(t + 1, len(clip))
        if not is_project:
            with progress_bar("Writing") as advance:
                export(work, out, overwrite=overwrite, zones=setup.zones, progress=advance)
        objects = len(work.objects())
    if not objects:
        complain("Note: Nothing was found. What never moves is background.")
    say(f"Wrote {out}: {len(clip)} frames" + (f", {objects} objects." if track else "."))


def _backdrop(words: str) -> "Backdrop":
    from PIL import ImageColor

    from napari_hlrf.io.exports.pictures import Pictures

    if words == "blur":
        return "blur"
    if Path(words).is_file():
        return Pictures(as_video(open_video(words)))[0]
    try:
        return ImageColor.getrgb(words)[:3]
    except ValueError:
        raise InputError(
            f"`background` is blur, a colour such as green or #00b140, or an image file. "
            f"{words!r} is none of these."
        ) from None


def _write_on(
    backdrop: "Backdrop", softness: float, clip: Video, segmenter: "Segmenter", out: Path
) -> None:
    from napari_hlrf.bilayer.substitution import substitute
    from napari_hlrf.io.exports.pictures import Pictures
    from napari_hlrf.io.movies import playing_rate, write_movie
    from napari_hlrf.io.staging import staged

    pictures = Pictures(clip)
    with progress_bar("Writing") as advance, staged(out) as stage:

        def frames() -> Any:
            for t, mask in enumerate(segmenter.masks()):
                colour = np.broadcast_to(pictures[t], (*mask.shape, 3))
                yield substitute(colour, mask, backdrop, softness)
                advance(t + 1, len(clip))

        write_movie(stage, frames(), playing_rate(clip))
