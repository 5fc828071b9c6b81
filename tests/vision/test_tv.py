"""The solver against a plain one, on the energy that both minimise."""

import numpy as np
import pytest
from scenes import grain

from napari_hlrf.vision.tv import best_label, fuse, fuse_in_tiles


def gradient(u):
    return np.stack([np.diff(u, axis=a, append=u.take([-1], a)) for a in (1, 2)])


def energy(u, gains, weights, stiffness):
    length = np.sqrt((gradient(u) ** 2).sum(axis=(0, 1)))
    return (stiffness / 2 * (u**2).sum(0) - (gains * u).sum(0) + weights * length).sum()


def onto_simplex(v):
    counts = np.arange(1, len(v) + 1)[:, None, None]
    levels = (np.cumsum(np.sort(v, axis=0)[::-1], axis=0) - 1) / counts
    return np.maximum(v - levels.max(axis=0), 0)


def plain_solver(gains, weights, stiffness, rounds=1500, step=0.35):
    u = ahead = np.full(gains.shape, 1 / len(gains))
    dual = np.zeros((2, *gains.shape))
    for _ in range(rounds):
        dual += step * gradient(ahead)
        dual *= np.minimum(1, weights / np.sqrt((dual**2).sum(axis=(0, 1)) + 1e-20))
        flux = np.diff(dual[0], axis=1, prepend=0) + np.diff(dual[1], axis=2, prepend=0)
        new = onto_simplex((u + step * (flux + gains)) / (1 + step * stiffness))
        u, ahead = new, 2 * new - u
    return u


def problem(labels, seed, shape=(40, 50)):
    gains = np.stack(
        [2 * grain(shape, seed + k, 4) + grain(shape, 9 + k, 0.3) for k in range(labels)]
    )
    weights = 0.3 + np.abs(grain(shape, seed + 20)) / 2
    return gains, weights, (grain(shape, seed + 30) > 0).astype(np.float32)


@pytest.mark.parametrize(("labels", "seed"), [(2, 0), (3, 1), (6, 2)])
def test_it_reaches_the_minimum(labels, seed):
    terms = problem(labels, seed)
    shares, best = fuse(*terms), plain_solver(*terms)
    unsmoothed = np.eye(labels)[terms[0].argmax(axis=0)].transpose(2, 0, 1)
    gap, gap_before = (energy(u, *terms) - energy(best, *terms) for u in (shares, unsmoothed))
    assert abs(gap) < 0.01 * gap_before
    assert shares.min() >= 0
    np.testing.assert_allclose(shares.sum(axis=0), 1, atol=1e-4)


def test_tiles_give_what_the_whole_frame_does():
    gains, weights, stiffness = problem(4, 3, (100, 150))
    labels, pixels = (index.ravel() for index in np.indices((4, weights.size)))
    tiled = fuse_in_tiles(pixels, labels, gains.ravel(), weights, stiffness)[0]
    assert (tiled == best_label(fuse(gains, weights, stiffness))).mean() > 0.998
