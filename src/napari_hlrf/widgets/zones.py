"""The Shapes layer whose shapes are the zones of the tables and of a batch."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from magicgui.widgets import request_values
from napari.layers import Image, Shapes

from napari_hlrf.errors import InputError
from napari_hlrf.io.zones import Zone, check_names
from napari_hlrf.widgets.controls import menu_button
from napari_hlrf.widgets.desk import Desk
from napari_hlrf.widgets.image_layers import placement_of_axes
from napari_hlrf.widgets.shape_layers import is_zones, zone_names, zones_of

COLOUR = "#f0e442"


class Zones:
    """Any Shapes layer whose name starts with "zones" will do; the topmost counts."""

    def __init__(self, desk: Desk, need_image: Callable[[], Image]) -> None:
        self.desk, self._need_image = desk, need_image
        act = desk.action
        self.widget = menu_button(
            "Zones",
            act("Draw a rectangle", "Drag out a zone", lambda: self.draw("rectangle")),
            act("Draw an ellipse", "Drag out a zone", lambda: self.draw("ellipse")),
            act("Draw a polygon", "Click its corners, then Esc", lambda: self.draw("polygon")),
            None,
            act("Name the zones…", "The names head the columns of the tables", self.rename),
        )

    @property
    def layer(self) -> Shapes | None:
        return next(filter(is_zones, reversed(self.desk.viewer.layers)), None)

    def read(self) -> tuple[Zone, ...]:
        layer = self.layer
        return () if layer is None else zones_of(layer, self._need_image())

    def show(self, zones: Sequence[Zone]) -> None:
        """Add a layer with these zones."""
        viewer = self.desk.viewer
        active, layer = viewer.layers.selection.active, self._add_layer()
        layer.add_polygons([np.array(zone.polygon) for zone in zones])
        _set_names(layer, [zone.name for zone in zones])
        viewer.layers.selection.active = active

    def draw(self, kind: str) -> None:
        layer = self.layer
        if layer is None:
            layer = self._add_layer()
        self.desk.mouse.release()
        self.desk.viewer.layers.selection.active = layer
        layer.visible, layer.mode = True, f"add_{kind}"
        self.desk.message.say("Draw the zones. Export then gives the time in each.")

    def rename(self) -> None:
        layer = self.layer
        if layer is None or not layer.nshapes:
            raise InputError("Draw a zone first.")
        fields = {
            f"zone_{index}": {"value": name, "label": name}
            for index, name in enumerate(zone_names(layer))
        }
        if answers := request_values(fields, title="Name the zones", parent=self.widget):
            names = [answers[key].strip() or field["value"] for key, field in fields.items()]
            check_names([Zone.model_construct(name=name) for name in names])
            _set_names(layer, names)

    def _add_layer(self) -> Shapes:
        image = self._need_image()
        layer = Shapes(
            ndim=2,
            name="zones",
            features={"name": np.empty(0, object)},
            text={"string": "{name}", "color": COLOUR, "size": 10, "anchor": "upper_left"},
            face_color="transparent",
            edge_color=COLOUR,
            edge_width=max(image.level_shapes[0][-2:]) / 300,
            **placement_of_axes(image, (-2, -1)),
        )
        layer.events.data.connect(_name_new_shapes)
        return self.desk.viewer.add_layer(layer)


def _name_new_shapes(event: Any) -> None:
    """napari gives a new shape the name of the one before it."""
    if event.action == "added":
        _set_names(event.source, zone_names(event.source))


def _set_names(layer: Shapes, names: list[str]) -> None:
    layer.features = layer.features.assign(name=np.array(names, object))
    layer.text.string = "{name}"
    layer.refresh_text()
