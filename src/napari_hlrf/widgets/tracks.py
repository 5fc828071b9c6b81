"""A Tracks layer with the lineage, in step with the labels."""

from typing import Any

import numpy as np
from napari.layers import Tracks

from napari_hlrf.widgets.aids import add_aid, remove_aid
from napari_hlrf.widgets.desk import Desk
from napari_hlrf.widgets.image_layers import placement
from napari_hlrf.widgets.session import Session
from napari_hlrf.widgets.summaries import Summary


class TracksLayer:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self.layer: Tracks | None = None
        self.action = desk.action(
            "Tracks",
            "Show each object's path and the lineage as a layer",
            self._toggle,
            toggle=True,
        )
        self.summary = Summary(desk, self.action.isChecked, _gather, self._show)
        desk.switched.connect(self._remove)

    def _toggle(self, on: bool) -> None:
        self._remove()
        self.summary.forget()

    def _remove(self) -> None:
        layer, self.layer = self.layer, None
        remove_aid(self.desk.viewer, layer)

    def _show(self, tracks: tuple[Any, dict[int, list[int]]]) -> None:
        (rows, graph), labels = tracks, self.desk.need_session().layer
        if self.layer is not None and self.layer not in self.desk.viewer.layers:
            self.layer = None
            self.action.setChecked(False)
        elif not len(rows):
            self._remove()
        elif self.layer is None:
            self.layer = Tracks(
                rows, graph=graph, name="tracks", blending="translucent", **placement(labels)
            )
            add_aid(self.desk.viewer, self.layer)
        elif not np.array_equal(rows, self.layer.data) or graph != self.layer.graph:
            self.layer.data = rows
            self.layer.graph = graph


def _gather(session: Session) -> tuple[Any, dict[int, list[int]]]:
    rows, graph = session.work.tracks()
    present = set(rows[:, 0].tolist())
    # A layer with further axes gets its tracks at index 0 of each.
    wide = np.zeros((len(rows), 1 + session.layer.ndim))
    wide[:, [0, 1 + session.data.time_axis, -2, -1]] = rows
    return wide, {id_: mothers for id_, mothers in graph.items() if {id_, *mothers} <= present}
