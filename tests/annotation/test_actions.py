import numpy as np
import pytest
from drift import boxes, ids_of, stack
from numpy.testing import assert_array_equal as same

from napari_hlrf.annotation.cutting import lesser_half
from napari_hlrf.errors import InputError


def frames_with(work, label):
    return [t for t in range(work.shape[0]) if label in work.frame(t)]


def survives_a_rerun(work):
    before, lineage = stack(work), work.lineage
    work.rerun()
    same(stack(work), before)
    assert work.lineage == lineage


@pytest.fixture(params=["from the start", "from the end"])
def pair(request, blank):
    """Objects 1 and 2, computed forward or backward."""
    t = 0 if request.param == "from the start" else 19
    blank.set_labels(t, boxes({1: t, 2: t + 5}))
    blank.compute()
    return blank


def test_swap(pair):
    pair.swap(8, 1, 2)
    same(pair.frame(7), boxes({1: 7, 2: 12}))
    same(pair.frame(19), boxes({2: (0, 19), 1: (1, 24)}))
    survives_a_rerun(pair)


def test_merge(pair):
    pair.merge(8, 1, 2)
    assert frames_with(pair, 2) == list(range(8))
    same(pair.frame(19), boxes({1: 19, 2: 24}) > 0)
    survives_a_rerun(pair)


def test_merge_joins_two_pieces_of_a_track(work):
    work.set_labels(6, boxes({}), ids=[1])
    work.set_labels(9, boxes({7: (0, 9)}), ids=[7])
    work.compute()
    work.merge(0, 1, 7)
    assert frames_with(work, 7) == []
    same(work.frame(19), boxes({1: 19, 2: 24}))


def test_delete_takes_keyframes_too_and_gone_does_not(work):
    work.set_labels(15, boxes({1: 0, 2: 0}))
    work.delete(8, 1)
    work.mark_gone(8, 2)
    assert frames_with(work, 1) == list(range(8))
    assert frames_with(work, 2) == [*range(8), *range(15, 20)]
    survives_a_rerun(work)


def test_split(work):
    new = work.split(8, 1)
    assert frames_with(work, new) == list(range(8, 20))
    assert [(work.frame(19) == label).sum() for label in (1, new)] == [12, 12]
    assert work.lineage == {}
    survives_a_rerun(work)


@pytest.mark.parametrize("gap", [-4, 6])
def test_a_mask_is_cut_at_its_waist_or_between_its_parts(gap):
    y, x = np.indices((60, 100))
    large, small = np.hypot(y - 30, x - 25) < 20, np.hypot(y - 34, x - 57 - gap) < 12
    half = lesser_half(large | small)
    assert (half & small).sum() / (half | small).sum() > 0.85


@pytest.mark.parametrize("sister", [None, 2])
def test_a_marked_division_and_its_undoing(pair, sister):
    daughters = pair.mark_division(8, 1, sister)
    assert pair.lineage == dict.fromkeys(daughters, 1)
    assert frames_with(pair, 1) == list(range(8))
    # On frame 19, a keyframe may say that it is all one object.
    assert [frames_with(pair, d)[:11] for d in daughters] == [list(range(8, 19))] * 2
    survives_a_rerun(pair)
    assert pair.undo_division(daughters[1]) == 1
    assert (pair.lineage, frames_with(pair, 1)) == ({}, list(range(20)))
    survives_a_rerun(pair)


def test_a_false_division_does_not_come_back(work, drift):
    drift.divisions = {6}
    assert work.lineage == {3: 1, 4: 1, 5: 2, 6: 2}
    work.undo_division(1)
    work.rerun()
    same(work.frame(19) == 1, boxes({1: 19}) > 0)
    assert set(work.lineage.values()) == {2}


def test_two_new_ids_over_a_removed_one_are_its_daughters(work):
    labels = work.frame(8)
    labels[1:3][labels[1:3] == 1], labels[3:5][labels[3:5] == 1] = 7, 8
    work.set_labels(8, labels, ids=[1, 7, 8])
    assert work.lineage == {7: 1, 8: 1}
    assert [ids_of(work.frame(t)) for t in (7, 8, 19)] == [{1, 2}, {2, 7, 8}, {2, 7, 8}]
    survives_a_rerun(work)


def test_a_corrected_mother_takes_her_daughters_with_her(work, drift):
    drift.divisions = {6}
    before = stack(work)
    work.set_labels(3, boxes({1: 23}), ids=[1])
    same(work.frame(19) > 0, boxes({1: 39, 2: 24}) > 0)
    same(stack(work)[:, 6:], before[:, 6:])
    assert sorted(work.lineage.values()) == [1, 1, 2, 2]


def test_a_named_daughter_keeps_her_id_through_a_rerun(work, drift):
    drift.divisions = {6}
    work.compute()
    work.describe(3, name="=Ada", category="bright")
    work.rerun()
    assert {3: 1, 4: 1}.items() <= work.lineage.items()
    assert (work.names, work.categories) == ({3: "=Ada"}, {3: "bright"})
    assert frames_with(work, 3) == list(range(6, 20))


@pytest.mark.parametrize(
    ("action", "lineage"),
    [
        (lambda work: work.swap(3, 1, 2), {3: 2, 4: 2}),
        (lambda work: work.swap(8, 3, 2), {2: None, 4: 1}),
        (lambda work: work.merge(0, 2, 1), {3: 2, 4: 2}),
        (lambda work: work.merge(8, 1, 3), {4: 1}),
        (lambda work: work.delete(0, 1), {}),
        (lambda work: work.delete(3, 1), {}),
        (lambda work: work.delete(8, 3), {4: 1}),
    ],
)
def test_e9_the_lineage_has_no_dangling_parent(work, action, lineage):
    work.mark_division(8, 1)
    work.compute()
    action(work)
    assert work.lineage == {daughter: mother for daughter, mother in lineage.items() if mother}
    assert {*work.lineage, *work.lineage.values()} <= ids_of(stack(work))
    work.undo()
    assert work.lineage == {3: 1, 4: 1}


def test_set_parent_refuses_a_circle(work):
    work.set_parent(2, 1)
    with pytest.raises(InputError, match="descends"):
        work.set_parent(1, 2)
    assert work.lineage == {2: 1}
    work.set_parent(2, None)
    assert work.lineage == {}
