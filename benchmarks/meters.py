"""Time and memory, as the benchmarks take them."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psutil


@dataclass
class Cost:
    seconds: float = 0.0
    megabytes: int = 0
    """The most that the whole process held."""


def seconds(job: Callable[..., object], *arguments: object, **keywords: object) -> float:
    began = time.perf_counter()
    job(*arguments, **keywords)
    return time.perf_counter() - began


@contextmanager
def metered() -> Iterator[Cost]:
    cost, done, process = Cost(), threading.Event(), psutil.Process()

    def watch() -> None:
        while not (cost.megabytes and done.wait(0.02)):
            cost.megabytes = max(cost.megabytes, process.memory_info().rss // 10**6)

    watcher, began = threading.Thread(target=watch), time.perf_counter()
    watcher.start()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - began
        done.set()
        watcher.join()
