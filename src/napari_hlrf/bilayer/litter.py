"""Tell a lasting change of the scene, such as moved bedding, from an animal that rests."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from napari_hlrf.vision.regions import split_at_waists
from napari_hlrf.vision.types import Array, Bytes

LINGER = 2
"""What is unchanged after this many samples lies still."""
UNCHANGED, ALIKE = 0.25, 0.4
"""Differences of colour, as shares of the contrast with the background."""
SPECK = 0.05
"""Of a roaming piece's area. No animal is made of anything smaller."""


class Piece(NamedTuple):
    """Connected foreground on one sample."""

    well: int
    pixels: Array
    colours: Array
    """(3, pixels)"""
    contrast: float

    @property
    def area(self) -> int:
        return len(self.pixels)

    def is_in(self, picture: Bytes) -> bool:
        return bool(self._change(picture).mean() < UNCHANGED)

    def shown_in(self, picture: Bytes) -> Array:
        """Its pixels that nothing covers in `picture`."""
        return self.pixels[self._change(picture) < ALIKE]

    def _change(self, picture: Bytes) -> Array:
        seen = picture.reshape(3, -1)[:, self.pixels].astype(np.float32)
        return np.sqrt(np.mean((seen - self.colours) ** 2, axis=0)) / self.contrast


def find_pieces(ground: Array, picture: Bytes, gap: Bytes) -> list[Piece]:
    """`ground` is the number of the well on the foreground, and `gap` the contrast."""
    numbers = split_at_waists(ground, gap.astype(np.float32), 0.0).ravel()
    colours, gaps = picture.reshape(3, -1), gap.ravel()
    return [
        Piece(int(ground.flat[at[0]]), at, colours[:, at], max(float(np.median(gaps[at])), 1))
        for (at,) in ndimage.value_indices(numbers, ignore_value=0).values()
    ]


def find_litter(pieces: Sequence[list[Piece]], pictures: Sequence[Bytes]) -> list[list[Piece]]:
    """For each sample: what lies still, looks like nothing that roams, and is missed by no herd."""

    def stays(piece: Piece, i: int, lag: int) -> bool:
        return any(piece.is_in(pictures[j]) for j in (i - lag, i + lag) if 0 <= j < len(pictures))

    roamers = [p for i, some in enumerate(pieces) for p in some if not stays(p, i, 1)]
    usual = weighted_median(*[[piece.area for piece in roamers]] * 2)
    roamers = [piece for piece in roamers if piece.area >= 0.3 * usual]
    if len(roamers) < 2:
        return [[] for _ in pieces]
    looks = np.array([np.median(piece.colours, axis=1) for piece in roamers])
    leeway = ALIKE * np.array([piece.contrast for piece in roamers])

    def could_roam(piece: Piece) -> bool:
        gaps = np.sqrt(np.mean((looks - np.median(piece.colours, axis=1)) ** 2, axis=1))
        return bool(np.count_nonzero(gaps < leeway) >= 2)

    odd: list[list[Piece]] = [[] for _ in pieces]
    herds = np.zeros((1 + max(p.well for some in pieces for p in some), len(pieces)))
    counted = np.zeros((len(pieces), pictures[0][0].size), bool)
    for i, some in enumerate(pieces):
        for piece in (piece for piece in some if piece.area > SPECK * usual):
            if stays(piece, i, LINGER) and not could_roam(piece):
                odd[i].append(piece)
            else:
                herds[piece.well, i] += piece.area
                counted[i, piece.pixels] = True

    def is_missed(piece: Piece) -> bool:
        """An animal that is not here is elsewhere, so then the rest of its well holds more."""
        here = np.array([piece.is_in(picture) for picture in pictures])
        if here.all():
            return True
        rest = herds[piece.well] - here * counted[:, piece.pixels].sum(axis=1)
        away, there = np.quantile(rest[~here], 0.8), np.quantile(rest[here], 0.8)
        return bool(away - there > 0.5 * max(piece.area, 0.5 * usual))

    return [[piece for piece in some if not is_missed(piece)] for some in odd]


def weighted_median(values: Sequence[float], weights: Sequence[float]) -> float:
    """1 if there are no values."""
    if not len(values):
        return 1.0
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
