"""Whether a window can open here."""

import subprocess
import sys
from importlib.util import find_spec

BINDINGS = ("PyQt6", "PySide6", "PyQt5")
WITHOUT_OPENGL = ("offscreen", "minimal")
_PROBE = "from qtpy.QtGui import QGuiApplication as App; app = App([]); print(app.platformName())"


def why_no_window() -> str | None:
    """The cause, in words for the user, or None if a window can open."""
    if not any(map(find_spec, BINDINGS)):
        return 'A window needs Qt. Install it with: pip install "napari-hlrf[qt]"'
    # Qt aborts the process when it finds no screen, so another process finds out.
    probe = subprocess.run([sys.executable, "-P", "-c", _PROBE], capture_output=True, text=True)
    if probe.returncode or probe.stdout.strip() in WITHOUT_OPENGL:
        detail = probe.stderr.strip().splitlines()[-1:] if "Error" in probe.stderr else []
        return " ".join(["There is no screen to open a window on.", *detail])
    return None
