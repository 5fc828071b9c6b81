"""What the border of an object looks like from the inside out, as the keyframes show it.

Where objects differ little from what lies between them, as in DIC or a confluent layer, no single
pixel tells its class. The profile across a whole outline still does.
"""

from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.linear_model import LogisticRegression

from napari_hlrf.propagation.optics import Optics
from napari_hlrf.propagation.task import Lesson
from napari_hlrf.vision.contours import POINTS, best_loops, normals, smooth, strips, trace_outlines
from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.objects import Objects, find_objects, relabel
from napari_hlrf.vision.types import Array, Bytes, Floats, Mask
from napari_hlrf.vision.windows import Window

TAPS = 17
"""Samples in the profile across an outline."""
REACH = 11
"""Steps along the normal that an outline may move in one round."""
STEPS_PER_RADIUS = 28
ROUNDS = 2
HARMONICS, KEEP = 6, 0.8
"""How each round smooths an outline before it moves."""
STIFFNESS, INERTIA = 0.25, 0.003
"""The cost of a step between neighbouring points, and of a step from the start, both squared."""
MOST_TAUGHT = 40
REGULARISER = 0.1
UNCHANGED = 0.9
"""The correlation with its keyframe from which an object keeps the shape that was drawn."""
CAP = 2.0
"""No one point of an outline counts for more log odds than this."""
TENSOR_BLUR, DIRECTION = 1.3, 2.0
REGION = 0.05
"""The weight of the forests' belief in what an outline encloses."""


class Drawn(NamedTuple):
    """The objects that the user vouches for on one keyframe."""

    look: Bytes
    labels: Array
    objects: Objects


def as_drawn(optics: Optics, lesson: Lesson, ids: Array, detail: int) -> Drawn:
    """The objects `ids` of a keyframe, at `detail` times the working resolution."""
    look = optics.fine_look(lesson.frame, optics.whole, detail)
    padded = Window(*(side * optics.factor for side in optics.whole))
    labels = relabel(padded.crop(lesson.load()[0]), ids, ids).view(np.int32)
    labels = cv2.resize(labels, look.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return Drawn(look, labels.view(np.uint32), find_objects(labels.view(np.uint32)))


def border_image(look: Bytes) -> Floats:
    """(Y, X, 4): brightness, and its structure tensor as roughness and direction."""
    grey = cv2.GaussianBlur((look[..., 0].astype(np.float32) - 128) / 64, (0, 0), 0.6)
    dx, dy = (cv2.Sobel(grey, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    xx, xy, yy = (
        cv2.GaussianBlur(product, (0, 0), TENSOR_BLUR) for product in (dx * dx, dx * dy, dy * dy)
    )
    energy = xx + yy + np.float32(0.1)
    planes = [
        grey,
        np.float32(0.5) * np.log(energy),
        DIRECTION * (xx - yy) / energy,
        DIRECTION * 2 * xy / energy,
    ]
    return np.asarray(cv2.merge(planes), np.float32)


def _profiles(image: Floats, outlines: Array, steps: Array) -> tuple[Floats, Array]:
    """(outlines, POINTS, 3, offsets): brightness, roughness, and lines along the outline.

    Also gives which of the places within `REACH` lie inside the image.
    """
    samples = strips(image, outlines, steps, REACH + TAPS // 2)
    twice = (steps / np.abs(steps).clip(1e-9)).astype(np.complex64)[..., None] ** 2
    samples[:, :, 2] = samples[:, :, 2] * twice.real + samples[:, :, 3] * twice.imag
    return samples[:, :, :3], _inside(outlines, steps, *image.shape[:2])


@kernel
def _inside(outlines: Array, steps: Array, height: int, width: int) -> Array:
    inside = np.empty((len(outlines), POINTS, 2 * REACH + 1), np.bool_)
    for n in range(len(outlines)):
        for p in range(POINTS):
            for k in range(2 * REACH + 1):
                place = outlines[n, p] + steps[n, p] * (k - REACH)
                inside[n, p, k] = (1 < place.real < width - 2) & (1 < place.imag < height - 2)
    return inside


class Borders:
    def __init__(self, optics: Optics, lessons: Mapping[Lesson, Array], radius: float) -> None:
        """Learn from these ids of each lesson. `radius` is at the working resolution."""
        # A profile is best sampled about once a pixel.
        self.detail = 2 if optics.factor > 1 and radius < 0.75 * STEPS_PER_RADIUS else 1
        self.radius = radius = radius * self.detail
        keyframes = [as_drawn(optics, *taught, self.detail) for taught in lessons.items()]
        self._drawn = {
            i: (drawn, row)
            for drawn in keyframes
            for row, i in enumerate(drawn.objects.ids.tolist())
        }
        self._step = max(radius / STEPS_PER_RADIUS, 0.5)
        offsets, profiles, truths = np.abs(np.arange(-REACH, REACH + 1)), [], []
        # A lone correction is an odd case, and teaches less about borders than it spoils.
        most = max(len(drawn.objects.ids) for drawn in keyframes)
        typical = [drawn for drawn in keyframes if 2 * len(drawn.objects.ids) > most]
        for look, labels, objects in typical:
            taught = Objects(*(column[: MOST_TAUGHT // len(typical) + 1] for column in objects))
            outlines = smooth(trace_outlines(labels, taught), 12)
            steps = self._step * normals(smooth(outlines, 5))
            samples, inside = _profiles(border_image(look), outlines, steps)
            usable = inside & inside[..., [REACH]] & (offsets != 1)
            windows = sliding_window_view(samples, TAPS, axis=3).swapaxes(2, 3)[usable]
            profiles.append(windows.reshape(-1, 3 * TAPS))
            truths.append(np.broadcast_to(offsets == 0, usable.shape)[usable])
        model = LogisticRegression(
            C=REGULARISER, class_weight="balanced", solver="newton-cholesky", tol=1e-2
        )
        model.fit(np.concatenate(profiles), np.concatenate(truths))
        # One matrix slides the profile over every offset.
        profile = np.zeros((3, 2 * REACH + TAPS, 2 * REACH + 1), np.float32)
        for offset in range(2 * REACH + 1):
            profile[:, offset : offset + TAPS, offset] = model.coef_.reshape(3, TAPS)
        self._profile = profile.reshape(-1, 2 * REACH + 1)
        self._bias = np.float32(model.intercept_[0])

    def unchanged(self, look: Bytes, carried: Objects, ids: Array) -> tuple[Array, Mask]:
        """The `carried` objects that still look as they did when drawn, in their drawn shapes.

        Gives an image of them, numbered from 1, and which they are. An outline that follows
        nothing in the image, such as a rough circle, cannot be found in any other way.
        """
        image, kept = np.zeros(look.shape[:2], np.int32), np.zeros(len(ids), bool)
        for n, i in enumerate(ids.tolist()):
            if i not in self._drawn:
                continue
            drawn, row = self._drawn[i]
            reach = int(drawn.objects.radii[row] / 4) + 2
            margin = reach * np.array([-1, -1, 1, 1])
            box = Window(*(drawn.objects.boxes[row] + margin).tolist())
            shift = np.round(carried.centres[n] - drawn.objects.centres[row]).astype(int)
            around = Window(*(box.moved(*shift) + margin).tolist())
            match = cv2.matchTemplate(around.crop(look), box.crop(drawn.look), cv2.TM_CCOEFF_NORMED)
            if match.max() > UNCHANGED:
                place = np.argwhere(box.crop(drawn.labels) == i) + around.origin
                place += np.unravel_index(match.argmax(), match.shape)
                ys, xs = place[Window(0, 0, *look.shape[:2]).holds(place)].T
                free = image[ys, xs] == 0
                kept[n] = free.any()
                image[ys[free], xs[free]] = kept.sum()
        return image, kept

    def snap(self, image: Floats, belief: Floats, outlines: Array) -> tuple[Array, Array]:
        """Move `outlines` to the borders of a `border_image`. Also gives their mean log odds."""
        offsets = np.arange(-REACH, REACH + 1, dtype=np.float32)
        for _ in range(ROUNDS):
            outlines = smooth(outlines, HARMONICS, KEEP)
            steps = self._step * normals(outlines)
            samples, inside = _profiles(image, outlines, steps)
            # One small product for each outline: a large one would set BLAS's threads spinning.
            products = samples.reshape(*outlines.shape, -1) @ self._profile
            scores = (products + self._bias) * inside
            enclosed = strips(belief[..., None], outlines, steps, REACH)[:, :, 0].cumsum(axis=2)
            chosen = best_loops(
                scores + np.float32(REGION) * enclosed - np.float32(INERTIA) * offsets**2, STIFFNESS
            )[..., None]
            outlines = outlines + steps * offsets[chosen[..., 0]]
        seen = np.take_along_axis(inside, chosen, 2).sum(axis=(1, 2))
        total = np.take_along_axis(scores.clip(-2, CAP), chosen, 2).sum(axis=(1, 2))
        return smooth(outlines, 12), total / np.maximum(seen, 0.75 * POINTS)
