"""One video, from wherever it had got to, to its exports."""

import signal
import warnings

from napari_hlrf.annotation import Annotation
from napari_hlrf.batch.job import Job, Result, Ticket
from napari_hlrf.batch.notes import take_note, written
from napari_hlrf.batch.projects import start_project
from napari_hlrf.errors import HlrfError, InputError
from napari_hlrf.io import ReadingWarning, as_video, export, open_video, read_labels
from napari_hlrf.io.exports import check_target
from napari_hlrf.io.settings_file import SettingsFile


def dask_setup(worker: object) -> None:
    """A terminal sends Ctrl-C to local workers too, but it is the command that stops them."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def run_job(job: Job, ticket: Ticket) -> Result:
    """Never raises: whatever goes wrong with one video is that video's result."""
    try:
        ticket.check()
        # The notes go into the summary. A worker's own stderr goes to nobody in particular.
        with warnings.catch_warnings(action="ignore", category=ReadingWarning):
            return _run(job, ticket)
    except (HlrfError, OSError) as error:
        return Result(job.name, "failed", details=str(error))
    except Exception as error:
        return Result(job.name, "failed", details=f"{type(error).__name__}: {error}")


def _run(job: Job, ticket: Ticket) -> Result:
    targets, ours = {format: job.target(format) for format in job.exports}, written(job)
    with _open(job) as work:
        for format, target in targets.items():
            check_target(target, format, work.video, job.overwrite or target.name in ours)
        ours |= {target.name for target in targets.values()}
        take_note(job, ours)
        if job.labels is None and job.source != job.project:
            _track(job, work, ticket)
        elif not work.keyframes and not work.objects():
            raise InputError(f"Nothing is painted in {job.project}.")
        for _ in work.run():
            ticket.check()
        for format, target in targets.items():
            export(
                work, target, format, overwrite=True, zones=job.setup.zones, progress=ticket.check
            )
        result = _review(job, work)
    take_note(job, ours, result)
    return result


def _open(job: Job) -> Annotation:
    if job.source != job.project:
        video = as_video(open_video(job.source, **job.setup.reading.given()))
        labels = read_labels(job.labels, video, job.frame) if job.labels else None
        return start_project(job.project, video, labels, job.setup.settings, overwrite=False)
    work = Annotation.open(job.project)
    try:
        own = SettingsFile(work.settings).changed(job.changes, {})
        work.configure((job.setup if job.configure else own).settings)
    except BaseException:
        work.close()
        raise
    return work


def _track(job: Job, work: Annotation, ticket: Ticket) -> None:
    from napari_hlrf.annotation.tracking import track_foreground

    how, zones = job.setup.foreground, job.setup.zones
    assert how is not None
    for _ in track_foreground(work, model=how.model, zones=zones, count=how.count, **how.settings):
        ticket.check()


def _review(job: Job, work: Annotation) -> Result:
    doubts, objects = list(work.doubts()), len(work.objects())
    reasons = work.video.notes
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
