"""How far to trust each object on a frame, and why."""

import numpy as np

from napari_hlrf.propagation.scene import Reading, Scene
from napari_hlrf.propagation.task import Verdict
from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.types import Array, Floats
from napari_hlrf.vision.windows import Window

REASONS = (
    "flow and the forests disagree",
    "its size has changed",
    "it does not look like what was painted",
    "it touches another object",
    "it is new",
    "it is back after being lost",
)


def judge(
    ids: Array, seen: Array, contacts: Array, scene: Scene, reading: Reading, origin: Array
) -> dict[int, Verdict]:
    """A verdict on each row of the `reading` that has one of `ids` and was `seen`.

    `origin` is where the scene lies in the frame.
    """
    found, tracks, known = reading.identities, scene.tracks, len(scene.tracks)
    expected, shared, weak = _compare(
        found.labels, scene.expected, reading.fused.evidence, len(ids)
    )
    areas = np.maximum(seen["area"], 1)
    doubts = np.zeros((len(REASONS), len(ids)))
    before = np.where(tracks["area"] > 0, tracks["area"], areas[:known])
    surprise = np.hypot(
        *(seen["centre"][:known] - origin - tracks["centre"] - tracks["velocity"]).T
    )
    doubts[0, :known] = 0.8 * (1 - shared / (areas + expected - shared))[:known]
    doubts[0, :known] += 0.2 * np.minimum(surprise / np.sqrt(tracks["usual"]), 1)
    doubts[1, :known] = 0.8 * np.minimum(np.abs(np.log(areas[:known] / before)), 1)
    doubts[1, :known] += 0.12 * np.abs(np.log(areas[:known] / tracks["usual"]))
    doubts[2] = 0.15 * weak / areas
    doubts[3, contacts.ravel()] = 0.02
    doubts[4, known:] = 0.35
    doubts[5, :known] = 0.75 * (tracks["missing"] > 0)
    rows = np.flatnonzero((ids > 0) & (seen["area"] > 0))
    confidences, worst = np.exp(-doubts.sum(axis=0))[rows], doubts.argmax(axis=0)[rows]
    return {
        i: Verdict(confidence, REASONS[reason])
        for i, confidence, reason in zip(
            ids[rows].tolist(), confidences.tolist(), worst.tolist(), strict=True
        )
    }


def judge_lost(tracks: Array, whole: Window) -> dict[int, Verdict]:
    """A verdict on each of the `tracks` that were there a frame ago, and are not now."""
    places, half = tracks["centre"] + tracks["velocity"], 2 * np.sqrt(tracks["spread"][:, ::2]) + 1
    inside = whole.holds(places - half) & whole.holds(places + half)
    return {
        i: Verdict(0.05, "it was lost") if hidden else Verdict(0.6, "it has left the view")
        for i, hidden in zip(tracks["id"].tolist(), inside.tolist(), strict=True)
    }


@kernel
def _compare(labels: Array, expected: Array, evidence: Floats, count: int) -> Array:
    """For each row: its expected pixels, those of them that it got, and its pixels in doubt."""
    totals = np.zeros((3, count + 1))
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            mine, theirs = labels[y, x], expected[y, x]
            if mine or theirs:
                totals[0, theirs] += 1
                totals[1, mine] += mine == theirs
                totals[2, mine] += evidence[y, x] < 1.5
    return totals[:, 1:]
