"""Collects what the windows of one step have found: labels, ids, lineage and verdicts."""

from dataclasses import replace

import numpy as np

from napari_hlrf.propagation.cast import Cast
from napari_hlrf.propagation.scene import Reading, Scene
from napari_hlrf.propagation.school import Knowledge
from napari_hlrf.propagation.state import State
from napari_hlrf.propagation.task import Outcome, Task
from napari_hlrf.propagation.tracks import (
    TRACK,
    advance,
    find_crowded,
    new_tracks,
    still_sought,
    tracks_of,
)
from napari_hlrf.propagation.verdicts import Jury
from napari_hlrf.vision.objects import find_objects, relabel, touching_pairs
from napari_hlrf.vision.resample import enlarge_labels
from napari_hlrf.vision.types import Array
from napari_hlrf.vision.windows import Window, shrink_labels

PROBATION = 10
INTRUSION = 0.2
"""A standing object is redone when this share of an active one lies on it."""


class Ledger:
    def __init__(
        self, task: Task, cast: Cast, knowledge: Knowledge, jump: tuple[int, int], habits: Array
    ) -> None:
        self._task, self._cast, self._knowledge = task, cast, knowledge
        self._factor = knowledge.optics.factor
        self._before = cast.tracks.copy()
        self._before["centre"] += jump
        self._fresh_ids = iter(task.new_ids)
        self._labels = (
            np.zeros(task.previous.shape, np.uint32)
            if task.standing is None
            else task.standing.copy()
        )
        self._jury = Jury(habits, task)
        self._parents: dict[int, int] = {}
        self._recruited: set[int] = set()
        self._born: set[int] = set()
        # An entry for each track.
        self._sightings = np.zeros(len(cast.tracks), TRACK)
        self._looked_for, self._crowded, self._ended = np.zeros((3, len(cast.tracks)), bool)
        self._arrivals = [np.zeros(0, TRACK)]

    def enter(self, window: Window, rows: Array, scene: Scene, reading: Reading) -> None:
        """Take in the `reading` of one window, whose tracks are these `rows` of the cast."""
        found, known = reading.identities, len(rows)
        shapes = find_objects(found.labels)
        seen = np.zeros(found.count, TRACK)
        seen[shapes.ids - 1] = new_tracks(shapes, 0)
        seen["kind"], seen["age"] = found.kinds, 0

        ids = np.zeros(found.count, np.uint32)
        ids[:known] = scene.tracks["id"] * self._cast.active[rows]
        self._name_arrivals(ids, rows, reading)
        recruits = self._recruit(window, rows, found.labels, ids)
        ids[recruits] = scene.tracks["id"][recruits]
        table = np.append(np.uint32(0), ids)
        enlarge_labels(
            found.labels, reading.fused.shares, table, self._factor, *window[:2], self._labels
        )

        contacts = touching_pairs(found.labels) - 1
        self._jury.judge(ids, seen, scene, reading)
        seen["centre"] += window.origin
        self._looked_for[rows] = True
        sighted = seen["area"][:known] > 0
        self._sightings[rows[sighted]] = seen[:known][sighted]
        self._crowded[rows] |= find_crowded(scene.tracks, seen, contacts)
        seen["id"] = ids
        self._arrivals.append(seen[known:])

    def tracks(self) -> Array:
        """What to remember for the next step."""
        before, sightings = self._before, self._sightings
        named = before["id"] > 0
        self._labels.flags.writeable = False
        # Named objects are measured as they are stored, so that an edit shows as a difference.
        stored = tracks_of(self._labels, self._factor)
        _, rows, places = np.intersect1d(before["id"], stored["id"], return_indices=True)
        sightings["area"][named] = 0
        sightings[rows] = stored[places]
        after = advance(before, sightings, self._crowded)

        lost = self._cast.active & ~self._ended & (before["area"] > 0) & (after["area"] == 0)
        self._jury.judge_lost(before[lost], self._knowledge.optics.whole)
        # Where look-alikes get ids, one that is to have none must not be forgotten.
        resting = ~named & ~self._looked_for
        after[resting] = before[resting]
        kept = ~self._ended & still_sought(after) & (~resting | self._knowledge.newcomers)
        # A stranger that has just turned up, and shrinks with its neighbour, is a part of that one.
        kept &= named | ~self._crowded | (after["age"] > PROBATION)
        return np.concatenate([after[kept], *self._arrivals])

    def outcome(self, state: State) -> Outcome:
        contacts = frozenset(map(tuple, touching_pairs(self._labels).tolist()))
        state = replace(state, habits=self._jury.habits(state.tracks["id"]))
        born, recruited = frozenset(self._born), frozenset(self._recruited)
        return Outcome(
            self._labels,
            state.to_bytes(),
            self._jury.verdicts,
            self._parents,
            born,
            recruited,
            contacts,
        )

    def _name_arrivals(self, ids: Array, rows: Array, reading: Reading) -> None:
        """Fill in the `ids` of daughters, mothers and newcomers. Kin of the unnamed stay so."""
        known, strangers = len(rows), set(range(len(rows), len(ids)))
        for family in reading.identities.families:
            old = [row for row in family if row < known]
            new = [row for row in family if row >= known]
            strangers -= set(new)
            self._ended[rows[old]] = True
            if ids[old].all():
                mother, *daughters = family
                recorded = self._task.lineage.get(int(ids[daughters[0]]), 0) if mother in new else 0
                taken = recorded in self._task.barred or recorded in self._before["id"]
                for row in new:
                    ids[row] = recorded if recorded and not taken else self._new_id()
                    self._born.add(int(ids[row]))
                self._parents |= {int(ids[row]): int(ids[mother]) for row in daughters}
        if self._knowledge.newcomers and self._task.ids is None:
            for row in sorted(strangers):
                ids[row] = self._new_id()
                self._born.add(int(ids[row]))

    def _new_id(self) -> int:
        return next(self._fresh_ids)

    def _recruit(self, window: Window, rows: Array, labels: Array, ids: Array) -> Array:
        """The rows of the standing objects that active ones have run into, taken off the frame."""
        candidates = np.flatnonzero(self._cast.recruitable[rows])
        if not len(candidates):
            return candidates
        frame = self._labels[window.slices(self._factor)]
        names = self._before["id"][rows]
        under = relabel(shrink_labels(frame, self._factor), names[candidates], candidates + 1)
        active = np.append(0, ids)[labels] > 0
        pairs, shared = np.unique(
            np.column_stack([labels[active], under[active]]), axis=0, return_counts=True
        )
        intruded = pairs[shared > INTRUSION * np.bincount(labels[active])[pairs[:, 0]], 1]
        recruits = np.unique(intruded[intruded > 0]) - 1
        if len(recruits):
            self._labels[np.isin(self._labels, names[recruits])] = 0
            self._recruited |= set(names[recruits].tolist())
        return recruits
