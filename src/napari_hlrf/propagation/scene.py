"""One step inside one window: flow, then forest scores, then TV fusion, then identity."""

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from napari_hlrf.propagation import fusion
from napari_hlrf.propagation.appearance import Appearance
from napari_hlrf.propagation.bodies import Terrain, cut_into_bodies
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
from napari_hlrf.propagation.tracks import are_whole
from napari_hlrf.settings import Settings
from napari_hlrf.vision.regions import inner_distance
from napari_hlrf.vision.threads import begin
from napari_hlrf.vision.types import Array, Bytes, Floats, Mask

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
    before: Neighbour
    fine_look: Bytes | None
    """For tracing borders."""
    planes: Bytes
    deep: Floats | None
    """(classes, Y, X): the log scores of the pretrained encoder."""
    after: list[Neighbour]
    """The next frame, if there is one and motion counts."""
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
    complete = not knowledge.crowd and are_whole(tracks)
    near = inside | (distance <= np.clip(BAND * radius, 3, 16))
    within = distance < SEARCH if complete and inside.any() and radius > 8 else None
    if scene.deep is not None:
        near |= scene.deep[1:].max(axis=0) > scene.deep[0]
    pixels = fusion.pixels_in_doubt(appearance, scene.planes, near, within)
    motion = None
    if knowledge.motion and len(pixels):
        # The next frame's two flows keep a second core busy.
        motion = begin(partial(_read_motion, scene, distance, inside, pixels), busy=2)
    leaves = appearance.forest.leaves(scene.planes, pixels)
    gains = fusion.forest_gains(appearance, leaves, pixels, expected, tracks, scene.frame)

    if scene.deep is not None:
        gains = FORESTS * gains + DEEP * scene.deep.reshape(len(gains), -1)[:, pixels]

    camera, trust = np.eye(3), np.full(1, 0.5, np.float32)
    if motion:
        camera, moving, trust = motion()
        gains[0] -= np.float32(knowledge.motion) * moving
    # Forests that are too weak to draw outlines are too weak to be trusted far from any object.
    arrivals = (settings.divisions or knowledge.newcomers) and not knowledge.borders
    fusion.add_carried(gains, carried.ravel()[pixels], distance.ravel()[pixels], trust, arrivals)
    seams = knowledge.crowd and not knowledge.borders
    terrain = (
        begin(partial(_read_terrain, scene, appearance, leaves, pixels)) if seams else lambda: None
    )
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
        bodies = cut_into_bodies(fused.kinds, fused.evidence, terrain(), expected, tracks)
    areas = np.bincount(expected[inside], minlength=len(tracks) + 1)[1:]
    return Reading(identify(bodies, tracks, areas, rules), fused, camera)


def _read_motion(
    scene: Scene, distance: Floats, inside: Mask, pixels: Array
) -> tuple[Array, Floats, Floats]:
    """The camera's homography, and the `motion_evidence` at `pixels`."""
    ground, around = ground_pixels(distance, inside), [scene.before, *scene.after]
    camera = camera_motion(scene.before.flow, ground)
    return camera, *motion_evidence(
        scene.look, around, scene.earlier, camera, ground, inside, pixels
    )


def _read_terrain(scene: Scene, appearance: Appearance, leaves: Array, pixels: Array) -> Terrain:
    depth = np.zeros(scene.expected.shape, np.float32)
    depth.ravel()[pixels] = appearance.depths(leaves)
    depth = cv2.GaussianBlur(depth, (0, 0), max(DEPTH_BLUR * appearance.typical_radius, 0.5))
    return Terrain.of(depth, scene.expected, scene.tracks)
