"""A small cache whose entries other cores can start on before they are needed."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar, cast

from napari_hlrf.vision.threads import cores

Value = TypeVar("Value")


class _Entry:
    def __init__(self) -> None:
        self.lock, self.value = threading.Lock(), cast(Any, None)


class Recent:
    """The results of the last few calls. Each is made once, by whichever thread asks first."""

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, threading.Lock()
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        with self._lock:
            entry = self._entries.setdefault(key, _Entry())
            self._entries.move_to_end(key)
            if len(self._entries) > self._size:
                self._entries.popitem(last=False)
        with entry.lock:
            if entry.value is None:
                entry.value = make()
            return cast(Value, entry.value)


class Lookahead:
    """Warms caches on the other cores. No result ever depends on it."""

    def __init__(self) -> None:
        workers = min(max(cores() - 1, 1), 4)
        self._pool = ThreadPoolExecutor(workers, thread_name_prefix="hlrf-lookahead")
        self._turn = 0

    def start(self, jobs: list[Callable[[], object]]) -> None:
        """Run `jobs` in the background. Those that wait for longer than two turns are dropped."""
        self._turn += 1
        # The pool is shut at exit, and the step can do without it.
        with suppress(RuntimeError):
            for job in jobs:
                self._pool.submit(self._run, job, self._turn)

    def _run(self, job: Callable[[], object], turn: int) -> None:
        # An error stays in its future: the step meets it again when it needs that result.
        if turn >= self._turn - 1:
            job()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
