"""A stand-in for the method, whose every result is known: all objects move right by 1 px a frame.

Each object keeps to a lane of its own unless a test puts it elsewhere.
"""

from dataclasses import dataclass, field

import numpy as np

from napari_hlrf.propagation import Outcome, Verdict
from napari_hlrf.vision.objects import touching_pairs

SHAPE = (24, 40)


def clip(length=20, shape=SHAPE, seed=0):
    return np.random.default_rng(seed).integers(0, 255, (length, *shape), np.uint8)


def boxes(places, width=6):
    """A frame with a box for each {id: x}, in lane id - 1 of 4, or each {id: (lane, x)}."""
    labels = np.zeros(SHAPE, np.uint32)
    for label, place in places.items():
        lane, x = place if isinstance(place, tuple) else (label - 1, place)
        labels[6 * lane + 1 : 6 * lane + 5, np.arange(x, x + width) % SHAPE[1]] = label
    return labels


def ids_of(labels):
    return set(np.unique(labels).tolist()) - {0}


def stack(work):
    return np.stack([work.frame(t) for t in range(work.shape[0])])


def stored(work):
    return np.stack([work.stored(t) for t in range(work.shape[0])])


@dataclass
class Drift:
    """Takes the place of the class `Propagator`."""

    divisions: set = field(default_factory=set)
    """Going forward, objects that are 2 px high or more divide on these frames."""
    hidden: set = field(default_factory=set)
    """(frame, id)"""
    confidences: dict = field(default_factory=dict)
    """{(frame, id): confidence}"""
    before_step: object = None
    tasks: list = field(default_factory=list)

    def __call__(self, frames, settings):
        return self

    def close(self):
        pass

    @property
    def targets(self):
        return [task.target for task in self.tasks]

    def step(self, task):
        self.tasks.append(task)
        if self.before_step:
            self.before_step(task)
        t, way = task.target, task.target - task.source
        # The state is where the hidden objects are, so a run needs it to go on.
        unseen = np.frombuffer(task.state, np.uint32).reshape(-1, 3)
        previous = task.previous.copy()
        previous[unseen[:, 0], unseen[:, 1]] = unseen[:, 2]
        moved = np.roll(previous, way, axis=1)
        labels = np.zeros_like(moved) if task.standing is None else task.standing.copy()
        carried = ids_of(moved) - ids_of(labels) - task.barred
        carried &= carried if task.ids is None else task.ids
        verdicts, parents, state, fresh = {}, {}, [], iter(task.new_ids)
        for label in sorted(carried):
            y, x = np.nonzero((moved == label) & (labels == 0))
            if (t, label) in self.hidden:
                state += [(row, column, label) for row, column in zip(y, x, strict=True)]
                if label in task.previous:
                    verdicts[label] = Verdict(0.0, "it was lost")
                continue
            parts = {label: slice(None)}
            if (
                t in self.divisions
                and way > 0
                and label not in task.undividable
                and len(set(y)) > 1
            ):
                parts = {next(fresh): y < y.mean(), next(fresh): y >= y.mean()}
                parents |= dict.fromkeys(parts, label)
            for part, pixels in parts.items():
                labels[y[pixels], x[pixels]] = part
                verdicts[part] = Verdict(self.confidences.get((t, part), 0.9), "it looks odd")
        return Outcome(
            labels,
            np.array(state, np.uint32).tobytes(),
            verdicts,
            parents,
            frozenset(parents),
            contacts=frozenset(map(tuple, touching_pairs(labels).tolist())),
        )
