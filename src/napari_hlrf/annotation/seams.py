"""Where a sweep ends at a keyframe or meets the other direction, the two sides should agree."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from napari_hlrf.annotation.edits import only
from napari_hlrf.annotation.storage.schema import NO_IDS, Ids, Sweep
from napari_hlrf.annotation.store import Store
from napari_hlrf.propagation import Outcome, Propagator, Task, Verdict
from napari_hlrf.vision.objects import find_objects
from napari_hlrf.vision.types import Labels

_DISAGREES = "the two directions disagree about it"
_TYPICAL_AGREEMENT = 0.8
"""The IoU from which two outlines count as the same."""


class Seam(NamedTuple):
    """Objects on the frame past a step's target, which have come from the other side."""

    ids: Ids
    labels: Labels


def seam_of(store: Store, sweep: Sweep) -> Seam | None:
    beyond = sweep.target + sweep.direction
    going_on = sweep.claims_on(beyond)
    if beyond not in store.tables.frames or len(going_on) == len(sweep.claims):
        return None
    if not going_on and store.plan.covers(beyond):  # that sweep will compare, when it ends
        return None
    record, drawn = store.frames.record(beyond), store.words[beyond].drawn
    ids = frozenset(
        i
        for i in record.present
        if (i in drawn or record.objects[i].direction == -sweep.direction)
        and not any(claim.ids is None or i in claim.ids for claim in going_on)
    )
    return Seam(ids, store.frames.labels(beyond)) if ids else None


def judge_seam(method: Propagator, task: Task, outcome: Outcome, seam: Seam) -> Outcome:
    """Take one more step, and trust each object no more than it matches what is there."""
    if not (ids := seam.ids.intersection(outcome.verdicts)):
        return outcome
    further = replace(
        task,
        source=task.target,
        target=2 * task.target - task.source,
        previous=outcome.labels,
        state=outcome.state,
        standing=seam.labels - only(seam.labels, ids),
        ids=ids,
        recruitable=NO_IDS,
        barred=NO_IDS,
        undividable=ids,
    )
    carried = method.step(further).labels
    ours, theirs, shared = map(
        _areas, (carried, seam.labels, np.where(carried == seam.labels, carried, 0))
    )
    verdicts = dict(outcome.verdicts)
    for i in ids:
        iou = shared.get(i, 0) / (ours.get(i, 0) + theirs[i] - shared.get(i, 0))
        agreement = Verdict((iou / _TYPICAL_AGREEMENT) ** 2, _DISAGREES)
        verdicts[i] = min(verdicts[i], agreement)
    return replace(outcome, verdicts=verdicts)


def _areas(labels: Labels) -> dict[int, int]:
    objects = find_objects(labels)
    return dict(zip(objects.ids.tolist(), objects.areas.tolist(), strict=True))
