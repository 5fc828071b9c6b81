"""One step from a frame to its neighbour. So far, labels are carried by flow alone."""

import cv2
import numpy as np

from napari_hlrf.propagation.task import Cues, Outcome, Task, Verdict
from napari_hlrf.settings import Settings
from napari_hlrf.vision.objects import find_objects
from napari_hlrf.vision.types import Frames


class Propagator:
    """Runs steps on one video, one thread at a time. It keeps nothing but caches."""

    def __init__(self, frames: Frames, settings: Settings) -> None:
        self.frames, self.settings = frames, settings

    def step(self, task: Task) -> Outcome:
        flow = self.cues(task).flow
        y, x = np.indices(task.previous.shape) + np.moveaxis(flow, -1, 0).round().astype(int)
        labels = task.previous[y.clip(0, y.shape[0] - 1), x.clip(0, x.shape[1] - 1)]
        ids = set(find_objects(task.previous).ids.tolist()) - task.barred
        if task.ids is not None:
            ids &= task.ids
        standing = np.zeros_like(labels) if task.standing is None else task.standing
        ids -= set(find_objects(standing).ids.tolist())
        labels = np.where(np.isin(labels, list(ids)) & (standing == 0), labels, standing)
        return Outcome(labels, b"", {i: Verdict(0.5, "carried by flow alone") for i in ids})

    def cues(self, task: Task) -> Cues:
        """The flow and the forest scores that `step` would use."""
        greys = [self.frames.read(t).mean(-1) for t in (task.target, task.source)]
        a, b = (cv2.normalize(g, g, 0, 255, cv2.NORM_MINMAX).astype(np.uint8) for g in greys)
        flow = np.zeros((*a.shape, 2), np.float32)
        if min(a.shape) >= 32:
            flow = cv2.DISOpticalFlow.create(1).calc(a, b, None)[..., ::-1]
        return Cues(flow, np.ones(a.shape, bool), np.zeros(a.shape, np.float32))

    def close(self) -> None:
        """Stop reading ahead, and drop the caches."""
