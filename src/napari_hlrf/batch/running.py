"""A batch from start to end: one at a time in a folder, with a summary that is always current."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from napari_hlrf.annotation import is_project
from napari_hlrf.batch.cluster import spread
from napari_hlrf.batch.job import BOOKS, Job, Result, Ticket
from napari_hlrf.batch.notes import earlier_result
from napari_hlrf.batch.projects import discard_project
from napari_hlrf.errors import HlrfError
from napari_hlrf.io.staging import check_free, staged, sweep
from napari_hlrf.io.tables import table_writer

SUMMARY = "summary.csv"


def run_batch(
    jobs: Sequence[Job], *, workers: int | None = None, scheduler: str | None = None
) -> Generator[Result, None, None]:
    """Run the jobs of `find_jobs`, giving each result as it comes.

    Parameters
    ----------
    workers
        How many processes a local cluster has. By default one for each core, memory allowing.
    scheduler
        The address or the scheduler file of a dask cluster, to use in place of a local one.
    """
    out, results = jobs[0].out, dict[str, Result]()
    check_free(out / SUMMARY, (out / BOOKS).exists() or jobs[0].overwrite)
    with _alone_in(out) as ticket:
        for job in jobs:
            if result := _known_result(job):
                results[job.name] = result
        _write_summary(jobs, results)
        yield from list(results.values())
        if left := [job for job in jobs if job.name not in results]:
            with closing(spread(left, ticket, workers, scheduler)) as coming:
                for result in coming:
                    results[result.name] = result
                    _write_summary(jobs, results)
                    yield result


@contextmanager
def _alone_in(out: Path) -> Iterator[Ticket]:
    (out / BOOKS).mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(out / BOOKS / "lock", timeout=0).acquire()
    except Timeout:
        raise HlrfError(f"Another batch is writing to {out}.") from None
    with held:
        ticket = Ticket(out / BOOKS / f"{uuid4().hex}.ticket")
        for earlier in (out / BOOKS).glob("*.ticket"):
            earlier.unlink()
        ticket.path.touch()
        try:
            yield ticket
        finally:
            ticket.withdraw()
            sweep(out)


def _known_result(job: Job) -> Result | None:
    if job.problem:
        return Result(job.name, "failed", details=job.problem)
    try:
        # Here and not in the task, so that a task that is tried again resumes.
        if job.overwrite and job.project != job.source and is_project(job.project):
            discard_project(job.project)
        return earlier_result(job)
    except (HlrfError, OSError) as error:
        return Result(job.name, "failed", details=str(error))


def _write_summary(jobs: Sequence[Job], results: dict[str, Result]) -> None:
    with (
        staged(jobs[0].out / SUMMARY) as stage,
        table_writer(stage, (*Result._fields, "source")) as write,
    ):
        for job in jobs:
            waiting = (job.name, "not finished", None, None, None, "")
            write((*results.get(job.name, waiting), str(job.source)))
