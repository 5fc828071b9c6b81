"""The main dock: choose the layers, then paint, run and review."""

from typing import Any

from magicgui.widgets import Container
from napari import Viewer
from qtpy.QtCore import QSize, Qt
from qtpy.QtWidgets import QDockWidget, QMainWindow, QScrollArea, QSizePolicy, QTabWidget, QWidget

from napari_hlrf.widgets.closing import CloseWatcher
from napari_hlrf.widgets.controls import column, labelled, row, unwrapped
from napari_hlrf.widgets.desk import Desk
from napari_hlrf.widgets.drops import DropTarget
from napari_hlrf.widgets.exporting import Exporter
from napari_hlrf.widgets.layer_chooser import LayerChooser
from napari_hlrf.widgets.opengl import guard_removals
from napari_hlrf.widgets.paint_step import PaintStep
from napari_hlrf.widgets.plot import Plot
from napari_hlrf.widgets.project_menu import ProjectMenu
from napari_hlrf.widgets.review_step import ReviewStep
from napari_hlrf.widgets.run_step import RunStep
from napari_hlrf.widgets.tables import EventTable, ObjectTable
from napari_hlrf.widgets.warm_up import warm_up
from napari_hlrf.widgets.workers import Worker
from napari_hlrf.widgets.zones import Zones

PLUGIN, TITLE = "napari-hlrf", "Propagate labels"
COMPILING = "Compiling in the background; only the first start is slow. You can paint meanwhile."
WELCOME = "Paint the objects on one frame, then press Run."


def open_dock(viewer: Viewer) -> "PropagationWidget":
    """The viewer's dock, opened if need be."""
    return unwrapped(unwrapped(viewer).window.add_plugin_dock_widget(PLUGIN, TITLE)[1])


def share_space(widget: QWidget) -> None:
    """Make the dock of `widget` a tab beside the main dock. A laptop has no room for both."""
    own, window = widget.parent(), widget.window()
    if not isinstance(own, QDockWidget) or not isinstance(window, QMainWindow):
        return
    for other in window.findChildren(QDockWidget):
        is_stacked = window.dockWidgetArea(other) == window.dockWidgetArea(own)
        if is_stacked and not other.isFloating() and other.findChild(_Scroll):
            window.tabifyDockWidget(other, own)
            own.raise_()


class PropagationWidget(Container):
    """Paint objects on one frame, and carry them through the video."""

    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(labels=False)
        self.desk = desk = Desk(unwrapped(napari_viewer), lambda: self.chooser.begin())
        guard_removals(desk.viewer)
        self.chooser = chooser = LayerChooser(desk)
        self.zones = Zones(desk, chooser.need_image)
        self.paint, self.run = PaintStep(desk), RunStep(desk)
        self.review = ReviewStep(desk, self.zones.widget)
        self.project, self.exporter = (
            ProjectMenu(desk, chooser, self.zones),
            Exporter(desk, self.zones),
        )
        self.objects, self.events, self.plot = ObjectTable(desk), EventTable(desk), Plot(desk)
        self.tabs = QTabWidget()
        self.tabs.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.tabs.setMinimumHeight(120)
        self.tabs.addTab(self.objects, "Objects")
        self.tabs.addTab(self.events.widget, "Events")
        self.tabs.addTab(self.plot.widget, "Plot")
        self.tabs.setCornerWidget(row(self.exporter.action))
        self.tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabs.currentChanged.connect(desk.redraw_soon)

        new = desk.action("New", "Add an empty labels layer that costs no memory", self._new)
        rows = (
            labelled("Video", chooser.image, self.project.widget),
            labelled("Labels", chooser.labels, new),
        )
        DropTarget(rows[0], lambda path: desk.attempt(self.project.open, path))
        DropTarget(rows[1], lambda path: desk.attempt(self.paint.import_labels, path))
        steps = self.paint.widget, self.run.widget, self.review.widget
        body = column(self.project.offer, *rows, *steps, self.tabs)
        body.layout().setStretchFactor(self.tabs, 1)
        self.scroll = _Scroll(body)
        self.margins = (4, 2, 4, 2)
        self.native.layout().addWidget(self.scroll)
        self.native.layout().addWidget(desk.message)

        self._watcher = CloseWatcher(self.native, desk.close)
        chooser.choose_newest()
        desk.changed.emit()
        self.compiler = Worker()
        desk.closing.connect(self.compiler.close)
        desk.message.say(COMPILING)
        self.compiler.submit(warm_up, self._on_compiled)

    def _new(self) -> None:
        self.chooser.new()
        self.paint.next_id()

    def _on_compiled(self, _: Any) -> None:
        if self.desk.message.text() == COMPILING:
            self.desk.message.say(WELCOME)


class _Scroll(QScrollArea):
    """As wide as its content. It scrolls only on a small screen, or with Advanced open."""

    def __init__(self, body: QWidget) -> None:
        super().__init__()
        self.setWidget(body)
        self.setWidgetResizable(True)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def minimumSizeHint(self) -> QSize:
        return QSize(max(self.widget().minimumSizeHint().width() + 16, 300), 100)
