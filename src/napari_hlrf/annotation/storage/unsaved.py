"""Work that has no folder of the user's yet. It is kept where a crash or a restart leaves it."""

import os
import shutil
import tempfile
from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import platformdirs

from napari_hlrf.annotation.storage.folder import lock, read_manifest
from napari_hlrf.annotation.storage.layout import JOURNAL
from napari_hlrf.errors import ProjectError


class Unsaved(NamedTuple):
    """Work that was left behind. `Annotation.open(path)` takes it up again."""

    path: Path
    modified: datetime
    video: str | None
    shape: tuple[int, int, int]
    keyframes: int


def unsaved_home() -> Path:
    chosen = os.environ.get("HLRF_UNSAVED_DIR")
    return Path(chosen or platformdirs.user_data_path("napari-hlrf", False) / "unsaved").absolute()


def is_unsaved(path: Path) -> bool:
    return path.parent == unsaved_home() and path.suffix == ".hlrf"


def new_place(*, recoverable: bool) -> Path:
    """A path for a new project. Without a home to write to, it is in the temporary folder."""
    name = f"{uuid4().hex}.hlrf"
    if recoverable:
        try:
            unsaved_home().mkdir(mode=0o700, parents=True, exist_ok=True)
            if os.access(unsaved_home(), os.W_OK):
                return unsaved_home() / name
        except OSError:
            pass
    return Path(tempfile.gettempdir()) / name


def unsaved_projects() -> list[Unsaved]:
    """Unsaved work with edits that no running program has open, the newest first."""
    found = []
    for path in unsaved_home().glob("*.hlrf"):
        try:
            if keyframes := sum(1 for _ in path.glob("edits.zarr/c.*")):
                manifest = read_manifest(path)
                lock(path)()
                modified = datetime.fromtimestamp((path / JOURNAL).stat().st_mtime)
                source = manifest.video.source
                found.append(Unsaved(path, modified, source, manifest.shape, keyframes))
        except (ProjectError, OSError):
            continue
    return sorted(found, key=lambda unsaved: unsaved.modified, reverse=True)


def discard_unsaved(path: str | os.PathLike[str]) -> None:
    """Delete one of the `unsaved_projects`."""
    path = Path(path).absolute()
    if not is_unsaved(path):
        raise ProjectError(f"{path} is not unsaved work, and was left alone.")
    lock(path)()
    shutil.rmtree(path)
