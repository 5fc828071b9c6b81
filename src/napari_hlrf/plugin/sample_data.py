"""The entries of napari's File, Open Sample menu."""

from typing import Any

import numpy as np
from napari import current_viewer

from napari_hlrf import samples


def cells() -> list[Any]:
    return _layer_data(samples.cells(), "cells")


def animals() -> list[Any]:
    return _layer_data(samples.animals(), "animals")


def _layer_data(sample: samples.Sample, name: str) -> list[Any]:
    painted = np.zeros(sample.labels.shape, np.uint16)
    painted[0] = sample.labels[0]
    image: dict[str, Any] = {"name": name, "metadata": {"hlrf_preset": sample.preset}}
    if sample.video.ndim == 3:
        image["contrast_limits"] = (150, 2300)
    _go_to_first_frame_once_added(painted)
    return [
        (sample.video, image, "image"),
        (painted, {"name": "first frame", "opacity": 0.5}, "labels"),
    ]


def _go_to_first_frame_once_added(painted: Any) -> None:
    """napari starts on the middle frame, where there is nothing painted to see."""
    if (viewer := current_viewer()) is None:
        return

    def go(event: Any) -> None:
        if event.value.data is painted:
            viewer.layers.events.inserted.disconnect(go)
            viewer.dims.set_point(-3, 0)

    viewer.layers.events.inserted.connect(go, position="last")
