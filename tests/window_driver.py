"""Drives a real napari window as a user would: with mouse and key events, and by button text."""

import time

import numpy as np
from qtpy.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from qtpy.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QAbstractButton, QApplication, QMenu
from window_dialogs import answering

from napari_hlrf.widgets.dock import open_dock

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
PLAIN, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier


def wait_until(condition, seconds=120):
    end = time.monotonic() + seconds
    while True:
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if condition():
            return
        assert time.monotonic() < end, "waited in vain"
        time.sleep(0.002)


def wait(seconds):
    end = time.monotonic() + seconds
    wait_until(lambda: time.monotonic() > end)


def centre(labels, id_):
    return np.argwhere(labels == id_).mean(0)


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def everything(work):
    return np.stack([work.stored(t) for t in range(work.shape[0])])


class Driver:
    def __init__(self, viewer):
        self.viewer = viewer
        self.canvas = viewer.window._qt_viewer.canvas.native
        self.dock = open_dock(viewer)
        wait_until(lambda: not self.dock.compiler.busy, 600)

    @property
    def session(self):
        return self.dock.desk.session

    @property
    def work(self):
        return self.session.work

    @property
    def layer(self):
        return self.session.layer

    @property
    def message(self):
        return self.dock.desk.message.text()

    @property
    def on_screen(self):
        """The labels that napari has drawn, which may lag behind the store."""
        return self.layer._slice.image.raw

    def start(self, sample, t=0, **image_options):
        """Open a sample with its true labels painted on frame `t`, and run."""
        self.viewer.add_image(sample.video, **image_options)
        painted = np.zeros_like(sample.labels)
        painted[t] = sample.labels[t]
        self.viewer.add_labels(painted)
        self.press("Run")

    def settle(self):
        """Wait for every job and run, and for the window to show their results."""

        def idle():
            session = self.session
            return session is None or not (
                session.runner.running or session.worker.busy or session.data.drafting
            )

        wait_until(idle)
        wait(0.03)
        wait_until(idle)
        self.dock.desk.changed.emit()

    def press(self, text, *answers, settle=True, within=None):
        """Click the button, or choose the menu entry, that says `text`."""
        with answering(*answers):
            self._press(text, (self.dock if within is None else within).native)
            if settle:
                self.settle()

    def _press(self, text, dock):
        for button in dock.findChildren(QAbstractButton):
            if button.text() == text:
                QApplication.processEvents()
                assert button.isEnabled(), text
                assert button.isVisible(), text
                QTest.mouseClick(button, LEFT, PLAIN, QPoint(8, button.height() // 2))
                break
        else:
            menus = dock.findChildren(QMenu)
            (entry,) = (a for m in menus for a in m.actions() if a.text().split("\t")[0] == text)
            entry.trigger()

    def tab(self, title):
        """Click a tab, and wait for what it shows."""
        tabs = self.dock.tabs
        index = [tabs.tabText(i) for i in range(tabs.count())].index(title)
        QTest.mouseClick(tabs.tabBar(), LEFT, PLAIN, tabs.tabBar().tabRect(index).center())
        self.wait_for_summaries()

    def wait_for_summaries(self):
        dock = self.dock
        self.settle()
        parts = dock.objects, dock.events, dock.plot, dock.review.tracks
        wait_until(lambda: not any(part.summary.busy for part in parts))

    def click_cell(self, table, row, heading, modifier=PLAIN):
        index = table.model().index(row, table.table.columns.index(heading))
        table.scrollTo(index)
        QTest.mouseClick(table.viewport(), LEFT, modifier, table.visualRect(index).center())
        return index

    def type_in_cell(self, table, row, heading, text):
        index = self.click_cell(table, row, heading)
        QTest.mouseDClick(table.viewport(), LEFT, PLAIN, table.visualRect(index).center())
        editor = table.indexWidget(index)
        QTest.keyClicks(editor, text)
        QTest.keyClick(editor, Qt.Key.Key_Return)
        self.wait_for_summaries()

    def drop(self, path, *answers, on=None):
        """Drop a file on napari's canvas, or on the dock's row that holds the control `on`."""
        target = on.native.parent() if on is not None else self.viewer.window._qt_viewer
        mime = QMimeData()
        mime.setUrls([QUrl.fromLocalFile(str(path))])
        details = Qt.DropAction.CopyAction, mime, LEFT, PLAIN
        with answering(*answers):
            QApplication.sendEvent(target, QDragEnterEvent(QPoint(5, 5), *details))
            QApplication.sendEvent(target, QDropEvent(QPointF(5, 5), *details))
            wait(0.02)
            self.settle()

    def key(self, keys, settle=True):
        combination = QKeySequence(keys)[0]
        QTest.keyClick(self.canvas, combination.key(), combination.keyboardModifiers())
        if settle:
            self.settle()

    def go(self, t):
        self.session.go_to(t)

    def drag(self, *points, button=LEFT, modifier=PLAIN, settle=True, layer=None):
        """Press at the first (y, x) of the layer's pixels, move through the rest, and let go."""
        self.viewer.reset_view()
        QApplication.processEvents()
        window = self.canvas.window().windowHandle()
        places = [self._in_window(layer or self.layer, point) for point in points]
        QTest.mousePress(window, button, modifier, places[0])
        for place in places[1:]:
            QTest.mouseMove(window, place)
            wait(0.02)  # vispy drops moves that come too fast.
        self.released_at = time.perf_counter()
        QTest.mouseRelease(window, button, modifier, places[-1])
        if settle:
            self.settle()

    def brush(self, id_, *points, size=5, **options):
        self.viewer.layers.selection.active = self.layer
        self.layer.mode, self.layer.brush_size = "paint", size
        self.layer.selected_label = id_
        self.drag(*points, **options)

    def _in_window(self, layer, point):
        world = layer.data_to_world((0,) * (layer.ndim - 2) + tuple(point))[-2:]
        camera = self.viewer.scene.camera
        y, x = (np.array(world) - camera.center[-2:]) * camera.zoom
        size = np.array([self.canvas.width(), self.canvas.height()])
        inside = QPoint(*np.round((x, y) + size / 2).clip(1, size - 2).astype(int).tolist())
        return self.canvas.mapTo(self.canvas.window(), inside)
