"""The result layer as a Labels layer, and the tools that paint for the user."""

import copy

import dask.array as da
import numpy as np
import pytest
import tifffile
from PIL import Image
from window_dialogs import choose_file
from window_driver import RIGHT, SHIFT, centre, everything, overlap


@pytest.fixture
def blank(window, clip):
    """The clip with an empty result layer, on frame 0."""
    window.viewer.add_image(clip.video)
    window.press("New")
    window.go(0)
    return window


def test_brush_fill_erase_and_polygon_reach_the_store(blank):
    layer, work = blank.layer, blank.work
    blank.brush(3, (20, 20), (20, 50), size=9)
    assert (work.stored(0)[20, 20:51] == 3).all()
    layer.mode, layer.selected_label = "fill", 500_000_000
    blank.drag((20, 30))
    assert (work.stored(0)[20, 20:51] == 500_000_000).all()
    layer.mode = "erase"
    blank.drag((20, 35))
    assert work.stored(0)[20, [22, 35, 48]].tolist() == [500_000_000, 0, 500_000_000]
    layer.paint_polygon([(0, 60, 60), (0, 60, 80), (0, 80, 80), (0, 80, 60)], 4)
    blank.settle()
    assert (work.stored(0) == 4).sum() == 21 * 21
    assert np.array_equal(blank.on_screen, work.stored(0))


def test_undo_takes_back_a_whole_stroke_and_then_a_whole_run(window, clip):
    window.start(clip)
    computed = everything(window.work)
    window.go(4)
    window.brush(1, (5, 5), (5, 20), (15, 20))
    painted = window.on_screen.copy()
    window.key("Ctrl+Z")
    assert np.array_equal(everything(window.work), computed)
    assert np.array_equal(window.on_screen, computed[4])
    window.key("Ctrl+Shift+Z")
    assert np.array_equal(window.on_screen, painted)
    window.key("Ctrl+Z")
    window.press("Undo run")
    assert not everything(window.work)[1:].any()
    assert np.array_equal(window.work.stored(0), clip.labels[0])


def test_the_layer_saves_and_duplicates_like_any_other(window, clip, tmp_path):
    window.start(clip)
    labels = everything(window.work)
    window.layer.save(str(tmp_path / "labels.tif"))
    assert np.array_equal(tifffile.imread(tmp_path / "labels.tif"), labels)
    duplicate = copy.deepcopy(window.layer.as_layer_data_tuple()[0])
    assert np.array_equal(duplicate, labels)
    duplicate[0] = 0
    assert np.array_equal(window.work.stored(0), labels[0])


def test_3d_view_and_rolled_axes_show_the_same_labels(window, clip):
    window.start(clip)
    labels = everything(window.work)
    window.viewer.dims.ndisplay = 3
    assert np.array_equal(window.on_screen, labels)
    window.viewer.dims.ndisplay = 2
    window.viewer.dims.order = (1, 0, 2)
    assert np.array_equal(window.on_screen, labels[:, window.viewer.dims.current_step[1]])


def test_a_video_far_larger_than_memory_takes_a_stroke(window):
    video = da.zeros((10_000, 1080, 1920), np.uint8, chunks=(1, -1, -1))
    window.viewer.add_image(video, contrast_limits=(0, 255))
    window.press("New")
    window.brush(1, (500, 500), (500, 600), size=30)
    assert window.work.keyframes == [4999]
    assert window.work.stored(4999)[500, 550] == 1


def test_the_next_id_is_one_that_no_frame_has(window, clip):
    window.start(clip)
    window.go(5)
    window.brush(40, (5, 5))
    window.go(0)
    window.key("M")
    assert window.layer.selected_label == 41


def test_a_click_and_a_box_each_give_an_object_that_one_undo_removes(blank, clip):
    truth = clip.labels[0]
    blank.key("W")
    blank.drag(centre(truth, 1))
    first = blank.on_screen.copy()
    assert overlap(first == blank.layer.selected_label, truth == 1) > 0.7
    inside = np.argwhere(truth == 2)
    blank.drag(inside.min(0) - 3, inside.max(0) + 3)
    assert overlap(blank.on_screen == blank.layer.selected_label, truth == 2) > 0.7
    assert len(np.unique(blank.on_screen)) == 3
    blank.key("Ctrl+Z")
    assert np.array_equal(blank.on_screen, first)


def test_further_clicks_add_to_an_object_and_take_away(blank, clip):
    one, two = (tuple(centre(clip.labels[0], i).round().astype(int)) for i in (1, 2))
    blank.press("Click")
    blank.drag(one)
    id_ = blank.layer.selected_label
    blank.drag(two, modifier=SHIFT)
    assert blank.on_screen[one] == blank.on_screen[two] == id_
    blank.drag(one, button=RIGHT)
    assert (blank.on_screen[one], blank.on_screen[two]) == (0, id_)
    blank.key("Esc")
    assert not blank.dock.paint.click.action.isChecked()


def test_scribbles_become_masks(blank, clip):
    truth = clip.labels[0]
    blank.press("Scribble")
    for id_ in (1, 2):
        middle = centre(truth, id_)
        blank.drag(*(middle + np.array([(0, -5), (0, 5)])))
    blank.drag((2, 2), (2, 125), button=RIGHT)
    for id_ in (1, 2):
        assert overlap(blank.on_screen == id_, truth == id_) > 0.7
    blank.key("Esc")
    assert "scribbles" not in blank.viewer.layers


def test_find_the_rest_and_snap(blank, clip):
    truth = clip.labels[0]
    blank.work.set_labels(0, np.where(truth < 3, truth, 0))
    blank.press("Find the rest")
    assert overlap(blank.on_screen > 2, truth == 3) > 0.7
    blank.key("Ctrl+Z")
    blank.brush(3, centre(truth, 3), size=20)
    rough = overlap(blank.on_screen == 3, truth == 3)
    blank.press("Snap to edges")
    assert overlap(blank.on_screen == 3, truth == 3) > rough + 0.1


def test_shapes_and_points_are_prompts(blank, clip):
    truth = clip.labels[0]
    blank.viewer.add_points([(0, *centre(truth, 1)), (5, *centre(truth, 3))])
    blank.press("From shapes or points")
    inside = np.argwhere(truth == 2)
    blank.viewer.add_shapes([np.array([inside.min(0) - 3, inside.max(0) + 3])])
    blank.press("From shapes or points")
    assert np.unique(blank.on_screen).tolist() == [0, 1, 2]
    for id_ in (1, 2):
        assert overlap(blank.on_screen == id_, truth == id_) > 0.7


def test_labels_come_from_a_file_by_menu_or_by_drop(blank, clip, tmp_path):
    for t in (0, 5):
        (folder := tmp_path / f"masks {t}").mkdir()
        Image.fromarray(clip.labels[t].astype(np.uint8)).save(folder / f"{t:03}.png")
    blank.press("Import a file…", choose_file(tmp_path / "masks 0" / "000.png"))
    blank.drop(tmp_path / "masks 5", on=blank.dock.chooser.labels)
    assert blank.work.keyframes == [0, 5]
    assert np.array_equal(blank.on_screen, clip.labels[5])


def test_a_tool_takes_the_mouse_from_the_brush_of_a_hidden_layer(window, clip):
    window.start(clip)
    window.layer.mode = "paint"
    window.layer.visible = False
    window.press("Scribble")
    assert (window.layer.visible, window.layer.mode) == (True, "pan_zoom")
