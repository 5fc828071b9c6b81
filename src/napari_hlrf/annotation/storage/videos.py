"""How a project finds its video again."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from napari_hlrf.annotation.storage.folder import Manifest, VideoReference
from napari_hlrf.annotation.storage.layout import VIDEO_COPY, damaged
from napari_hlrf.errors import ProjectError
from napari_hlrf.io import Video, as_video, open_video

_LARGEST_COPY = 512 << 20
_CALIBRATION = ("pixel_size", "unit", "interval", "channel_names")


class MissingVideoError(ProjectError):
    """The project's video is not where it was. Open the project again with `video=`."""


def manifest_for(video: Video, folder: Path) -> Manifest:
    choices = video.choices.given()
    reference = VideoReference(fingerprint=video.fingerprint, choices=choices, rgb=video.rgb)
    if video.path:
        reference.source = str(video.path)
        with suppress(ValueError):  # on another drive
            reference.relative = Path(os.path.relpath(video.path, folder)).as_posix()
    return Manifest(shape=(len(video), *video.frame_shape), video=reference)


def copy_if_fileless(video: Video, folder: Path) -> None:
    """An array has no file to point to, so a project takes a copy of a modest one."""
    shape = (len(video), *video.frame_shape, len(video.channel_names))
    if video.path or np.prod(shape, dtype=float) * video.dtype.itemsize > _LARGEST_COPY:
        return
    header = {"descr": video.read(0).dtype.str, "fortran_order": False, "shape": shape}
    with (folder / VIDEO_COPY).open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for t in range(len(video)):
            file.write(video.read(t).tobytes())


def find_video(folder: Path, manifest: Manifest, given: object = None) -> Video:
    """The project's video: the one `given` if it is the same, or else the one on record."""
    reference = manifest.video
    if given is not None:
        return _checked(given, folder, manifest)
    if reference.source is None:
        return _open_copy(folder, reference)
    places = [Path(reference.source), folder.parent / Path(reference.source).name]
    if reference.relative:
        places.insert(0, Path(os.path.normpath(folder / reference.relative)))
    problem = MissingVideoError(
        f"The video of {folder.name} is no longer at {reference.source}. Point to where it is now."
    )
    for place in dict.fromkeys(places):
        if place.exists():
            try:
                return _checked(place, folder, manifest)
            except ProjectError as error:
                problem = MissingVideoError(f"{error} Point to the right one.")
    raise problem


def _checked(source: object, folder: Path, manifest: Manifest) -> Video:
    reference = manifest.video
    # The choices describe a file or an array, and do not carry over from one to the other.
    is_alike = isinstance(source, str | os.PathLike) == (reference.source is not None)
    if is_alike and not isinstance(source, Video):
        source = open_video(source, **reference.choices)
    video = as_video(source)
    if video.fingerprint != reference.fingerprint:
        shape = (len(video), *video.frame_shape)
        how = "its pixels differ" if shape == manifest.shape else f"{shape}, not {manifest.shape}"
        name = video.path or "The array"
        raise ProjectError(f"{name} is not the video that {folder.name} was made on: {how}.")
    return video


def _open_copy(folder: Path, reference: VideoReference) -> Video:
    if not (folder / VIDEO_COPY).exists():
        raise MissingVideoError(
            f"{folder.name} was made on an array, not a file. Open it together with that array."
        )
    try:
        pixels = np.load(folder / VIDEO_COPY, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise damaged(folder / VIDEO_COPY) from error
    calibration = {k: v for k, v in reference.choices.items() if k in _CALIBRATION}
    return open_video(pixels, "TYXS" if reference.rgb else "TYXC", **calibration)
