"""The step of every preset but `paper`: read each window of the frame, and put them together."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from napari_hlrf.propagation.cast import (
    Cast,
    choose_windows,
    expect,
    gather_cast,
    is_routine,
    rows_in,
)
from napari_hlrf.propagation.identity import Rules
from napari_hlrf.propagation.ledger import Ledger
from napari_hlrf.propagation.lookahead import Lookahead
from napari_hlrf.propagation.motion import Ground, Neighbour
from napari_hlrf.propagation.optics import Fade
from napari_hlrf.propagation.recall import Recall
from napari_hlrf.propagation.scene import Scene, read_scene
from napari_hlrf.propagation.school import Knowledge, School
from napari_hlrf.propagation.state import State
from napari_hlrf.propagation.task import Outcome, Task, Verdict
from napari_hlrf.propagation.tracks import are_whole
from napari_hlrf.settings import Settings
from napari_hlrf.vision.camera import translation
from napari_hlrf.vision.objects import relabel
from napari_hlrf.vision.types import Array, Floats
from napari_hlrf.vision.windows import Window, shrink_labels


@dataclass(frozen=True)
class _Step:
    task: Task
    knowledge: Knowledge
    cast: Cast
    seen: int
    """The last frame that was not blank."""
    fade: Fade
    recall: Recall
    deep: Floats | None
    """(classes, Y, X): the encoder's log scores."""


class Follower:
    def __init__(self, school: School, settings: Settings) -> None:
        self.school, self.settings, self._lookahead = school, settings, Lookahead()

    def step(self, task: Task, *, widely: bool = False) -> Outcome:
        knowledge = self.school.knowledge(task)
        optics, way = knowledge.optics, task.target - task.source
        state = State.from_bytes(task.state, way, optics.factor)
        cast = gather_cast(task, state, knowledge, widely=widely)
        seen = int(state.course[2]) if state.course.size else task.source
        if optics.is_blank(task.target, seen):
            course = np.array([way, optics.factor, seen])
            return _hold(task, cast, replace(state, course=course, tracks=cast.tracks))

        objects = shrink_labels(task.previous, optics.factor) > 0
        next_fade = optics.fade(seen, objects)
        fade = tuple(state.fade.tolist()) or next_fade
        jump = optics.jump(seen, task.target)
        newcomers = knowledge.newcomers and task.ids is None
        windows = choose_windows(cast, optics.whole, jump, newcomers)
        self._read_ahead(knowledge, task.target, way, windows, next_fade)

        recall = Recall.of(state, seen, objects) if knowledge.motion else Recall()
        crop, deep = State().crop, None
        if knowledge.patches:
            nearby = are_whole(cast.tracks) and jump == (0, 0) and not knowledge.newcomers
            crop, deep = knowledge.patches.log_scores(task, state.crop, nearby)
        step = _Step(task, knowledge, cast, seen, fade, recall, deep)
        ledger, cameras = Ledger(task, cast, knowledge, jump, state.habits), []
        rules = Rules(
            knowledge.appearance.typical_area,
            knowledge.crowd,
            way if self.settings.divisions else 0,
            task.undividable | (cast.ids(~cast.active) - {0}),
            task.lineage,
        )
        for window in windows:
            rows = rows_in(cast, window, optics.whole, jump)
            scene = self._scene(step, window, rows)
            reading = read_scene(scene, knowledge, self.settings, rules)
            ledger.enter(window, rows, scene, reading)
            cameras.append(
                translation(*window.origin) @ reading.camera @ translation(*-window.origin)
            )

        tracks = ledger.tracks()
        if cast.narrow and not is_routine(cast, tracks):
            return self.step(task, widely=True)
        after = recall.handed_on(cameras[0] if cameras else np.eye(3))
        course = np.array([way, optics.factor, task.target])
        return ledger.outcome(
            replace(after, course=course, tracks=tracks, fade=np.array(next_fade), crop=crop)
        )

    def scores(self, task: Task) -> Floats:
        """The global forest's belief in an object, at the working resolution."""
        knowledge = self.school.knowledge(task)
        optics, appearance = knowledge.optics, knowledge.appearance
        fade = optics.fade(task.source, shrink_labels(task.previous, optics.factor) > 0)
        leaves = appearance.forest.leaves(optics.features(task.target, optics.whole, fade))
        return appearance.scores(leaves)[1:].sum(axis=0).reshape(optics.whole.shape)

    def close(self) -> None:
        self._lookahead.close()

    def _scene(self, step: _Step, window: Window, rows: Array) -> Scene:
        task, optics, t = step.task, step.knowledge.optics, step.task.target
        tracks = step.cast.tracks[rows]
        tracks["centre"] += optics.jump(step.seen, t) - window.origin
        planes = optics.features(t, window, step.fade)
        flow = optics.flow(t, step.seen, window)
        expected = expect(task, tracks, step.cast.pinned[rows], window, flow, optics.factor)
        after, earlier = [], []
        if step.knowledge.motion:
            if 0 <= (u := 2 * t - task.source) < len(optics.frames):
                after = [Neighbour(optics.look(u, window), optics.flow(t, u, window))]
            shift = translation(*window.origin)
            earlier = [
                Ground(optics.look(u, window), clear, np.linalg.inv(shift) @ camera @ shift)
                for u, clear, camera in step.recall.within(window)
            ]
        deep = None if step.deep is None else step.deep[:, *window.slices()]
        borders = step.knowledge.borders
        fine_look = optics.fine_look(t, window, borders.detail) if borders else None
        return Scene(
            t,
            optics.look(t, window),
            Neighbour(optics.look(step.seen, window), flow),
            fine_look,
            planes,
            deep,
            after,
            earlier,
            tracks,
            expected,
        )

    def _read_ahead(
        self, knowledge: Knowledge, t: int, way: int, windows: list[Window], fade: Fade
    ) -> None:
        """Start on the next step's flow and features, guessing that it has the same windows."""
        optics = knowledge.optics
        ahead, beyond, count = t + way, t + 2 * way, len(optics.frames)
        if not 0 <= ahead < count:
            return
        jobs: list[Callable[[], object]] = [partial(optics.jump, t, ahead)]
        for window in windows[:8]:
            jobs += [
                partial(optics.features, ahead, window, fade),
                partial(optics.flow, ahead, t, window),
            ]
            if knowledge.borders:
                jobs.append(partial(optics.fine_look, ahead, window, knowledge.borders.detail))
            if knowledge.motion and 0 <= beyond < count:
                jobs.append(partial(optics.flow, ahead, beyond, window))
        if 0 <= beyond < count:
            jobs.append(partial(optics.jump, ahead, beyond))
        self._lookahead.start(jobs)


def _hold(task: Task, cast: Cast, state: State) -> Outcome:
    """Leave the objects where they were."""
    ids = cast.tracks["id"][cast.active & (cast.tracks["area"] > 0)]
    labels = relabel(task.previous, ids, ids)
    if task.standing is not None:
        labels = np.where(task.standing > 0, task.standing, labels)
    verdicts = dict.fromkeys(ids.tolist(), Verdict(0.3, "the frame is blank"))
    return Outcome(labels, state.to_bytes(), verdicts, blank=True)
