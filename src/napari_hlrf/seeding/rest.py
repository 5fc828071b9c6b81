"""Every object on a frame that is like a few painted ones."""

import numpy as np

from napari_hlrf.propagation.lookalikes import find_lookalikes
from napari_hlrf.seeding.view import Frame, View
from napari_hlrf.vision.types import Array, Labels


def find_rest(frame: Frame, examples: Labels) -> Array:
    view = View(frame, frame.whole, frame.whole.area, examples > 0)
    return find_lookalikes(view.planes, examples, examples == 0)
