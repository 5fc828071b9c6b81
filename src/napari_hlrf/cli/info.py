"""hlrf info"""

import json
import warnings
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from napari_hlrf.cli.options import with_options
from napari_hlrf.cli.terminal import say
from napari_hlrf.io import Choices, ReadingWarning, Video, open_video, read_labels


@with_options(reading=Choices)
def info(
    path: Annotated[
        Path, typer.Argument(help="A video, a stack, a folder of frames or a project.")
    ],
    labels: Annotated[
        Path | None, typer.Argument(help="Starting labels, to see which frames they land on.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Say how a file is read: axes, calibration, channels, and what is left to choose."""
    with warnings.catch_warnings(action="ignore", category=ReadingWarning):
        if path.suffix.lower() == ".hlrf":
            facts = _of_project(path)
        else:
            video = open_video(path, **reading)
            facts = _of_video(video)
            if labels:
                found = read_labels(labels, video)
                facts |= {"labelled frames": list(found), "objects": len(found.ids)}
    if as_json:
        say(json.dumps({key.replace(" ", "_"): value for key, value in facts.items()}))
        return
    for key, value in facts.items():
        lines = value if key in ("notes", "questions") else [_in_words(value)]
        for line in lines:
            say(f"{key:<17}{line}")


def _of_video(video: Video) -> dict[str, Any]:
    chosen, steps = video.selection, np.diff(video.times)
    interval, height, width = video.scale
    size = f"{width:.6g}" if height == width else f"{height:.6g} x {width:.6g}"
    pace = f"{interval:.6g} {video.time_unit}"
    if len(steps) and np.ptp(steps) > 0.1 * interval:
        pace += f" (uneven: {steps.min():.6g} to {steps.max():.6g})"
    stored = zip(chosen.axes, chosen.source.shape, strict=True)
    return {
        "format": chosen.source.format,
        "in the file": [f"{axis}={n}" for axis, n in stored if n > 1],
        "axes": video.axes,
        "shape": list(video.shape),
        "type": str(video.dtype),
        "channels": video.channel_names,
        **({"positions": chosen.positions} if chosen.positions[1:] else {}),
        "pixel size": None if video.unit == "pixel" else f"{size} {video.unit}",
        "interval": None if video.time_unit == "frame" else pace,
        "notes": video.notes,
        "questions": [f"{q.text} Answer with --{q.choice}." for q in video.questions],
    }


def _of_project(path: Path) -> dict[str, Any]:
    from napari_hlrf.annotation import Annotation

    with Annotation.open(path) as work:
        return {
            "video": str(work.video.path),
            **_of_video(work.video),
            "preset": work.settings.preset,
            "keyframes": list(work.keyframes),
            "accepted frames": len(work.accepted),
            "steps to compute": work.pending,
        }


def _in_words(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value[:20])) + (f" ... ({len(value)})" if value[20:] else "")
    return "unknown" if value is None else str(value)
