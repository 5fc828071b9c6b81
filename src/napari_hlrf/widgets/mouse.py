"""Lends the mouse to one tool at a time."""

from collections.abc import Callable, Iterator
from typing import Any

from napari_hlrf.widgets.session import Session

Drag = Callable[[Any], Iterator[None] | None]


class Mouse:
    """While a tool holds it, clicks on the result layer go to the tool and do not pan.

    The tool loses it to Escape, to one of napari's own tools and to the next tool of ours.
    """

    def __init__(self) -> None:
        self._let_go: Callable[[], None] | None = None

    def grab(self, session: Session, on_drag: Drag, on_release: Callable[[], None]) -> None:
        """`on_drag` gets each press, and may be a generator, as in napari's own callbacks."""
        self.release()
        layer = session.layer
        # In this order: showing a layer brings back the tool that it had when it was hidden.
        layer.visible, layer.mode = True, "pan_zoom"
        layer.mouse_pan, layer.cursor = False, "cross"
        session.viewer.layers.selection.active = layer

        def drag(_: Any, event: Any) -> Iterator[None]:
            yield from on_drag(event) or ()

        def let_go() -> None:
            layer.events.mode.disconnect(self.release)
            layer.mouse_drag_callbacks.remove(drag)
            layer.bind_key("Escape", None, overwrite=True)
            if layer.mode == "pan_zoom":
                layer.mouse_pan, layer.cursor = True, "standard"
            on_release()

        layer.mouse_drag_callbacks.append(drag)
        layer.events.mode.connect(self.release)
        layer.bind_key("Escape", lambda _: self.release(), overwrite=True)
        self._let_go = let_go

    def release(self) -> None:
        let_go, self._let_go = self._let_go, None
        if let_go is not None:
            let_go()
