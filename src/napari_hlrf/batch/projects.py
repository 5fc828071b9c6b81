"""Starting a project from a file of labels, in a way that the same command can repeat."""

import hashlib
import json
from pathlib import Path

from napari_hlrf.annotation import Annotation, is_project
from napari_hlrf.annotation.storage.folder import lock
from napari_hlrf.errors import InputError
from napari_hlrf.io import ExistsError, Video
from napari_hlrf.io.failures import reading
from napari_hlrf.io.labels import LabelFile
from napari_hlrf.io.settings_file import own_values
from napari_hlrf.io.staging import staged
from napari_hlrf.settings import Settings

_STARTED_FROM = "started-from.json"


def start_project(
    path: Path, video: Video, labels: LabelFile | None, settings: Settings, overwrite: bool
) -> Annotation:
    """A new project, or the one that began the same way, with all that was done in it since."""
    terms = {"start": _digest(video, labels), "settings": own_values(settings)}
    stamp = path / _STARTED_FROM
    if overwrite and is_project(path):
        discard_project(path)
    if not is_project(path):
        if path.exists() and (path.is_file() or any(path.iterdir())):
            raise InputError(f"{path} is not a project, so it is not replaced.")
        # Built aside, so that a project that exists has all of its starting labels.
        with staged(path, replace=False) as stage:
            with Annotation(video, stage, settings=settings) as work:
                if labels is not None:
                    labels.apply(work)
            (stage / _STARTED_FROM).write_text(json.dumps(terms), "ascii")
    with reading(stamp):
        before = json.loads(stamp.read_bytes()) if stamp.exists() else {}
    if before.get("start") != terms["start"]:
        raise ExistsError(
            f"{path} is there already, and began with another video or other labels. "
            "Choose another name, or say `overwrite` to start it anew."
        )
    work = Annotation.open(path, video)
    # Settings that were tuned in the project since stay, unless the command has new ones.
    if before != terms:
        try:
            work.configure(settings)
            with staged(stamp) as stage:
                stage.write_text(json.dumps(terms), "ascii")
        except BaseException:
            work.close()
            raise
    return work


def discard_project(path: Path) -> None:
    """Remove a project in one step, unless someone has it open."""
    lock(path)()
    with staged(path) as stage:
        stage.mkdir()
    path.rmdir()


def _digest(video: Video, labels: LabelFile | None) -> str:
    digest = hashlib.sha256(video.fingerprint.encode())
    for t, ids in (labels or {}).items():
        digest.update(t.to_bytes(8, "little") + ids.astype("<u4").tobytes())
    return digest.hexdigest()
