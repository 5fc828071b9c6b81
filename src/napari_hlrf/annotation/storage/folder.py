"""Making, locking and copying project folders."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout
from pydantic import BaseModel, PositiveInt

from napari_hlrf.annotation.storage.frames import create_arrays
from napari_hlrf.annotation.storage.journal import replace_file
from napari_hlrf.annotation.storage.layout import (
    JOURNAL,
    LOCK,
    MANIFEST,
    RECORDS,
    SCRATCH,
    VIDEO_COPY,
    damaged,
    writing,
)
from napari_hlrf.errors import ProjectError

FORMAT = 1
MOST_FRAMES, MOST_PIXELS = 10_000_000, 1 << 30


class VideoReference(BaseModel):
    fingerprint: str
    source: str | None = None
    """None for a video that is not a file."""
    relative: str | None = None
    """The source as seen from the project, for when both have moved together."""
    choices: dict[str, Any] = {}
    rgb: bool = False


class Manifest(BaseModel):
    format: int = FORMAT
    shape: tuple[PositiveInt, PositiveInt, PositiveInt]
    video: VideoReference

    def text(self) -> bytes:
        return self.model_dump_json(indent=2).encode()


def is_project(path: str | os.PathLike[str]) -> bool:
    """Whether `path` is a project folder."""
    return all((Path(path).expanduser() / name).is_file() for name in (MANIFEST, JOURNAL))


def read_manifest(folder: Path) -> Manifest:
    try:
        content = json.loads((folder / MANIFEST).read_bytes())
        if content["format"] > FORMAT:
            raise ProjectError(
                f"{folder} has format {content['format']}, and this napari-hlrf reads up to "
                f"{FORMAT}. Update it: pip install --upgrade napari-hlrf"
            )
        manifest = Manifest.model_validate(content)
    except (FileNotFoundError, NotADirectoryError):
        why = f"it has no {MANIFEST}" if folder.exists() else "it does not exist"
        raise ProjectError(f"{folder} is not a project: {why}.") from None
    except OSError as error:
        raise ProjectError(f"Cannot read {folder}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise damaged(folder / MANIFEST) from error
    check_size(manifest.shape)
    return manifest


def check_size(shape: tuple[int, int, int]) -> None:
    if shape[0] > MOST_FRAMES or shape[1] * shape[2] > MOST_PIXELS:
        raise ProjectError(
            f"The video's shape is {shape}, but a project holds at most {MOST_FRAMES:,} frames "
            f"of {MOST_PIXELS:,} pixels."
        )


def write_manifest(folder: Path, manifest: Manifest) -> None:
    with writing(folder):
        replace_file(folder / MANIFEST, manifest.text())


def lay_out(folder: Path, manifest: Manifest, settings: dict[str, Any]) -> None:
    """Make an empty folder a project without labels."""
    create_arrays(folder, manifest.shape)
    (folder / SCRATCH).mkdir()
    (folder / JOURNAL).write_text(json.dumps({"settings": settings}) + "\n", newline="\n")
    (folder / MANIFEST).write_bytes(manifest.text())


@contextmanager
def new_folder(path: Path, *, private: bool = False) -> Iterator[Path]:
    """A folder to fill, which becomes `path` only once it is complete."""
    draft = path.with_name(f".{path.name}.{uuid4().hex[:8]}")
    try:
        with writing(path):
            if path.exists() and (path.is_file() or any(path.iterdir())):
                raise ProjectError(f"{path} is already there. Choose another name.")
            draft.mkdir(0o700 if private else 0o777, parents=True)
            yield draft
            if path.exists():
                path.rmdir()
            draft.rename(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def files_of(folder: Path, *, without: tuple[str, ...] = ()) -> Iterator[tuple[str, Path]]:
    """(name within the folder, path) of a project's files."""
    for entry in folder.iterdir():
        if entry.name not in (LOCK, *without):
            for path in entry.iterdir() if entry.is_dir() else [entry]:
                if path.is_file():
                    yield path.relative_to(folder).as_posix(), path


def flush(folder: Path) -> None:
    """Make what cannot be computed again outlast a power cut."""
    for _, path in files_of(folder, without=(RECORDS, SCRATCH, VIDEO_COPY, "labels.zarr")):
        with path.open("r+b") as file:
            os.fsync(file.fileno())


def lock(folder: Path) -> Callable[[], None]:
    """Become the one writer. The system lets go of the lock if the process dies."""
    held = FileLock(folder / LOCK, timeout=0, thread_local=False)
    with writing(folder):
        try:
            held.acquire()
        except Timeout:
            raise ProjectError(
                f"{folder} is open in another window or program. Close it there first."
            ) from None
    return held.release
