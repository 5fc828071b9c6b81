"""Spreading the jobs over workers, and the summary that they end in."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from napari_hlrf.annotation import is_project
from napari_hlrf.batch.job import Job, Result
from napari_hlrf.batch.projects import discard_project
from napari_hlrf.batch.worker import run_job
from napari_hlrf.errors import HlrfError, InputError
from napari_hlrf.io.staging import check_free, staged
from napari_hlrf.io.tables import table_writer

if TYPE_CHECKING:
    from distributed import Client

SUMMARY = "summary.csv"
_LOOPBACK = "127.0.0.1"
_BYTES_A_WORKER = 2 << 30
_CONNECT_SECONDS = 20


def run_batch(
    jobs: Sequence[Job], out: Path, *, workers: int | None = None, scheduler: str | None = None
) -> Iterator[Result]:
    """Run the jobs, giving each result as it comes, and keep `out`'s summary up to date."""
    begun = out / ".batch"
    check_free(out / SUMMARY, begun.exists() or any(job.overwrite for job in jobs))
    begun.mkdir(parents=True, exist_ok=True)
    results: dict[str, Result] = {}
    _write_summary(out, jobs, results)
    for result in _results(jobs, workers, scheduler):
        results[result.name] = result
        _write_summary(out, jobs, results)
        yield result


def _results(jobs: Sequence[Job], workers: int | None, scheduler: str | None) -> Iterator[Result]:
    from distributed import KilledWorker, as_completed

    ready = []
    for job in jobs:
        if problem := job.problem or _start_anew(job):
            yield Result(job.name, "failed", details=problem)
        else:
            ready.append(job)
    if not ready:
        return
    with _client(scheduler, workers or _worker_count(), len(ready)) as client:
        futures = {client.submit(run_job, job, pure=False): job for job in ready}
        for future in as_completed(futures):
            try:
                yield future.result()
            except KilledWorker:
                why = "Its worker died each time that it was tried, perhaps for lack of memory."
                yield Result(futures[future].name, "failed", details=why)
            except Exception as error:
                why = f"The cluster could not run it. {type(error).__name__}: {error}"
                yield Result(futures[future].name, "failed", details=why)


def _start_anew(job: Job) -> str:
    """Done here and not in the task, so that a task that is tried again resumes."""
    try:
        if job.overwrite and job.project != job.source and is_project(job.project):
            discard_project(job.project)
    except (HlrfError, OSError) as error:
        return str(error)
    return ""


def _worker_count() -> int:
    from dask.system import CPU_COUNT
    from distributed.system import MEMORY_LIMIT

    return max(1, min(CPU_COUNT, MEMORY_LIMIT // _BYTES_A_WORKER))


@contextmanager
def _client(scheduler: str | None, workers: int, jobs: int) -> Iterator["Client"]:
    import dask
    from dask.system import CPU_COUNT
    from distributed import Client, LocalCluster

    with ExitStack() as stack:
        if scheduler is None:
            workers = min(workers, jobs)
            threads = {"OPENCV_FOR_THREADS_NUM": str(max(1, CPU_COUNT // workers))}
            # A video is a long task, so none waits on a busy worker while another may fall idle.
            stack.enter_context(dask.config.set({"distributed.scheduler.worker-saturation": 1.0}))
            stack.enter_context(dask.config.set({"distributed.worker.profile.enabled": False}))
            cluster = LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host=_LOOPBACK,
                # A key for this run alone: other users of the machine can reach loopback too.
                security=True,
                dashboard_address=f"{_LOOPBACK}:0",
                scheduler_kwargs={"dashboard": False, "http_routes": []},
                memory_limit=0,
                silence_logs=logging.CRITICAL,
                env=threads,
            )
            where = {"address": stack.enter_context(cluster)}
        else:
            where = {"scheduler_file" if Path(scheduler).is_file() else "address": scheduler}
        try:
            client = Client(**where, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"The scheduler {scheduler} cannot be reached: {error}") from None
        yield stack.enter_context(client)


def _write_summary(out: Path, jobs: Sequence[Job], results: dict[str, Result]) -> None:
    with (
        staged(out / SUMMARY) as stage,
        table_writer(stage, (*Result._fields, "source")) as write,
    ):
        for job in jobs:
            waiting = (job.name, "not finished", None, None, None, "")
            write((*results.get(job.name, waiting), str(job.source)))
