"""The foreground dock, in a real window."""

import numpy as np
import pytest
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QColorDialog, QFileDialog, QPushButton
from rigs import one_animal, overlaps, plate_of_wells
from window_driver import wait_until

from napari_hlrf.io.settings_file import SettingsFile
from napari_hlrf.widgets.controls import unwrapped


@pytest.fixture
def dock(window):
    dock = unwrapped(
        window.viewer.window.add_plugin_dock_widget("napari-hlrf", "Find foreground")[1]
    )
    dock.form.controls["sizes"].value = "20, 4"
    return dock


def press(dock, text, settle=True):
    (button,) = (b for b in dock.native.findChildren(QPushButton) if b.text() == text)
    wait_until(button.isEnabled)
    button.click()
    if settle:
        wait_until(lambda: not dock.worker.busy, 600)
    return dock.message.text()


def answer(monkeypatch, path):
    for dialog in ("getSaveFileName", "getOpenFileName"):
        monkeypatch.setattr(QFileDialog, dialog, lambda *_: (str(path), ""))


def test_wells_on_a_scaled_video_become_objects_in_the_main_dock(window, dock):
    video, truth, wells = plate_of_wells(24)
    window.viewer.add_image(video, scale=(1, 0.5, 0.5), translate=(0, 10, 20))
    window.viewer.add_shapes([0.5 * well + (10, 20) for well in wells], shape_type="rectangle")
    dock.animals.value = 1
    assert press(dock, "Track").startswith("6 objects on 24 frames")
    found = np.asarray(window.work.labels)
    assert min(overlaps(found == i, truth == i).min() for i in range(1, 7)) > 0.7
    assert len(window.dock.zones.read()) == 6


def test_a_model_from_painted_frames_is_saved_for_a_batch_and_loaded_for_another_video(
    window, dock, tmp_path, monkeypatch
):
    video, truth = one_animal(24)
    window.viewer.add_image(video)
    dock.marks.box.value = window.viewer.add_labels(
        truth * np.isin(range(24), (4, 15))[:, None, None]
    )
    press(dock, "Train")
    assert overlaps(window.viewer.layers[-1].data, truth).min() > 0.85

    assert press(dock, "Settings for batch…").startswith("Save the model first")
    answer(monkeypatch, tmp_path / "rig.npz")
    press(dock, "Save…")
    answer(monkeypatch, tmp_path / "settings.json")
    dock.animals.value = 1
    press(dock, "Settings for batch…")
    how = SettingsFile.load(tmp_path / "settings.json").foreground
    assert (how.model, how.count) == (tmp_path / "rig.npz", 1)

    other, truth = one_animal(24, seed=2)
    window.viewer.add_image(other)
    assert "not a foreground model" in press(dock, "Load…")
    answer(monkeypatch, tmp_path / "rig.npz")
    press(dock, "Load…")
    assert overlaps(window.viewer.layers[-1].data, truth).min() > 0.85


def test_several_videos_train_one_model(window, dock):
    dock.together.value = True
    for seed in (0, 1):
        window.viewer.add_image(one_animal(12, seed)[0])
        press(dock, "Train")
    press(dock, "Train")
    assert len(dock.trained.videos) == 2


@pytest.mark.parametrize("behind", ["colour", "image"])
def test_the_background_is_replaced(window, dock, monkeypatch, behind):
    monkeypatch.setattr(QColorDialog, "getColor", lambda **_: QColor(0, 255, 0))
    video, truth = one_animal(16)
    window.viewer.add_image(video)
    dock.backdrop.picture.box.value = window.viewer.add_image(
        np.full((40, 50, 3), (0, 255, 0), np.uint8)
    )
    dock.backdrop.kind.value = behind
    press(dock, "Replace")
    frame = np.asarray(window.viewer.layers[-1].data[5])
    assert frame[0, 0].tolist() == [0, 255, 0]
    assert np.median(frame[truth[5] > 0, 1]) < 90


def test_stop_keeps_what_is_done(window, dock):
    window.viewer.add_image(np.tile(one_animal(50)[0], (20, 1, 1, 1)))
    press(dock, "Track", settle=False)
    press(dock, "Stop")
    assert 0 < np.count_nonzero(window.work.timeline().status) < 1000


@pytest.mark.parametrize("gone", ["video", "dock"])
def test_removing_the_video_or_the_dock_ends_a_run(window, dock, gone):
    window.viewer.add_image(one_animal(24)[0])
    press(dock, "Track", settle=False)
    if gone == "video":
        window.viewer.layers.clear()
    else:
        window.viewer.window.remove_dock_widget(dock.native)
    wait_until(lambda: not dock.worker.busy and not dock.worker._working)
    assert dock._progress == (1, 24)
    assert len(window.viewer.layers) == (gone == "dock")


def test_it_says_what_is_missing(dock):
    assert press(dock, "Track").startswith("Open a video first")
    assert press(dock, "Save…").startswith("There is no model")
