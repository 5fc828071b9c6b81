"""Where things are in a project folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from errno import EACCES, ENOSPC, EPERM, EROFS
from pathlib import Path
from typing import Literal

from napari_hlrf.errors import ProjectError

MANIFEST, JOURNAL, LOCK, SCRATCH = "project.json", "journal.jsonl", "lock", "scratch"
RECORDS, VIDEO_COPY = "frames", "video.npy"

ArrayName = Literal["labels", "edits", "replaced"]
Kind = ArrayName | Literal["record"]
File = tuple[Kind, int]
"""One frame's file of some kind."""


def place(kind: Kind, t: int) -> str:
    return f"{RECORDS}/{t}.json" if kind == "record" else f"{kind}.zarr/c.{t}.0.0"


def damaged(path: Path | str) -> ProjectError:
    return ProjectError(f"The project's file {path} is damaged or missing.")


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Put a failure to write into words."""
    try:
        yield
    except OSError as error:
        readonly = dict.fromkeys((EACCES, EPERM, EROFS), "it is read-only")
        causes = readonly | {ENOSPC: "the disk is full"}
        cause = causes.get(error.errno or 0, error.strerror or str(error))
        raise ProjectError(
            f"Cannot write to {folder}: {cause}. What was saved before is unharmed."
        ) from error
