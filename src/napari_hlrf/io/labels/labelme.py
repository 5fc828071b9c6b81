"""LabelMe's JSON, a file for each frame."""

import base64
import io
import json
import math
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from napari_hlrf.errors import InputError
from napari_hlrf.io.failures import reading
from napari_hlrf.io.labels.found import Found
from napari_hlrf.io.limits import check_size
from napari_hlrf.vision.types import Labels

_NOT_OBJECTS = ("_background_", "__ignore__")
_AREAS = ("polygon", "oriented_rectangle", "rectangle", "circle", "mask")


def read(files: list[Path]) -> Found:
    """Shapes with one label and group are one object. So is each label's nth ungrouped shape."""
    found, ids = Found(exact_ids=True), dict[tuple[Any, ...], int]()
    for file in files:
        with reading(file):
            said = json.loads(file.read_bytes())
            if "shapes" not in said:
                continue
            shapes, seen = [], Counter[str]()
            for shape in said["shapes"]:
                name, group = shape["label"], shape.get("group_id")
                if name in _NOT_OBJECTS or (shape.get("shape_type") or "polygon") not in _AREAS:
                    continue
                seen[name] += group is None
                label = ids.setdefault((name, group, seen[name] * (group is None)), len(ids) + 1)
                found.categories[label] = str(name)
                shapes.append((label, shape))
            found.named[file.stem] = partial(_draw, shapes, said["imageHeight"], said["imageWidth"])
    if not found.named:
        raise InputError(f"{files[0]} is neither LabelMe nor COCO.")
    return found


def _draw(shapes: list[tuple[int, Any]], height: int, width: int) -> Labels:
    """With Pillow, as LabelMe does, so that the pixels are those of its own exports."""
    check_size(height, width)
    image = Image.new("I", (width, height))
    pen = ImageDraw.Draw(image)
    for label, shape in shapes:
        kind, points = shape.get("shape_type"), [tuple(point) for point in shape["points"]]
        if not np.abs(points).max() < 4 * max(height, width):
            raise InputError(f"The LabelMe shape {shape['label']!r} lies far outside its image.")
        (x, y), corners = points[0], np.sort(points, axis=0).ravel().tolist()
        if kind == "rectangle":
            pen.rectangle(corners[:2] + corners[-2:], fill=label, outline=label)
        elif kind == "circle":
            r = math.dist(*points)
            pen.ellipse([x - r, y - r, x + r, y + r], fill=label, outline=label)
        elif kind == "mask":
            mask = Image.open(io.BytesIO(base64.b64decode(shape["mask"])), formats=("PNG",))
            pen.bitmap((int(x), int(y)), Image.fromarray(np.asarray(mask) > 0), fill=label)
        else:
            pen.polygon(points, fill=label, outline=label)
    return np.asarray(image).astype(np.uint32)
