"""hlrf propagate"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from napari_hlrf.cli.options import FirstFrame, Overwrite, SettingsPath, with_options
from napari_hlrf.cli.terminal import progress_bar, say
from napari_hlrf.io import Choices, as_video, export, open_video, read_labels
from napari_hlrf.io.exports import check_target
from napari_hlrf.io.staging import check_writable
from napari_hlrf.settings import Settings

if TYPE_CHECKING:
    from napari_hlrf.annotation import Annotation


@with_options(settings=Settings, reading=Choices)
def propagate(
    video: Annotated[Path, typer.Argument(help="A video, a stack or a folder of frames.")],
    labels: Annotated[Path, typer.Argument(help="Masks, ImageJ ROIs, LabelMe or COCO.")],
    out: Annotated[
        Path,
        typer.Option(
            "--out", "-o", help="A .tif, a .zarr, a folder for id PNGs, or a .hlrf project."
        ),
    ],
    frame: FirstFrame = None,
    settings_path: SettingsPath = None,
    overwrite: Overwrite = False,
    *,
    settings: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Carry the labels of one or a few frames through a video.

    A .hlrf project can be corrected in napari, and the same command resumes it after a stop.
    """
    from napari_hlrf.annotation import Annotation
    from napari_hlrf.batch.projects import start_project
    from napari_hlrf.io.exports.png import check_ids
    from napari_hlrf.io.settings_file import SettingsFile

    setup = SettingsFile.load(settings_path) if settings_path else SettingsFile()
    setup = setup.changed(settings, reading)
    clip = as_video(open_video(video, **setup.reading.given()))
    keyframes = read_labels(labels, clip, frame)
    if out.suffix.lower() == ".hlrf":
        with start_project(out, clip, keyframes, setup.settings, overwrite) as work:
            _run(work)
    else:
        format = check_target(out, None, clip, overwrite)
        check_writable(out)
        if format == "png":
            check_ids(keyframes.ids)
        with Annotation(clip, settings=setup.settings) as work:
            keyframes.apply(work)
            _run(work)
            with progress_bar("Writing") as advance:
                export(work, out, overwrite=overwrite, zones=setup.zones, progress=advance)
    say(f"Wrote {out}: {len(clip)} frames.")


def _run(work: "Annotation") -> None:
    with progress_bar("Propagating") as advance:
        for step in work.run(undoable=False):
            advance(step.done, step.total)
