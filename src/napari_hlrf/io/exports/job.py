"""One export: which frames, and what every format shares."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from napari_hlrf.errors import InputError
from napari_hlrf.io.labelled import Labelled
from napari_hlrf.io.record import RECORD_FILE
from napari_hlrf.io.tables import table_writer
from napari_hlrf.io.zones import Zone
from napari_hlrf.vision.types import Labels

UNCLASSED = "object"


class Job:
    """Hands a writer its frames one at a time, and reports progress."""

    def __init__(
        self,
        work: Labelled,
        every: int,
        accepted_only: bool,
        zones: Sequence[Zone],
        progress: Callable[[int, int], object] | None,
    ) -> None:
        self.work, self.video, self.zones = work, work.video, zones
        self.every, self.accepted_only = every, accepted_only
        self.frames = (work.accepted if accepted_only else range(len(self.video)))[::every]
        if not self.frames:
            raise InputError("No frame has been accepted, so there is nothing to export.")
        self.partial = accepted_only or every > 1
        self._progress = progress or (lambda done, total: None)
        self._computed = 0

    def compute(self) -> None:
        """Finish the run, which accepted frames do not need."""
        for step in () if self.accepted_only else self.work.run():
            self._computed = step.done
            self._progress(step.done, step.total + len(self.frames))

    def steps(self) -> Iterator[int]:
        """The frame numbers."""
        for done, t in enumerate(self.frames, 1):
            yield t
            self._progress(self._computed + done, self._computed + len(self.frames))

    def each(self, provenance: Path | None = None) -> Iterator[tuple[int, Labels]]:
        """(frame, labels), while a table at `provenance` takes down where each mask came from."""
        if provenance is None:
            yield from ((t, self.work.frame(t)) for t in self.steps())
            return
        with table_writer(provenance, ("frame", "id", "source")) as write:
            for t, labels in self.each():
                for label, source in sorted(self.work.provenance(t).items()):
                    write((t, label, source))
                yield t, labels

    def sidecar(self, path: Path) -> Path:
        """Where the provenance of a stack goes."""
        return path.with_name(f"{path.stem}_provenance.csv")

    def record(self) -> dict[str, Any]:
        """Enough to lay the labels on the video again, and what the format has no place for."""
        return {
            "version": 1,
            "first_frame": self.video.origin[0],
            "corner": self.video.origin[1:],
            "uncropped": [self.video.selection.sizes[axis] for axis in "YX"],
            "frames": list(self.frames) if self.partial else None,
            "keyframes": list(self.work.keyframes),
            "names": _by_id(self.work.names),
            "classes": _by_id(self.work.categories),
            "mothers": _by_id(self.work.known_lineage),
        }

    def make_folder(self, path: Path, **more: Any) -> None:
        """A folder that is known again as an export."""
        path.mkdir(exist_ok=True)
        (path / RECORD_FILE).write_text(json.dumps(self.record() | more), "ascii")

    def stem(self, t: int) -> str:
        """A file name that sorts in order of frames."""
        return f"{t:0{max(5, len(str(len(self.video) - 1)))}}"


class Classes:
    """Numbers the classes from 0. Objects with none get a last class of their own."""

    def __init__(self, work: Labelled) -> None:
        self._of = dict(work.categories)
        self.numbers = {name: i for i, name in enumerate(sorted(set(self._of.values())))}

    def number(self, label: int) -> int:
        return self.numbers.setdefault(self._of.get(label, UNCLASSED), len(self.numbers))


def _by_id(values: Any) -> dict[str, Any]:
    return {str(label): values[label] for label in sorted(values)}
