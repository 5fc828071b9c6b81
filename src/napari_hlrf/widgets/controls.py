"""Small pieces that the docks are laid out with."""

from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtGui import QAction
from qtpy.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QHBoxLayout,
    QLabel,
    QMenu,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)
from superqt import QCollapsible


def unwrapped(thing: Any) -> Any:
    """What is behind one of napari's proxies, which are slow and defeat `is`."""
    return getattr(thing, "__wrapped__", thing)


def row(*parts: Any) -> QWidget:
    """Side by side. A part is a Qt or magicgui widget, an action (a button) or words."""
    return _box(QHBoxLayout(), parts)


def labelled(words: str, chooser: Any, side: Any) -> QWidget:
    """A row of words, a list and a button, which lines up with others of its kind."""
    line = row(words, chooser, side)
    native(chooser).setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    line.layout().setStretch(1, 1)
    for index, longest in ((0, "Labels "), (2, "Advanced    ")):
        width = line.fontMetrics().horizontalAdvance(longest)
        line.layout().itemAt(index).widget().setFixedWidth(width + 8)
    return line


def column(*parts: Any) -> QWidget:
    """One above the other."""
    return _box(QVBoxLayout(), parts)


def _box(layout: QBoxLayout, parts: tuple[Any, ...]) -> QWidget:
    box = QWidget()
    box.setLayout(layout)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(4)
    for part in parts:
        if isinstance(part, str):
            part = QLabel(part)
            part.setMinimumWidth(46)
            part.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        layout.addWidget(button(part) if isinstance(part, QAction) else native(part))
    return box


def native(widget: Any) -> QWidget:
    """The Qt widget of a magicgui one."""
    return widget if isinstance(widget, QWidget) else widget.native


def button(action: QAction, kind: type[QPushButton | QCheckBox] = QPushButton) -> QWidget:
    """A button that mirrors `action`. It takes no focus, so the keys stay with the canvas."""
    made = kind()
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.setCheckable(action.isCheckable())
    if kind is QPushButton:
        made.setStyleSheet("QPushButton:checked { background: #2a7bd0; color: white }")

    def mirror() -> None:
        made.setText(action.text().partition("\t")[0])
        made.setToolTip(action.toolTip())
        made.setEnabled(action.isEnabled())
        made.setChecked(action.isChecked())

    mirror()
    action.setParent(made)
    action.changed.connect(mirror)
    made.clicked.connect(lambda: action.trigger())
    return made


def menu_button(text: str, *actions: QAction | None) -> QPushButton:
    """A button that drops a menu. None is a dividing line."""
    made = QPushButton(f"{text} ▾")
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.setStyleSheet("QPushButton::menu-indicator { width: 0 }")
    menu = QMenu(made)
    menu.setToolTipsVisible(True)
    for action in actions:
        if action is None:
            menu.addSeparator()
        else:
            action.setParent(menu)
            menu.addAction(action)
    made.setMenu(menu)
    return made


def heading(text: str) -> QLabel:
    label = QLabel(text)
    label.setStyleSheet("font-weight: bold; padding-top: 5px; border-top: 1px solid gray")
    label.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
    return label


def folded(title: str, content: QWidget) -> QCollapsible:
    """A section that starts closed."""
    section = QCollapsible(title)
    section.setDuration(0)
    section.layout().setContentsMargins(0, 0, 0, 0)
    section.content().layout().setContentsMargins(0, 2, 0, 2)
    section.addWidget(content)
    section.collapse(animate=False)
    return section


class Message(QLabel):
    """What just happened, or what to do next."""

    def __init__(self) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setWordWrap(True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        self.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 8)
        self.say("")

    def say(self, text: str) -> None:
        self._show(text, "#2a7bd0")

    def warn(self, text: str) -> None:
        self._show(text, "#e0592a")

    def _show(self, text: str, colour: str) -> None:
        self.setStyleSheet(f"border-left: 3px solid {colour}; border-radius: 0; padding: 2px 4px")
        self.setText(text)
