import itertools

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import maximum_flow

from napari_hlrf.vision.mincut import min_cut


def problem(seed, height, width, reach=20):
    rng = np.random.default_rng(seed)
    return (
        rng.integers(-reach, reach + 1, (height, width)) * (rng.random((height, width)) < 0.8),
        rng.integers(0, 15, (height, width - 1)),
        rng.integers(0, 15, (height - 1, width)),
    )


def worth(mask, gain, right, down):
    return gain[mask].sum() - right[np.diff(mask, axis=1)].sum() - down[np.diff(mask, axis=0)].sum()


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (7, 1), (3, 3), (2, 4)])
def test_it_is_the_smallest_of_the_best_of_all_masks(shape):
    bits = itertools.product([False, True], repeat=shape[0] * shape[1])
    masks = [np.reshape(mask, shape) for mask in bits]
    for seed in range(10):
        terms = problem(seed, *shape)
        best = max(masks, key=lambda mask: (worth(mask, *terms), -mask.sum()))
        np.testing.assert_array_equal(min_cut(*terms), best)


@pytest.mark.parametrize("reach", [2, 8, 40])
def test_the_cut_equals_scipys_maximum_flow(reach):
    for seed in range(25):
        gain, right, down = problem(seed, 31, 44, reach)
        node, source, sink = np.arange(gain.size).reshape(gain.shape), gain.size, gain.size + 1
        edges = [
            (node[:, :-1], node[:, 1:], right),
            (node[:, 1:], node[:, :-1], right),
            (node[:-1], node[1:], down),
            (node[1:], node[:-1], down),
            (np.full_like(node, source), node, gain.clip(0)),
            (node, np.full_like(node, sink), (-gain).clip(0)),
        ]
        tails, heads, sizes = np.hstack([np.reshape(edge, (3, -1)) for edge in edges]).astype("i4")
        graph = sparse.csr_array((sizes, (tails, heads)), (sink + 1, sink + 1))
        flow = maximum_flow(graph, source, sink).flow_value
        assert worth(min_cut(gain, right, down), gain, right, down) == gain.clip(0).sum() - flow
