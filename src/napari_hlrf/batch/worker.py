"""One video, from wherever it had got to, to its exports."""

import hashlib
import json
import warnings
from pathlib import Path
from typing import Any

from napari_hlrf.annotation import Annotation
from napari_hlrf.batch.job import Job, Result
from napari_hlrf.batch.projects import start_project
from napari_hlrf.errors import HlrfError, InputError
from napari_hlrf.io import ReadingWarning, as_video, export, open_video, read_labels
from napari_hlrf.io.exports import check_target
from napari_hlrf.io.staging import staged
from napari_hlrf.measurements import zone_image

# The notes are in the summary. A worker's own stderr goes to nobody in particular.
_NOT_SHOWN: dict[str, Any] = {"action": "ignore", "category": ReadingWarning}


def run_job(job: Job) -> Result:
    """Never raises: whatever goes wrong with one video is that video's result."""
    try:
        return _run(job)
    except (HlrfError, OSError) as error:
        return Result(job.name, "failed", details=str(error))
    except Exception as error:
        return Result(job.name, "failed", details=f"{type(error).__name__}: {error}")


def _run(job: Job) -> Result:
    note = json.loads(job.note.read_bytes()) if job.note.exists() else {}
    targets = {format: job.target(format) for format in job.exports}
    if note.get("stamp") == _stamp(job) and all(map(Path.exists, targets.values())):
        return Result(*note["result"])
    with _open(job) as work:
        ours = set(note.get("written", ()))
        for format, target in targets.items():
            check_target(target, format, work.video, job.overwrite or target.name in ours)
        note = {"written": sorted(ours | {target.name for target in targets.values()})}
        _write_note(job, note)
        if job.labels is None and job.source != job.project:
            _track(job, work)
        elif not work.keyframes and not work.objects():
            raise InputError(f"Nothing is painted in {job.project}.")
        work.compute()
        for format, target in targets.items():
            export(work, target, format, overwrite=True, zones=job.setup.zones)
        result = _review(job, work)
    _write_note(job, note | {"stamp": _stamp(job), "result": result})
    return result


def _open(job: Job) -> Annotation:
    with warnings.catch_warnings(**_NOT_SHOWN):
        if job.source == job.project:
            work = Annotation.open(job.project)
            if job.configure:
                work.configure(job.setup.settings)
            return work
        video = as_video(open_video(job.source, **job.setup.reading.given()))
    labels = read_labels(job.labels, video, job.frame) if job.labels else None
    return start_project(job.project, video, labels, job.setup.settings, overwrite=False)


def _track(job: Job, work: Annotation) -> None:
    from napari_hlrf.annotation.foreground import track_foreground

    how, zones = job.setup.foreground, job.setup.zones
    assert how is not None
    wells = zone_image(zones, work.video.frame_shape) if zones else None
    for _ in track_foreground(work, model=how.model, zones=wells, count=how.count, **how.settings):
        pass


def _review(job: Job, work: Annotation) -> Result:
    doubts, objects = list(work.doubts()), len(work.objects())
    reasons = list(work.video.notes)
    if not objects:
        reasons.append("No object was found.")
    if doubts:
        first = doubts[0]
        more = f", and {len(doubts) - 1} more" if doubts[1:] else ""
        reasons.append(f"Object {first.id} on frame {first.frame}: {first.reason}{more}.")
    return Result(
        job.name,
        "review" if reasons else "done",
        len(work.video),
        objects,
        len(doubts),
        " ".join(reasons),
    )


def _stamp(job: Job) -> str:
    """Changes with the job's terms, or when any file that it rests on is touched."""
    model = job.setup.foreground and job.setup.foreground.model
    digest = hashlib.sha256(repr((job.setup, job.frame, job.exports, job.configure)).encode())
    for root in (job.project, job.source, job.labels, model):
        if isinstance(root, Path) and root.exists():
            for file in sorted(root.rglob("*")) if root.is_dir() else [root]:
                status = file.stat()
                digest.update(repr((file, status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()


def _write_note(job: Job, note: dict[str, Any]) -> None:
    with staged(job.note) as stage:
        stage.write_text(json.dumps(note), "ascii")
