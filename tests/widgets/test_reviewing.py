"""Step 3 of the dock: doubts, the timeline, the actions on objects, and the summaries."""

import numpy as np
import pytest
from qtpy.QtCore import QPoint
from qtpy.QtTest import QTest
from window_dialogs import fill_in
from window_driver import LEFT, PLAIN, centre, everything, overlap

from napari_hlrf.annotation import Status
from napari_hlrf.widgets.timeline import KEYFRAME, STATES


def test_a_key_goes_to_a_doubt_and_another_accepts_it(window, vanishing):
    window.start(vanishing)
    window.go(0)
    doubt = window.work.next_doubt()
    window.key("N")
    assert (window.session.frame, window.layer.selected_label) == (doubt.frame, doubt.id) == (4, 2)
    assert doubt.reason in window.message
    assert window.viewer.scene.camera.center[-2:] == pytest.approx(doubt.centre)
    window.key("K")
    assert doubt not in window.work.doubts()


def test_the_timeline_shows_each_state_and_a_click_goes_there(window, clip):
    window.start(clip)
    window.go(2)
    window.key("Shift+K")
    window.go(5)
    window.brush(1, (5, 5))
    strip = window.dock.review.strip
    picture = strip.grab().toImage()

    def across(t):
        return int((t + 0.25) * strip.width() / 8)

    def colour(t, y):
        return picture.pixelColor(across(t), y).getRgb()

    assert [t for t in range(8) if colour(t, 3) == KEYFRAME] == [0, 5]
    for t, status in ((1, Status.COMPUTED), (2, Status.ACCEPTED), (7, Status.STALE)):
        assert colour(t, 14) == STATES[status][1]
    QTest.mouseClick(strip, LEFT, PLAIN, QPoint(across(2), 14))
    assert window.viewer.dims.current_step[0] == 2
    window.press("Take back acceptance")
    assert window.work.status(2) == Status.COMPUTED
    window.key("H")
    assert window.session.frame == 5


def test_swap_merge_split_and_gone_act_from_the_frame_shown(window, clip):
    window.start(clip)
    before, truth = everything(window.work), clip.labels
    window.go(4)
    window.layer.selected_label = 1
    window.key("Shift+S")
    window.drag(centre(truth[4], 2))
    window.press("Run")
    assert overlap(window.work.stored(7) == 1, truth[7] == 2) > 0.6
    window.key("Shift+M")
    window.drag(centre(truth[4], 3))
    assert np.array_equal(window.on_screen == 1, np.isin(before[4], (2, 3)))
    window.key("Shift+T")
    assert len(np.unique(window.on_screen)) == 4
    window.layer.selected_label = 2
    window.key("Shift+X")
    window.press("Run")
    assert 2 not in everything(window.work)[4:]
    assert np.array_equal(everything(window.work)[:4], before[:4])


def test_the_tracks_layer_follows_a_division_and_its_undoing(window, clip):
    window.start(clip)
    window.press("Tracks")
    window.go(4)
    window.layer.selected_label = 1
    window.key("Shift+D")
    window.drag(centre(window.on_screen, 1))
    window.press("Run")
    window.wait_for_summaries()
    tracks = window.viewer.layers["tracks"]
    assert tracks.graph == {4: [1], 5: [1]}
    (row,) = tracks.data[(tracks.data[:, :2] == (5, 6)).all(1)]
    assert row[2:] == pytest.approx(centre(window.work.stored(6), 5), abs=0.01)
    window.layer.selected_label = 4
    window.key("Shift+U")
    window.press("Run")
    window.wait_for_summaries()
    assert tracks.graph == {}
    assert set(tracks.data[:, 0]) == {1, 2, 3}


def test_a_mother_is_named_by_a_click_on_an_earlier_frame(window, clip):
    window.start(clip)
    window.go(4)
    window.layer.mode, window.layer.selected_label = "fill", 9
    window.drag(centre(window.on_screen, 2))
    window.press("Name its mother…")
    window.go(3)
    window.drag(centre(window.on_screen, 2))
    assert window.work.known_lineage == {9: 2}
    window.go(4)
    window.press("Forget its mother")
    assert window.work.known_lineage == {}


def test_the_tables_list_objects_and_events_and_a_click_goes_there(window, vanishing):
    window.start(vanishing)
    objects, events = window.dock.objects, window.dock.events
    window.press("Name and class…", fill_in("=Ada", "big"))
    window.tab("Objects")
    window.type_in_cell(objects, 2, "class", "small")
    assert window.work.categories == {1: "big", 3: "small"}
    assert [row.cells[:3] for row in objects.table.rows] == [(1, 0, 7), (2, 0, 3), (3, 0, 7)]
    assert objects.table.rows[0].cells[-2:] == ("=Ada", "big")
    window.click_cell(objects, 1, "last")
    assert (window.session.frame, window.layer.selected_label) == (3, 2)
    assert window.viewer.scene.camera.center[-2:] == pytest.approx(
        centre(window.on_screen, 2), abs=0.01
    )
    window.tab("Events")
    window.click_cell(events, [row.cells[-1] for row in events.table.rows].index("gone"), "event")
    assert (window.session.frame, window.layer.selected_label) == (4, 2)


def test_the_plot_shows_a_column_for_the_selected_object(window, clip):
    window.start(clip, scale=(1, 0.5, 0.5))
    plot = window.dock.plot
    window.layer.selected_label = 3
    window.tab("Plot")
    masks = everything(window.work) == 3
    assert plot.chart.values == pytest.approx(masks.sum((1, 2)) / 4)
    mean = next(i for i in range(99) if plot.columns.itemText(i).startswith("mean"))
    plot.columns.setCurrentIndex(mean)
    window.layer.selected_label = 1
    window.wait_for_summaries()
    masks = everything(window.work) == 1
    assert plot.chart.values == pytest.approx(np.mean(clip.video, (1, 2), where=masks))
    QTest.mouseClick(plot.chart, LEFT, PLAIN, QPoint(plot.chart.width() - 4, 10))
    assert window.session.frame == 7
