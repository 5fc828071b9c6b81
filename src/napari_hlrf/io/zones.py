"""Named regions of the frame, such as an arena, its centre, or wells."""

import csv
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from skimage.measure import points_in_poly

from napari_hlrf.errors import InputError
from napari_hlrf.io.failures import reading
from napari_hlrf.io.outlines import ellipse, fill
from napari_hlrf.settings import CheckedModel
from napari_hlrf.vision.types import Array, Labels, Mask

Coordinate = Annotated[float, Field(gt=-1e6, lt=1e6)]


class Zone(CheckedModel):
    """A polygon of (y, x) in the video's pixels, with their centres at whole numbers."""

    name: str = Field(min_length=1)
    polygon: tuple[tuple[Coordinate, Coordinate], ...] = Field(min_length=3)

    def holds(self, points: Array) -> Mask:
        """Which of these (y, x) lie inside."""
        return points_in_poly(points, self.polygon)


def zones_from_shapes(
    data: Sequence[Any], shape_types: Sequence[str], names: Sequence[str] | None = None
) -> tuple[Zone, ...]:
    """Zones from the rectangles, ellipses and polygons of a Shapes layer. Lines have no inside."""
    zones = []
    for i, (vertices, kind) in enumerate(zip(data, shape_types, strict=True)):
        points = np.asarray(vertices, float)[:, -2:]
        if kind == "ellipse":
            points = ellipse(points.mean(axis=0), *(np.diff(points[:3], axis=0) / 2))
        if kind not in ("line", "path"):
            name = "" if names is None else names[i]
            name = name.strip() if isinstance(name, str) else ""
            zones.append(Zone.of(name=name or f"zone {i + 1}", polygon=points.round(3).tolist()))
    return check_names(zones)


def check_names(zones: Sequence[Zone]) -> tuple[Zone, ...]:
    """Each zone gets columns of its own, so its name must be its own."""
    names = [zone.name for zone in zones]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"Two zones are called {twice!r}.")
    return tuple(zones)


def read_shapes(path: Path) -> tuple[Zone, ...]:
    """Zones from a Shapes layer that napari saved as CSV."""
    with reading(path), path.open(newline="", encoding="utf-8-sig") as file:
        table = csv.DictReader(file, restval="", skipinitialspace=True)
        table.fieldnames = columns = [name.strip().lower() for name in table.fieldnames or ()]
        axes = sorted(name for name in columns if name.startswith("axis-"))
        if len(axes) < 2 or not {"index", "shape-type"} <= {*columns}:
            raise InputError(
                f"{path} is not a Shapes layer as napari saves it: with commas between the "
                "columns index, shape-type, axis-0 and axis-1."
            )
        rows = (row for row in table if any(row[name].strip() for name in columns))
        shapes = [list(vertices) for _, vertices in groupby(rows, key=lambda row: row["index"])]
        data = [[[float(row[axis]) for axis in axes] for row in shape] for shape in shapes]
        return zones_from_shapes(data, [shape[0]["shape-type"] for shape in shapes])


def zone_image(zones: Sequence[Zone], frame_shape: tuple[int, int]) -> Labels:
    """The zones as ids from 1. Where they overlap, the later one shows."""
    image = np.zeros(frame_shape, np.uint32)
    for number, zone in enumerate(zones, 1):
        window, inside = fill([np.array(zone.polygon)[:, ::-1] + 0.5], frame_shape)
        image[window][inside] = number
    return image
