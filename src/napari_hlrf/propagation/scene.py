"""One step inside one window: flow, then forest scores, then TV fusion, then identity."""

from dataclasses import dataclass

import cv2
import numpy as np

from napari_hlrf.propagation import fusion
from napari_hlrf.propagation.bodies import cut_into_bodies
from napari_hlrf.propagation.identity import Identities, Rules, identify
from napari_hlrf.propagation.motion import (
    Ground,
    Neighbour,
    camera_motion,
    ground_pixels,
    motion_evidence,
)
from napari_hlrf.propagation.school import Knowledge
from napari_hlrf.propagation.tracing import trace_bodies
from napari_hlrf.propagation.tracks import SHORT
from napari_hlrf.settings import Settings
from napari_hlrf.vision.regions import inner_distance
from napari_hlrf.vision.types import Array, Bytes, Floats

BAND, SEARCH = 0.4, 35
"""Pixels are scored within `BAND` radii of an object, and probed within `SEARCH` pixels."""
DEEP, FORESTS = 1.0, 0.8
"""The weights of the encoder and of the forests, where both are used."""
DEPTH_BLUR = 0.06


@dataclass(frozen=True)
class Scene:
    """What a window shows. Coordinates are the window's own."""

    frame: int
    look: Bytes
    carried_look: Bytes
    """The brightness that flow brings from the frame before."""
    fine_look: Bytes | None
    """For tracing borders."""
    planes: Bytes
    deep: Floats | None
    """(classes, Y, X): the log scores of the pretrained encoder."""
    neighbours: list[Neighbour]
    earlier: list[Ground]
    tracks: Array
    expected: Array
    """Where each track should be: its row plus 1."""


@dataclass(frozen=True)
class Reading:
    identities: Identities
    fused: fusion.Fused
    camera: Array
    """The homography to the frame before."""


def read_scene(scene: Scene, knowledge: Knowledge, settings: Settings, rules: Rules) -> Reading:
    appearance, tracks, expected = knowledge.appearance, scene.tracks, scene.expected
    radius = appearance.typical_radius
    carried = np.append(0, tracks["kind"]).astype(np.int32).take(expected)
    inside, distance = carried > 0, inner_distance(carried)
    complete = not knowledge.crowd and (tracks["area"] >= SHORT * tracks["usual"]).all()
    near = inside | (distance <= np.clip(BAND * radius, 3, 16))
    within = distance < SEARCH if complete and inside.any() and radius > 8 else None
    if scene.deep is not None:
        near |= scene.deep[1:].max(axis=0) > scene.deep[0]
    pixels = fusion.pixels_in_doubt(appearance, scene.planes, near, within)
    leaves = appearance.forest.leaves(scene.planes, pixels)
    gains = fusion.forest_gains(appearance, leaves, pixels, expected, tracks, scene.frame)

    if scene.deep is not None:
        gains = FORESTS * gains + DEEP * scene.deep.reshape(len(gains), -1)[:, pixels]

    camera, trust = np.eye(3), np.full(1, 0.5, np.float32)
    if knowledge.motion and len(pixels):
        ground = ground_pixels(distance, inside)
        camera = camera_motion(scene.neighbours[0].flow, ground)
        moving, trust = motion_evidence(
            scene.look, scene.neighbours, scene.earlier, camera, ground, inside, pixels
        )
        gains[0] -= np.float32(knowledge.motion) * moving
    # Forests that are too weak to draw outlines are too weak to be trusted far from any object.
    arrivals = (settings.divisions or knowledge.newcomers) and not knowledge.borders
    fusion.add_carried(gains, carried.ravel()[pixels], distance.ravel()[pixels], trust, arrivals)
    fused = fusion.fuse_kinds(gains, pixels, scene.look, settings.alpha, radius)

    if knowledge.borders and scene.fine_look is not None:
        belief = np.full(expected.shape, -1, np.float32)
        scores = appearance.scores(leaves)
        belief.ravel()[pixels] = scores[1:].sum(axis=0) - scores[0]
        bodies, shares = trace_bodies(
            knowledge.borders,
            scene.fine_look,
            fused.kinds,
            belief,
            expected,
            tracks,
            settings.divisions,
        )
        fused = fused._replace(shares=shares)
    else:
        depth = None
        if knowledge.crowd:
            depth = np.zeros(expected.shape, np.float32)
            depth.ravel()[pixels] = appearance.depths(leaves)
            depth = cv2.GaussianBlur(depth, (0, 0), max(DEPTH_BLUR * radius, 0.5))
        bodies = cut_into_bodies(fused.kinds, fused.evidence, depth, expected, tracks)
    areas = np.bincount(expected[inside], minlength=len(tracks) + 1)[1:]
    return Reading(identify(bodies, tracks, areas, rules), fused, camera)
