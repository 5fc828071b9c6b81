"""Spreading the jobs over the workers of a dask cluster."""

import logging
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from napari_hlrf.batch.job import Job, Result, Ticket
from napari_hlrf.batch.worker import run_job
from napari_hlrf.errors import InputError

if TYPE_CHECKING:
    from distributed import Client, Future, LocalCluster

_LOOPBACK = "127.0.0.1"
_BYTES_A_WORKER = 2 << 30
_CONNECT_SECONDS = 20
_LOCAL = {
    # A video is a long task, so none waits on a busy worker while another may fall idle.
    "distributed.scheduler.worker-saturation": 1.0,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
}
_KILLER = "Its worker died each time that it was tried, perhaps for lack of memory."


def spread(
    jobs: Sequence[Job], ticket: Ticket, workers: int | None, scheduler: str | None
) -> Generator[Result, None, None]:
    """Each job's result, as it comes. dask gives the job of a worker that dies to another."""
    from distributed import as_completed

    with _client(scheduler, min(workers or _worker_count(), len(jobs))) as client:
        try:
            futures = {client.submit(run_job, job, ticket, pure=False): job for job in jobs}
            suspects = []
            for future in as_completed(futures, loop=client.loop):
                if result := _result(future, futures[future]):
                    yield result
                else:
                    suspects.append(futures[future])
            # dask also blames the jobs that were only waiting on a worker, so each is tried alone.
            for job in suspects:
                result = _result(client.submit(run_job, job, ticket, pure=False), job)
                yield result or Result(job.name, "failed", details=_KILLER)
        finally:
            ticket.withdraw()


def _result(future: "Future", job: Job) -> Result | None:
    """None if dask gave up on the job because too many workers died with it."""
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:
        return None
    except Exception as error:
        why = f"The cluster could not run it. {type(error).__name__}: {error}"
        return Result(job.name, "failed", details=why)


def _worker_count() -> int:
    from dask.system import CPU_COUNT
    from distributed.system import MEMORY_LIMIT

    return max(1, min(CPU_COUNT, MEMORY_LIMIT // _BYTES_A_WORKER))


@contextmanager
def _client(scheduler: str | None, workers: int) -> Iterator["Client"]:
    from distributed import Client

    if scheduler is None:
        with _local_cluster(workers) as cluster, Client(cluster, set_as_default=False) as client:
            yield client
        return
    where: dict[str, Any] = {
        "scheduler_file" if Path(scheduler).is_file() else "address": scheduler
    }
    try:
        client = Client(**where, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"The scheduler {scheduler} cannot be reached: {error}") from None
    with client:
        yield client


@contextmanager
def _local_cluster(workers: int) -> Iterator["LocalCluster"]:
    import dask
    from dask.system import CPU_COUNT
    from distributed import LocalCluster

    with (
        dask.config.set(_LOCAL),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host=_LOOPBACK,
            # A key for this run alone: other users of the machine can reach loopback too.
            security=True,
            dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=0,
            preload=["napari_hlrf.batch.worker"],
            silence_logs=logging.CRITICAL,
            env={"OPENCV_FOR_THREADS_NUM": str(max(1, CPU_COUNT // workers))},
        ) as cluster,
    ):
        yield cluster
