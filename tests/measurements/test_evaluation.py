import numpy as np
import pytest

from napari_hlrf.errors import InputError
from napari_hlrf.measurements import evaluate

TRUTH = np.zeros((4, 10, 20), np.uint8)
TRUTH[:, :, :4], TRUTH[:, :, 10:14] = 1, 2


def test_the_ids_need_not_be_the_same():
    assert evaluate(np.array([0, 70_000, 3])[TRUTH], TRUTH) == {
        **{"frames": 4, "J": 1, "SEG": 1, "precision": 1, "recall": 1},
        **{"id_switches": 0, "pixel_error": 0},
    }


def test_a_shift_of_a_quarter():
    scores = evaluate(np.roll(TRUTH, 1, axis=2), TRUTH)
    assert (scores["J"], scores["SEG"], scores["pixel_error"]) == pytest.approx((0.6, 0.6, 0.2))


def test_a_swap_costs_j_and_not_seg():
    labels = TRUTH.copy()
    labels[3] = np.array([0, 2, 1])[TRUTH[3]]
    scores = evaluate(labels, TRUTH)
    assert (scores["J"], scores["SEG"], scores["id_switches"]) == (0.75, 1, 2)
    assert evaluate(labels, TRUTH, skip=[3])["J"] == 1


def test_missed_and_spurious_objects():
    labels = TRUTH * (TRUTH == 1)
    labels[:, 0, 17], labels[:, 5, 17] = 8, 9
    scores = evaluate(labels, {2: TRUTH[2]})
    assert (scores["frames"], scores["J"], scores["recall"]) == (1, 0.5, 0.5)
    assert scores["precision"] == pytest.approx(1 / 3)
    assert evaluate(labels, TRUTH, ignore=2)["J"] == 1
    assert evaluate(labels * 0, TRUTH)["J"] == 0


def test_nothing_to_score_is_not_a_score():
    with pytest.raises(InputError, match="no object"):
        evaluate(TRUTH, TRUTH * 0)
    with pytest.raises(InputError, match="end at 1"):
        evaluate(TRUTH[:2], TRUTH)
