"""A file of labels, laid on the frames of a video."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from napari_hlrf.errors import InputError
from napari_hlrf.io.failures import reading
from napari_hlrf.io.labels.found import Found
from napari_hlrf.io.labels.placing import file_length, place
from napari_hlrf.io.masks import as_ids
from napari_hlrf.io.names import visible_files
from napari_hlrf.io.opening import open_video
from napari_hlrf.io.readers import reader_for
from napari_hlrf.io.video import Video
from napari_hlrf.vision.types import Labels

_WHITE = 255


def read_labels(
    path: str | os.PathLike[str], video: Any = None, frame: int | None = None
) -> "LabelFile":
    """Read labels as {frame: ids}, leaving out the frames that have none.

    Parameters
    ----------
    path
        An id image or stack, a folder of masks, an ImageJ ROI set, or LabelMe or COCO JSON.
    video
        What they were drawn on. They are checked against it, and take its frame range and crop.
    frame
        The frame of the video's file that the first mask is for, where its name does not say.
    """
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    video = None if video is None else open_video(video)
    with reading(path):
        return LabelFile(path, _find(path, video), video, frame)


class LabelFile(Mapping[int, Labels]):
    """{frame: ids}, read from disk at each use.

    Attributes
    ----------
    names, categories, lineage : what the file says of each id
    covered : the frames that have a mask, even an empty one
    """

    def __init__(self, path: Path, found: Found, video: Video | None, frame: int | None) -> None:
        self.path, self._video = path, video
        self.names, self.categories, self.lineage = found.names, found.categories, found.lineage
        placed, first = place(found, video, frame), video.origin[0] if video else 0
        if video and placed and max(placed) >= file_length(video):
            raise InputError(
                f"{path} has labels for frame {max(placed)}, but the video's frames go from 0 to "
                f"{file_length(video) - 1}. Say with `frame` where the first mask belongs."
            )
        chosen = (t for t in placed if video is None or t in video.selection.frames)
        self._loads = {t - first: placed[t] for t in chosen}
        self.covered = list(self._loads)
        self.keyframes = [t - first for t in found.keyframes]
        self._corner, self._uncropped = found.corner, found.uncropped
        self._renumbering: tuple[Labels, Labels] | None = None
        self._survey(found.exact_ids)
        if not self._loads:
            where = " in the chosen frames and crop" if video and any(video.origin) else ""
            raise InputError(f"The labels in {path} are empty: there is no object{where}.")

    def __getitem__(self, t: int) -> Labels:
        labels = self._as_stored(self._loads[t])[0]
        if self._renumbering is None:
            return labels
        old, new = self._renumbering
        return new[np.searchsorted(old, labels)]

    def __iter__(self) -> Iterator[int]:
        return iter(self._loads)

    def __len__(self) -> int:
        return len(self._loads)

    def __contains__(self, t: object) -> bool:
        return t in self._loads

    def apply(self, work: Any) -> None:
        """Give an `Annotation` these keyframes, with the objects' names, classes and mothers."""
        with work.one_step("import of labels"):
            for t, labels in self.items():
                work.set_labels(t, labels, direction="both")
            for i in self.ids & {*self.names, *self.categories}:
                work.describe(i, name=self.names.get(i), category=self.categories.get(i))
            for daughter, mother in self.lineage.items():
                if {daughter, mother} <= self.ids:
                    work.set_parent(daughter, mother)

    def _as_stored(self, load: Any) -> tuple[Labels, bool]:
        with reading(self.path):
            mask = load()
        coloured = mask.ndim == 3 and mask.shape[2] >= 3
        if self._video is None:
            return as_ids(mask), coloured
        chosen = self._video.selection
        whole = (chosen.sizes["Y"], chosen.sizes["X"])
        if whole == self._uncropped != mask.shape:
            (y, x), part, mask = self._corner, mask, np.zeros(whole, mask.dtype)
            with reading(self.path):
                mask[y : y + part.shape[0], x : x + part.shape[1]] = part
        if mask.shape[:2] == whole:
            mask = mask[chosen.rows, chosen.columns]
        return as_ids(mask, self._video.frame_shape), coloured

    def _survey(self, exact_ids: bool) -> None:
        """Drop the empty frames, and give colours small ids that are the same on every frame."""
        values, any_colour = set[int](), False
        for t, load in list(self._loads.items()):
            labels, coloured = self._as_stored(load)
            flat = labels.ravel()
            here = np.unique(np.append(flat[1:][flat[1:] != flat[:-1]], flat[0])).tolist()
            values.update(here)
            any_colour |= coloured and here[-1] > _WHITE
            if not here[-1]:
                del self._loads[t]
        self.ids = values - {0}
        if any_colour or (self.ids == {_WHITE} and not exact_ids):
            background = _WHITE if any_colour and 0 not in values else 0
            # By blue, then green, then red, which is the order of the usual palette.
            order = sorted(values - {background}, key=lambda value: value.to_bytes(4, "little"))
            new = {value: i for i, value in enumerate(order, 1)} | {background: 0}
            old = np.array(sorted(new), np.uint32)
            self._renumbering = old, np.array([new[value] for value in old.tolist()], np.uint32)
            self.ids = set(new.values()) - {0}


def _find(path: Path, video: Video | None) -> Found:
    from napari_hlrf.io.labels import coco, images, labelme, rois
    from napari_hlrf.io.record import RECORD_FILE

    suffix = path.suffix.lower()
    if reader_for(path) == "folder":
        if (path / "annotations.json").exists():
            return _find(path / "annotations.json", video)
        sheets = [file for file in visible_files(path, [".json"]) if file.name != RECORD_FILE]
        if any(b'"shapes"' in file.read_bytes() for file in sheets):
            return labelme.read(sheets)
        return images.read_folder(path, video)
    if suffix == ".json":
        said = json.loads(path.read_bytes())
        return coco.read(said, video) if "annotations" in said else labelme.read([path])
    if suffix in (".zip", ".roi"):
        return rois.read(path, video)
    if suffix in images.IMAGES or path.is_dir():
        return images.read_file(path, video)
    if reader_for(path) in ("picture", "movie"):
        raise InputError(f"{path} is in a format that blurs ids. Save masks as PNG or TIFF.")
    raise InputError(
        f"{path} is not a kind of labels that can be read: "
        "PNG, TIFF, zarr, .npy, an ImageJ ROI set, or LabelMe or COCO JSON."
    )
