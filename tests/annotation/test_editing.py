import threading

import numpy as np
import pytest
from drift import boxes, clip, ids_of, stack, stored
from numpy.testing import assert_array_equal as same

from napari_hlrf.annotation import Annotation, Status
from napari_hlrf.errors import InputError, ProjectError


def test_only_what_is_missing_is_computed(work, drift):
    assert (drift.targets, work.pending) == ([], 19)
    same(work.frame(5), boxes({1: 5, 2: 10}))
    work.frame(3), work.frame(5), work.frame(6)
    assert drift.targets == [1, 2, 3, 4, 5, 6]
    assert [work.status(t) for t in (6, 7)] == [Status.COMPUTED, Status.EMPTY]


def test_a_frame_is_the_callers_own_array(work):
    work.frame(2)[:] = 9
    same(work.frame(2), boxes({1: 2, 2: 7}))


@pytest.mark.parametrize("ids", [None, [1]])
@pytest.mark.parametrize("direction", [None, "forward", "backward"])
def test_e1_a_rerun_leaves_a_correction_alone(work, ids, direction):
    work.compute()
    work.set_labels(10, boxes({1: 25, 2: 15}), ids)
    work.rerun(direction=direction)
    work.compute()
    same(work.frame(10) == 1, boxes({1: 25}) == 1)
    same(work.frame(0), boxes({1: 0, 2: 5}))


def test_a_correction_redoes_its_object_forward_to_the_next_keyframe(work, drift):
    work.set_labels(15, boxes({1: 30}), ids=[1])
    work.compute()
    work.set_labels(10, boxes({1: 20}), ids=[1])
    assert np.flatnonzero(work.timeline().status == Status.STALE).tolist() == [11, 12, 13, 14]
    drift.tasks.clear()
    for t, x in {9: 9, 14: 24, 16: 31}.items():
        same(work.frame(t), boxes({1: x, 2: t + 5}))
    assert {task.ids for task in drift.tasks} == {frozenset({1})}


@pytest.mark.parametrize(
    ("direction", "places"),
    [("forward", (5, 9, 21)), ("backward", (15, 19, 11)), ("both", (5, 19, 21))],
)
def test_a_correction_acts_the_way_it_is_asked_to(work, direction, places):
    work.compute()
    work.set_labels(10, boxes({1: 20}), ids=[1], direction=direction)
    for t, x in zip((5, 9, 11), places, strict=True):
        same(work.frame(t), boxes({1: x, 2: t + 5}))


def test_two_keyframes_meet_halfway(blank, drift):
    blank.set_labels(0, boxes({1: 0}), direction="both")
    blank.set_labels(10, boxes({1: 20}), direction="both")
    for t, x in {5: 5, 6: 16, 12: 22}.items():
        same(blank.frame(t), boxes({1: x}))


@pytest.mark.parametrize("computed", [False, True])
def test_e2_a_new_id_spreads_both_ways_and_the_others_stay(blank, computed):
    blank.paint(0, boxes({1: 0}) > 0, 1)
    if computed:
        blank.compute()
    blank.paint(8, boxes({3: 20}) > 0, 3)
    for t in (0, 4, 8, 19):
        same(blank.frame(t), boxes({1: t, 3: t + 12}))


def test_e3_a_rerun_of_one_id_on_some_frames_changes_nothing_else(drift):
    with Annotation(clip(70)) as work:
        work.set_labels(0, boxes({1: 0, 2: 5}))
        work.set_labels(61, boxes({2: 0}), ids=[2])
        before = stack(work)
        drift.tasks.clear()
        work.rerun([2], range(30, 61), "backward")
        after = stack(work)
    same(after[30], boxes({1: 30, 2: -31}))
    same(after == 1, before == 1)
    same(np.delete(after, range(30, 61), 0), np.delete(before, range(30, 61), 0))
    assert not any(task.recruitable for task in drift.tasks)


def test_e4_first_labels_on_the_middle_frame_spread_both_ways(blank):
    blank.set_labels(10, boxes({1: 10}))
    same(stack(blank), [boxes({1: t}) for t in range(20)])


def test_e11_a_stroke_in_the_middle_of_a_step_survives(work, drift):
    def paint_meanwhile(task):
        if task.target == 6:
            drift.before_step = None
            painter = threading.Thread(target=work.set_labels, args=(3, boxes({1: 20}), [1]))
            painter.start()
            painter.join(10)
            assert not painter.is_alive()

    drift.before_step = paint_meanwhile
    work.compute()
    same(stored(work), [boxes({1: t + 17 * (t >= 3), 2: t + 5}) for t in range(20)])


def test_an_erased_id_stays_absent_until_it_is_painted_again(work):
    work.set_labels(5, boxes({}), ids=[1])
    work.set_labels(12, boxes({1: 3}), ids=[1])
    work.rerun()
    assert [t for t in range(20) if 1 not in work.frame(t)] == list(range(5, 12))


def test_the_method_cannot_change_the_users_word(work, drift, monkeypatch):
    work.set_labels(4, boxes({1: 30}), ids=[1, 2])
    step = drift.step
    monkeypatch.setattr(drift, "step", lambda task: type(step(task))(boxes({1: 0, 2: 0}), b"", {}))
    same(work.frame(4), boxes({1: 30}))
    assert 2 not in work.frame(5)


def test_edits_teach_the_method(work, drift):
    work.compute()
    work.paint(4, np.s_[:, 4:6], 0)
    work.frame(5)
    first, second = drift.tasks[-1].lessons
    assert (first.frame, first.ids, second.frame, second.ids) == (0, None, 4, {1})
    labels, erased = second.load()
    same(labels, work.frame(4))
    same(erased, boxes({1: 4}, width=2) > 0)


def test_accepted_frames_are_left_alone(work):
    work.accept(range(8, 10))
    work.set_labels(3, boxes({1: 20}), ids=[1])
    work.rerun()
    same(work.frame(7), boxes({1: 24, 2: 12}))
    same(work.frame(9), boxes({1: 9, 2: 14}))
    assert work.accepted == [8, 9]
    assert work.provenance(8) == {1: "accepted", 2: "accepted"}
    assert work.provenance(3) == {1: "drawn", 2: "computed"}
    work.unaccept(range(20))
    work.rerun()
    same(work.frame(9), boxes({1: 26, 2: 14}))


def test_a_cancelled_run_keeps_what_is_done_and_is_undone_as_a_whole(work):
    for progress in work.run():
        if progress.done == 7:
            work.cancel()
    assert (progress.frame, progress.total, work.pending) == (7, 19, 12)
    done = stored(work)
    assert work.undo() == "run"
    assert (work.pending, stored(work)[1:].any()) == (19, False)
    assert work.redo() == "run"
    same(stored(work), done)


def test_a_rerun_and_its_run_are_one_step_of_undo(work):
    work.set_labels(15, boxes({1: 30}), ids=[1])
    before = stack(work)
    work.rerun([1], direction="backward")
    work.compute()
    assert not np.array_equal(stored(work), before)
    assert (work.undo(), work.pending) == ("rerun", 0)
    same(stored(work), before)


def test_redo_outlasts_reading_and_a_group_is_one_step(work):
    with work.one_step("import"):
        work.set_labels(3, boxes({1: 20}))
        work.set_labels(6, boxes({1: 30}))
    assert work.undo() == "import"
    same(work.frame(8), boxes({1: 8, 2: 13}))
    assert work.redo() == "import"
    same(work.frame(8), boxes({1: 32}))


def test_work_near_the_focus_comes_first(blank):
    blank.set_labels(10, boxes({1: 10}))
    assert next(blank.run(lambda: 8)).frame == 9
    assert next(blank.run(lambda: 12)).frame == 11


def test_other_settings_outdate_the_result_and_the_same_ones_do_not(work):
    work.compute()
    work.configure(work.settings)
    assert work.pending == 0
    work.configure(preset="cells")
    assert (work.pending, work.settings.divisions) == (19, True)
    work.undo()
    assert (work.pending, work.settings.preset) == (0, "general")


def test_p10_ids_do_not_wrap_around(blank, drift):
    drift.divisions = {3}
    blank.set_labels(0, boxes({255: (0, 0)}).astype(np.uint8))
    assert ids_of(blank.frame(3)) == {256, 257}


def test_an_id_on_the_brush_is_never_given_to_a_daughter(work, drift):
    drift.divisions = {5}
    work.frame(2)
    offered = work.new_id()
    assert offered not in stack(work)
    assert work.new_id() == offered
    work.paint(0, boxes({4: 0}) > 0, offered)
    assert work.new_id() > stack(work)[:5].max()


def test_two_runs_at_once_share_the_steps(work, drift):
    runs = [threading.Thread(target=work.compute) for _ in range(3)]
    for run in runs:
        run.start()
    for run in runs:
        run.join()
    assert drift.targets == list(range(1, 20))


def test_closing_ends_a_run_quietly(work, drift):
    drift.before_step = lambda task: task.target == 4 and work.close()
    assert [progress.frame for progress in work.run()] == [1, 2, 3]
    with pytest.raises(ProjectError, match="closed"):
        work.frame(1)


def test_adopted_frames_are_corrected_like_computed_ones(blank):
    for t in range(20):
        blank.adopt(t, boxes({1: 2 * t, 2: t}), {1: (0.3, "faint")}, extras={"next": t + 1})
    assert (blank.pending, blank.extras["next"], blank.confidence(4)) == (0, 20, {1: 0.3, 2: 1})
    blank.set_labels(10, boxes({1: 0}), ids=[1])
    blank.adopt(10, boxes({1: 5, 2: 5}))
    same(blank.frame(9), boxes({1: 18, 2: 9}))
    same(blank.frame(10), boxes({1: 0, 2: 5}))
    same(blank.frame(12), boxes({1: 2, 2: 12}))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda work: work.set_labels(0, boxes({})), "empty"),
        (lambda work: work.set_labels(20, boxes({1: 0})), "no frame 20"),
        (lambda work: work.set_labels(0, boxes({1: 0}).T), "swapped"),
        (lambda work: work.set_labels(0, boxes({1: 0}), ids=[0]), "whole number"),
        (lambda work: work.set_labels(0, boxes({1: 0}), direction="up"), "direction"),
        (lambda work: work.paint(0, np.s_[:2], -1), "negative"),
        (lambda work: work.frame(1.5), "no frame"),
        (lambda work: work.rerun([4]), "no object 4"),
        (lambda work: work.rerun(frames=range(5, 30)), "frames 0 to 19"),
        (lambda work: work.swap(0, 1, 2), "no object"),
        (lambda work: work.configure(alfa=1), "no setting"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(blank, call, message):
    with pytest.raises(InputError, match=message):
        call(blank)
    assert (blank.keyframes, blank.undoable) == ([], None)
