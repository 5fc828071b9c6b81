"""The features and the classifiers, against plain references."""

import numpy as np
import pytest
from rigs import one_animal

from napari_hlrf.annotation.foreground import prepare
from napari_hlrf.bilayer import ForegroundSettings
from napari_hlrf.bilayer.cube import PATHS, grow
from napari_hlrf.bilayer.cues import PLANES, Cues, find_cues
from napari_hlrf.bilayer.filters import (
    PAIR,
    PROBE,
    WIDTH,
    appearance_filters,
    responses,
    shape_filters,
)
from napari_hlrf.bilayer.motons import LEVELS, MOTONS, learn_motons, moton_counts
from napari_hlrf.bilayer.stumps import Table
from napari_hlrf.io import as_video


def random_cues(rng, shape=(40, 50), step=1):
    planes = rng.integers(0, LEVELS, (PLANES, *shape), np.uint8)
    motons = rng.integers(0, MOTONS, (LEVELS, LEVELS), np.uint8)
    return Cues(planes, moton_counts(planes[:2], motons, step), step), motons[*planes[:2]]


@pytest.mark.parametrize("step", [1, 2, 3, 7])
def test_a_shape_filter_is_the_difference_of_two_moton_counts(step):
    rng = np.random.default_rng(step)
    cues, moton_map = random_cues(rng, step=step)
    filters = shape_filters(40, rng)
    y, x = rng.integers(0, 40, (2, 15), np.int32)

    def count(y, x, moton, top, left, bottom, right):
        rows, columns = (
            np.maximum(ends, 0) for ends in ([y + top, y + bottom], [x + left, x + right])
        )
        return int((moton_map[::step, ::step][slice(*rows), slice(*columns)] == moton).sum())

    expected = [
        [
            count(*at, *row[1:6]) - count(*at, *row[6:])
            for at in zip(y // step, x // step, strict=True)
        ]
        for row in filters
    ]
    np.testing.assert_array_equal(responses(filters, cues, y, x), expected)


def test_an_appearance_filter_reads_a_plane_with_its_border_repeated():
    rng = np.random.default_rng(0)
    cues, _ = random_cues(rng)
    filters = appearance_filters(90, rng)
    y, x = rng.integers(0, 40, (2, 15), np.int32)
    padded = np.pad(cues.planes, [(0, 0), (32, 32), (32, 32)], mode="edge").astype(int)
    expected = [
        padded[p, y + 32 + a, x + 32 + b] - (kind == PAIR) * padded[p, y + 32 + c, x + 32 + d]
        for kind, p, a, b, c, d in filters[:, :6]
    ]
    np.testing.assert_array_equal(responses(filters, cues, y, x), expected)


def test_motons_tell_clusters_of_edge_and_motion_apart():
    rng = np.random.default_rng(0)
    centres = np.array([(5, 5), (5, 40), (40, 5), (40, 40)])
    motons = learn_motons((centres.repeat(500, axis=0) + rng.normal(0, 1.5, (2000, 2))).round())
    assert len({motons[*centre] for centre in centres}) == 4


def problem(truth_of):
    cues, _ = random_cues(np.random.default_rng(0), (60, 60))
    filters = np.zeros((4, WIDTH), np.int16)
    filters[:, 0], filters[:, 1] = PROBE, range(4)
    y, x = np.indices((60, 60), np.int32).reshape(2, -1)
    answers = responses(filters, cues, y, x)
    truth = truth_of(*answers)
    table = Table(filters, answers[:, :1400], truth[:1400])
    return table, lambda classifier: classifier.log_odds(cues, y, x), answers, truth


@pytest.mark.parametrize("path", PATHS)
def test_each_of_the_fifteen_paths_learns_what_its_moves_allow(path):
    table, odds, _, truth = problem(lambda a, b, c, d: (a > 20) & (b > 20))
    classifier = grow(table, path, ForegroundSettings(classifier=path).members, candidates=6)
    assert classifier.is_valid()
    right = np.mean((odds(classifier) > 0)[1400:] == truth[1400:])
    # An average of stumps that all face the same problem is little more than one stump.
    assert right > (0.72 if path == "A" else 0.95)


def test_only_a_hierarchy_learns_an_interaction():
    table, odds, _, truth = problem(lambda a, b, c, d: (a > 25) ^ (b > 25))
    right = {p: np.mean((odds(grow(table, p, {"H": 20, "B": 40}, 12)) > 0) == truth) for p in "HB"}
    assert right["H"] > 0.95
    assert right["B"] < 0.75


def test_boosting_is_gentle_boost():
    table, odds, answers, truth = problem(lambda a, b, c, d: a + b - c > 30)
    signs, weights, total = np.where(truth[:1400], 1, -1), np.ones(1400), np.zeros(len(truth))
    for _ in range(6):
        fits = []
        for values, edges in zip(answers, table.edges, strict=True):
            for edge in edges:
                fit = np.zeros(len(truth))
                for side in (values > edge, values <= edge):
                    known = side[:1400]
                    fit[side] = (weights * signs)[known].sum() / (weights[known].sum() + 1)
                fits.append(fit)
        best = min(fits, key=lambda fit: (weights * (fit[:1400] - signs) ** 2).sum())
        total += best
        weights *= np.exp(-signs * best[:1400])
        weights /= weights.mean()
    np.testing.assert_allclose(
        odds(grow(table, "B", {"B": 6}, 64)), (2 * total).clip(-6, 6), atol=1e-3
    )


def test_the_paper_preset_has_the_published_sizes():
    sizes = {p: ForegroundSettings(preset="paper", classifier=p).members for p in ("B", "HB", "HA")}
    assert sizes == {"B": {"B": 195}, "HB": {"H": 50, "B": 19}, "HA": {"H": 50, "A": 47}}


def test_the_coarse_to_fine_scan_agrees_with_asking_every_pixel():
    segmenter = prepare(as_video(one_animal(30)[0]))
    scene, model = segmenter.scene, segmenter.model
    cues = find_cues(scene.view(11), scene.plate, model.motons)
    every = model.classifier.log_odds(cues, *np.indices(cues.planes.shape[1:]).reshape(2, -1))
    assert np.count_nonzero(every > 0) > 150
    assert np.count_nonzero((model.classifier.scan(cues).ravel() > 0) != (every > 0)) <= 2
