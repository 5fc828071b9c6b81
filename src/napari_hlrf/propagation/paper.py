"""The step of Nagaraja et al., as they wrote it (Sections 3 to 5)."""

from functools import partial

import cv2
import numpy as np

from napari_hlrf.propagation.hierarchy import Classifier, train_classifier
from napari_hlrf.propagation.lookahead import Lookahead, Recent
from napari_hlrf.propagation.optics import Optics
from napari_hlrf.propagation.school import School
from napari_hlrf.propagation.state import State
from napari_hlrf.propagation.task import Lesson, Outcome, Task, Verdict
from napari_hlrf.settings import Settings
from napari_hlrf.vision.features import histogram_features
from napari_hlrf.vision.flow import is_reliable, pixel_grid, pull
from napari_hlrf.vision.objects import find_objects, relabel, touching_pairs
from napari_hlrf.vision.regions import fill_from_regions
from napari_hlrf.vision.resample import carry_labels, enlarge_labels
from napari_hlrf.vision.tv import edge_strength, fuse_in_tiles
from napari_hlrf.vision.types import Array, Bytes, Floats
from napari_hlrf.vision.windows import shrink, shrink_labels

TRACE_STRIDE = 8
"""The way back to the keyframe is stored on a grid of this spacing."""
EPSILON, SMOOTH = 8.0, 8.0
"""Eq. 7's ε in grey levels, which is also the unit of its image gradient."""


class PaperMethod:
    def __init__(self, school: School, settings: Settings) -> None:
        self.school, self.settings = school, settings
        self._classifiers, self._lookahead = Recent(2), Lookahead()

    def step(self, task: Task) -> Outcome:
        optics, way = self.school.optics(task), task.target - task.source
        whole, factor, t = optics.whole, optics.factor, task.target
        if 0 <= t + way < len(optics.frames):
            self._lookahead.start(
                [partial(optics.flow, *pair, whole) for pair in ((t + way, t), (t, t + way))]
            )
        back = optics.flow(t, task.source, whole)
        reliable = is_reliable(back, optics.flow(task.source, t, whole))
        origins = self._origins(
            task, optics, fill_from_regions(back, reliable, optics.look(t, whole))
        )

        classifier = self._classifier(task, optics)
        ids = np.union1d(find_objects(task.previous).ids, classifier.ids[1:])
        carried = carry_labels(task.previous, back, factor, 0, 0)
        carried = relabel(carried, ids, np.arange(1, len(ids) + 1, dtype=np.int32))
        doubtful = np.flatnonzero(~reliable)
        scores = classifier.scores(
            _histograms(optics, t, doubtful), origins.reshape(-1, 2)[doubtful]
        )
        classes = np.searchsorted(np.append(0, ids), classifier.ids)

        # Eq. 4 is a stiffness with a pull to the carried label, and Eq. 5 a pull alone.
        alpha, edges = self.settings.alpha, edge_strength(optics.look(t, whole))
        weights = ((1 - alpha) / alpha * SMOOTH / np.hypot(edges, EPSILON)).astype(np.float32)
        pulls = (np.flatnonzero(reliable), carried[reliable], np.ones(reliable.sum(), np.float32))
        votes = (doubtful[scores.row], classes[scores.col], scores.data)
        pixels, owners, gains = (np.concatenate(pair) for pair in zip(pulls, votes, strict=True))
        rows, shares = fuse_in_tiles(pixels, owners, gains, weights, reliable.astype(np.float32))

        labels = np.zeros_like(task.previous) if task.standing is None else task.standing.copy()
        redone = ~np.isin(ids, [*task.barred, *find_objects(labels).ids])
        if task.ids is not None:
            redone &= np.isin(ids, list(task.ids))
        enlarge_labels(rows, shares, np.append(np.uint32(0), ids * redone), factor, 0, 0, labels)
        trace = shrink(origins - pixel_grid(whole.shape), TRACE_STRIDE)
        state = State(course=np.array([way, factor, t]), trace=trace)
        contacts = frozenset(map(tuple, touching_pairs(labels).tolist()))
        verdicts = _judge(ids, redone, carried, rows)
        return Outcome(labels, state.to_bytes(), verdicts, contacts=contacts)

    def scores(self, task: Task) -> Floats:
        """The classifier's belief in an object, at the working resolution."""
        optics = self.school.optics(task)
        origins = self._origins(task, optics, optics.flow(task.target, task.source, optics.whole))
        features = _histograms(optics, task.target, np.arange(optics.whole.area))
        scores = self._classifier(task, optics).scores(features, origins.reshape(-1, 2))
        beliefs = np.bincount(scores.row, scores.data * (scores.col > 0), optics.whole.area)
        return beliefs.reshape(optics.whole.shape).astype(np.float32)

    def close(self) -> None:
        self._lookahead.close()

    def _keyframe(self, task: Task) -> Lesson:
        """The last edited frame that the run has passed."""
        way = task.target - task.source
        passed = [k for k in task.lessons if (task.source - k.frame) * way >= 0]
        nearest = min(passed, key=lambda k: abs(k.frame - task.source), default=None)
        return nearest or self.school.founders(task)[0]

    def _origins(self, task: Task, optics: Optics, back: Floats) -> Floats:
        """The (x, y) on the keyframe that each pixel comes from."""
        state = State.from_bytes(task.state, task.target - task.source, optics.factor)
        origins = pixel_grid(optics.whole.shape) + back
        if state.trace.size and self._keyframe(task).frame != task.source:
            origins += pull(cv2.resize(state.trace, back.shape[1::-1]), back)
        return origins

    def _classifier(self, task: Task, optics: Optics) -> Classifier:
        keyframe = self._keyframe(task)

        def train() -> Classifier:
            labels = shrink_labels(keyframe.load()[0], optics.factor)
            features = _histograms(optics, keyframe.frame, np.arange(labels.size))
            return train_classifier(self.settings.classifier, features, labels)

        return self._classifiers.get((keyframe, optics), train)


def _histograms(optics: Optics, t: int, pixels: Array) -> Bytes:
    """The paper's features, from the full frame, at flat `pixels` of the working one."""
    places = (
        axis * optics.factor + optics.factor // 2 for axis in np.divmod(pixels, optics.whole.x1)
    )
    return histogram_features(optics.full_look(t), *places)


def _judge(ids: Array, redone: Array, carried: Array, found: Array) -> dict[int, Verdict]:
    before, after, shared = (
        np.bincount(rows.ravel(), minlength=len(ids) + 1)[1:]
        for rows in (carried, found, found[found == carried])
    )
    return {
        int(ids[n]): Verdict(
            float(shared[n] / (before[n] + after[n] - shared[n])),
            "flow and the forests disagree" if after[n] else "it was lost",
        )
        for n in np.flatnonzero(redone & (before + after > 0))
    }
