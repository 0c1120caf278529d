"""A progress bar on standard error, when that is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing import parent_process


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances the bar by an amount of work."""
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
