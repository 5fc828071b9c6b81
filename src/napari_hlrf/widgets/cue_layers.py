"""Shows the flow and the forests' scores of the frame shown."""

from typing import Any

import numpy as np
from napari.layers import Image, Layer, Vectors

from napari_hlrf.annotation import Status
from napari_hlrf.vision.types import Array, Floats
from napari_hlrf.widgets.aids import add_aid, remove_aid
from napari_hlrf.widgets.desk import Desk
from napari_hlrf.widgets.image_layers import placement_of_axes
from napari_hlrf.widgets.workers import Worker

ARROWS_ACROSS = 48


class CueLayers:
    """2D layers that a worker refills, since napari would compute a lazy one in its own thread."""

    def __init__(self, desk: Desk) -> None:
        self.desk, self._worker = desk, Worker()
        self._layers: list[Layer] = []
        self._outdated = False
        self.action = desk.action(
            "Show flow and scores",
            "Add layers with the flow, where it is unreliable, and the forests' scores",
            self._toggle,
            toggle=True,
        )
        self._worker.failed.connect(desk.message.warn)
        desk.moved.connect(self._refill)
        desk.run_stopped.connect(self._refill)
        desk.switched.connect(self._remove)
        desk.closing.connect(self._worker.close)

    def _toggle(self, on: bool) -> None:
        self._remove()
        if not on:
            return
        session = self.desk.need_session()
        self.desk.need_settings(session.work.settings)
        where = placement_of_axes(session.layer, (-2, -1))
        blank = np.zeros(session.work.shape[1:], np.float32)
        look = where | {"contrast_limits": (0, 1), "blending": "additive", "opacity": 0.6}
        self._layers = [
            Image(blank, name="forest scores", colormap="inferno", **look),
            Image(blank, name="unreliable flow", colormap="blue", **look),
            Vectors(ndim=2, name="flow", edge_color="white", edge_width=len(blank) / 400, **where),
        ]
        for layer in self._layers:
            add_aid(self.desk.viewer, layer)
        self.action.setChecked(True)
        self._refill()

    def _remove(self) -> None:
        layers, self._layers = self._layers, []
        self.action.setChecked(False)
        for layer in layers:
            remove_aid(self.desk.viewer, layer)

    def _refill(self, _: Any = None) -> None:
        session, self._outdated = self.desk.session, self._worker.busy
        if session is None or not self._layers or self._outdated:
            return
        work, t = session.work, session.frame

        def cues() -> tuple[Array, ...]:
            if work.status(t) < Status.COMPUTED:
                blank = np.zeros(work.shape[1:], np.float32)
                return blank, blank, np.empty((0, 2, 2))
            flow, reliable, scores = work.cues(t)
            return scores, 1 - reliable.astype(np.float32), _arrows(flow)

        self._worker.submit(cues, self._show)

    def _show(self, cues: tuple[Array, ...]) -> None:
        for layer, data in zip(self._layers, cues, strict=False):
            layer.data = data
        if self._outdated:
            self._refill()


def _arrows(flow: Floats) -> Array:
    """From where some of the pixels were on the neighbouring frame, to where they are."""
    step = max(max(flow.shape) // ARROWS_ACROSS, 1)
    ends = np.moveaxis(np.indices(flow.shape[:2]), 0, -1)[::step, ::step]
    back = flow[::step, ::step]
    return np.stack([ends + back, -back], axis=-2).reshape(-1, 2, 2)
