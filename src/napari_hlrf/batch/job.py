"""What is to be done with one video, and what came of it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from napari_hlrf.errors import HlrfError
from napari_hlrf.io.exports import target_name
from napari_hlrf.io.settings_file import SettingsFile

BOOKS = ".batch"
"""The folder, among the results, that a batch keeps its own records in."""


@dataclass(frozen=True)
class Job:
    name: str
    source: Path
    """A video, or a project that is run where it lies."""
    out: Path
    setup: SettingsFile
    labels: Path | None = None
    frame: int | None = None
    exports: tuple[str, ...] = ()
    configure: bool = False
    """Whether a project that was given takes `setup`'s settings in place of its own."""
    changes: dict[str, Any] = field(default_factory=dict)
    """The single settings that it takes even if it keeps its own."""
    overwrite: bool = False
    problem: str = ""
    """Why it cannot be run, if that is known at the start."""

    @property
    def project(self) -> Path:
        given = self.source.suffix.lower() == ".hlrf"
        return self.source if given else self.out / f"{self.name}.hlrf"

    def target(self, format: str) -> Path:
        return self.out / target_name(self.name, format)


class Result(NamedTuple):
    name: str
    status: Literal["done", "review", "failed"]
    frames: int | None = None
    objects: int | None = None
    doubts: int | None = None
    details: str = ""
    """Why it failed, or what to look at."""


class Ticket(NamedTuple):
    """A file that workers need in order to go on, since dask cannot stop a task that has begun."""

    path: Path

    def check(self, *progress: int) -> None:
        if not self.path.exists():
            raise HlrfError(
                f"The batch was stopped, or its workers cannot see {self.path.parents[1]}."
            )

    def withdraw(self) -> None:
        self.path.unlink(missing_ok=True)
