"""The one parallel map."""

import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from ergmsym.support.limits import Limit, whole_number

Item = TypeVar("Item")
Value = TypeVar("Value")

JOBS = Limit("jobs", 256, "use about one a core, or pass an executor")


@contextmanager
def workers(jobs: int = 1, executor: Executor | None = None) -> Iterator[Executor | None]:
    """The caller's executor, else a pool of `jobs` processes, else None to work in place."""
    JOBS.check(whole_number("jobs", jobs))
    if executor is not None or jobs == 1:
        yield executor
        return
    pool = ProcessPoolExecutor(jobs, initializer=_prepare_worker)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def parallel_map(
    function: Callable[[Item], Value], items: Iterable[Item], executor: Executor | None
) -> Iterator[Value]:
    """Yield `function(item)` in order; work not yet started is dropped if the caller stops."""
    if executor is None:
        yield from map(function, items)
        return
    futures = [executor.submit(function, item) for item in items]
    try:
        for future in futures:
            yield future.result()
    finally:
        for future in futures:
            future.cancel()


def _prepare_worker() -> None:
    from threadpoolctl import threadpool_limits

    # The parent alone answers Ctrl-C, and the cores are already shared out.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threadpool_limits(1)
