"""Pixel size, times and channel names, as each kind of TIFF states them."""

from typing import Any
from xml.etree import ElementTree

import tifffile

from napari_hlrf.io.units import known, microns, seconds

# Beyond this, a plain TIFF's resolution is that of a screen or a printer.
_LARGEST_PIXEL_MICRONS = 40
_RESOLUTION_UNITS = {3: "cm", 4: "mm", 5: "um"}


def calibration(tiff: tifffile.TiffFile, series: Any, number: int) -> dict[str, Any]:
    """Fields of a `Source`, for the file's series `number`."""
    if series.kind == "mmstack":
        return _micro_manager(tiff, series.keyframe)
    if series.kind == "ome":
        return _ome(tiff.ome_metadata or "", number)
    if series.kind == "lsm" and (said := tiff.lsm_metadata):
        steps = {axis: microns(said.get(f"VoxelSize{axis}"), "m") for axis in "ZYX"}
        return {"spacing": known(**steps, T=seconds(said.get("TimeIntervall"), "s"))}
    if tiff.is_imagej:
        return _imagej(tiff.imagej_metadata or {}, series.keyframe)
    pixel = _resolution(series.keyframe, _RESOLUTION_UNITS.get(series.keyframe.resolutionunit))
    return {"spacing": pixel if pixel.get("X", 0) < _LARGEST_PIXEL_MICRONS else {}}


def _resolution(page: tifffile.TiffPage, unit: str | None) -> dict[str, float]:
    x, y = (microns(1 / count, unit) if count else None for count in page.resolution)
    return known(X=x, Y=y)


def _imagej(said: dict[str, Any], page: tifffile.TiffPage) -> dict[str, Any]:
    unit = said.get("unit")
    spacing = _resolution(page, unit) | known(
        Z=microns(said.get("spacing"), said.get("zunit", unit)),
        T=seconds(said.get("finterval"), said.get("tunit", "s")),
    )
    labels, channels = list(said.get("Labels") or ()), said.get("channels", 1)
    # Slice labels name the channels if they repeat with them.
    repeat = channels > 1 and labels == labels[:channels] * (len(labels) // channels)
    return {"spacing": spacing, "channel_names": labels[:channels] if repeat else ()}


def _ome(xml: str, number: int) -> dict[str, Any]:
    images = ElementTree.fromstring(xml).findall("{*}Image/{*}Pixels")
    if number >= len(images):
        return {}
    pixels = images[number]
    said = pixels.attrib
    steps = {
        axis: microns(said.get(f"PhysicalSize{axis}"), said.get(f"PhysicalSize{axis}Unit", "um"))
        for axis in "ZYX"
    }
    steps["T"] = seconds(said.get("TimeIncrement"), said.get("TimeIncrementUnit", "s"))
    times: dict[int, float] = {}
    for plane in pixels.findall("{*}Plane[@DeltaT]"):
        time = float(plane.attrib["DeltaT"]) * (seconds(1, plane.get("DeltaTUnit", "s")) or 0)
        t = int(plane.get("TheT", 0))
        times[t] = min(time, times.get(t, time))
    return {
        "spacing": known(**steps),
        "times": [times[t] - min(times.values()) for t in sorted(times)],
        "channel_names": [channel.get("Name", "") for channel in pixels.findall("{*}Channel")],
    }


def _micro_manager(tiff: tifffile.TiffFile, page: tifffile.TiffPage) -> dict[str, Any]:
    said = (tiff.micromanager_metadata or {}).get("Summary", {})
    first = page.tags.valueof("MicroManagerMetadata", {})
    size = microns(said.get("PixelSize_um") or first.get("PixelSizeUm"), "um")
    z = microns(abs(float(said.get("z-step_um", 0))), "um")
    # The summary has the interval that was asked for, and the OME block the times that came of it.
    times = _ome(tiff.ome_metadata, 0).get("times") if tiff.ome_metadata else None
    return {
        "spacing": known(X=size, Y=size, Z=z, T=seconds(said.get("Interval_ms"), "ms")),
        "times": times,
        "channel_names": said.get("ChNames", ()),
    }
