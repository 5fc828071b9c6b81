"""Arrays that are already open: numpy, dask, zarr, xarray and whatever slices like them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from napari_hlrf.errors import InputError
from napari_hlrf.io.axes import letters_for, plain_axes
from napari_hlrf.io.source import Index, Source
from napari_hlrf.vision.types import Array


def array_source(array: Any, names: Sequence[str] | None = None) -> Source:
    """Wrap an array without reading it. `names` are those of its axes."""
    if isinstance(array, list | tuple):
        if len({np.shape(frame) for frame in array}) != 1:
            raise InputError("The frames of a video must all have one shape.")
        array = np.stack(array)
    if not hasattr(array, "shape") or not hasattr(array, "dtype"):
        raise InputError(f"A video is a path or an array, not {type(array).__name__}.")
    shape = tuple(map(int, array.shape))
    if len(shape) < 2 or 0 in shape:
        raise InputError(f"An array of shape {shape} holds no image.")
    axes = letters_for(names or getattr(array, "dims", ()))
    if len(axes) != len(shape) or not {"Y", "X"} <= set(axes):
        axes = plain_axes(shape)

    def read(index: Index) -> Array:
        part = array[index]
        if hasattr(part, "compute"):
            # Not the default scheduler: that may be a cluster, and we may be one of its tasks.
            part = part.compute(scheduler="synchronous")
        return np.asarray(part)

    return Source(shape, np.dtype(array.dtype), axes, read)
