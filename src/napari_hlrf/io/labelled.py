"""What exports and measurements need of an `Annotation`, which lies a layer above them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from napari_hlrf.io.labels import LabelFile
from napari_hlrf.io.video import Video
from napari_hlrf.vision.objects import find_objects
from napari_hlrf.vision.types import Labels


class Labelled(Protocol):
    """A video with labels. `Annotation` describes each member."""

    @property
    def video(self) -> Video: ...
    @property
    def known_lineage(self) -> Mapping[int, int]: ...
    @property
    def names(self) -> Mapping[int, str]: ...
    @property
    def categories(self) -> Mapping[int, str]: ...
    @property
    def keyframes(self) -> Sequence[int]: ...
    @property
    def accepted(self) -> Sequence[int]: ...
    def frame(self, t: int) -> Labels: ...
    def provenance(self, t: int) -> Mapping[int, str]: ...
    def run(self) -> Iterable[Any]: ...


class Finished:
    """Labels from a file, to be measured or converted as they are."""

    def __init__(self, video: Video, labels: LabelFile) -> None:
        self.video, self._labels = video, labels
        self.names, self.categories = labels.names, labels.categories
        self.known_lineage, self.keyframes = labels.lineage, labels.keyframes
        self.accepted: list[int] = []
        self._latest: tuple[int, Labels] | None = None

    def frame(self, t: int) -> Labels:
        if t not in self._labels:
            return np.zeros(self.video.frame_shape, np.uint32)
        if self._latest is None or self._latest[0] != t:
            self._latest = t, self._labels[t]
        return self._latest[1]

    def provenance(self, t: int) -> dict[int, str]:
        return dict.fromkeys(find_objects(self.frame(t)).ids.tolist(), "imported")

    def run(self) -> Iterable[Any]:
        return ()
