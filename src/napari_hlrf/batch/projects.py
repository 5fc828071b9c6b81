"""Starting a project from a file of labels, in a way that the same command can repeat."""

import hashlib
import shutil
from pathlib import Path

from napari_hlrf.annotation import Annotation, is_project
from napari_hlrf.errors import InputError
from napari_hlrf.io import ExistsError, Video
from napari_hlrf.io.labels import LabelFile
from napari_hlrf.io.staging import check_free, staged
from napari_hlrf.settings import Settings

_STARTED_FROM = "started-from.txt"


def start_project(
    path: Path, video: Video, labels: LabelFile | None, settings: Settings, overwrite: bool
) -> Annotation:
    """A new project, or the one that began with these labels, with all that was done since."""
    digest, stamp = _digest(labels), path / _STARTED_FROM
    if not is_project(path):
        if path.exists() and overwrite and (path.is_file() or any(path.iterdir())):
            raise InputError(f"{path} is not a project, so it is not replaced.")
        check_free(path, overwrite=False)
    elif overwrite:
        discard_project(path)
    elif not stamp.exists() or stamp.read_text("ascii") != digest:
        raise ExistsError(
            f"{path} is there already, and began with other labels. "
            "Choose another name, or say `overwrite` to start it anew."
        )
    if not is_project(path):
        # Built aside, so that a project that exists has all of its starting labels.
        with staged(path) as stage:
            with Annotation(video, stage, settings=settings) as work:
                if labels is not None:
                    labels.apply(work)
            (stage / _STARTED_FROM).write_text(digest, "ascii")
    return Annotation(video, path, settings=settings)


def discard_project(path: Path) -> None:
    """Remove a project, unless someone has it open."""
    shutil.rmtree(path)


def _digest(labels: LabelFile | None) -> str:
    digest = hashlib.sha256()
    for t, ids in (labels or {}).items():
        digest.update(t.to_bytes(8, "little") + ids.astype("<u4").tobytes())
    return digest.hexdigest()
