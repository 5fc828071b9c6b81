"""One step from a frame to its neighbour, by the method that the settings choose."""

import cv2
import numpy as np

from napari_hlrf.propagation.follower import Follower
from napari_hlrf.propagation.paper import PaperMethod
from napari_hlrf.propagation.school import School
from napari_hlrf.propagation.task import Cues, Outcome, Task
from napari_hlrf.settings import Settings
from napari_hlrf.vision.flow import is_reliable
from napari_hlrf.vision.types import Frames


class Propagator:
    """Runs steps on one video, one thread at a time. It keeps nothing but caches."""

    def __init__(self, frames: Frames, settings: Settings) -> None:
        self._school = School(frames, settings)
        method = PaperMethod if settings.preset == "paper" else Follower
        self._method: PaperMethod | Follower = method(self._school, settings)

    def step(self, task: Task) -> Outcome:
        if not self._school.founders(task):
            return Outcome(
                np.zeros_like(task.previous) if task.standing is None else task.standing, b"", {}
            )
        return self._method.step(task)

    def cues(self, task: Task) -> Cues:
        """The flow and the forest scores that `step` would use."""
        height, width = task.previous.shape
        if not self._school.founders(task):
            nothing = np.zeros((height, width, 3), np.float32)
            return Cues(nothing[..., :2], nothing[..., 2] > 0, nothing[..., 2])
        optics = self._school.optics(task)
        back = optics.flow(task.target, task.source, optics.whole)
        reliable = is_reliable(back, optics.flow(task.source, task.target, optics.whole))
        planes = np.dstack([back[..., ::-1] * optics.factor, reliable, self._method.scores(task)])
        full = cv2.resize(planes, None, fx=optics.factor, fy=optics.factor)[:height, :width]
        return Cues(full[..., :2], full[..., 2] > 0.5, full[..., 3])

    def close(self) -> None:
        """Stop reading ahead."""
        self._method.close()
