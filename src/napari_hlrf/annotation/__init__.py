"""Keyframes, what is stale, lineage, the project folder and the lazy view."""

from napari_hlrf.annotation.annotation import Annotation
from napari_hlrf.annotation.propagating import propagate
from napari_hlrf.annotation.results import Progress
from napari_hlrf.annotation.review import DOUBTFUL, Doubt, Event, ObjectSummary, Status, Timeline
from napari_hlrf.annotation.storage.folder import is_project
from napari_hlrf.annotation.storage.unsaved import Unsaved, discard_unsaved, unsaved_projects
from napari_hlrf.annotation.storage.videos import MissingVideoError

__all__ = [
    "DOUBTFUL",
    "Annotation",
    "Doubt",
    "Event",
    "MissingVideoError",
    "ObjectSummary",
    "Progress",
    "Status",
    "Timeline",
    "Unsaved",
    "discard_unsaved",
    "is_project",
    "propagate",
    "unsaved_projects",
]
