"""What is to be done with one video, and what came of it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from napari_hlrf.io.exports import target_name
from napari_hlrf.io.settings_file import SettingsFile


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
    """Whether a project that was given takes `setup`'s settings, or keeps its own."""
    overwrite: bool = False
    problem: str = ""
    """Why it cannot be run, if that is known at the start."""

    @property
    def project(self) -> Path:
        given = self.source.suffix.lower() == ".hlrf"
        return self.source if given else self.out / f"{self.name}.hlrf"

    @property
    def note(self) -> Path:
        """Where the batch notes what it has written for this video."""
        return self.out / ".batch" / f"{self.name}.json"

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
