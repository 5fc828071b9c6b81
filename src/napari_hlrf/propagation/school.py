"""Chooses the keyframes that a step learns from, and keeps what was learnt."""

from dataclasses import dataclass

import numpy as np

from napari_hlrf.propagation.appearance import Appearance
from napari_hlrf.propagation.borders import Borders
from napari_hlrf.propagation.examples import Examples, take_examples
from napari_hlrf.propagation.lookahead import Recent
from napari_hlrf.propagation.optics import Optics, bearable_factors, working_factor
from napari_hlrf.propagation.patches import Patches
from napari_hlrf.propagation.task import Lesson, Task
from napari_hlrf.settings import Settings
from napari_hlrf.vision.objects import Objects
from napari_hlrf.vision.types import Frames

WEAK = 0.85
"""Forests with less skill than this leave the outlines of look-alikes to `Borders`."""
FAULTLESS, OUTLINE_DOUBT = (0.905, 0.955), 0.25
"""The skill over which motion is faded out. The smaller an object, the more its outline costs."""
FOUNDING_LESSONS = 6
"""So many of the first keyframes that bring in objects are always learnt from."""
NEAR_LESSONS = 10
"""And so many of the keyframes nearest in time."""


@dataclass(frozen=True)
class Knowledge:
    optics: Optics
    appearance: Appearance
    borders: Borders | None
    patches: Patches | None
    unpainted: dict[int, Objects]
    """For each keyframe, the look-alikes that are to stay without a label."""
    motion: float
    """The weight of the evidence from motion."""
    crowd: bool
    """Whether the video holds objects that look like each other."""
    newcomers: bool
    """Whether unlabelled look-alikes get ids."""


class School:
    def __init__(self, frames: Frames, settings: Settings) -> None:
        self.frames, self.settings = frames, settings
        self._factors, self._optics = Recent(256), Recent(1)
        self._examples, self._knowledge = Recent(2 * (FOUNDING_LESSONS + NEAR_LESSONS)), Recent(3)

    def founders(self, task: Task) -> list[Lesson]:
        """The first lessons that bring in objects. Failing any, the frame that the step leaves."""
        founders: list[Lesson] = []
        known: set[int] = set()
        for lesson in task.lessons:
            if len(founders) < FOUNDING_LESSONS and (lesson.ids is None or lesson.ids - known):
                ids = self._objects(lesson).keys()
                if ids - known:
                    founders.append(lesson)
                known |= ids | (lesson.ids or set())
        if founders or not task.previous.any():
            return founders
        nothing = np.zeros(task.previous.shape, bool)
        return [
            Lesson(
                task.source, hash(task.previous.tobytes()), None, lambda: (task.previous, nothing)
            )
        ]

    def optics(self, task: Task) -> Optics:
        founders = self.founders(task)
        bearable = [f for lesson in founders for f in self._objects(lesson).values()]
        factor = self.settings.shrink or working_factor(task.previous.shape, bearable)
        first = founders[0]
        return self._optics.get(
            (first, factor),
            lambda: Optics(self.frames, factor, first.frame, first.load()[0] > 0, self.settings),
        )

    def knowledge(self, task: Task) -> Knowledge:
        founders, optics = self.founders(task), self.optics(task)
        near = sorted(task.lessons, key=lambda lesson: abs(lesson.frame - task.source))
        others = sorted({*near[:NEAR_LESSONS]} - {*founders}, key=lambda lesson: lesson.frame)
        lessons = [*founders, *others]
        key = (optics.factor, len(founders), *lessons)
        return self._knowledge.get(key, lambda: self._learn(optics, lessons, founders))

    def _learn(self, optics: Optics, lessons: list[Lesson], founders: list[Lesson]) -> Knowledge:
        """`lessons` begin with the `founders`."""
        settings, wanted = self.settings, self.settings.newcomers

        def examples(lesson: Lesson, crowd: bool) -> Examples:
            options = {
                "founding": lesson in founders,
                "all_alike": wanted == "auto",
                "crowd": crowd,
            }
            return self._examples.get(
                (optics.factor, founders[0], lesson, *options.values()),
                lambda: take_examples(optics, lesson, **options),
            )

        first = examples(founders[0], crowd=False)
        unpainted, painted = len(first.lookalikes.ids), len(first.objects.ids)
        newcomers = wanted == "always" or (wanted == "auto" and 4 * unpainted <= painted)
        crowd = bool(unpainted or newcomers or settings.divisions)
        taught = [first, *(examples(lesson, crowd) for lesson in lessons[1:])]
        appearance = Appearance(
            taught, optics.whole.shape, one_kind=settings.divisions, texture=optics.texture
        )
        crowd |= len(appearance.kinds) > appearance.kind_count

        borders = patches = None
        if crowd and optics.texture and appearance.kind_count == 1 and appearance.skill < WEAK:
            drawn = zip(lessons, (e.objects.ids for e in taught), strict=True)
            vouched = {lesson: ids for lesson, ids in drawn if len(ids)}
            borders = Borders(optics, vouched, appearance.typical_radius)
        if settings.features == "deep" and not optics.texture:
            patches = Patches(optics, appearance, lessons, len(founders))
        # Forests that are all but faultless need no help, and flapping wings would mislead them.
        skill = appearance.skill + OUTLINE_DOUBT / appearance.typical_radius
        motion = settings.motion * float(np.interp(skill, FAULTLESS, (1, 0)))
        left = {} if wanted == "always" else {e.frame: e.lookalikes for e in taught}
        return Knowledge(optics, appearance, borders, patches, left, motion, crowd, newcomers)

    def _objects(self, lesson: Lesson) -> dict[int, float]:
        """The `bearable_factors` of the objects that the user vouches for."""

        def measure() -> dict[int, float]:
            factors = bearable_factors(lesson.load()[0])
            return {i: f for i, f in factors.items() if lesson.ids is None or i in lesson.ids}

        return self._factors.get(lesson, measure)
