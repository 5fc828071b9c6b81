"""Videos and labels in; labels, overlays and training sets out."""

from napari_hlrf.io.choices import AmbiguityError, Choices, Question, ReadingWarning
from napari_hlrf.io.exports import FORMATS, export
from napari_hlrf.io.labels import read_labels
from napari_hlrf.io.masks import as_ids
from napari_hlrf.io.opening import as_video, open_video
from napari_hlrf.io.readers import SUFFIXES, can_read
from napari_hlrf.io.staging import ExistsError
from napari_hlrf.io.video import Video

__all__ = [
    "FORMATS",
    "SUFFIXES",
    "AmbiguityError",
    "Choices",
    "ExistsError",
    "Question",
    "ReadingWarning",
    "Video",
    "as_ids",
    "as_video",
    "can_read",
    "export",
    "open_video",
    "read_labels",
]
