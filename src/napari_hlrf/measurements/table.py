"""A row for each object on each frame."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from napari_hlrf.io.labelled import Labelled
from napari_hlrf.io.video import Video
from napari_hlrf.io.zones import Zone
from napari_hlrf.measurements.properties import intensity_of, shape_of
from napari_hlrf.measurements.units import units_of
from napari_hlrf.vision.objects import find_objects
from napari_hlrf.vision.types import Array

if TYPE_CHECKING:
    import pandas as pd


def measure(
    work: Labelled,
    frames: Iterable[int] | None = None,
    ids: Collection[int] | None = None,
    zones: Sequence[Zone] = (),
) -> "pd.DataFrame":
    """Position, shape, speed and raw intensity of each object on each frame, in physical units."""
    import pandas as pd

    table = pd.DataFrame(rows(work, frames, ids, zones), columns=columns(work.video, zones))
    numbers = [name for name in table.columns[7:] if name != "zone"]
    return table.astype({"mother": "Int64"} | dict.fromkeys(numbers, float))


def columns(video: Video, zones: Sequence[Zone]) -> list[str]:
    """The table's columns. Their names end in their units."""
    unit = units_of(video)
    lengths = [f"{name}_{unit.length}" for name in ("perimeter", "major_axis", "minor_axis")]
    names = video.channel_names
    channels = [f"{n} {i}" if names.count(n) > 1 else n for i, n in enumerate(names)]
    return [
        *("frame", f"time_{unit.time}", "id", "name", "class", "mother", "source"),
        *(f"y_{unit.length}", f"x_{unit.length}", f"area_{unit.area}", *lengths),
        *("eccentricity", "orientation_rad", f"speed_{unit.speed}"),
        *(f"{kind}_{name}" for name in channels for kind in ("mean", "min", "max", "sum")),
        *(["zone"] if zones else []),
    ]


def rows(
    work: Labelled,
    frames: Iterable[int] | None = None,
    ids: Collection[int] | None = None,
    zones: Sequence[Zone] = (),
) -> Iterator[list[Any]]:
    """`measure`, a row at a time."""
    if frames is None:
        for _ in work.run():
            pass
    video = work.video
    names, categories, mothers = work.names, work.categories, work.known_lineage
    last_seen: dict[int, tuple[float, list[float]]] = {}
    for t in range(len(video)) if frames is None else frames:
        labels, time = work.frame(t), float(video.times[t])
        objects = find_objects(labels)
        wanted = slice(None) if ids is None else np.isin(objects.ids, list(ids))
        found, boxes, centres = objects.ids[wanted], objects.boxes[wanted], objects.centres[wanted]
        if not len(found):
            continue
        shapes = _cells(shape_of(labels, found, boxes, *video.scale[1:]))
        intensities = _cells(intensity_of(video.read(t), labels, found, boxes))
        sources, places = work.provenance(t), (centres * video.scale[1:]).tolist()
        inside = [(zone.name, zone.holds(centres)) for zone in zones]
        for k, label in enumerate(found.tolist()):
            then, there = last_seen.get(label, (time, places[k]))
            last_seen[label] = time, places[k]
            yield [
                *(t, time, label, names.get(label, ""), categories.get(label, "")),
                *(mothers.get(label), sources.get(label), *places[k], *shapes[k]),
                math.dist(there, places[k]) / abs(time - then) if time != then else None,
                *intensities[k],
                *(["; ".join(name for name, holds in inside if holds[k])] if zones else []),
            ]


def _cells(values: Array) -> list[list[float | None]]:
    return np.where(np.isnan(values), np.array(None), values).tolist()
