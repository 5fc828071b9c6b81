"""Shapes and points, wherever their layers lie, in the pixels of a video."""

from itertools import count
from typing import Any, NamedTuple

import numpy as np
from napari.layers import Layer, Points, Shapes
from skimage.draw import polygon2mask

from napari_hlrf.io.outlines import ellipse
from napari_hlrf.io.zones import Zone, zones_from_shapes
from napari_hlrf.vision.types import Array, Mask
from napari_hlrf.widgets.session import Session


class Shape(NamedTuple):
    kind: str
    """napari's word: rectangle, ellipse, polygon, line or path."""
    outline: Array
    """(N, 2) of y and x."""

    def box(self, size: tuple[int, ...]) -> tuple[int, int, int, int]:
        corners = np.round([self.outline.min(0), self.outline.max(0) + 1]).clip(0, size)
        y0, x0, y1, x1 = corners.astype(int).ravel().tolist()
        return y0, x0, y1, x1

    def pixels(self, size: tuple[int, ...]) -> list[tuple[int, int]]:
        """A few of the vertices."""
        some = self.outline[:: 1 + len(self.outline) // 8].round().clip(0, np.subtract(size, 1))
        return [(int(y), int(x)) for y, x in some]

    def mask(self, size: tuple[int, ...]) -> Mask:
        return np.asarray(polygon2mask(size, self.outline))


def shapes_in_pixels(layer: Shapes, onto: Layer) -> list[Shape]:
    """Every shape of `layer` in the rows and columns of `onto`, whatever frame it was drawn on."""
    shapes = []
    for kind, vertices in zip(layer.shape_type, layer.data, strict=True):
        outline = np.array([_place(layer, vertex, onto)[-2:] for vertex in vertices])
        if kind == "ellipse":
            # napari keeps an ellipse as the corners of its box.
            outline = ellipse(outline.mean(axis=0), *(np.diff(outline[:3], axis=0) / 2))
        shapes.append(Shape(kind, outline))
    return shapes


def is_zones(layer: Layer) -> bool:
    return isinstance(layer, Shapes) and layer.name.lower().startswith("zones")


def zones_of(layer: Shapes, image: Layer) -> tuple[Zone, ...]:
    """The shapes of `layer` that have an inside, in the pixels of `image`."""
    places = [[_place(layer, vertex, image) for vertex in shape] for shape in layer.data]
    return zones_from_shapes(places, layer.shape_type, zone_names(layer))


def zone_names(layer: Shapes) -> list[str]:
    """From the feature "name". A shape with none, or with an earlier one's, gets a number."""
    given = list(layer.features.get("name", [None] * layer.nshapes))
    spare = (name for n in count(1) if (name := f"zone {n}") not in given)
    names: list[str] = []
    for name in given:
        names.append(name if isinstance(name, str) and name and name not in names else next(spare))
    return names


def shapes_on_frame(session: Session, layer: Shapes) -> list[Shape]:
    shapes = zip(shapes_in_pixels(layer, session.layer), layer.data, strict=True)
    return [shape for shape, vertices in shapes if _is_shown(session, layer, vertices[0])]


def points_on_frame(session: Session, layer: Points) -> list[tuple[int, int]]:
    height, width = session.work.shape[1:]
    shown = [point for point in layer.data if _is_shown(session, layer, point)]
    places = (np.round(_place(layer, point, session.layer)[-2:]) for point in shown)
    return [(int(y), int(x)) for y, x in places if 0 <= y < height and 0 <= x < width]


def _place(layer: Layer, point: Array, onto: Layer) -> Any:
    return onto.world_to_data(layer.data_to_world(point))


def _is_shown(session: Session, layer: Layer, point: Array) -> bool:
    """A layer with no time axis shows on every frame."""
    if layer.ndim < session.layer.ndim - session.data.time_axis:
        return True
    return session.place_of(layer.data_to_world(point))[0] == session.frame
