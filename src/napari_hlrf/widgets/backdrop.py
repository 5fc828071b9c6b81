"""What to put behind the foreground."""

from typing import Any

import numpy as np
from magicgui.widgets import ComboBox
from napari.components import ViewerModel
from napari.layers import Image
from qtpy.QtWidgets import QColorDialog

from napari_hlrf.errors import InputError
from napari_hlrf.io import Video
from napari_hlrf.widgets.foreground_layers import LayerBox


class BackdropChooser:
    def __init__(self, viewer: ViewerModel) -> None:
        self.kind = ComboBox(choices=("blur", "colour", "image"))
        self.picture = LayerBox(
            viewer, Image, "A picture to put behind", lambda i: i.ndim == 2, follow=False
        )

    def read(self, image: Image, video: Video) -> Any:
        """A backdrop within the contrast limits of `image`, or None if the user cancels."""
        if self.kind.value == "blur":
            return "blur"
        if self.kind.value == "image":
            if (layer := self.picture.layer) is None:
                raise InputError("Open a picture, and choose it beside the word image.")
            pixels = np.asarray(layer.data[0] if layer.multiscale else layer.data)
            colours = np.atleast_3d(pixels)[..., :3] - np.float32(layer.contrast_limits[0])
            colours /= np.ptp(layer.contrast_limits)
        elif (colour := QColorDialog.getColor(parent=self.kind.native)).isValid():
            colours = np.array(colour.getRgbF()[:3])
        else:
            return None
        low, high = image.contrast_limits
        return low + (high - low) * (colours if video.rgb else colours.mean(-1, keepdims=True))
