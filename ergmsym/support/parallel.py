"""Long work: the one parallel map, and a progress bar."""

from __future__ import annotations

import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from multiprocessing import parent_process
from typing import TYPE_CHECKING, TypeVar

from ergmsym.support.limits import Limit, whole_number

if TYPE_CHECKING:
    from concurrent.futures import Executor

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
    from concurrent.futures import ProcessPoolExecutor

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


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar on standard error, if that is a terminal."""
    if not sys.stderr.isatty() or parent_process() is not None:
        yield lambda amount: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    # With no total there is no percentage, so the count shows the progress.
    columns = [*Progress.get_default_columns(), *[MofNCompleteColumn()] * (total is None)]
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)
