"""OME-Zarr (0.1 to 0.5, with plates and bioformats2raw series), and plain zarr."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import zarr
from zarr.storage import LocalStore

from napari_hlrf.io.axes import letters_for
from napari_hlrf.io.names import natural
from napari_hlrf.io.readers.arrays import array_source
from napari_hlrf.io.source import Source
from napari_hlrf.io.units import known, microns, seconds

_AXIS_OF_TYPE: dict[str | None, str] = {"time": "t", "channel": "c"}


def read(path: Path) -> list[Source]:
    return list(_images(zarr.open(LocalStore(path, read_only=True), mode="r"), path))


def _images(node: zarr.Array | zarr.Group, root: Path) -> Iterator[Source]:
    attributes: Any = node.attrs.get("ome", node.attrs)
    if isinstance(node, zarr.Array):
        names = getattr(node.metadata, "dimension_names", None) or attributes.get(
            "_ARRAY_DIMENSIONS"
        )
        if node.ndim >= 2:
            yield replace(array_source(node, names), format="zarr", name=node.path)
    elif "multiscales" in attributes:
        yield _multiscale(node, attributes)
    else:
        # Not `members`, which warns of the XML that bioformats2raw puts beside the images.
        for folder in sorted((root / node.path).glob("*/"), key=lambda f: natural(f.name)):
            if folder.name in node:
                yield from _images(node[folder.name], root)


def _multiscale(group: zarr.Group, attributes: Any) -> Source:
    image = attributes["multiscales"][0]
    finest = image["datasets"][0]
    axes = [
        {"name": axis} if isinstance(axis, str) else axis for axis in image.get("axes", "tczyx")
    ]
    letters = letters_for([_AXIS_OF_TYPE.get(axis.get("type"), str(axis["name"])) for axis in axes])
    steps = [1.0] * len(axes)
    for owner in (finest, image):
        for change in owner.get("coordinateTransformations", ()):
            if "scale" in change:
                steps = [a * b for a, b in zip(steps, change["scale"], strict=True)]
    spacing = {
        letter: (seconds if letter == "T" else microns)(step, axis.get("unit"))
        for letter, step, axis in zip(letters, steps, axes, strict=True)
    }
    return replace(
        array_source(group[finest["path"]], letters),
        format="OME-Zarr",
        name=group.path,
        spacing=known(**spacing),
        channel_names=[c.get("label", "") for c in attributes.get("omero", {}).get("channels", ())],
    )
