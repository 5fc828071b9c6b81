"""From what the user names, to a job for each video."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from napari_hlrf.batch.job import BOOKS, Job
from napari_hlrf.batch.video_list import read_list
from napari_hlrf.errors import HlrfError, InputError
from napari_hlrf.io import FORMATS, can_read
from napari_hlrf.io.exports import USUAL
from napari_hlrf.io.names import natural
from napari_hlrf.io.readers import read_series, reader_for
from napari_hlrf.io.record import RECORD_FILE
from napari_hlrf.io.settings_file import SettingsFile

_LABELS_OF = re.compile("(.+)[ _.-](?:labels?|masks?|rois?|roiset)", re.IGNORECASE)
_ONLY_LABELS = (".png", ".zip", ".roi", ".json")
_NO_LABELS = (
    "It has no starting labels. Put {0}_labels.tif or {0}_labels.png beside it, "
    "name them in a list, or say `foreground`."
)


def find_jobs(
    inputs: Sequence[str | os.PathLike[str]],
    out: str | os.PathLike[str],
    setup: SettingsFile | None = None,
    *,
    exports: Sequence[str] = USUAL,
    configure: bool = False,
    changes: dict[str, Any] | None = None,
    overwrite: bool = False,
) -> list[Job]:
    """A job for each video. `inputs` are videos, projects, folders of either, and CSV lists.

    Videos take `setup`, with the settings in `changes` over its own. Projects take `changes`,
    and the rest of the settings only if `configure` is true.
    """
    if unknown := [name for name in exports if name not in FORMATS]:
        raise InputError(f"There is no format {unknown[0]!r}. They are: {', '.join(FORMATS)}.")
    out, changes = Path(out).absolute(), changes or {}
    setup = (setup or SettingsFile()).changed(changes, {})
    blank = Job("", out, out, setup, None, None, tuple(exports), configure, changes, overwrite)
    jobs: list[Job] = []
    for path in (Path(os.path.abspath(path)) for path in inputs):  # noqa: PTH100
        if path.suffix.lower() in (".csv", ".tsv", ".txt"):
            jobs += read_list(path, blank)
        elif reader_for(path) == "folder" and not _is_project(path) and not _is_frames(path):
            if path.resolve() == out.resolve():
                raise InputError("The results need a folder of their own, apart from the videos.")
            jobs += [replace(blank, source=found) for found in _videos_in(path, out)]
        else:
            jobs.append(replace(blank, source=path))
    if not jobs:
        raise InputError(f"There are no videos or projects in {', '.join(map(str, inputs))}.")
    distinct = {repr(job): job for job in jobs}.values()
    beside = _Neighbours()
    return _named([_with_labels(job, beside) for job in distinct])


def _is_project(path: Path) -> bool:
    return path.suffix.lower() == ".hlrf"


def _stem(path: Path) -> str:
    """Without .ome.tif, and with the dots of a folder's name."""
    whole = path.is_dir() and path.suffix.lower() not in (".zarr", ".hlrf")
    return path.name if whole else path.stem.removesuffix(".ome")


def _children(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*"), key=lambda child: natural(child.name))


def _is_frames(folder: Path) -> bool:
    """Whether the folder is one video: it has single images, and no videos or stacks."""
    children = [child for child in _children(folder) if not _LABELS_OF.fullmatch(_stem(child))]
    images = [child for child in children if reader_for(child) in ("tiff", "picture")]
    others = [child for child in children if reader_for(child) not in ("tiff", "picture")]
    if not images or any(can_read(other) or _is_project(other) for other in others):
        return False
    for image in images:
        try:
            source = read_series(image)[0]
        except HlrfError:
            continue
        return all(n == 1 or a in "CYXS" for a, n in zip(source.axes, source.shape, strict=True))
    return False


def _videos_in(folder: Path, out: Path) -> Iterator[Path]:
    children = _children(folder)
    projects = {_stem(child) for child in children if _is_project(child)}
    # A video that happens to be called dual_label.tif is not the labels of anything.
    stems = {_stem(child).lower() for child in children}
    for child in children:
        stem, reader = _stem(child), reader_for(child)
        is_labels = (named := _LABELS_OF.fullmatch(stem)) and named[1].lower() in stems
        is_output = child.resolve() == out.resolve() or _is_result(child)
        if _is_project(child):
            yield child
        elif stem in projects or is_labels or is_output or reader in (None, "picture"):
            continue
        elif reader != "folder" or _is_frames(child):
            yield child
        elif not child.is_symlink():
            yield from _videos_in(child, out)


def _is_result(path: Path) -> bool:
    return path.suffix == ".geff" or any((path / name).exists() for name in (BOOKS, RECORD_FILE))


class _Neighbours(dict[Path, dict[str, list[Path]]]):
    """For each folder, {a video's name: the labels that are named after it}."""

    def __missing__(self, folder: Path) -> dict[str, list[Path]]:
        found = self[folder] = {}
        for child in _children(folder):
            named = _LABELS_OF.fullmatch(_stem(child))
            if named or child.suffix.lower() in _ONLY_LABELS:
                rank = named[1] if named else f"/{child.stem}"
                found.setdefault(rank.lower(), []).append(child)
        return found


def _with_labels(job: Job, beside: _Neighbours) -> Job:
    if job.problem:
        return job
    if not job.source.exists():
        return replace(job, problem=f"There is no file or folder {job.source}.")
    if job.labels or _is_project(job.source):
        return job
    stem, named = _stem(job.source), beside[job.source.parent]
    # With the bare name, a .png may be a thumbnail and a .json a camera's notes.
    bare = [] if job.setup.foreground else named.get(f"/{stem.lower()}", [])
    found = named.get(stem.lower()) or bare
    if len(found) > 1:
        return replace(job, problem=f"Its labels may be {' or '.join(f.name for f in found)}.")
    if not found and job.setup.foreground is None:
        return replace(job, problem=_NO_LABELS.format(stem))
    return replace(job, labels=found[0] if found else None)


def _named(jobs: list[Job]) -> list[Job]:
    """Videos of one name are told apart by their folders, their suffixes or their positions."""
    names = [job.name or _stem(job.source) for job in jobs]
    for tell in (
        lambda job: job.source.parent.name,
        lambda job: job.source.parent.parent.name,
        lambda job: job.source.suffix[1:],
        lambda job: f"position{job.setup.reading.position}",
    ):
        marks = Counter((name.lower(), tell(job)) for name, job in zip(names, jobs, strict=True))
        differ = Counter(name for name, _ in marks)
        names = [
            f"{name}_{tell(job)}" if differ[name.lower()] > 1 and not job.name else name
            for name, job in zip(names, jobs, strict=True)
        ]
    if twice := [name for name, n in Counter(map(str.lower, names)).items() if n > 1]:
        raise InputError(f"Two videos would be called {twice[0]!r}. Name them in a CSV list.")
    return [replace(job, name=name) for job, name in zip(jobs, names, strict=True)]
