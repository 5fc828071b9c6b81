"""Id images: single ones, stacks, and folders of them."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
import zarr
from PIL import Image

from napari_hlrf.errors import InputError
from napari_hlrf.io.failures import reading
from napari_hlrf.io.labels.found import Found, Load
from napari_hlrf.io.labels.placing import file_length
from napari_hlrf.io.names import numbers_in, sequences, visible_files
from napari_hlrf.io.readers import SUFFIXES, read_series, reader_for
from napari_hlrf.io.readers.arrays import array_source
from napari_hlrf.io.record import RECORD_FILE, RECORD_KEY
from napari_hlrf.io.video import Video
from napari_hlrf.vision.types import Array

PICTURES = (".png", ".bmp", ".gif", ".pgm")
IMAGES = (*PICTURES, *SUFFIXES["tiff"], ".npy")
_LINEAGE_FILES = ("lineage.txt", "res_track.txt", "man_track.txt")


def read_file(path: Path, video: Video | None) -> Found:
    """One image, or a stack."""
    planes = _planes(path)
    if len(planes) > 1 and _is_volume(planes, video) and len(planes) != file_length(video):  # type: ignore[arg-type]
        planes = [partial(_one_mask, path, video)]
    found = Found(stack=planes)
    if record := _record(path):
        found.take_record(record)
    elif len(planes) == 1:
        found = Found(named={path.stem: planes[0]})
    return found


def read_folder(path: Path, video: Video | None) -> Found:
    """A mask for each of some frames, and perhaps a lineage."""
    files = visible_files(path, IMAGES)
    if not files:
        raise InputError(f"{path} has no masks: no PNG, TIFF or LabelMe files.")
    runs, _ = sequences(files)
    if len(runs) > 1:
        kinds = " and ".join(run[0].name for run in runs[:2])
        raise InputError(f"{path} has more than one set of images, such as {kinds}.")
    found = Found(named={file.stem: partial(_one_mask, file, video) for file in runs[0]})
    if (path / RECORD_FILE).exists():
        found = Found(numbered={numbers_in(name)[-1]: load for name, load in found.named.items()})
        found.take_record(json.loads((path / RECORD_FILE).read_bytes()))
    for file in filter(Path.exists, (path / name for name in _LINEAGE_FILES)):
        rows = [line.split() for line in file.read_text("utf-8-sig").splitlines() if line.strip()]
        found.lineage = {int(row[0]): int(row[3]) for row in rows if int(row[3])}
        found.exact_ids = True
    return found


def _planes(path: Path) -> list[Load]:
    if path.suffix.lower() in PICTURES:
        return [partial(_picture, path)]
    if path.suffix.lower() == ".npy":
        series = [array_source(np.load(path, mmap_mode="r", allow_pickle=False))]
    else:
        series = read_series(path)
    source = series[0]
    outer = [i for i, a in enumerate(source.axes) if a not in "YXS" and source.shape[i] > 1]
    if len(series) > 1 or len(outer) > 1:
        holds = f"{len(series)} images" if series[1:] else f"the shape {source.shape}"
        raise InputError(f"Labels are one image or one stack, but {path} has {holds}.")

    def plane(t: int) -> Array:
        index = (slice(None) if a in "YXS" else t * (i in outer) for i, a in enumerate(source.axes))
        pixels = source.read(tuple(index))
        return np.moveaxis(pixels, 0, 2) if source.axes.endswith("SYX") else pixels

    return [partial(plane, t) for t in range(source.shape[outer[0]] if outer else 1)]


def _is_volume(planes: list[Load], video: Video | None) -> bool:
    chosen = video and video.selection
    return bool(chosen and chosen.along == "T" and chosen.sizes["Z"] == len(planes))


def _one_mask(path: Path, video: Video | None) -> Array:
    """A volume's mask is cut or projected as the video is."""
    with reading(path):
        planes = _planes(path)
    if len(planes) == 1:
        return planes[0]()
    if video is None or not _is_volume(planes, video):
        raise InputError(f"{path} has {len(planes)} planes, where one frame's mask was expected.")
    z = video.choices.z
    return planes[z]() if isinstance(z, int) else np.max([load() for load in planes], axis=0)


def _picture(path: Path) -> Array:
    with reading(path), Image.open(path, formats=("PNG", "BMP", "GIF", "PPM")) as image:
        pixels = np.asarray(image)
        if image.mode == "P":
            # The indices are the ids, unless a tool has reordered the palette and moved black.
            colours = np.asarray(image.convert("RGBA"))
            empty = ~colours[..., :3].any(axis=2) | (colours[..., 3] == 0)
            if empty.any() and not empty[pixels == 0].any() and pixels[empty].all():
                return colours
        return pixels


def _record(path: Path) -> Any:
    if reader_for(path) == "ngff":
        return zarr.open(path, mode="r").attrs.get(RECORD_KEY)
    if reader_for(path) == "tiff":
        with tifffile.TiffFile(path) as tiff:
            return json.loads((tiff.imagej_metadata or {}).get(RECORD_KEY, "null"))
    return None
