"""The clock of the benchmarks: CPU time."""

import resource
import subprocess
import sys
import time


def timed(function, *arguments, **options):
    """The seconds that a call takes, and its value."""
    start = time.process_time()
    value = function(*arguments, **options)
    return time.process_time() - start, value


def command_seconds(*arguments):
    """The seconds that a fresh Python takes with these arguments."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
