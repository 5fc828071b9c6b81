"""One object from a guess: forests learn its look, TV draws its outline, and clicks correct it."""

from typing import NamedTuple

import cv2
import numpy as np

from napari_hlrf.seeding.view import View
from napari_hlrf.vision.forest import Forest, vote
from napari_hlrf.vision.regions import inner_distance, parts_with
from napari_hlrf.vision.tv import fuse
from napari_hlrf.vision.types import Array, Bytes, Floats, Mask

SURE = np.float32(50)
"""A gain that nothing outweighs."""
MOST_CLICKS = 20
"""More points than this are a stroke, and are answered together."""
SMOOTHNESS, MEMORY, FLOOR = 4.0, 0.3, 0.05
CLICK, REACH, ATTENTION = 6.0, 1.5, 5.0
"""A click's log odds, its reach in depths of the error, and its extra weight for the forest."""


class Habits(NamedTuple):
    """Grey images mostly show compact cells, and colour ones things of any shape."""

    pixels: int
    """The size of a view."""
    look: float
    """The weight of the forest,"""
    depth: int
    """the depth of its trees,"""
    balance: float
    """and how far it takes object and ground to be equally likely."""
    shape: float
    """The weight of the ellipse in a box,"""
    apart: float
    """of the edges between a pixel and the outside of the box,"""
    bias: float
    """and the log odds that a pixel in the box is the object's."""
    stray: float
    """The share of the largest part that a loose part needs."""
    compact: bool
    """Whether a click changes only what is joined to it, and the outline needs no finer pass."""


COLOUR = Habits(32_000, 1.5, 9, 0.5, 1.0, 1.0, -0.5, 0.02, compact=False)
GREY = Habits(16_000, 1.0, 6, 1.0, 1.5, 0.5, 0.0, 0.1, compact=True)


def habits_for(colour: bool) -> Habits:
    return COLOUR if colour else GREY


def learn_look(planes: Bytes, shares: Floats, weights: Array, habits: Habits) -> Floats:
    """The log odds that each pixel is the object's, by a forest that learns from its `shares`."""
    random, flat = np.random.default_rng(0), planes.reshape(len(planes), -1)
    running = np.cumsum(weights, dtype=float)
    drawn = np.searchsorted(running, np.linspace(0, running[-1], 4002)[1:-1])
    taught = shares.ravel()[drawn]
    classes = random.random(len(drawn)) < taught
    forest = Forest.grow(flat[:, drawn].T, classes, trees=5, depth=habits.depth, bag=1000)
    leaves = forest.leaves(planes)
    counts = forest.tally(leaves[drawn], np.column_stack([taught, 1 - taught]).astype(np.float32))
    counts *= (len(drawn) / 2 / (counts.sum(axis=0) / len(forest.nodes) + 1)) ** habits.balance
    belief = vote(leaves, (counts[:, :1] + 1) / (counts.sum(axis=1, keepdims=True) + 2))
    odds = (belief + FLOOR) / (1 - belief + FLOOR)
    return np.asarray(np.log(odds).reshape(shares.shape), np.float32)


class Cut:
    """An object in a view. `prior` is the log odds of each pixel before its look is known."""

    def __init__(self, view: View, prior: Array, guess: Array) -> None:
        self.view, self.prior, self.guess, self.shares = view, prior, guess, guess
        self.habits = habits_for(view.frame.colour)
        self.attention: Array = np.ones(view.shape, np.float32)
        radius = np.sqrt(guess.sum() / np.pi)
        # Smoothing that suits a large object would wipe out a small one.
        strength = np.float32(SMOOTHNESS * min(radius / 30, 1.5))
        self._outline_cost: Array = strength * (0.1 + 1 / (1 + view.edges**2))

    @property
    def mask(self) -> Mask:
        return self.shares > 0.5

    def settle(self, rounds: int = 2, planes: Bytes | None = None) -> None:
        """Learn the look from the outline so far, and draw the outline anew."""
        seen = self.view.planes if planes is None else planes
        for _ in range(rounds):
            taught = self.shares + MEMORY * (self.guess - self.shares)
            look = learn_look(seen, taught, self.attention, self.habits)
            self._look = self.habits.look * look
            self.draw()

    def draw(self) -> None:
        gain = self.prior + self._look
        gains, cost = np.stack([np.zeros_like(gain), gain]), self._outline_cost
        self.shares = fuse(gains, cost, np.full_like(cost, 0.5), iterations=40)[1]

    def tidy(self, marks: Mask) -> None:
        """Drop the small parts that hold none of the `marks`."""
        self.shares = self.shares * grown(parts_with(self.mask, marks, self.habits.stray))

    def obey(self, inside: Array, outside: Array) -> None:
        """Change the outline until it has the frame's (N, 2) clicks on their sides.

        They are answered in their order, so that a new click builds on what the user saw.
        """
        places = [self.view.places(points) for points in (outside, inside)]
        one_by_one = len(inside) + len(outside) <= MOST_CLICKS
        for _ in range(min(len(inside) + len(outside) + 1, MOST_CLICKS) if one_by_one else 3):
            mask = self.mask
            depth = inner_distance(mask.astype(np.int32)).ravel()
            wrong = [pixels[mask.ravel()[pixels] != side] for side, pixels in enumerate(places)]
            turns = [(pixels, side) for side, pixels in enumerate(wrong) if len(pixels)]
            if not turns:
                return
            if one_by_one:
                pixels, side = max(turns, key=lambda turn: depth[turn[0][0]])
                turns = [(pixels[:1], side)]
            for pixels, side in turns:
                clicks = np.zeros(mask.shape, bool)
                clicks.ravel()[pixels] = True
                self._pull(clicks, side, float(depth[pixels].max()))

    def _pull(self, clicks: Mask, side: int, depth: float) -> None:
        """A click far from the outline means a large error, so it reaches far, up to the edges."""
        before, sign = self.shares, 2 * side - 1
        distance = self.view.distance(clicks, (1 + self.view.edges) / 2)
        reach = REACH * min(depth, np.sqrt(self.guess.sum() / np.pi)) + 3
        pull = np.exp(-((distance / reach) ** 2)).astype(np.float32)
        self.prior = self.prior + before - 0.5 + np.float32(CLICK * sign) * pull
        self.prior[clicks] = sign * SURE
        self.shares = before + pull * (side - before)
        self.guess = self.guess + pull * (side - self.guess)
        self.attention = self.attention + ATTENTION * pull
        self.settle(1)
        # A click that adds takes nothing away.
        moved = sign * (self.shares - before) > 0.05
        if self.habits.compact:
            moved &= grown(parts_with((self.mask == side) & ((before > 0.5) != side), clicks))
        self.shares = np.where(moved, self.shares, before)


def grown(mask: Mask) -> Mask:
    """`mask`, a pixel wider."""
    return np.asarray(cv2.dilate(mask.view(np.uint8), np.ones((3, 3), np.uint8)) > 0)


def bounds(mask: Array) -> Array:
    """The (y0, x0, y1, x1) of a mask."""
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8, copy=False))
    return np.array([y, x, y + height, x + width])
