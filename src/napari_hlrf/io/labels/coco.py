"""COCO instances, as polygons or run lengths, with or without track ids."""

from collections import defaultdict
from functools import partial
from itertools import accumulate
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from napari_hlrf.errors import InputError
from napari_hlrf.io.labels.found import Found
from napari_hlrf.io.labels.placing import frames_by_name
from napari_hlrf.io.limits import check_size
from napari_hlrf.io.record import RECORD_KEY
from napari_hlrf.io.video import Video
from napari_hlrf.vision.types import Labels


def read(said: dict[str, Any], video: Video | None) -> Found:
    record = said.get("info", {}).get(RECORD_KEY) if said.get("info") else None
    images, names = said["images"], frames_by_name(video)
    if not record:
        # A data set may cover other images too.
        images = [image for image in images if _stem(image).lower() in names] or images
    if len({_stem(image) for image in images}) < len(images):
        raise InputError("The COCO file has several images of one name, so several videos.")
    wanted = {image["id"] for image in images}
    entries = [entry for entry in said["annotations"] if entry["image_id"] in wanted]
    categories = {category["id"]: category["name"] for category in said.get("categories", ())}
    tracks = [_track(entry) for entry in entries]
    keeps_ids = all(isinstance(track, int) and track > 0 for track in tracks)
    found, ids = Found(exact_ids=True), dict[Any, int]()
    shown = defaultdict(list)
    for number, (entry, track) in enumerate(zip(entries, tracks, strict=True)):
        if not entry.get("segmentation"):
            raise InputError(f"COCO annotation {entry.get('id')} has a box but no mask.")
        key = (number,) if track is None else track
        label = track if keeps_ids else ids.setdefault(key, len(ids) + 1)
        shown[entry["image_id"]].append((label, entry["segmentation"]))
        if entry.get("category_id") in categories:
            found.categories[label] = str(categories[entry["category_id"]])
    for image in images:
        load = partial(_draw, shown[image["id"]], image["height"], image["width"])
        if record:
            found.numbered[image["frame_id"]] = load
        else:
            found.named[_stem(image)] = load
    if record:
        found.take_record(record)
    return found


def _stem(image: dict[str, Any]) -> str:
    return PureWindowsPath(image["file_name"]).stem


def _track(entry: dict[str, Any]) -> Any:
    attributes = entry.get("attributes") or {}
    return entry.get("track_id", entry.get("instance_id", attributes.get("track_id")))


def _draw(entries: list[tuple[int, Any]], height: int, width: int) -> Labels:
    check_size(height, width)
    by_columns = np.zeros(height * width, np.uint32)
    for label, shape in entries:
        for counts in _run_lengths(shape, height, width):
            if min(counts) < 0 or sum(counts) != height * width:
                raise InputError("A COCO mask's run lengths do not add up to its image.")
            ends = list(accumulate(counts))
            for start, stop in zip(ends[::2], ends[1::2], strict=False):
                by_columns[start:stop] = label
    return by_columns.reshape(width, height).T


def _run_lengths(shape: Any, height: int, width: int) -> list[list[int]]:
    """Those of each part of a mask."""
    if not isinstance(shape, list):
        if list(shape["size"]) != [height, width]:
            raise InputError(f"A COCO mask is {shape['size']}, but its image is {[height, width]}.")
        counts = shape["counts"]
        return [counts if isinstance(counts, list) else _unpacked(counts.encode("ascii"))]
    parts = [part for part in shape if len(part) >= 6]
    # pycocotools trusts its input: it would take memory for any coordinate.
    if not all(np.abs(part).max() < 4 * max(height, width) for part in parts):
        raise InputError("A COCO polygon lies far outside its image.")
    return [_unpacked(coco_mask.frPyObjects([part], height, width)[0]["counts"]) for part in parts]


def _unpacked(text: bytes) -> list[int]:
    """pycocotools can unpack only to a whole frame for each object, and checks no bounds."""
    counts: list[int] = []
    value = shift = 0
    for code in (letter - 48 for letter in text):
        value |= (code & 31) << shift
        shift += 5
        if not code & 32 or shift > 60:
            value -= (code >> 4 & 1) << shift
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    return counts
