"""Ids for a foreground that is given frame by frame, where nobody has painted the objects."""

import zlib

import cv2
import numpy as np

from napari_hlrf.propagation.bodies import Bodies, Terrain, cut_into_bodies
from napari_hlrf.propagation.founding import found_herd
from napari_hlrf.propagation.identity import Rules, identify
from napari_hlrf.propagation.task import Verdict
from napari_hlrf.propagation.tracks import (
    SHORT,
    TRACK,
    advance,
    find_crowded,
    new_tracks,
    radii,
    still_sought,
)
from napari_hlrf.vision.flow import optical_flow
from napari_hlrf.vision.objects import find_objects, paint_ellipses, relabel, touching_pairs
from napari_hlrf.vision.regions import spread
from napari_hlrf.vision.resample import carry_labels
from napari_hlrf.vision.types import Array, Bytes, Floats, Mask
from napari_hlrf.vision.windows import windows_around

EVIDENCE = 8
"""The log odds that stand for the usual animal's contrast."""
ECHO = 0.6
"""A part with less than this share of its animal's contrast is its reflection or its shadow."""


class Herd:
    """Follows animals of about `area` pixels, each inside its own number of `wells`.

    With a `count`, well w holds the ids from (w − 1) × count + 1 to w × count, and no others.
    """

    def __init__(self, wells: Array, count: int | None, area: float) -> None:
        self._wells, self._count, self._area = wells, count, area
        self._tracks = np.zeros(0, TRACK)
        self._labels = np.zeros(wells.shape, np.int32)
        self._highest = 0

    @property
    def state(self) -> bytes:
        """All that the next step needs."""
        head = np.array([len(self._tracks), self._highest], "<u4")
        return zlib.compress(head.tobytes() + self._tracks.tobytes() + self._labels.tobytes(), 1)

    @state.setter
    def state(self, packed: bytes) -> None:
        data = zlib.decompress(packed)
        count, self._highest = np.frombuffer(data, "<u4", 2).tolist()
        self._tracks = np.frombuffer(data, TRACK, count, 8).copy()
        labels = np.frombuffer(data, np.int32, offset=8 + self._tracks.nbytes)
        self._labels = labels.reshape(self._wells.shape).copy()

    def step(
        self,
        greys: tuple[Bytes, Bytes],
        mask: Mask,
        strength: Floats,
        settled: Mask,
        lingering: Mask,
    ) -> tuple[Array, dict[int, Verdict]]:
        """Give ids to `mask`. `greys` are its picture and the one before.

        `strength` is about 1 on an animal. Nothing new begins on `settled` pixels, and what is
        `lingering` comes last for a place in the count.
        """
        before, ground = self._tracks, self._wells * mask
        if self._count and not len(before):
            rows = found_herd(ground, strength, lingering, self._count, self._area)
        else:
            expected = self._expected(*greys)
            areas = np.bincount(expected.ravel(), minlength=len(before) + 1)[1:]
            terrain = Terrain.of(np.minimum(cv2.blur(strength, (3, 3)), 1), expected, before)
            bodies = cut_into_bodies(ground, EVIDENCE * strength, terrain, expected, before)
            rows = identify(bodies, before, areas, Rules(self._area, crowd=True)).labels
            rows = _without_echoes(rows, bodies, len(before))
        rows, tracks, jumped = self._admit(rows, settled)

        seen, pairs = _sightings(rows, len(tracks)), touching_pairs(rows) - 1
        after = advance(tracks, seen, find_crowded(tracks, seen, pairs))
        self._labels = np.append(0, after["id"]).astype(np.int32).take(rows)
        self._tracks = after if self._count else after[still_sought(after)]
        verdicts = {
            int(track["id"]): _verdict(track, tracks[row], row in pairs, row in jumped)
            for row, track in enumerate(after)
            if track["missing"] <= 1
        }
        return self._labels, verdicts

    def _expected(self, now: Bytes, before: Bytes) -> Array:
        """The row of each track, plus 1, where flow carries it; or where its speed does."""
        tracks, rows = self._tracks, np.arange(1, len(self._tracks) + 1, dtype=np.int32)
        plain = ~tracks["coasting"]
        previous = relabel(self._labels, tracks["id"][plain], rows[plain])
        shown, expected = find_objects(previous), np.zeros_like(previous)
        margins = (radii(tracks) + 2 * np.hypot(*tracks["velocity"].T))[shown.ids - 1]
        height, width = now.shape
        for box in windows_around(shown.boxes + np.outer(margins, [-1, -1, 1, 1]), (height, width)):
            flow = optical_flow(box.crop(now), box.crop(before))
            expected[box.slices()] = carry_labels(previous, flow, 1, box.y0, box.x0)
        hidden = tracks[~plain]
        centres = hidden["centre"] + hidden["velocity"]
        paint_ellipses(expected, rows[~plain], centres, hidden["spread"])
        return expected

    def _admit(self, rows: Array, settled: Mask) -> tuple[Array, Array, set[int]]:
        """Make each new body a track, the heir of a track that has lost its animal, or nothing."""
        tracks, known, jumped = self._tracks.copy(), len(self._tracks), set[int]()
        if rows.max() <= known:
            return rows, tracks, jumped
        size = rows.max() + 1
        fresh = _sightings(rows, size - 1)
        fresh["kind"][rows[rows > 0] - 1] = self._wells[rows > 0]
        still = np.bincount(rows[settled], minlength=size)[1:] > 0.7 * fresh["area"]
        held, table = fresh["area"][:known].copy(), np.arange(size, dtype=np.int32)
        for row in known + np.argsort(-fresh["area"][known:], kind="stable"):
            body, table[row + 1] = fresh[row], 0
            if still[row] or not body["area"]:
                continue
            mates = np.flatnonzero(tracks["kind"] == body["kind"])
            if len(mates) != self._count:
                self._highest += 1
                first = (int(body["kind"]) - 1) * (self._count or 0) + 1
                body["id"] = first + len(mates) if self._count else self._highest
                tracks, held = np.append(tracks, body), np.append(held, body["area"])
                table[row + 1] = len(tracks)
                continue
            needy = mates[held[mates] < SHORT * min(body["area"], self._area)]
            if len(needy):
                gaps = np.hypot(*(tracks["centre"][needy] - body["centre"]).T)
                heir = needy[np.lexsort((gaps, held[needy] > 0))[0]]
                body["id"], held[heir] = tracks["id"][heir], body["area"]
                tracks[heir] = body
                table[table == heir + 1], table[row + 1] = 0, heir + 1
                jumped.add(int(heir))
        # What is left over goes to the animal that it touches.
        cost = np.ones(rows.shape, np.float32)
        return spread(table.take(rows), 0 * cost, cost, self._wells * (rows > 0))[0], tracks, jumped


def _sightings(rows: Array, count: int) -> Array:
    shapes, seen = find_objects(rows), np.zeros(count, TRACK)
    seen[shapes.ids - 1] = new_tracks(shapes)
    return seen


def _without_echoes(rows: Array, bodies: Bodies, known: int) -> Array:
    owners = np.zeros(len(bodies.evidence) + 1, int)
    owners[bodies.image[rows > 0]] = rows[rows > 0]
    solid = bodies.shapes.areas > 0.3 * np.bincount(rows.ravel())[owners[1:]]
    best = np.zeros(max(known, rows.max()) + 1)
    np.maximum.at(best, owners[1:], bodies.evidence * solid)
    return rows * np.append(False, bodies.evidence >= ECHO * best[owners[1:]]).take(bodies.image)


def _verdict(now: np.void, before: np.void, touches: bool, jumped: bool) -> Verdict:
    if not now["area"]:
        return Verdict(0.0, "it was lost")
    size = float(min(now["area"], before["usual"]) / max(now["area"], before["usual"]))
    return min(
        Verdict(size**0.8, "its size has changed"),
        Verdict(0.3 if jumped else 1.0, "it is back, away from where it was"),
        Verdict(0.4 if now["coasting"] else 0.8 if touches else 1.0, "it touches another object"),
    )
