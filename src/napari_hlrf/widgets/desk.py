"""What the parts of the dock share: the viewer, the work in hand, the message and the keys."""

from collections.abc import Callable
from typing import Any

from napari import Viewer
from qtpy.QtCore import QObject, QTimer, Signal
from qtpy.QtGui import QAction

from napari_hlrf.errors import HlrfError, InputError
from napari_hlrf.settings import Settings
from napari_hlrf.widgets.controls import Message
from napari_hlrf.widgets.downloads import fetch_encoder
from napari_hlrf.widgets.forms import ModelForm
from napari_hlrf.widgets.mouse import Mouse
from napari_hlrf.widgets.session import Session

REDRAW_MS = 150


class Desk(QObject):
    """Relays the signals of whichever session is in hand, so that the parts need not rewire."""

    switched = Signal()
    changed = Signal()
    """The store or the run has changed; at most every `REDRAW_MS`."""
    moved = Signal()
    selected = Signal()
    undone = Signal()
    run_stopped = Signal(object)
    closing = Signal()

    def __init__(self, viewer: Viewer, begin: Callable[[], Session]) -> None:
        super().__init__()
        self.viewer, self._begin = viewer, begin
        self.session: Session | None = None
        self.message, self.mouse = Message(), Mouse()
        self.settings = ModelForm(Settings, apart=("preset",))
        self.keys: dict[str, QAction] = {}
        self._redraw = QTimer(self)
        self._redraw.setSingleShot(True)
        self._redraw.timeout.connect(self._on_redraw)

    def need_session(self) -> Session:
        """The session in hand, begun from the chosen layers if there is none yet."""
        return self.session or self._begin()

    def need_settings(self, settings: Settings | None = None) -> Settings:
        """`settings`, or those that the dock shows, once any download for them is done."""
        settings = settings or self.settings.read()
        fetch_encoder(self.message.window(), settings)
        return settings

    def need_labels(self) -> Session:
        """The session, which must have something to run from or to export."""
        session = self.need_session()
        session.end_stroke()
        if not session.work.keyframes and not session.work.timeline().status.any():
            raise InputError("The labels are empty. Paint the objects on one frame first.")
        return session

    def need_object(self) -> tuple[Session, int]:
        """The session, and the selected id, which must be on the frame shown."""
        session = self.need_session()
        id_ = int(session.layer.selected_label)
        if not id_ or not (session.work.stored(session.frame) == id_).any():
            raise InputError(
                f"Id {id_} is not on this frame. Select an object with napari's picker (L) first."
            )
        return session, id_

    def switch(self, session: Session | None) -> None:
        if session is self.session:
            return
        self.mouse.release()
        if self.session is not None:
            self.session.stop()
            for signal, slot in self._relays(self.session):
                signal.disconnect(slot)
        self.session = session
        if session is not None:
            for signal, slot in self._relays(session):
                signal.connect(slot)
            self.settings.fill(session.work.settings)
        self.switched.emit()
        self.changed.emit()

    def action(
        self, text: str, tip: str, do: Callable[..., Any], key: str = "", toggle: bool = False
    ) -> QAction:
        """Something for a button, a menu and a key to do. A toggle's `do` is told its state."""
        action = QAction(f"{text}\t{key}" if key else text)
        action.setToolTip(f"{tip} ({key})" if key else tip)
        action.setCheckable(toggle)
        action.triggered.connect(lambda *_: self.attempt(do, *[action.isChecked()] * toggle))
        if key:
            self.keys[key] = action
            self.viewer.bind_key(key, lambda _: action.trigger(), overwrite=True)
        return action

    def attempt(self, do: Callable[..., Any], *arguments: Any) -> None:
        """Call `do`, and show a user's error as a message."""
        try:
            do(*arguments)
        except HlrfError as error:
            self.message.warn(str(error))
        self.redraw_soon()

    def redraw_soon(self, *_: Any) -> None:
        if not self._redraw.isActive():
            self._redraw.start(REDRAW_MS)

    def close(self) -> None:
        self.closing.emit()
        self.blockSignals(True)  # The widgets that listen may be gone already.
        self.switch(None)
        self._redraw.stop()
        for key in self.keys:
            self.viewer.bind_key(key, None, overwrite=True)
        self.keys.clear()

    def _relays(self, session: Session) -> list[tuple[Any, Any]]:
        return [
            (session.changed, self.redraw_soon),
            (session.reported, self.message.say),
            (session.runner.started, self.redraw_soon),
            (session.runner.stopped, self.run_stopped),
            (session.moved, self.moved),
            (session.undone, self.undone),
            (session.failed, self.message.warn),
            (session.layer.events.selected_label, self._on_selected),
        ]

    def _on_selected(self) -> None:
        self.selected.emit()

    def _on_redraw(self) -> None:
        if self.session is not None and self.session.work.closed:
            self.switch(None)
        self.changed.emit()
        if self.session is not None and self.session.runner.running:
            self.redraw_soon()
