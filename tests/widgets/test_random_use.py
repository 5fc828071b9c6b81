"""Clicks, strokes, keys and menus in a random order. HLRF_RANDOM_MINUTES makes the run longer."""

import os
import time
from collections import deque
from itertools import count

import numpy as np
import psutil
from qtpy.QtCore import QPoint
from qtpy.QtGui import QAction
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QFileDialog
from window_dialogs import answering
from window_driver import LEFT, PLAIN, RIGHT, SHIFT, everything, wait

from napari_hlrf import Annotation

STEPS = 120
MINUTES = float(os.environ.get("HLRF_RANDOM_MINUTES", "0"))
SEED = int(os.environ.get("HLRF_RANDOM_SEED", "0"))
MOST_LAYERS = 9


class Fidget:
    """A user who reads nothing. Each method that `DEEDS` names is one thing that they do."""

    DEEDS = ["drag", "key", "button"] * 3 + ["stroke", "go", "tool", "preset", "strip", "tab"]

    def __init__(self, window, seed):
        self.window, self.rng = window, np.random.default_rng(seed)
        self.lately = deque(maxlen=40)
        self.keys = [key.replace("-", "+") for key in window.dock.desk.keys]
        self.keys += ["Ctrl+Z", "Ctrl+Shift+Z", "M", "Esc"]
        self.actions = [a for a in window.dock.native.findChildren(QAction) if a.text()]

    def pick(self, choices):
        chosen = choices[self.rng.integers(len(choices))]
        self.lately.append(chosen.text() if isinstance(chosen, QAction) else chosen)
        return chosen

    def act(self):
        window = self.window
        if QApplication.activeModalWidget():
            window.settle()
        if len(window.viewer.layers) > MOST_LAYERS:
            del window.viewer.layers[int(self.rng.integers(1, MOST_LAYERS))]
        if window.session is None:
            window.dock.chooser.image.value = window.viewer.layers[0]
            window.press("New")
        getattr(self, self.pick(self.DEEDS))()
        wait(self.rng.uniform(0, 0.02))

    def answer(self, dialog):
        if self.rng.random() < 0.5 and not isinstance(dialog, QFileDialog):
            dialog.accept()

    def drag(self):
        start = self.rng.uniform(-5, (101, 133))
        path = start + self.rng.normal(0, 8, (self.rng.integers(1, 4), 2))
        button, modifier = self.pick([LEFT, LEFT, RIGHT]), self.pick([PLAIN, PLAIN, SHIFT])
        self.window.drag(*path, button=button, modifier=modifier, settle=False)

    def stroke(self):
        window = self.window
        window.settle()
        y, x = self.rng.integers(3, (93, 125))
        t, id_ = window.session.frame, int(self.rng.integers(1, 7))
        window.layer.visible = True
        window.brush(id_, (y, x), settle=False)
        window.key("G")
        assert window.work.stored(t)[y, x] == id_, (window.message, *self.lately)

    def key(self):
        self.window.key(self.pick(self.keys), settle=False)

    def button(self):
        self.pick(self.actions).trigger()

    def go(self):
        self.window.go(int(self.rng.integers(8)))

    def tool(self):
        layer = self.window.layer
        self.window.viewer.layers.selection.active = layer
        layer.mode = self.pick(["paint", "erase", "fill", "pick", "polygon"])
        layer.selected_label = int(self.rng.integers(7))

    def preset(self):
        self.window.dock.desk.settings.controls["preset"].value = self.pick(["general", "cells"])

    def strip(self):
        strip = self.window.dock.review.strip
        QTest.mouseClick(strip, LEFT, PLAIN, QPoint(int(self.rng.integers(strip.width())), 5))

    def tab(self):
        dock = self.window.dock
        dock.tabs.setCurrentIndex(int(self.rng.integers(3)))
        QTest.mouseClick(
            dock.objects.viewport(), LEFT, PLAIN, QPoint(9, int(self.rng.integers(1, 80)))
        )


def test_random_use_raises_nothing_and_loses_no_stroke(window, clip, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    window.start(clip)
    fidget, end = Fidget(window, SEED), time.monotonic() + 60 * MINUTES
    with answering(otherwise=fidget.answer):
        for step in count():
            if step >= STEPS and time.monotonic() > end:
                break
            fidget.act()
            if step % 1000 == 0:
                print(step, "steps,", psutil.Process().memory_info().rss // 10**6, "MB", flush=True)
        window.settle()
        if window.session is None:
            window.press("New")
        fidget.stroke()
    work = window.work
    assert np.array_equal(window.on_screen, work.stored(window.session.frame))
    shown = everything(work)
    window.viewer.layers.clear()
    with Annotation.open(work.path, clip.video) as reopened:
        assert np.array_equal(everything(reopened), shown)
