"""One object from a guess: forests learn its look, TV draws its outline, and clicks correct it."""

from typing import NamedTuple

import cv2
import numpy as np

from napari_hlrf.seeding.view import View
from napari_hlrf.vision.forest import Forest, vote
from napari_hlrf.vision.regions import inner_distance
from napari_hlrf.vision.tv import fuse
from napari_hlrf.vision.types import Array, Bytes, Floats, Mask

SURE = np.float32(50)
"""A gain that nothing outweighs."""
ONE_BY_ONE = 5
"""So many clicks are answered in turn, and the rest together."""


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
        flat[:, drawn].T, random.random(len(drawn)) < taught, trees=int(w.trees), depth=int(w.depth), bag=1000
    )
    leaves = forest.leaves(planes)
    counts = forest.tally(leaves[drawn], np.column_stack([taught, 1 - taught]).astype(np.float32))
    counts *= len(drawn) / 2 / (counts.sum(axis=0) / len(forest.nodes) + 1)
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
            self._look = self.w.look * learn_look(self.view.planes, taught, self._attention, self.w)
            self.draw()

    def draw(self, bonus: Floats | float = 0) -> None:
        gain = self.prior + self._look + bonus
        gains = np.stack([np.zeros_like(gain), gain])
        stiffness = np.full_like(self._outline_cost, 0.5)
        self.shares = fuse(gains, self._outline_cost, stiffness, iterations=int(self.w.iters))[1]

    def obey(self, inside: Mask, outside: Mask) -> None:
        """Change the outline until it has the clicks on their sides, the worst miss first."""
        for turn in range(ONE_BY_ONE + 1):
            wrong = np.where(self.mask, outside & ~inside, inside)
            if not wrong.any():
                return
            depth = inner_distance(self.mask.astype(np.int32)) * wrong
            if turn < ONE_BY_ONE and wrong.sum() <= ONE_BY_ONE:
                wrong = depth == depth.max()
            self.prior = self.prior + self.w.keep * (2 * self.shares - 1)
            for clicks, side in ((wrong & inside, 1), (wrong & ~inside, 0)):
                if clicks.any():
                    self._pull(clicks, side, float(depth[clicks].max()))
            self.prior[outside], self.prior[inside] = -SURE, SURE
            self.settle(1)

    def _pull(self, clicks: Mask, side: int, depth: float) -> None:
        """A click far from the outline means a large error, so it reaches far, up to the edges."""
        w = self.w
        distance = self.view.distance(clicks, (1 + w.barrier * self.view.edges) / (1 + w.barrier))
        depth = min(depth, np.sqrt(self.guess.sum() / np.pi))
        pull = np.exp(-((distance / (w.reach * depth + w.least)) ** 2))
        self.prior = self.prior + np.float32(w.click * (2 * side - 1)) * pull
        self.shares = self.shares + pull * (side - self.shares)
        self.guess = self.guess + pull * (side - self.guess)
        self._attention = self._attention + w.teach * pull


def parts_with(mask: Mask, marks: Mask, share: float = np.inf) -> Mask:
    """The connected parts of `mask` that hold a mark, or are `share` of the largest in size."""
    count, parts = cv2.connectedComponents(mask.astype(np.uint8))
    areas = np.bincount(parts[mask], minlength=count)
    kept = areas >= share * max(areas.max(), 1)
    kept[parts[marks & mask]] = True
    return np.asarray(kept[parts] & mask)


def bounds(mask: Array) -> Array:
    """The (y0, x0, y1, x1) of a mask."""
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8, copy=False))
    return np.array([y, x, y + height, x + width])
