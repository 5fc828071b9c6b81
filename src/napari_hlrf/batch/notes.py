"""What a batch has written for each video, so that doing it again does only what has changed."""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from napari_hlrf.batch.job import BOOKS, Job, Result
from napari_hlrf.io.failures import reading
from napari_hlrf.io.staging import staged


def earlier_result(job: Job) -> Result | None:
    """That of an earlier batch, if nothing that it rests on has changed."""
    note = _read(job)
    whole = all(job.target(format).exists() for format in job.exports)
    return Result(*note["result"]) if whole and note.get("stamp") == _stamp(job) else None


def written(job: Job) -> set[str]:
    """The names of the exports that are the batch's own, and so may be replaced."""
    return set(_read(job).get("written", ()))


def take_note(job: Job, names: Collection[str], result: Result | None = None) -> None:
    """Before the exports are written, and again with the result once the project is closed."""
    note = {"written": sorted(names), "stamp": result and _stamp(job), "result": result}
    with staged(_path(job)) as stage:
        stage.write_text(json.dumps(note), "ascii")


def _path(job: Job) -> Path:
    return job.out / BOOKS / f"{job.name}.json"


def _read(job: Job) -> dict[str, Any]:
    with reading(_path(job)):
        return json.loads(_path(job).read_bytes()) if _path(job).exists() else {}


def _stamp(job: Job) -> str:
    """Changes with the job's terms, or when any file that it rests on is touched."""
    model = job.setup.foreground and job.setup.foreground.model
    terms = (job.setup, job.frame, job.exports, job.changes, job.configure)
    digest = hashlib.sha256(ascii(terms).encode())
    for root in (job.project, job.source, job.labels, model):
        if isinstance(root, Path) and root.exists():
            for file in sorted(root.rglob("*")) if root.is_dir() else [root]:
                status = file.stat()
                digest.update(ascii((file, status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()
