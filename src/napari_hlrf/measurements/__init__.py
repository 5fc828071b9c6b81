"""Numbers from labels: a table of objects, a summary of tracks, and scores against a truth."""

from napari_hlrf.io.settings_file import read_zones
from napari_hlrf.io.zones import Zone, zone_image, zones_from_shapes
from napari_hlrf.measurements.evaluation import evaluate
from napari_hlrf.measurements.table import measure
from napari_hlrf.measurements.tracks import summarize

__all__ = [
    "Zone",
    "evaluate",
    "measure",
    "read_zones",
    "summarize",
    "zone_image",
    "zones_from_shapes",
]
