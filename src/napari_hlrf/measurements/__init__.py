"""Numbers from labels: a table of objects, a summary of tracks, and scores against a truth."""

from napari_hlrf.measurements.evaluation import evaluate
from napari_hlrf.measurements.table import measure, rows
from napari_hlrf.measurements.tracks import summarize
from napari_hlrf.measurements.zones import Zone, read_zones, zone_image, zones_from_shapes

__all__ = [
    "Zone",
    "evaluate",
    "measure",
    "read_zones",
    "rows",
    "summarize",
    "zone_image",
    "zones_from_shapes",
]
