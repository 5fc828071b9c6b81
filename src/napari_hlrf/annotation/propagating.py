"""The whole job in one call."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from napari_hlrf.annotation.annotation import Annotation
from napari_hlrf.annotation.arguments import frame_number
from napari_hlrf.annotation.project import combined
from napari_hlrf.errors import InputError
from napari_hlrf.io import as_video, read_labels
from napari_hlrf.settings import Settings

if TYPE_CHECKING:
    import dask.array as da


def propagate(
    video: Any,
    labels: Any,
    *,
    axes: str | None = None,
    settings: Settings | None = None,
    **changes: Any,
) -> "da.Array":
    """Carry the labels of one or a few frames through a video.

    Parameters
    ----------
    video : path, array or Video
    labels : {frame: mask} or path
        Each mask is that whole frame. Labels spread both ways, and meet halfway between two.
    axes : str, optional
        As for `open_video`.
    settings : Settings, optional
    **changes
        `preset`, or any single setting.

    Returns
    -------
    dask array of uint32, (T, Y, X)
        A frame is computed when it is first read, and kept in a temporary folder for as long as
        the array lives.

    References
    ----------
    Nagaraja, Ochs, Liu and Brox, "Hierarchy of localized random forests for video annotation",
    2012.
    """
    clip, chosen = as_video(video, axes), combined(settings, changes)
    if isinstance(labels, str | os.PathLike):
        labels = read_labels(labels, clip)
    if not isinstance(labels, Mapping):
        raise InputError("Say which frame the labels are for: give {frame: mask}, as in {0: mask}.")
    keys = sorted(labels, key=lambda t: frame_number(t, len(clip)))
    # An empty mask says that nothing is there, which has a meaning only beside one that is not.
    first = next((t for t in keys if np.any(labels[t])), None)
    if first is None:
        raise InputError("The labels are empty. Paint at least one object.")
    work = Annotation._scratch(clip, chosen)
    try:
        for t in sorted(keys, key=lambda t: t != first):
            work.set_labels(t, labels[t], direction="both")
    except BaseException:
        work.close()
        raise
    return work.labels
