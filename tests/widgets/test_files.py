"""Videos and projects in; exports and the settings file out."""

import csv
import json

import numpy as np
import pytest
import tifffile
from qtpy.QtWidgets import QProgressDialog, QPushButton, QRadioButton
from window_dialogs import (
    choose_exports,
    choose_file,
    choose_item,
    fill_in,
    say_yes,
)
from window_driver import everything, wait_until

from napari_hlrf.annotation import unsaved_projects
from napari_hlrf.io.settings_file import SettingsFile


@pytest.fixture
def stack(tmp_path, clip):
    path = tmp_path / "Zellen ü.tif"
    details = {"axes": "TYX", "unit": "um", "finterval": 30}
    tifffile.imwrite(path, clip.video, imagej=True, resolution=(2, 2), metadata=details)
    return path


def choose_our_reader(dialog):
    next(b for b in dialog.findChildren(QRadioButton) if "hlrf" in b.text().lower()).click()
    dialog.persist_checkbox.setChecked(False)
    dialog.accept()


def run_file(window, stack, clip):
    window.drop(stack, on=window.dock.chooser.image)
    window.dock.desk.need_session().work.set_labels(0, clip.labels[0])
    window.press("Run")


def test_a_dropped_stack_asks_about_z_and_brings_its_scale_and_channels(window, clip, tmp_path):
    volume = np.stack([np.stack([clip.video // (1 + z + c) for c in (0, 1)], 1) for z in (0, 2)], 1)
    path, details = tmp_path / "deep.tif", {"axes": "TZCYX", "unit": "um"}
    tifffile.imwrite(path, volume, imagej=True, resolution=(4, 4), metadata=details)
    window.drop(path, choose_our_reader, choose_item("ax"))
    assert len(window.viewer.layers) == 2
    window.press("New")
    assert np.array_equal(np.moveaxis(window.work.video.read(5), 2, 0), volume[5].max(0))
    assert window.layer.scale[1:] == pytest.approx((0.25, 0.25))


def test_an_unreadable_file_gets_a_message(window, tmp_path):
    (path := tmp_path / "broken.mp4").write_bytes(b"not a movie")
    window.press("Open a video…", choose_file(path))
    assert "broken.mp4" in window.message
    assert not window.viewer.layers


def test_frames_and_crop_can_be_chosen(window, stack, clip):
    def choose(dialog):
        dialog.form.controls["frames"].value = "90:99"
        dialog.accept()
        assert dialog.isVisible()
        dialog.form.controls["frames"].value = "2:6"
        dialog.form.controls["crop"].value = "10, 20, 60, 90"
        dialog.accept()

    window.press("Open a video…", choose_file(stack))
    window.press("Channels, frames, crop, scale…", choose)
    (image,) = window.viewer.layers
    assert np.array_equal(np.asarray(image.data), clip.video[2:6, 10:60, 20:90])


def test_layers_can_be_joined_as_channels(window, clip):
    window.viewer.add_image(np.stack([clip.video, clip.video // 2]), channel_axis=0)
    window.press("Use visible layers as channels")
    window.press("New")
    assert np.array_equal(window.work.video.read(3)[..., 1], clip.video[3] // 2)


def test_a_saved_project_reopens_by_a_drop_even_if_its_video_has_moved(window, stack, clip):
    run_file(window, stack, clip)
    project = stack.with_name("work.hlrf")
    window.press("Save the project as…", choose_file(project))
    window.brush(9, (5, 5))
    labels, status = everything(window.work), window.work.timeline().status
    window.viewer.layers.clear()
    assert not unsaved_projects()

    moved = stack.rename(stack.with_name("moved.tif"))
    window.drop(project, choose_our_reader, choose_file(moved))
    assert np.array_equal(everything(window.work), labels)
    assert np.array_equal(window.work.timeline().status, status)
    assert np.allclose(window.layer.extent.world, window.session.image.extent.world)
    window.press("Open a folder…", choose_file(project))
    assert "open" in window.message
    assert len(window.viewer.layers) == 2


def test_unsaved_work_can_be_discarded(window, clip):
    window.start(clip)
    window.viewer.layers.clear()
    assert len(unsaved_projects()) == 1
    window.press("Discard unsaved work…", choose_item(), say_yes)
    assert not unsaved_projects()


def test_exports_have_the_zones_and_replace_nothing_unasked(window, stack, clip, tmp_path):
    run_file(window, stack, clip)
    zones = (0, 0, 95, 127), (2, 2, 6, 6)
    for y0, x0, y1, x1 in zones:
        window.press("Draw a rectangle")
        window.drag((y0, x0), (y1, x1))
    window.press("Name the zones…", fill_in("dish", "corner"))
    for zone, box in zip(window.dock.zones.read(), zones, strict=True):
        assert [*np.min(zone.polygon, 0), *np.max(zone.polygon, 0)] == pytest.approx(box, abs=0.5)

    out = tmp_path / "out"
    window.press("Export…", choose_exports(out, "tiff", "tracks"))
    labels = out / "Zellen ü_labels.tif"
    assert np.array_equal(tifffile.imread(labels), everything(window.work))
    with (out / "Zellen ü_tracks.csv").open(encoding="utf-8-sig") as file:
        track = next(csv.DictReader(file))
    times = {name: float(value) for name, value in track.items() if name.startswith("time_s_in")}
    assert times == {"time_s_in_dish": 240, "time_s_in_corner": 0}

    labels.write_bytes(b"mine")
    window.press("Export…", choose_exports(out, "tiff"), lambda box: box.reject())
    assert labels.read_bytes() == b"mine"
    window.press("Export…", choose_exports(out, "tiff"), say_yes)
    assert tifffile.imread(labels).shape == clip.labels.shape


def test_a_training_set_takes_the_accepted_frames(window, clip, tmp_path):
    def from_frame_three(dialog):
        dialog.setIntValue(3)
        dialog.accept()

    window.start(clip, name="clip")
    window.go(5)
    window.press("Accept up to here…", from_frame_three)
    window.press("Export…", choose_exports(tmp_path, "coco", "tracks", accepted_only=True))
    coco = json.loads((tmp_path / "clip_coco" / "annotations.json").read_text())
    assert (len(coco["images"]), len(coco["annotations"])) == (3, 9)
    assert [path.name for path in tmp_path.iterdir()] == ["clip_coco"]


def test_a_cancelled_export_leaves_nothing(window, long_clip, tmp_path):
    window.viewer.add_image(long_clip.video)
    window.dock.desk.need_session().work.set_labels(0, long_clip.labels[0])
    window.press("Export…", choose_exports(tmp_path, "tiff"), settle=False)
    progress = window.canvas.window().findChild(QProgressDialog)
    progress.findChild(QPushButton).click()
    wait_until(lambda: "cancelled" in window.message)
    assert not list(tmp_path.iterdir())


def test_the_settings_file_holds_the_settings_and_the_zones(window, stack, tmp_path):
    window.drop(stack, on=window.dock.chooser.image)
    controls, path = window.dock.desk.settings.controls, tmp_path / "settings.json"
    controls["preset"].value, controls["alpha"].value = "cells", "0.45"
    window.viewer.add_shapes([[(5, 5), (20, 30)]], name="Zones")
    window.press("Save the settings…", choose_file(path))
    saved = SettingsFile.load(path)
    assert (saved.settings.preset, saved.settings.alpha) == ("cells", 0.45)
    assert np.max(saved.zones[0].polygon, 0).tolist() == [40, 60]

    window.viewer.layers.remove("Zones")
    controls["preset"].value = "paper"
    window.press("Load settings…", choose_file(path))
    assert window.dock.desk.settings.read() == saved.settings
    assert window.dock.zones.read() == saved.zones
