"""Step 2 of the dock, and the dock as a whole."""

import numpy as np
import pytest
from napari.layers import Labels
from napari.utils.key_bindings import coerce_keybinding
from qtpy.QtCore import QPoint
from qtpy.QtWidgets import QAbstractButton
from window_driver import centre, everything, overlap, wait, wait_until

from napari_hlrf import Settings, propagate, samples
from napari_hlrf.annotation import Status


def test_the_dock_gives_the_labels_of_the_api(window, clip):
    window.dock.desk.settings.controls["preset"].value = "cells"
    window.start(clip)
    expected = propagate(clip.video, {0: clip.labels[0]}, preset="cells").compute()
    assert np.array_equal(everything(window.work), expected)
    assert window.dock.run.progress.text() == "Up to date"


@pytest.mark.parametrize(("key", "preset"), [("cells", "cells"), ("animals", "general")])
def test_a_sample_opens_on_its_painted_frame_ready_to_run(window, key, preset):
    window.viewer.open_sample("napari-hlrf", key)
    assert window.viewer.dims.current_step[0] == 0
    session = window.dock.desk.need_labels()
    assert session.work.settings.preset == preset
    assert session.work.keyframes == [0]


def test_with_follow_a_stroke_needs_no_button(window, clip):
    window.start(clip)
    window.key("J")
    window.go(4)
    window.layer.mode, window.layer.selected_label = "fill", 9
    window.drag(centre(window.on_screen, 2))
    assert not window.work.pending
    assert overlap(window.work.stored(7) == 9, clip.labels[7] == 2) > 0.6
    window.key("Ctrl+Z")
    assert 9 not in everything(window.work)


def test_a_cancelled_run_keeps_its_frames_and_goes_on(window, long_clip):
    window.viewer.add_image(long_clip.video)
    window.viewer.add_labels(long_clip.labels * (np.arange(70) == 0)[:, None, None])
    window.press("Run", settle=False)
    wait_until(lambda: window.session.runner.done > 1)
    window.press("Cancel")
    assert 0 < window.work.pending < 68
    assert "Cancelled" in window.message
    window.key("G")
    assert not window.work.pending


def test_stop_when_unsure_pauses_at_the_object_in_doubt(window, vanishing):
    window.press("Stop when unsure")
    window.start(vanishing)
    assert window.work.status(7) == Status.EMPTY
    assert (window.session.frame, window.layer.selected_label) == (4, 2)


def test_flow_and_scores_show_as_layers(window, clip):
    window.start(clip)
    window.go(3)
    window.press("Advanced")
    window.press("Show flow and scores")
    wait_until(lambda: window.viewer.layers["forest scores"].data.any())
    scores = window.viewer.layers["forest scores"].data
    assert scores[clip.labels[3] > 0].mean() > 0.5 > scores[clip.labels[3] == 0].mean()
    assert np.abs(window.viewer.layers["flow"].data[:, 1]).max() > 0
    window.press("Show flow and scores")
    assert "flow" not in window.viewer.layers


def test_what_cannot_run_gets_a_message_that_names_the_cause(window, clip):
    window.press("Run")
    assert "Open a video" in window.message
    window.viewer.add_image(clip.video)
    window.viewer.add_labels(np.ones((8, 50, 50), np.uint8))
    window.press("Run")
    assert "(8, 50, 50)" in window.message
    window.press("New")
    window.press("Run")
    assert "empty" in window.message
    window.brush(1, (20, 20))
    window.dock.desk.settings.controls["alpha"].value = "much"
    window.press("Run")
    assert "alpha" in window.message


def test_every_setting_has_a_control_and_everything_a_tooltip(window):
    controls = window.dock.desk.settings.controls
    assert set(controls) == set(Settings.model_fields)
    assert all(control.tooltip for control in controls.values())
    for preset in ("cells", "paper", "general"):
        controls["preset"].value = preset
        assert window.dock.desk.settings.read() == Settings.of(preset=preset)


def test_no_key_is_one_of_naparis(window):
    from napari._app_model import get_app_model
    from napari.settings import get_settings

    taken = {key for keys in get_settings().shortcuts.shortcuts.values() for key in keys}
    taken |= {binding.keybinding for binding in get_app_model().keybindings}
    taken |= set(Labels.class_keymap) | set(type(window.viewer).class_keymap)
    assert coerce_keybinding("Shift-E") in taken or coerce_keybinding("L") in taken
    assert not {coerce_keybinding(key) for key in window.dock.desk.keys} & taken


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_dock_fits_a_small_screen(window, theme):
    window.viewer.theme = theme
    window.start(samples.cells(frames=3, size=(64, 64), count=2))
    main, scroll = window.canvas.window(), window.dock.scroll
    wait(0.05)
    assert (main.width(), main.height()) == (1366, 700)
    assert scroll.verticalScrollBar().maximum() == 0
    for button in scroll.findChildren(QAbstractButton):
        if button.isVisible() and button.text():
            assert button.mapTo(scroll, QPoint(button.width(), 0)).x() <= scroll.width()
            assert button.width() >= button.fontMetrics().horizontalAdvance(button.text())


def test_with_follow_a_doubt_does_not_move_the_brush(window, vanishing):
    window.viewer.add_image(vanishing.video)
    window.press("New")
    window.go(0)
    window.work.set_labels(0, vanishing.labels[0])
    window.layer.selected_label = 3
    window.press("Stop when unsure")
    window.press("Follow")
    wait_until(lambda: "doubt" in window.message or "sure" in window.message, 20)
    assert (window.session.frame, window.layer.selected_label) == (0, 3)
    window.key("N")
    assert (window.session.frame, window.layer.selected_label) == (4, 2)
