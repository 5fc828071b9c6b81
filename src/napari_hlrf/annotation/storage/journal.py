"""Transactions over a project's tables and files.

New files are written to scratch, one line is added to the journal, and the files are renamed into
place. The line is the moment of commit: opening a project finishes the renames of its last line,
and ignores a line that was cut short.
"""

import itertools
import os
import shutil
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, get_args, get_type_hints

import numpy as np
from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict

from napari_hlrf.annotation.storage.layout import (
    JOURNAL,
    SCRATCH,
    File,
    Kind,
    damaged,
    place,
    writing,
)
from napari_hlrf.annotation.storage.schema import Tables

Value = TypeVar("Value")
_SLACK = 1 << 20
"""How many bytes the journal may grow past twice its shortest form before it is rewritten."""


def _line_format() -> TypeAdapter[dict[str, Any]]:
    entries: dict[str, Any] = {"files": list[tuple[Kind, int, int | None]]}
    for name, table in get_type_hints(Tables, include_extras=True).items():
        key, value = get_args(table)
        entries[name] = dict[key, value | None]  # type: ignore[valid-type]
    return TypeAdapter(TypedDict("Line", entries, total=False))  # type: ignore[operator]


_LINE = _line_format()


@dataclass
class Memento:
    """What some changes replaced: enough to take them back."""

    name: str = ""
    values: dict[str, dict[Any, Any]] = field(default_factory=dict)
    files: dict[File, int | None] = field(default_factory=dict)
    """The number of each old file in scratch, or None if there was none."""
    size: int = 0
    """Bytes in scratch."""


class Journal:
    """One writer at a time. `read` and `derived` may be called from any thread meanwhile."""

    def __init__(self, folder: Path, length: int) -> None:
        self.folder = folder
        self.tables = Tables()
        self.revision = 0
        self.frame_revisions = np.zeros(length, np.int64)
        self.versions: Counter[str] = Counter()
        self._derived: dict[Callable[..., Any], tuple[list[int], Any]] = {}
        self._before: dict[str, dict[Any, Any]] = {}
        self._staged: dict[File, int | None] = {}
        self._writer: int | None = None
        self._numbers = itertools.count()
        self._renaming = threading.Lock()
        self._recover()

    def read(self, kind: Kind, t: int) -> bytes | None:
        """A file as it was last committed. The writer sees its own changes too."""
        if self.is_staged(kind, t):
            number = self._staged[kind, t]
            return None if number is None else self._scratch(number).read_bytes()
        with self._renaming, suppress(FileNotFoundError):
            return (self.folder / place(kind, t)).read_bytes()
        return None

    def has_lost(self, t: int) -> bool:
        """Whether frame `t` should have labels and has none. During a change, nobody can tell."""
        revision = self.revision
        is_missing = t in self.tables.frames and self.read("labels", t) is None
        return is_missing and self._writer is None and revision == self.revision

    def is_staged(self, kind: Kind, t: int) -> bool:
        return self._writer == threading.get_ident() and (kind, t) in self._staged

    def derived(self, derive: Callable[..., Value], *tables: str) -> Value:
        """`derive(*tables)`, computed again only when one of them has changed."""
        versions = [self.versions[name] for name in tables]
        known = self._derived.get(derive)
        if known is None or known[0] != versions:
            copies = (getattr(self.tables, name).copy() for name in tables)
            known = self._derived[derive] = versions, derive(*copies)
        return known[1]

    def put(self, table: str, key: Any, value: Any) -> None:
        """Set a value, or remove it with None."""
        old = getattr(self.tables, table).get(key)
        if old != value:
            self._before.setdefault(table, {}).setdefault(key, old)
            self._assign(table, key, value)

    def write(self, kind: Kind, t: int, data: bytes | None) -> None:
        """Replace a file, or remove it with None."""
        self.forget({(kind, t): self._staged.get((kind, t))})
        self._staged[kind, t] = None
        if data is not None:
            number = self._staged[kind, t] = next(self._numbers)
            self._scratch(number).write_bytes(data)

    def restore(self, memento: Memento) -> None:
        for table, values in memento.values.items():
            for key, value in values.items():
                self.put(table, key, value)
        self._staged |= memento.files

    def forget(self, files: dict[File, int | None]) -> None:
        for number in files.values():
            if number is not None:
                with suppress(OSError):
                    self._scratch(number).unlink()

    @property
    def changed(self) -> bool:
        return bool(self._before or self._staged)

    @contextmanager
    def transaction(self, memento: Memento | None, *, sync: bool) -> Iterator[None]:
        """Commit what the block does, noting in `memento` what it replaced and has not noted yet.

        With `sync`, the change also outlasts a power cut.
        """
        first_number, revision = next(self._numbers), self.revision
        self._writer = threading.get_ident()
        try:
            with writing(self.folder):
                yield
                if self.changed:
                    self._commit(memento, sync)
        except BaseException:
            if self.revision == revision:
                for table, values in self._before.items():
                    for key, value in values.items():
                        self._assign(table, key, value)
                self.forget({f: n for f, n in self._staged.items() if n and n > first_number})
            raise
        finally:
            self._before, self._staged, self._writer = {}, {}, None
        if self._size > 2 * self._shortest + _SLACK:
            with suppress(OSError):  # the long journal is as good
                self._rewrite()

    def move_to(self, folder: Path) -> None:
        """Go on in a copy of the folder."""
        with self._renaming:
            self.folder = folder

    def tidy(self) -> None:
        """Leave the journal in its shortest form, and scratch empty."""
        with suppress(OSError):
            if self.revision:
                self._rewrite()
            shutil.rmtree(self.folder / SCRATCH)

    def _commit(self, memento: Memento | None, sync: bool) -> None:
        line: dict[str, Any] = {
            table: {key: getattr(self.tables, table).get(key) for key in keys}
            for table, keys in self._before.items()
        }
        line["files"] = [(*file, number) for file, number in self._staged.items()]
        text = _LINE.dump_json(line, exclude_defaults=True) + b"\n"
        for (kind, _), number in self._staged.items():
            if sync and kind == "edits" and number is not None:  # the others follow from these
                with self._scratch(number).open("r+b") as staged:
                    os.fsync(staged.fileno())
        replaced: dict[File, int | None] = {}
        try:
            with (self.folder / JOURNAL).open("r+b") as journal:
                journal.seek(self._size)
                journal.write(text)
                journal.truncate()
                if sync:
                    os.fsync(journal.fileno())
            for file, number in self._staged.items():
                self._exchange(file, number, replaced)
        except BaseException:
            self._take_back(replaced)
            raise
        self._size += len(text)
        self.revision += 1
        if memento is not None:
            for table, values in self._before.items():
                for key, value in values.items():
                    memento.values.setdefault(table, {}).setdefault(key, value)
            # Not a difference of keys, which would go through all the files of a long run.
            for file in [file for file in replaced if file not in memento.files]:
                number = memento.files[file] = replaced.pop(file)
                memento.size += 0 if number is None else self._scratch(number).stat().st_size
        self.forget(replaced)

    def _exchange(self, file: File, number: int | None, replaced: dict[File, int | None]) -> None:
        path, aside = self.folder / place(*file), next(self._numbers)
        with self._renaming:
            replaced[file] = aside
            try:
                path.replace(self._scratch(aside))
            except FileNotFoundError:
                replaced[file] = None
            if number is not None:
                self._scratch(number).replace(path)
            self.frame_revisions[file[1]] = next(self._numbers)

    def _take_back(self, replaced: dict[File, int | None]) -> None:
        """Reverse the renames of a commit that failed, and then remove its line."""
        for file, aside in replaced.items():
            path, number = self.folder / place(*file), self._staged[file]
            with self._renaming:
                if number is not None and not self._scratch(number).exists():
                    path.replace(self._scratch(number))
                if aside is not None and self._scratch(aside).exists():
                    self._scratch(aside).replace(path)
                self.frame_revisions[file[1]] = next(self._numbers)
        os.truncate(self.folder / JOURNAL, self._size)

    def _recover(self) -> None:
        try:
            *lines, _cut_short = (self.folder / JOURNAL).read_bytes().split(b"\n")
            files = []
            for text in lines:
                line = _LINE.validate_json(text)
                files = line.pop("files", [])
                for table, values in line.items():
                    for key, value in values.items():
                        self._assign(table, key, value)
        except (OSError, ValidationError) as error:
            raise damaged(self.folder / JOURNAL) from error
        if not lines or not self.tables.fit(len(self.frame_revisions)):
            raise damaged(self.folder / JOURNAL)
        self.was_interrupted = (self.folder / SCRATCH).exists()
        with writing(self.folder):
            for kind, t, number in files:
                if number is None:
                    (self.folder / place(kind, t)).unlink(missing_ok=True)
                elif self._scratch(number).exists():
                    self._scratch(number).replace(self.folder / place(kind, t))
            (self.folder / SCRATCH).mkdir(exist_ok=True)
            self._size = self._shortest = sum(len(text) + 1 for text in lines)
            if files:  # scratch numbers start again, so no line may go on naming one
                self._rewrite()
            shutil.rmtree(self.folder / SCRATCH)
            (self.folder / SCRATCH).mkdir()

    def _rewrite(self) -> None:
        text = _LINE.dump_json(vars(self.tables), exclude_defaults=True) + b"\n"
        replace_file(self.folder / JOURNAL, text)
        self._size = self._shortest = len(text)

    def _assign(self, table: str, key: Any, value: Any) -> None:
        if value is None:
            getattr(self.tables, table).pop(key, None)
        else:
            getattr(self.tables, table)[key] = value
        self.versions[table] += 1

    def _scratch(self, number: int) -> Path:
        return self.folder / f"{SCRATCH}/{number}"


def replace_file(path: Path, data: bytes) -> None:
    """Readers find the old content or the new, whatever happens."""
    draft = path.parent / SCRATCH / path.name
    with draft.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
