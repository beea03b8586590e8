"""Worker processes, each with one thread."""

import atexit
import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from molflow.errors import MolflowError

T = TypeVar("T")
R = TypeVar("R")

_THREAD_SETTINGS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_QUEUED_PER_WORKER = 3


def cores() -> int:
    """The cores that this process may use, within the limits of its job or container."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        count = min(count, max(1, round(quota / period)))
    return count


def collect_garbage_rarely() -> None:
    """Importing torch makes a million lasting objects, and by default Python walks through them again and again."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def ordered_map(function: Callable[[T], R], items: Iterable[T], workers: int) -> Generator[R, None, None]:
    """`map` over that many processes, or in this one if `workers` is 1. Only a few items are taken ahead."""
    if workers == 1:
        yield from map(function, items)
        return
    pending: deque[Future[R]] = deque()
    with _pool(workers) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > _QUEUED_PER_WORKER * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def _pool(workers: int) -> Iterator[ProcessPoolExecutor]:
    # Numerical libraries read these as they load, which is before any code of ours runs in a worker.
    settings = {name: os.environ.get(name) for name in _THREAD_SETTINGS}
    os.environ.update(dict.fromkeys(_THREAD_SETTINGS, "1"))
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), initializer=_start_worker)
    try:
        yield pool
    except BrokenProcessPool:
        raise MolflowError("a worker process died, perhaps for want of memory. Try fewer --workers") from None
    finally:
        pool.shutdown(cancel_futures=True)
        for name, value in settings.items():
            del os.environ[name]
            if value is not None:
                os.environ[name] = value


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # on Ctrl-C, stop without a traceback
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    collect_garbage_rarely()


def _stop_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
