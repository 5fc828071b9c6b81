import numpy as np
from drift import boxes
from napari.layers import Tracks

from napari_hlrf.annotation import Status


def test_a_doubt_is_listed_where_it_begins_or_deepens(work, drift):
    drift.confidences = {(4, 2): 0.4, (5, 2): 0.35, (6, 2): 0.1, (9, 1): 0.2}
    assert work.confidence(5) == {1: 0.9, 2: 0.35}
    work.compute()
    assert [doubt[:3] for doubt in work.doubts()] == [(4, 2, 0.4), (6, 2, 0.1), (9, 1, 0.2)]
    assert work.next_doubt((6, 2)) == (9, 1, 0.2, "it looks odd", (2.5, 11.5))
    assert work.next_doubt((6, 2), backward=True).frame == 4
    assert work.next_doubt((9, 1)) is None


def test_what_is_accepted_or_stale_is_no_doubt(work, drift):
    drift.confidences = {(4, 2): 0.4, (9, 1): 0.2}
    work.compute()
    work.accept(4, ids=[2])
    assert work.confidence(4) == {1: 0.9, 2: 1}
    work.set_labels(8, boxes({1: 0}), ids=[1])
    assert list(work.doubts()) == []
    timeline = work.timeline()
    assert np.isnan(timeline.confidence[9:]).all()
    assert timeline.status[8:10].tolist() == [Status.COMPUTED, Status.STALE]
    assert np.flatnonzero(timeline.keyframes).tolist() == [0, 8]


def test_a_run_stops_when_unsure_and_goes_on_from_there(work, drift):
    drift.confidences = {(4, 2): 0.4, (5, 2): 0.4, (9, 1): 0.2}
    assert work.compute(stop_when_unsure=True)[:2] == (4, 2)
    assert work.pending == 15
    assert work.compute(stop_when_unsure=True)[:2] == (9, 1)
    assert work.compute(stop_when_unsure=True) is None


def test_the_two_directions_must_agree(blank):
    blank.set_labels(0, boxes({1: 0, 2: 0}), direction="both")
    blank.set_labels(10, boxes({1: 10, 2: 14}), direction="both")
    blank.compute()
    (doubt,) = blank.doubts()
    assert (doubt.id, doubt.reason) == (2, "the two directions disagree about it")
    assert doubt.frame in (5, 6)


def test_events(blank, drift):
    drift.hidden, drift.divisions = {(3, 1), (4, 1)}, {12}
    blank.set_labels(0, boxes({1: 0, 2: 5}))
    blank.set_labels(8, boxes({}), ids=[2])
    blank.compute()
    blank.paint(17, boxes({4: 0}) > 0, 9)
    blank.mark_gone(0, 9)
    assert blank.lineage == {3: 1, 4: 1}
    assert blank.verdicts(3)[1] == (0, "it was lost")
    assert blank.events() == [
        (3, "lost", (1,)),
        (5, "back again", (1,)),
        (8, "gone", (2,)),
        (12, "divided", (1, 3, 4)),
        (12, "in contact", (3, 4)),
        (17, "new", (9,)),
    ]


def test_the_end_of_what_is_computed_is_no_event(work):
    work.frame(5)
    assert work.events() == []


def test_the_table_of_objects_and_the_tracks(work, drift):
    drift.confidences = {(4, 2): 0.4}
    work.mark_division(8, 1)
    work.describe(2, name="Bo", category="fly")
    work.compute()
    assert work.objects()[1:3] == [
        (2, 0, 19, None, 0.4, 4, "Bo", "fly"),
        (3, 8, 19, 1, 0.9, 9, "", ""),
    ]
    rows, graph = work.tracks()
    layer = Tracks(rows, graph=graph)
    assert layer.graph == {3: [1], 4: [1]}
    assert layer.data[layer.data[:, 0] == 2].tolist() == [[2, t, 8.5, t + 7.5] for t in range(20)]
