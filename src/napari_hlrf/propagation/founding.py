"""The first labels of a known number of animals, some of which may lie in one heap."""

import warnings

import numpy as np
from scipy import ndimage

from napari_hlrf.propagation.identity import NEWCOMER
from napari_hlrf.propagation.tracks import SHORT
from napari_hlrf.vision.regions import inner_distance, split_at_waists
from napari_hlrf.vision.types import Array, Floats, Mask

LINGERING = 0.25
"""What a pixel that stays in place counts for, where there are more candidates than animals."""


def found_herd(ground: Array, strength: Floats, lingering: Mask, count: int, area: float) -> Array:
    """Number at most `count` animals on each value of `ground`, from 1."""
    heaps = split_at_waists(ground, strength, 0.0)
    places = list(ndimage.value_indices(heaps, ignore_value=0).values())
    wells = np.array([ground[at][0] for at in places])
    areas = np.array([len(at[0]) for at in places])
    merits = np.array([strength[at] @ np.where(lingering[at], LINGERING, 1) for at in places])
    seats = np.zeros(len(places), int)
    for well in np.unique(wells):
        for _ in range(count):
            room = (wells == well) & (areas / (seats + 1) > np.where(seats, SHORT, NEWCOMER) * area)
            if not room.any():
                break
            seats[np.argmax(room * merits / (seats + 0.5))] += 1
    rows, weights = np.zeros(ground.shape, np.int32), strength * inner_distance(ground)
    for at, first, parts in zip(places, np.cumsum(seats) - seats + 1, seats, strict=True):
        if parts:
            rows[at] = first + (_share(np.transpose(at), weights[at], parts) if parts > 1 else 0)
    return rows


def _share(points: Array, weights: Floats, parts: int) -> Array:
    """Which of the ellipses that fit the heap best each point belongs to."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    rng, shares = np.random.default_rng(0), weights.astype(float) + 1e-6
    drawn = rng.choice(points, 400 * parts, p=shares / shares.sum())
    mixture = GaussianMixture(parts, reg_covar=0.5, n_init=4, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return np.asarray(mixture.fit(drawn).predict(points))
