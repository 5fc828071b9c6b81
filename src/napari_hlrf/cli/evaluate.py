"""hlrf evaluate"""

import json
from pathlib import Path
from typing import Annotated

import typer

from napari_hlrf.cli.terminal import say
from napari_hlrf.errors import InputError

_MEANINGS = {
    "frames": "scored",
    "J": "mean IoU of each true track with the track that matches it",
    "SEG": "mean IoU of each true object, whatever its id",
    "precision": "share of objects that are true ones (IoU over 0.5)",
    "recall": "share of true objects that were found",
    "id_switches": "times that a true track changed its id",
    "pixel_error": "share of pixels with the wrong label",
}


def evaluate(
    labels: Annotated[Path, typer.Argument(help="A .hlrf project, or labels in any format.")],
    truth: Annotated[Path, typer.Argument(help="True labels for some or all of the frames.")],
    video: Annotated[
        Path | None, typer.Option(help="The video, where masks are named after its frames.")
    ] = None,
    skip: Annotated[
        list[int] | None, typer.Option(help="A frame to leave out. May be given many times.")
    ] = None,
    ignore: Annotated[int | None, typer.Option(help="The truth's id for unknown pixels.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Score labels against your own truth. Frames that are known to be painted are left out."""
    from napari_hlrf import measurements
    from napari_hlrf.annotation import Annotation, is_project
    from napari_hlrf.io import open_video, read_labels

    if is_project(labels):
        with Annotation.open(labels, video) as work:
            left_out = {*work.keyframes, *(skip or ())}
            true = read_labels(truth, work.video)
            scores = measurements.evaluate(work.labels, true, skip=left_out, ignore=ignore)
    else:
        clip = open_video(video) if video else None
        found, true = read_labels(labels, clip), read_labels(truth, clip)
        left_out = {*found.keyframes, *(skip or ())}
        if missing := sorted(set(true) - set(found.covered) - left_out):
            raise InputError(f"{truth} has frame {missing[0]}, but {labels} does not.")
        scores = measurements.evaluate(found, true, skip=left_out, ignore=ignore)
    if as_json:
        say(json.dumps(scores))
        return
    for name, score in scores.items():
        figure = f"{score:.3f}" if isinstance(score, float) else score
        say(f"{name:<12}{figure:>7}  {_MEANINGS[name]}")
