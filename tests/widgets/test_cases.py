"""The editing faults that users of similar tools have met, in a real window."""

import subprocess
import sys
import textwrap

import dask.array as da
import napari
import numpy as np
import pytest
import xarray
import zarr
from window_dialogs import choose_item
from window_driver import Driver, centre, everything, overlap, wait, wait_until

from napari_hlrf import Annotation, samples
from napari_hlrf.annotation import Status, unsaved_projects

CORNER = (6, 6), (6, 14)


def test_e1_a_correction_outlives_a_rerun_from_the_start(window, long_clip):
    window.start(long_clip)
    window.go(10)
    y, x = centre(window.on_screen, 1)
    window.brush(1, (y, x), (y + 12, x))
    painted = window.work.stored(10) == 1
    assert painted[round(y) + 11, round(x)]
    window.press("Advanced")
    window.dock.run.frames.value = "0-20"
    window.press("Rerun these")
    assert (window.work.timeline().status[:21] >= Status.COMPUTED).all()
    assert np.array_equal(window.work.stored(10) == 1, painted)


def test_e2_a_new_id_is_propagated_and_the_others_stay(window):
    clip = samples.cells(frames=12, size=(96, 128), count=1, seed=1)
    other = samples.cells(frames=12, size=(96, 128), count=1, seed=3)
    pair = samples.Sample(
        np.concatenate([clip.video, other.video], 2),
        np.pad(clip.labels, [(0, 0), (0, 0), (0, 128)]),
        {},
        "",
    )
    window.start(pair)
    before = everything(window.work)
    window.go(8)
    window.press("Next id")
    y, x = centre(other.labels[8], 1)
    new = window.layer.selected_label
    window.brush(new, (y, x + 128), size=22)
    window.press("Run")
    after = everything(window.work)
    assert np.array_equal(after == 1, before == 1)
    for t in (4, 11):
        assert overlap(after[t, :, 128:] == new, other.labels[t] == 1) > 0.5


def test_e3_a_rerun_of_one_id_on_some_frames_changes_nothing_else(window, long_clip):
    window.start(long_clip)
    window.work.set_labels(61, np.roll(long_clip.labels[61], 2, 1), ids=[2])
    window.press("Run")
    before = everything(window.work)
    run = window.dock.run
    window.press("Advanced")
    run.objects.value, run.frames.value, run.direction.value = "2", "30-60", "backward"
    window.press("Rerun these")
    after = everything(window.work)
    assert not np.array_equal(after[30:61] == 2, before[30:61] == 2)
    assert np.array_equal(after == 1, before == 1)
    assert np.array_equal(after[:30], before[:30])
    assert np.array_equal(after[61:], before[61:])


def test_e4_labels_spread_both_ways_from_the_middle_frame(window, clip):
    window.viewer.add_image(clip.video)
    window.press("New")
    middle = window.session.frame
    assert middle == window.viewer.dims.current_step[0] == 3
    window.brush(1, centre(clip.labels[middle], 1), size=24)
    window.press("Run")
    assert window.work.keyframes == [middle]
    for t in (0, 7):
        assert overlap(window.work.stored(t) == 1, clip.labels[t] == 1) > 0.5


def test_e4_a_2d_layer_belongs_to_the_frame_that_it_was_painted_on(window, clip):
    window.viewer.add_image(clip.video)
    flat = window.viewer.add_labels(np.zeros((96, 128), np.uint8))
    window.viewer.dims.set_current_step(0, 5)
    flat.mode, flat.brush_size = "paint", 24
    window.drag(centre(clip.labels[5], 1), layer=flat)
    window.viewer.dims.set_current_step(0, 1)
    window.press("Run")
    assert window.work.keyframes == [5]
    assert np.array_equal(window.on_screen, flat.data)


def test_e5_the_result_lies_on_a_scaled_and_offset_image(window, clip):
    image = window.viewer.add_image(clip.video, scale=(5, 0.3, 0.3), translate=(100, 40, -7))
    window.press("New")
    assert np.allclose(window.layer.extent.world, image.extent.world)
    window.viewer.dims.set_point(0, 130)
    window.brush(4, (20, 30), layer=image)
    assert window.work.keyframes == [6]
    assert centre(window.work.stored(6), 4) == pytest.approx((20, 30), abs=1)
    image.scale, image.translate = (2, 1, 1), (0, 5, 5)
    assert np.allclose(window.layer.extent.world, image.extent.world)


def paint_and_start(window, clip):
    """Leave a stroke on frame 0, and a run under way."""
    window.viewer.add_image(clip.video)
    window.press("New")
    window.go(0)
    window.brush(1, centre(clip.labels[0], 1), size=9)
    stroke = window.work.stored(0).copy()
    window.press("Run", settle=False)
    session = window.session
    wait_until(lambda: session.runner.done > 0)
    return session, stroke


@pytest.fixture
def slow_clip(long_clip):
    """Long enough that no run ends before the test has done its deed."""
    return long_clip._replace(video=da.concatenate([long_clip.video] * 100))


@pytest.mark.parametrize("deed", ["image", "labels", "dock"])
def test_e6_removing_something_stops_the_run_and_loses_nothing(window, slow_clip, deed):
    session, stroke = paint_and_start(window, slow_clip)
    if deed == "dock":
        window.dock.native.parent().destroyOnClose()
    else:
        window.viewer.layers.remove(session.layer if deed == "labels" else session.image)
    wait_until(lambda: not session.runner.running)
    wait(0.2)
    assert session.runner.done < session.runner.total
    if deed == "labels":
        with Annotation.open(unsaved_projects()[0].path, slow_clip.video) as work:
            assert np.array_equal(work.stored(0), stroke)
    else:
        window.viewer.layers.selection.active = session.layer
        session.layer.mode = "paint"
        window.drag(*CORNER, layer=session.layer)
        assert np.array_equal(session.work.stored(0)[20:], stroke[20:])
        assert session.work.stored(0)[6, 10] == 1


def test_e6_closing_the_viewer_stops_the_run_and_loses_nothing(qtbot, slow_clip):
    window = Driver(napari.Viewer())
    session, stroke = paint_and_start(window, slow_clip)
    window.viewer.close()
    wait(0.2)
    assert session.work.closed
    with Annotation.open(unsaved_projects()[0].path, slow_clip.video) as work:
        assert np.array_equal(work.stored(0), stroke)
        assert work.pending


def test_e7_a_second_clip_of_the_same_name_starts_afresh(window, clip):
    window.start(clip, name="clip")
    first = window.work
    window.viewer.layers.remove("clip")
    other = samples.cells(frames=8, size=(96, 128), count=3, seed=5)
    window.viewer.add_image(other.video, name="clip")
    window.press("Run")
    assert "empty" in window.message
    assert window.work is not first
    assert not everything(window.work).any()
    assert np.array_equal(window.work.video.read(3)[..., 0], other.video[3])


KILLED = """
    import os, sys, napari
    from window_driver import Driver, wait_until
    from napari_hlrf import samples
    window = Driver(napari.Viewer())
    window.viewer.add_image(samples.animals(frames=70, size=(96, 128), count=2).video)
    window.press("New")
    window.brush(1, (50, 50), (50, 60))
    window.press("Run", settle=False)
    wait_until(lambda: window.session.runner.done > 0)
    window.brush(2, (6, 6), (6, 14), settle=False)
    print("painted", flush=True)
    wait_until(lambda: False)
"""


def test_e8_work_is_offered_again_after_a_kill(request, long_clip):
    command = [sys.executable, "-c", textwrap.dedent(KILLED)]
    tests = request.path.parent.parent
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=tests, text=True) as process:
        said = process.stdout.readline()
        process.kill()
    assert said == "painted\n"

    window = request.getfixturevalue("window")
    assert not window.dock.project.offer.isHidden()
    image = window.viewer.add_image(long_clip.video)
    window.press("Recover unsaved work…", choose_item())
    assert window.session.image is image
    (t,) = window.work.keyframes
    assert window.work.stored(t)[[50, 6], [55, 10]].tolist() == [1, 2]


@pytest.mark.parametrize("action", ["Swap with…", "Merge with…", "Delete from here on"])
def test_e9_the_lineage_has_no_dangling_parent(window, clip, action):
    window.start(clip)
    window.go(4)
    window.layer.selected_label = 1
    window.press("Mark a division…")
    window.drag(centre(window.on_screen, 1))
    window.press("Run")
    assert list(window.work.known_lineage.values()) == [1, 1]

    window.go(0)
    window.layer.selected_label = 1 if action.startswith("Delete") else 2
    window.press(action)
    if not action.startswith("Delete"):
        window.drag(centre(window.on_screen, 1))
    window.press("Run")
    assert not np.array_equal(window.work.stored(0), clip.labels[0])
    present, lineage = set(np.unique(everything(window.work))), window.work.lineage
    assert set(lineage) | set(lineage.values()) <= present
    if action.startswith("Swap"):
        assert list(lineage.values()) == [2, 2]


@pytest.mark.parametrize(
    "wrap",
    [
        da.from_array,
        zarr.array,
        lambda video: xarray.DataArray(video, dims=("t", "y", "x")),
        lambda video: [video, video[:, ::2, ::2], video[:, ::4, ::4]],
    ],
    ids=["dask", "zarr", "xarray", "multiscale"],
)
def test_e10_lazy_and_multiscale_images_work_at_full_resolution(window, clip, wrap):
    window.start(clip._replace(video=wrap(clip.video)))
    with Annotation(clip.video) as plain:
        plain.set_labels(0, clip.labels[0])
        assert np.array_equal(np.asarray(window.layer.data), plain.labels.compute())


def test_e11_a_stroke_during_a_run_survives_and_later_frames_are_redone(window, slow_clip):
    session, _ = paint_and_start(window, slow_clip)
    wait_until(lambda: session.work.status(6) == Status.COMPUTED)
    window.go(3)
    before = session.work.stored(4).copy()
    window.brush(7, centre(slow_clip.labels[3], 2), size=9, settle=False)
    assert session.runner.running
    stroke = session.work.stored(3) == 7
    wait_until(lambda: session.work.status(6) == Status.COMPUTED)
    window.press("Cancel")
    assert stroke.sum() > 50
    assert np.array_equal(window.on_screen == 7, stroke)
    assert 7 not in before
    assert 7 in session.work.stored(4)
