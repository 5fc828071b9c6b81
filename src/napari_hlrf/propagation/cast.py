"""The objects of one step: which are redone, where to look for them, and where they should be."""

from collections.abc import Set
from dataclasses import dataclass

import numpy as np

from napari_hlrf.propagation.school import Knowledge
from napari_hlrf.propagation.state import State
from napari_hlrf.propagation.task import Task
from napari_hlrf.propagation.tracks import (
    TRACK,
    are_whole,
    new_tracks,
    radii,
    reach,
    reconcile,
    tracks_of,
)
from napari_hlrf.vision.objects import paint_ellipses, relabel
from napari_hlrf.vision.resample import carry_labels
from napari_hlrf.vision.types import Array, Floats, Mask
from napari_hlrf.vision.windows import Window, shrink_labels, windows_around

SMALL_FRAME = 250_000
"""Working pixels up to which a frame is taken whole, which lets other cores read ahead."""
WIDEST_MARGIN = 40
FEW = 8
"""Where one object in so many is redone, a narrow search is tried first."""


@dataclass(frozen=True)
class Cast:
    """The masks have an entry for each track."""

    tracks: Array
    active: Mask
    """It is redone."""
    pinned: Mask
    """Its place on the target frame is known."""
    recruitable: Mask
    """It is redone if an active object runs into it."""
    standing: Array
    """The objects that stand on the target frame, as tracks."""
    narrow: bool
    """Whether the objects are looked for only close to where they should be."""

    def ids(self, which: Mask) -> frozenset[int]:
        return frozenset(self.tracks["id"][which].tolist())


def gather_cast(task: Task, state: State, knowledge: Knowledge, *, widely: bool) -> Cast:
    factor, appearance = knowledge.optics.factor, knowledge.appearance
    remembered = state.tracks
    if not state.course.size and task.source in knowledge.unpainted:
        remembered = new_tracks(knowledge.unpainted[task.source], 0)
    tracks = reconcile(remembered, tracks_of(task.previous, factor))
    standing = np.zeros(0, TRACK) if task.standing is None else tracks_of(task.standing, factor)
    placed = set(standing["id"].tolist())
    tracks = np.concatenate([tracks, standing[~_among(standing, set(tracks["id"].tolist()))]])

    barred = _among(tracks, task.barred - placed)
    tracks["id"][barred] = 0
    tracks = tracks[(tracks["id"] > 0) | (knowledge.crowd & (~barred | (tracks["area"] > 0)))]
    known = zip(tracks["id"].tolist(), tracks["kind"].tolist(), strict=True)
    tracks["kind"] = [appearance.kinds.get(i, min(k, appearance.kind_count)) for i, k in known]

    stands = _among(tracks, placed)
    active = (tracks["id"] > 0) & ~stands
    if task.ids is not None:
        active &= _among(tracks, task.ids)
    recruitable = stands & _among(tracks, task.recruitable) & (tracks["area"] > 0)
    redone = tracks[active]
    narrow = not widely and FEW * len(redone) <= len(placed) and are_whole(redone)
    if recruitable.any():
        recruitable &= _meet(_boxes(tracks), _boxes(redone, _margins(redone, narrow)))
    return Cast(tracks, active, stands & ~recruitable, recruitable, standing, narrow)


def is_routine(cast: Cast, after: Array) -> bool:
    """Whether the tracks `after` a narrow search show that it was wide enough."""
    before = np.sort(cast.tracks[cast.active], order="id")
    after = np.sort(after[_among(after, cast.ids(cast.active))], order="id")
    if len(after) != len(before):
        return False
    surprise = np.hypot(*(after["centre"] - before["centre"] - before["velocity"]).T)
    resized = np.abs(after["area"] - before["area"]) > 0.2 * before["area"]
    return not (resized | (surprise > radii(before) / 2)).any()


def choose_windows(
    cast: Cast, whole: Window, jump: tuple[int, int], everywhere: bool
) -> list[Window]:
    """The parts of the frame to work on, the largest first."""
    if everywhere or (whole.area <= SMALL_FRAME and 2 * cast.active.sum() > len(cast.standing)):
        return [whole]
    involved = cast.active | cast.recruitable
    sought = cast.tracks[involved]
    margins = _margins(sought, cast.narrow) * (cast.active[involved] | (not cast.narrow))
    windows = windows_around(_boxes(sought, margins) + np.tile(jump, 2), whole.shape)
    if 2 * sum(window.area for window in windows) > whole.area:
        return [whole]
    return sorted(windows, key=lambda window: -window.area)


def rows_in(cast: Cast, window: Window, whole: Window, jump: tuple[int, int]) -> Array:
    """The rows of the tracks that may show in `window`."""
    if window == whole:
        return np.arange(len(cast.tracks))
    return np.flatnonzero(_meet(_boxes(cast.tracks) + np.tile(jump, 2), np.array([window])))


def expect(
    task: Task, tracks: Array, pinned: Mask, window: Window, flow: Floats, factor: int
) -> Array:
    """Where each of `tracks` should be in `window`, as its row plus 1."""
    numbers, ids = np.arange(1, len(tracks) + 1, dtype=np.int32), tracks["id"]
    reckoned = ((ids == 0) | tracks["coasting"]) & (tracks["area"] > 0) & ~pinned
    carried = (ids > 0) & ~reckoned & ~pinned
    labels = carry_labels(task.previous, flow, factor, window.y0, window.x0)
    expected = relabel(labels, ids[carried], numbers[carried])
    if task.standing is not None and pinned.any():
        labels = shrink_labels(task.standing[window.slices(factor)], factor)
        known = relabel(labels, ids[pinned], numbers[pinned])
        expected = np.where(known > 0, known, expected)
    if reckoned.any():
        places = tracks["centre"] + tracks["velocity"]
        paint_ellipses(expected, numbers[reckoned], places[reckoned], tracks["spread"][reckoned])
    return expected


def _among(tracks: Array, ids: Set[int]) -> Mask:
    return np.array([i in ids for i in tracks["id"].tolist()], bool)


def _margins(tracks: Array, narrow: bool) -> Array:
    at_rest = radii(tracks) / 2 + 4 if narrow else WIDEST_MARGIN
    nearby = at_rest + 2 * np.hypot(*tracks["velocity"].T)
    return np.where(tracks["area"] > 0, np.minimum(reach(tracks), nearby), reach(tracks))


def _boxes(tracks: Array, margins: Array | None = None) -> Array:
    half = 3 * np.sqrt(tracks["spread"][:, ::2]) + (0 if margins is None else margins[:, None])
    return np.hstack([tracks["centre"] - half, tracks["centre"] + half])


def _meet(boxes: Array, others: Array) -> Mask:
    """Which of `boxes` overlap any of the `others`."""
    apart = (boxes[:, None, :2] > others[:, 2:]) | (boxes[:, None, 2:] < others[:, :2])
    return np.asarray(np.any(~apart.any(axis=2), axis=1))
