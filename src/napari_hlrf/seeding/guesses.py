"""What a box, a rough outline or an existing mask says about an object, as a first cut."""

import numpy as np
from scipy.special import expit

from napari_hlrf.seeding.cut import SURE, Cut, bounds, habits_for
from napari_hlrf.seeding.view import Frame, View
from napari_hlrf.vision.regions import inner_distance
from napari_hlrf.vision.types import Array, Floats, Mask
from napari_hlrf.vision.windows import Window

OPEN_SIDE = 0.7
"""An object may go on past the frame's edge, so it fills that side of its box further."""
SLACK = 0.2
"""How far a rough outline is taken to be off, in the object's radii."""
HOLD = 3.0
"""The log odds that a mask is right where no click says otherwise."""
DOUBTED = 0.02
"""The weight, for the first forest, of the pixels within the slack."""
NOVELTY = 2.0
"""The weight of what the encoder finds unlike the surroundings of a box."""


def in_box(frame: Frame, box: Window) -> Cut:
    """The object that fills `box`, and differs from what is around it."""
    habits = habits_for(frame.colour)
    window = frame.around(box, 0.2 * np.sqrt(box.area) + 4)
    offsets = []
    for axis in range(2):
        low, high = box[axis], box[axis + 2]
        offset = (2 * np.arange(window[axis], window[axis + 2]) + 1 - low - high) / (high - low)
        at_edge = np.where(offset < 0, low == 0, high == frame.shape[axis])
        offsets.append(np.where(at_edge, OPEN_SIDE * offset, offset).astype(np.float32))
    radius = np.hypot(offsets[0][:, None], offsets[1])
    view = View(frame, window, habits.pixels, radius < 0.8)
    boxed = np.zeros(window.shape, bool)
    boxed[box.moved(-window.y0, -window.x0).slices()] = True
    within, radius = view.resampled(boxed) > 0.25, view.resampled(radius)

    prior = habits.shape * np.tanh(3 * (0.9 - radius))
    if not within.all():
        # Ground is joined to what lies outside the box by a way that crosses no edge.
        apart = view.distance(~within, np.maximum(view.edges - 0.7, 0.02))
        prior += habits.apart * np.log((apart + 0.5) / (np.median(apart[within]) + 0.5)).clip(-3, 1)
        if frame.encoder:
            prior += NOVELTY * view.novelty(within).clip(-0.5, 0.4)
    prior = np.where(within, prior + habits.bias, -SURE).astype(np.float32)
    cut = Cut(view, prior, expit(2 * prior))
    cut.settle()
    # Nobody draws a box much wider than the object.
    wanted = bounds(within)
    for _ in range(4):
        cut.tidy(np.zeros_like(within))
        gaps = np.abs(bounds(cut.mask) - wanted) / np.tile(wanted[2:] - wanted[:2], 2)
        if cut.mask.any() and gaps.max() < 0.2:
            break
        cut.prior += 0.5
        cut.draw()
    return cut


def near_outline(
    frame: Frame, rough: Mask, clicks: Array, slack: float = SLACK, size: float = 1.5
) -> Cut:
    """The object whose outline is within about `slack` radii of that of `rough`."""
    view, shares, depth = _view_of(frame, rough, clicks, size)
    # Within the slack the outline is a hint, and past it a law.
    prior = np.tanh(2 * depth / slack) + (depth / (3 * slack)) ** 3
    cut = Cut(view, habits_for(frame.colour).look * prior, expit(10 * depth))
    # The forest would learn a rough outline by heart.
    cut.attention[np.abs(depth) < slack] = DOUBTED
    cut.settle(1, view.sharp_planes)
    cut.guess = cut.shares
    cut.attention[:] = 1
    cut.settle(1)
    if not cut.mask.any():
        cut.shares = shares
    return cut


def as_drawn(frame: Frame, mask: Mask, clicks: Array) -> Cut:
    """`mask` as it is, ready for `clicks` to correct it."""
    view, shares, depth = _view_of(frame, mask, clicks)
    return Cut(view, HOLD * np.tanh(3 * depth), shares)


def _view_of(
    frame: Frame, mask: Mask, clicks: Array, size: float = 1.5
) -> tuple[View, Floats, Array]:
    """A view of `mask` and `clicks`, the mask in it, and the signed depth inside it in radii."""
    corners = np.vstack([bounds(mask).reshape(2, 2), clicks, clicks + 1])
    box = Window(*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())
    window = frame.around(box, 0.35 * np.sqrt(box.area) + 4)
    part = mask[window.slices()]
    view = View(frame, window, size * habits_for(frame.colour).pixels, part)
    shares = view.resampled(part)
    inside = shares >= 0.5 * shares.max()
    distance = inner_distance(inside.astype(np.int32)) - np.float32(0.5)
    radius = np.float32(np.sqrt(inside.sum() / np.pi))
    return view, shares, np.where(inside, distance, -distance) / radius
