"""Writing a file or a folder so that it is there whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from napari_hlrf.errors import HlrfError, InputError

_PARTIAL = ".hlrf-partial-"


class ExistsError(InputError):
    """The target is there already, and the user has not said to overwrite it."""


def check_free(path: Path, overwrite: bool) -> None:
    """An empty folder counts as free."""
    if not overwrite and path.exists() and (path.is_file() or any(path.iterdir())):
        raise ExistsError(f"{path} is there already. Choose another name, or say `overwrite`.")


def check_writable(path: Path) -> None:
    """For before a long run."""
    with staged(path):
        pass


@contextmanager
def staged(path: Path, *, replace: bool = True) -> Iterator[Path]:
    """Gives a path to write to. That, and whatever is written beside it, then moves into place.

    Without `replace`, it is a folder, and is dropped if another has filled its place meanwhile.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(
            prefix=_PARTIAL, dir=path.parent, ignore_cleanup_errors=True
        ) as stage:
            new = Path(stage, "new")
            new.mkdir()
            yield new / path.name
            if not replace:
                _move_if_free(new / path.name, path)
                return
            for written in sorted(new.iterdir(), key=lambda file: file.name == path.name):
                _swap_in(written, path.parent / written.name, Path(stage, "old"))
    except OSError as error:
        raise HlrfError(f"{path} cannot be written: {error.strerror or error}.") from error


def sweep(folder: Path) -> None:
    """Remove what killed writers have left. Only for a folder that no one else is writing to."""
    for stage in folder.glob(f"{_PARTIAL}*"):
        shutil.rmtree(stage, ignore_errors=True)


def _move_if_free(new: Path, target: Path) -> None:
    # Neither call touches a folder that holds anything.
    with suppress(OSError):
        target.rmdir()
    try:
        new.rename(target)
    except OSError:
        if not target.is_dir():
            raise


def _swap_in(new: Path, target: Path, aside: Path) -> None:
    if not target.is_dir():
        new.replace(target)
        return
    try:
        target.rename(aside)
        new.rename(target)
    finally:
        if aside.exists() and not target.exists():
            aside.rename(target)
    shutil.rmtree(aside)
