"""Nikon ND2."""

import threading
import weakref
from pathlib import Path

import nd2
import numpy as np

from napari_hlrf.io.axes import letters_for
from napari_hlrf.io.source import Source, by_planes
from napari_hlrf.io.units import known
from napari_hlrf.vision.types import Array


def read(path: Path) -> list[Source]:
    file, lock = nd2.ND2File(path), threading.Lock()
    axes, shape = letters_for(list(file.sizes)), file.shape
    loops = shape[: sum(letter not in "CYXS" for letter in axes)]

    def read_frame(*place: int) -> Array:
        number = int(np.ravel_multi_index(place, loops)) if loops else 0
        with lock:
            return file.read_frame(number).reshape(shape[len(loops) :]).copy()

    weakref.finalize(read_frame, file.close)
    reader = by_planes(read_frame, shape, len(loops))
    if file.is_legacy:
        return [Source(shape, file.dtype, axes, reader, "ND2")]
    channels = file.metadata.channels or []
    volume = channels[0].volume
    steps = zip("XYZ", volume.axesCalibration, volume.axesCalibrated, strict=True)
    spacing = known(**{axis: step for axis, step, calibrated in steps if calibrated})
    names = [channel.channel.name for channel in channels]
    times = None
    if "T" in axes:
        stride = int(np.prod(loops[axes.index("T") + 1 :]))
        frames = (file.frame_metadata(t * stride) for t in range(file.sizes["T"]))
        times = np.array([f.channels[0].time.relativeTimeMs for f in frames]) / 1000  # type: ignore[union-attr]
        times -= times[0]
    return [
        Source(
            shape,
            file.dtype,
            axes,
            reader,
            "ND2",
            spacing=spacing,
            times=times,
            channel_names=names,
        )
    ]
