"""The one clock of the benchmarks."""

import time


def timed(function, *arguments, **options):
    """The CPU seconds that a call takes, and its value."""
    start = time.process_time()
    value = function(*arguments, **options)
    return time.process_time() - start, value
