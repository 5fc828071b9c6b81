"""Starting labels from files."""

import os

import numpy as np
from PIL import Image

from napari_hlrf.io.masks import as_ids
from napari_hlrf.io.video import Video
from napari_hlrf.vision.types import Labels


def read_labels(path: str | os.PathLike[str], video: Video | None = None) -> dict[int, Labels]:
    """{frame: ids}"""
    return {0: as_ids(np.asarray(Image.open(path)), video.frame_shape if video else None)}
