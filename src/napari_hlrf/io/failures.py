"""Turning a library's complaint about a file into a message for its owner."""

from collections.abc import Iterator
from contextlib import contextmanager
from json import JSONDecodeError
from pathlib import Path

from napari_hlrf.errors import HlrfError, InputError


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Decoders raise all kinds of errors on a damaged file, so any of them is taken for that."""
    try:
        yield
    except (HlrfError, MemoryError):
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        if isinstance(error, KeyError):
            cause = f"it has no {cause}"
        if isinstance(error, JSONDecodeError):
            cause = f"it is not valid JSON at line {error.lineno}. {error.msg}"
        if path.is_file() and not path.stat().st_size:
            cause = "the file is empty"
        raise InputError(f"{path} cannot be read: {cause.rstrip('.')}.") from error
