"""A row for each track."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from napari_hlrf.io.labelled import Labelled
from napari_hlrf.io.video import Video
from napari_hlrf.io.zones import Zone
from napari_hlrf.measurements.units import units_of
from napari_hlrf.vision.objects import find_objects
from napari_hlrf.vision.types import Array, Mask

if TYPE_CHECKING:
    import pandas as pd


def summarize(work: Labelled, zones: Sequence[Zone] = ()) -> "pd.DataFrame":
    """Duration, distance and speed of each track, and its time, distance and entries in zones."""
    import pandas as pd

    for _ in work.run():
        pass
    found = rows(work, range(len(work.video)), zones)
    return pd.DataFrame(found, columns=columns(work.video, zones)).astype({"mother": "Int64"})


def columns(video: Video, zones: Sequence[Zone]) -> list[str]:
    """The summary's columns. Their names have their units."""
    unit = units_of(video)
    in_zones = (f"time_{unit.time}_in_", f"distance_{unit.length}_in_", "entries_into_")
    return [
        *("id", "name", "class", "mother", "first_frame", "last_frame", "frames_seen"),
        *(f"time_seen_{unit.time}", f"distance_{unit.length}", f"displacement_{unit.length}"),
        *(f"mean_speed_{unit.speed}", f"mean_area_{unit.area}"),
        *(start + zone.name for zone in zones for start in in_zones),
    ]


@dataclass
class _Track:
    first: int
    start: list[float]
    last: int
    end: list[float]
    inside: Mask
    in_zones: Array
    """Time, distance and entries, for each zone."""
    frames: int = 0
    time: float = 0
    distance: float = 0
    area: float = 0

    def add(self, t: int, dwell: float, centre: list[float], area: float, inside: Mask) -> None:
        step = math.dist(self.end, centre)
        if len(inside):
            # A step across a zone's border counts half for the zone.
            share = (inside.astype(float) + self.inside) / 2
            self.in_zones += np.column_stack([inside * dwell, share * step, inside > self.inside])
        self.last, self.end, self.inside = t, centre, inside
        self.frames += 1
        self.time += dwell
        self.distance += step
        self.area += area


def rows(work: Labelled, frames: Iterable[int], zones: Sequence[Zone]) -> Iterator[list[Any]]:
    """`summarize`, a row at a time."""
    times, (interval, *size) = work.video.times, work.video.scale
    tracks: dict[int, _Track] = {}
    for t in frames:
        objects = find_objects(work.frame(t))
        dwell = float(times[t + 1] - times[t]) if t + 1 < len(times) else interval
        inside = np.zeros((len(objects.ids), len(zones)), bool)
        for i, zone in enumerate(zones):
            inside[:, i] = zone.holds(objects.centres)
        centres, areas = (
            (objects.centres * size).tolist(),
            (objects.areas * math.prod(size)).tolist(),
        )
        for k, label in enumerate(objects.ids.tolist()):
            if label not in tracks:
                tracks[label] = _Track(
                    t, centres[k], t, centres[k], inside[k], np.zeros((len(zones), 3))
                )
            tracks[label].add(t, dwell, centres[k], areas[k], inside[k])
    names, categories, mothers = work.names, work.categories, work.known_lineage
    for label, track in sorted(tracks.items()):
        elapsed = float(times[track.last] - times[track.first])
        yield [
            *(label, names.get(label, ""), categories.get(label, ""), mothers.get(label)),
            *(track.first, track.last, track.frames, track.time, track.distance),
            math.dist(track.start, track.end),
            track.distance / elapsed if elapsed else None,
            track.area / track.frames,
            *(
                v
                for time, way, entries in track.in_zones.tolist()
                for v in (time, way, int(entries))
            ),
        ]
