"""Clicks, strokes and keys in a random order. HLRF_RANDOM_STEPS makes the run longer."""

import os

import numpy as np
from window_dialogs import answering
from window_driver import LEFT, PLAIN, RIGHT, SHIFT, everything, wait

from napari_hlrf import Annotation
from napari_hlrf.annotation import unsaved_projects

STEPS = int(os.environ.get("HLRF_RANDOM_STEPS", "80"))
SEED = int(os.environ.get("HLRF_RANDOM_SEED", "0"))


def test_random_use_raises_nothing_and_loses_no_stroke(window, clip):
    rng = np.random.default_rng(SEED)
    window.start(clip)
    work, layer = window.work, window.layer
    keys = [key.replace("-", "+") for key in window.dock.desk.keys]
    keys += ["Ctrl+Z", "Ctrl+Shift+Z", "M", "Esc"]

    def pick(choices):
        return choices[rng.integers(len(choices))]

    def drag():
        start = rng.uniform(-5, (101, 133))
        path = start + rng.normal(0, 8, (rng.integers(1, 4), 2))
        button, modifier = pick([LEFT, LEFT, RIGHT]), pick([PLAIN, PLAIN, SHIFT])
        window.drag(*path, button=button, modifier=modifier, settle=False)

    def checked_stroke():
        window.settle()
        y, x = rng.integers(3, (93, 125))
        t, id_ = window.session.frame, int(rng.integers(1, 7))
        window.brush(id_, (y, x), settle=False)
        window.key("G")
        assert work.stored(t)[y, x] == id_

    deeds = [
        drag,
        drag,
        checked_stroke,
        lambda: window.key(pick(keys), settle=False),
        lambda: window.key(pick(keys), settle=False),
        lambda: window.key(pick(keys), settle=False),
        lambda: window.go(int(rng.integers(8))),
        lambda: setattr(layer, "mode", pick(["paint", "erase", "fill", "pick", "polygon"])),
        lambda: setattr(layer, "selected_label", int(rng.integers(7))),
        lambda: window.dock.tabs.setCurrentIndex(int(rng.integers(3))),
        lambda: window.press("Tracks", settle=False),
    ]
    with answering():
        for _ in range(STEPS):
            pick(deeds)()
            wait(rng.uniform(0, 0.02))
        window.settle()
    assert np.array_equal(window.on_screen, work.stored(window.session.frame))
    shown = everything(work)
    window.viewer.layers.clear()
    with Annotation.open(unsaved_projects()[0].path, clip.video) as reopened:
        assert np.array_equal(everything(reopened), shown)
