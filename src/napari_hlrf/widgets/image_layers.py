"""From a `Video` to napari's Image layers, and back."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from napari.layers import Image, Layer

from napari_hlrf.errors import HlrfError, InputError
from napari_hlrf.io import Video, open_video
from napari_hlrf.widgets.controls import unwrapped
from napari_hlrf.widgets.questions import open_asking

PLACEMENT = ("scale", "translate", "rotate", "shear", "affine", "units")
CHANNEL_COLOURS = ("green", "magenta", "cyan", "yellow", "red", "blue")


@dataclass(frozen=True)
class Shown:
    """In a layer's metadata: the video that it shows, for as long as its data is `data`."""

    video: Video
    data: Any


def image_layer_data(video: Video, name: str) -> list[tuple[Any, dict[str, Any], str]]:
    """napari's description of a layer for each channel of `video`."""
    common = video_placement(video) | {"rgb": video.rgb, "multiscale": False}
    first = video.read(0)
    if "C" in video.axes:
        layers = [
            (
                video.data[:, c],
                {
                    "name": f"{name} {channel}",
                    "blending": "additive",
                    "colormap": CHANNEL_COLOURS[c % len(CHANNEL_COLOURS)],
                    "contrast_limits": _contrast(first[..., c]),
                },
            )
            for c, channel in enumerate(video.channel_names)
        ]
    else:
        layers = [(video.data, {"name": name, "contrast_limits": _contrast(first)})]
    return [
        (data, common | own | {"metadata": {"hlrf": Shown(video, data)}}, "image")
        for data, own in layers
    ]


def video_placement(video: Video) -> dict[str, Any]:
    """The scale and units of a (T, Y, X) layer that lies on `video`."""
    length = video.unit if video.unit in ("nm", "µm", "mm", "cm", "m") else "pixel"
    return {
        "scale": video.scale,
        "units": ("s" if video.time_unit == "s" else "pixel", length, length),
    }


def _contrast(frame: Any) -> tuple[float, float] | None:
    if frame.dtype == np.uint8:
        return 0, 255
    values = frame[np.isfinite(frame)].astype(np.float32)
    low, high = np.percentile(values, (0.05, 99.95)) if values.size else (0, 0)
    return (float(low), float(high)) if high > low else None


def shown_video(layer: Layer) -> Video | None:
    """The video that our reader made `layer` from."""
    shown = layer.metadata.get("hlrf")
    return shown.video if isinstance(shown, Shown) and shown.data is layer.data else None


def layer_shape(layer: Image) -> tuple[int, ...]:
    """At full resolution, and without the axis of red, green and blue."""
    return tuple(int(n) for n in layer.level_shapes[0])


def video_of(layer: Image) -> Video:
    """The video that an Image layer shows. The user is asked about axes that are in doubt."""
    layer = unwrapped(layer)
    if (video := shown_video(layer)) is not None:
        return video
    if layer.ndim < 3:
        raise InputError(f"The layer {layer.name!r} is a single image: it has no time axis.")
    data = layer.data[0] if layer.multiscale else layer.data
    axes = "TYX" + "S" * layer.rgb if layer.ndim == 3 else None
    video = open_asking(data, axes=axes)
    if video.frame_shape != layer_shape(layer)[-2:]:
        raise InputError(f"The last two axes of the layer {layer.name!r} must be Y and X.")
    video = _from_its_file(layer, video) or video
    return video.choose(**_calibration(layer, time_axis(layer, video)))


def time_axis(layer: Image, video: Video) -> int:
    """The axis of `layer` along which the frames of `video` lie."""
    if layer.ndim == 3:
        return 0
    along = video.selection.along
    axes = video.choices.axes or ""
    if len(axes) == layer.ndim + layer.rgb and along in axes:
        return axes.index(along)
    return layer_shape(layer).index(len(video))


def _from_its_file(layer: Image, video: Video) -> Video | None:
    """The same video read from the file that another reader opened, so a project can name it."""
    if layer.source.path is None:
        return None
    try:
        on_disk = open_video(layer.source.path, **video.choices.given())
        probes = (0, len(video) // 2, len(video) - 1)
        if on_disk.shape == video.shape and all(
            np.array_equal(on_disk.read(t), video.read(t)) for t in probes
        ):
            return on_disk
    except HlrfError:
        pass
    return None


def _calibration(layer: Image, time_axis: int) -> dict[str, Any]:
    choices: dict[str, Any] = {}
    if (size := tuple(np.abs(layer.scale[-2:]).tolist())) != (1, 1):
        unit = layer.units[-1]
        choices |= {"pixel_size": size, "unit": "unit" if unit.dimensionless else f"{unit:~}"}
    if (step := abs(layer.scale[time_axis]) * layer.units[time_axis]).check("[time]"):
        choices["interval"] = float(step.to("s").magnitude)
    return choices


def placement(layer: Layer) -> dict[str, Any]:
    """What another layer with the same axes needs, to lie on `layer`."""
    values = {name: getattr(layer, name) for name in PLACEMENT}
    return values | {"affine": layer.affine.affine_matrix}


def placement_of_axes(layer: Layer, axes: tuple[int, ...]) -> dict[str, Any]:
    """The same for a layer that has only some of the axes."""
    full = layer.data_to_world(np.zeros(layer.ndim))
    steps = np.array([layer.data_to_world(unit) for unit in np.eye(layer.ndim)]) - full
    affine = np.eye(len(axes) + 1)
    affine[:-1, :-1], affine[:-1, -1] = steps.T[np.ix_(axes, axes)], np.take(full, axes)
    return {"affine": affine, "units": [layer.units[axis] for axis in axes]}
