"""Take the thin, faint fringe off the foreground: shadow, blur, legs and tail.

They move an animal's centre and join it to its neighbours, so tracking does better without them.
"""

import cv2
import numpy as np
from scipy import ndimage

from napari_hlrf.vision.types import Bytes, Mask

FAINT = 0.45
"""Of the contrast that the piece has where it is strongest."""
THIN = 0.5
"""Of the piece's own thickness."""


def without_fringe(mask: Mask, gap: Bytes) -> Mask:
    """`gap` is each pixel's distance from the background. A broad faint part, as of fur, stays."""
    pieces = cv2.connectedComponents(mask.view(np.uint8))[1]
    result = np.zeros_like(mask)
    for number, box in enumerate(ndimage.find_objects(pieces), 1):
        piece = pieces[box] == number
        strong = piece & (gap[box] >= FAINT * np.quantile(gap[box][piece], 0.85))
        radius = max(THIN * _depth(piece).max(), 1)
        cores = _depth(piece & ~strong) > radius
        if cores.any():
            strong |= piece & (ndimage.distance_transform_edt(~cores) <= radius + 1)
        result[box] |= ndimage.binary_fill_holes(strong) & piece
    return result


def _depth(mask: Mask) -> np.ndarray:
    return cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
