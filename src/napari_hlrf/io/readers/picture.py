"""A single PNG, JPEG or the like."""

import hashlib
from pathlib import Path

import cv2
import numpy as np

from napari_hlrf.errors import InputError
from napari_hlrf.io.source import Source


def read(path: Path) -> list[Source]:
    stored = np.fromfile(path, np.uint8)
    # These flags keep 16 bits, drop transparency and apply the EXIF orientation.
    image = cv2.imdecode(stored, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if image is None:
        raise InputError(f"{path} is damaged, or is not an image.")
    pixels = cv2.cvtColor(image, cv2.COLOR_BGR2RGB) if image.ndim == 3 else image
    lossy = path.suffix.lower() in (".jpg", ".jpeg")
    return [
        Source(
            pixels.shape,
            pixels.dtype,
            "YXS"[: pixels.ndim],
            pixels.__getitem__,
            path.suffix[1:].upper(),
            digest=hashlib.sha256(stored[-4096:].tobytes()).digest() if lossy else None,
        )
    ]
