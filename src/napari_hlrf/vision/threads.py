"""Work on several cores. Kernels and OpenCV release the GIL, so threads are enough."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import TypeVar

import cv2

Value = TypeVar("Value")
_POOL = ThreadPoolExecutor(thread_name_prefix="hlrf-part")


def cores() -> int:
    """How many cores this process may use. OpenCV heeds containers and batch workers' limits."""
    # On macOS the number of threads may be the system's limit, 512.
    return int(min(cv2.getNumThreads(), cv2.getNumberOfCPUs()))


def begin(job: Callable[[], Value], busy: int = 1) -> Callable[[], Value]:
    """Offer `job` to a core other than the `busy` ones. The function returned gives its result.

    A job that no thread has begun by then is done in place, so a busy pool holds nothing up.
    """
    if cores() > busy:
        with suppress(RuntimeError):  # the pool is shut at exit
            future = _POOL.submit(job)
            return lambda: job() if future.cancel() else future.result()
    return job


def in_parts(job: Callable[[slice], Value], count: int, least: int) -> list[Value]:
    """The results of `job` on slices that cover `count` items, each of at least `least`."""
    number = max(min(count // least, cores()), 1)
    first, *others = pairwise(count * n // number for n in range(number + 1))
    waiting = [begin(partial(job, slice(*ends))) for ends in others]
    return [job(slice(*first)), *(result() for result in waiting)]
