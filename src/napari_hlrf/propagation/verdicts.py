"""How far to trust each object on a frame, and why."""

from math import exp

import numpy as np

from napari_hlrf.propagation.scene import Reading, Scene
from napari_hlrf.propagation.state import HABIT
from napari_hlrf.propagation.task import Task, Verdict
from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.types import Array, Bytes, Floats, Mask
from napari_hlrf.vision.windows import Window

REASONS = (
    "flow and the forests disagree",
    "its size has changed",
    "its shape has changed",
    "its brightness has changed",
    "it is new",
    "it is back after being lost",
)
EXCUSED, HABIT_RATE = 0.8, 0.8
"""The share of an object's recent doubt that is not held against it again, and how fast that moves.

Without this, a few restless objects would fill the list, and hide where the others go wrong.
"""


class Jury:
    """The verdicts of one step. `habits` are those of the `State` that it starts from."""

    def __init__(self, habits: Array, task: Task) -> None:
        self.verdicts: dict[int, Verdict] = {}
        edited = [lesson.ids for lesson in task.lessons if lesson.frame == task.source]
        # What was wrong before a correction excuses nothing after it.
        self._habits: dict[int, float] = {
            i: doubt
            for i, doubt in habits.tolist()
            if not any(ids is None or i in ids for ids in edited)
        }

    def habits(self, ids: Array) -> Array:
        """What to remember of the objects `ids`."""
        habits = np.array(list(self._habits.items()), HABIT)
        return habits[np.isin(habits["id"], ids)]

    def judge(self, ids: Array, seen: Array, scene: Scene, reading: Reading) -> None:
        """Judge each row of the `reading` that has one of `ids`, as it was `seen` in the scene."""
        rows = np.flatnonzero((ids > 0) & (seen["area"] > 0))
        doubts = _doubts(seen, scene, reading)[:, rows]
        totals, worst = doubts.sum(axis=0).tolist(), doubts.argmax(axis=0).tolist()
        for i, doubt, reason in zip(ids[rows].tolist(), totals, worst, strict=True):
            habit = self._habits.get(i, 0.0)
            self.verdicts[i] = Verdict(exp(EXCUSED * min(habit, doubt) - doubt), REASONS[reason])
            self._habits[i] = habit + HABIT_RATE * (min(doubt, 2) - habit)

    def judge_lost(self, tracks: Array, whole: Window) -> None:
        """Judge the `tracks` that were there a frame ago, and are not now."""
        inside = _in_full_view(tracks, tracks["centre"] + tracks["velocity"], whole)
        self.verdicts |= {
            i: Verdict(0.05, "it was lost") if hidden else Verdict(0.6, "it has left the view")
            for i, hidden in zip(tracks["id"].tolist(), inside.tolist(), strict=True)
        }


def _doubts(seen: Array, scene: Scene, reading: Reading) -> Array:
    """(reasons, rows): minus the log of a confidence."""
    tracks, known = scene.tracks, len(scene.tracks)
    expected, shared, brightening = _compare(
        reading.identities.labels, scene.expected, scene.look, *scene.before, len(seen)
    )
    areas, old = np.maximum(seen["area"], 1), seen[:known]
    before = np.where(tracks["area"] > 0, tracks["area"], areas[:known])
    surprise = np.hypot(*(old["centre"] - tracks["centre"] - tracks["velocity"]).T)
    doubts = np.zeros((len(REASONS), len(seen)))
    doubts[0, :known] = 0.65 * (1 - shared / (areas + expected - shared))[:known]
    doubts[0, :known] += 0.25 * np.minimum(surprise / np.sqrt(tracks["usual"]), 1)
    # A mask that swells has mostly swallowed something, and one that shrinks a little is right.
    growth = np.log(areas[:known] / before).clip(-1, 1)
    doubts[1, :known] = np.maximum(1.4 * growth, growth**2 - 0.3 * growth)
    doubts[2, :known] = 0.5 * np.minimum(np.abs(_stretch(old) - _stretch(tracks)), 1)
    doubts[3] = 0.5 * np.minimum(np.abs(brightening) / areas / 30, 1)
    # What comes from no mother and over no edge is most likely a daughter that was missed.
    from_nowhere = _in_full_view(seen, seen["centre"], Window(0, 0, *scene.expected.shape))
    from_nowhere[np.array(reading.identities.families, int).ravel()] = False
    doubts[4, known:] = np.where(from_nowhere, 1.5, 0.65)[known:]
    doubts[5, :known] = 1.5 * (tracks["missing"] > 0)
    return doubts


def _in_full_view(tracks: Array, places: Array, view: Window) -> Mask:
    half = 2 * np.sqrt(tracks["spread"][:, ::2]) + 1
    return view.holds(places - half) & view.holds(places + half)


def _stretch(tracks: Array) -> Array:
    """How far from round each object is, and along which direction, as a complex number."""
    yy, yx, xx = tracks["spread"].T.astype(float)
    return np.asarray(((yy - xx) / 2 + 1j * yx) / np.sqrt(np.maximum(yy * xx - yx**2, 1e-3)))


@kernel
def _compare(
    labels: Array, expected: Array, look: Bytes, before: Bytes, flow: Floats, count: int
) -> Array:
    """For each row: its expected pixels, those of them that it got, and its gain in brightness."""
    totals = np.zeros((3, count + 1))
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            mine, theirs = labels[y, x], expected[y, x]
            if mine or theirs:
                totals[0, theirs] += 1
                totals[1, mine] += mine == theirs
                v = min(max(int(y + flow[y, x, 1] + 0.5), 0), labels.shape[0] - 1)
                u = min(max(int(x + flow[y, x, 0] + 0.5), 0), labels.shape[1] - 1)
                totals[2, mine] += np.int32(look[y, x, 0]) - np.int32(before[v, u, 0])
    return totals[:, 1:]
