"""hlrf train"""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from napari_hlrf.bilayer.settings import ForegroundSettings
from napari_hlrf.cli.options import FirstFrame, Overwrite, with_options
from napari_hlrf.cli.terminal import say
from napari_hlrf.errors import InputError
from napari_hlrf.io import Choices, as_video, open_video, read_labels
from napari_hlrf.io.staging import check_free


@with_options(training=ForegroundSettings, reading=Choices)
def train(
    inputs: Annotated[list[Path], typer.Argument(help="Videos, or .hlrf projects.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The model's file, an .npz.")],
    labels: Annotated[
        list[Path] | None, typer.Option(help="Labelled frames: once for each video, in order.")
    ] = None,
    frame: FirstFrame = None,
    overwrite: Overwrite = False,
    *,
    training: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Train a foreground model on a few labelled frames, for `hlrf foreground` and `hlrf batch`.

    A project gives its painted and propagated frames. Videos with no labels teach themselves.
    """
    from napari_hlrf.annotation import Annotation, is_project
    from napari_hlrf.annotation.foreground import train_foreground

    ForegroundSettings.of(**training)
    if out.suffix.lower() != ".npz":
        raise InputError(f"A model is saved as an .npz file, not as {out.name}.")
    check_free(out, overwrite)
    videos = [path for path in inputs if not is_project(path)]
    if labels and len(labels) != len(videos):
        raise InputError(
            f"Give `labels` once for each video: there are {len(labels)} for {len(videos)}."
        )
    with ExitStack() as projects:
        items: list[Any] = [
            projects.enter_context(Annotation.open(path)) for path in inputs if is_project(path)
        ]
        for i, path in enumerate(videos):
            clip = as_video(open_video(path, **reading))
            items.append((clip, read_labels(labels[i], clip, frame) if labels else None))
        model = train_foreground(items, **training)
    out.parent.mkdir(parents=True, exist_ok=True)
    model.save(out)
    source = "labelled frames" if model.labelled else "motion"
    say(f"Wrote {out}: trained on the {source} of {len(inputs)} video(s).")
