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


class Weights(NamedTuple):
    look: float = 1.0
    floor: float = 0.05
    depth: float = 6
    trees: float = 5
    rounds: float = 2
    memory: float = 0.3
    smooth: float = 4.0
    edge: float = 1.0
    flat: float = 0.1
    shape: float = 1.5
    rim: float = 0.9
    apart: float = 0.5
    bias: float = 0.0
    margin: float = 0.2
    click: float = 6.0
    reach: float = 1.5
    barrier: float = 1.0
    reach_out: float = 1.5
    power: float = 2.0
    cap: float = 1.0
    local: float = 1.0
    dead: float = 0.7
    slope: float = 3.0
    first: float = 2.0
    blur: float = 0.8
    stiff: float = 0.5
    gap: float = 0.2
    slack: float = 0.0
    nplanes: float = 99
    novel: float = 0.0
    far: float = 1.0
    fine: float = 0.0
    ledge: float = 0.0
    balance: float = 1.0
    lapart: float = 0.0
    dnovel: float = 0.0
    dmid: float = 0.0
    erode: float = 0.7
    dground: float = 0.1
    snap: float = 10
    hold: float = 3
    ssm: float = 1
    slook: float = 1
    srounds: float = 2
    least: float = 3.0
    teach: float = 5.0
    keep: float = 0.5
    stray: float = 0.1
    tight: float = 0.5
    pixels: float = 16000
    iters: float = 40


COLOUR, GREY = Weights(), Weights()


def weights_for(colour: bool) -> Weights:
    return COLOUR if colour else GREY


def learn_look(planes: Bytes, shares: Floats, weights: Floats, w: Weights) -> Floats:
    """The log odds that each pixel is the object's, by a forest that learns from its `shares`."""
    random, flat = np.random.default_rng(0), planes.reshape(len(planes), -1)
    running = np.cumsum(weights, dtype=float)
    drawn = np.searchsorted(running, np.linspace(0, running[-1], 4002)[1:-1])
    taught = shares.ravel()[drawn]
    forest = Forest.grow(
        flat[:, drawn].T,
        random.random(len(drawn)) < taught,
        trees=int(w.trees),
        depth=int(w.depth),
        bag=1000,
    )
    leaves = forest.leaves(planes)
    counts = forest.tally(leaves[drawn], np.column_stack([taught, 1 - taught]).astype(np.float32))
    counts *= (len(drawn) / 2 / (counts.sum(axis=0) / len(forest.nodes) + 1)) ** w.balance
    belief = vote(leaves, (counts[:, :1] + 1) / (counts.sum(axis=1, keepdims=True) + 2))
    odds = (belief + w.floor) / (1 - belief + w.floor)
    return np.asarray(np.log(odds).reshape(shares.shape), np.float32)


class Cut:
    """An object in a view. `prior` is the log odds of each pixel before its look is known."""

    def __init__(self, view: View, prior: Floats, guess: Floats) -> None:
        self.view, self.prior, self.guess, self.shares = view, prior, guess, guess
        self.w = w = weights_for(view.frame.colour)
        self._attention = np.ones(view.shape, np.float32)
        radius = np.sqrt(guess.sum() / np.pi)
        # Smoothing that suits a large object would wipe out a small one.
        self._outline_cost = np.float32(w.smooth * min(radius / 30, 1.5)) * (
            w.flat + 1 / (1 + (view.edges / w.edge) ** 2)
        )

    @property
    def mask(self) -> Mask:
        return self.shares > 0.5

    def settle(self, rounds: int) -> None:
        """Learn the look from the outline so far, and draw the outline anew."""
        for _ in range(rounds):
            taught = self.shares + self.w.memory * (self.guess - self.shares)
            self._look = self.w.look * learn_look(
                self.view.filters, taught, self._attention, self.w
            )
            self.draw()

    def draw(self, bonus: Floats | float = 0) -> None:
        gain = self.prior + self._look + bonus
        gains = np.stack([np.zeros_like(gain), gain])
        stiffness = np.full_like(self._outline_cost, self.w.stiff)
        cost = self._outline_cost
        if self.w.ledge:
            cost = cost / (
                1
                + self.w.ledge
                * np.hypot(*np.gradient(cv2.GaussianBlur(self._look / self.w.look, (0, 0), 0.8)))
            )
        self.shares = fuse(gains, cost, stiffness, iterations=int(self.w.iters))[1]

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
        w, before, sign = self.w, self.shares, 2 * side - 1
        distance = self.view.distance(clicks, (1 + w.barrier * self.view.edges) / (1 + w.barrier))
        depth = min(depth, w.cap * np.sqrt(self.guess.sum() / np.pi))
        reach = (w.reach if side else w.reach_out) * depth + w.least
        pull = np.exp(-((distance / reach) ** w.power)).astype(np.float32)
        self.prior = self.prior + w.keep * (2 * before - 1) + np.float32(w.click * sign) * pull
        self.prior[clicks] = sign * SURE
        self.shares = before + pull * (side - before)
        self.guess = self.guess + pull * (side - self.guess)
        self._attention = self._attention + w.teach * pull
        self.settle(1)
        # A click that adds takes nothing away, and changes nothing that it is not joined to.
        moved = sign * (self.shares - before) > 0.05
        if w.local > 0.5:
            moved &= grown(parts_with((self.mask == side) & ((before > 0.5) != side), clicks))
        self.shares = np.where(moved, self.shares, before)


def grown(mask: Mask) -> Mask:
    """`mask`, a pixel wider."""
    return cv2.dilate(mask.view(np.uint8), np.ones((3, 3), np.uint8)) > 0


def bounds(mask: Array) -> Array:
    """The (y0, x0, y1, x1) of a mask."""
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8, copy=False))
    return np.array([y, x, y + height, x + width])
