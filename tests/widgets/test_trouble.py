"""The disk and the video fail under the window."""

import pytest
import tifffile
from window_driver import wait_until


def test_a_stroke_on_a_full_disk_is_kept_until_there_is_room(window, clip):
    resource = pytest.importorskip("resource")
    window.start(clip)
    window.go(3)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        window.brush(9, (5, 5), settle=False)
        wait_until(lambda: "The stroke is kept" in window.message, 5)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (window.on_screen[5, 5], window.work.stored(3)[5, 5]) == (9, 0)
    window.settle()
    assert window.work.stored(3)[5, 5] == 9


def test_a_run_that_loses_its_video_says_so_and_goes_on_once_it_is_back(window, clip, tmp_path):
    for t, frame in enumerate(clip.video):
        tifffile.imwrite(tmp_path / f"{t}.tif", frame)
    window.dock.project.open(tmp_path)
    window.press("New")
    window.work.set_labels(0, clip.labels[0])
    (tmp_path / "6.tif").rename(tmp_path / "away")
    window.press("Run")
    assert "6.tif" in window.message
    assert window.work.stored(3).any()
    (tmp_path / "away").rename(tmp_path / "6.tif")
    window.press("Run")
    assert not window.work.pending
