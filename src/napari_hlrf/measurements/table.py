"""A row for each object on each frame."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from skimage.measure import regionprops

from napari_hlrf.io.labelled import Labelled
from napari_hlrf.io.video import Video
from napari_hlrf.measurements.units import units_of
from napari_hlrf.measurements.zones import Zone
from napari_hlrf.vision.objects import find_objects
from napari_hlrf.vision.types import Array, Mask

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
) -> Iterator[dict[str, Any]]:
    """`measure`, a row at a time."""
    if frames is None:
        for _ in work.run():
            pass
    video, header = work.video, columns(work.video, zones)
    names, categories, mothers = work.names, work.categories, work.known_lineage
    last_seen: dict[int, tuple[float, float, float]] = {}
    for t in range(len(video)) if frames is None else frames:
        labels, time = work.frame(t), float(video.times[t])
        objects = find_objects(labels)
        wanted = [(k, i) for k, i in enumerate(objects.ids.tolist()) if ids is None or i in ids]
        if not wanted:
            continue
        image, sources = video.read(t), work.provenance(t)
        inside = [(zone.name, zone.holds(objects.centres)) for zone in zones]
        for k, label in wanted:
            y0, x0, y1, x1 = objects.boxes[k].tolist()
            mask = labels[y0:y1, x0:x1] == label
            y, x = (objects.centres[k] * video.scale[1:]).tolist()
            then, *there = last_seen.get(label, (time, y, x))
            last_seen[label] = time, y, x
            values = [
                *(t, time, label, names.get(label, ""), categories.get(label, "")),
                *(mothers.get(label), sources.get(label), y, x, *_shape(mask, *video.scale[1:])),
                math.dist(there, (y, x)) / abs(time - then) if time != then else None,
                *_intensities(image[y0:y1, x0:x1], mask),
                *(["; ".join(name for name, holds in inside if holds[k])] if zones else []),
            ]
            yield dict(zip(header, values, strict=True))


def _shape(mask: Mask, height: float, width: float) -> list[float | None]:
    (region,) = regionprops(mask.view(np.uint8), spacing=(height, width))
    # scikit-image has a perimeter for square pixels only.
    perimeter = float(region.perimeter) if height == width else None
    axes = (region.axis_major_length, region.axis_minor_length)
    return [float(region.area), perimeter, *axes, region.eccentricity, region.orientation]


def _intensities(window: Array, mask: Mask) -> Iterator[float | None]:
    for channel in range(window.shape[2]):
        values = window[..., channel][mask]
        if values.dtype.kind == "f":
            values = values[~np.isnan(values)]
        if not values.size:
            yield from (None,) * 4
            continue
        total = float(values.sum(dtype=float))
        yield from (total / values.size, float(values.min()), float(values.max()), total)
