"""Sharing a problem's work out in batches."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmsym.engine.tracer.problem import Problem
from ergmsym.support.parallel import parallel_map
from ergmsym.support.progress import progress


@dataclass(frozen=True)
class Work:
    """Batches are cut the same way whoever runs them, so the results are identical too."""

    problem: Problem
    executor: Executor | None

    def map(
        self, description: str, task: Callable[..., NDArray[Any]], *arrays: NDArray[Any]
    ) -> NDArray[Any]:
        """`task(problem, *batch)` over batches of the arrays' rows, joined."""
        size = self.problem.batch
        starts = range(0, max(len(arrays[0]), 1), size)
        batches = [[array[start : start + size] for array in arrays] for start in starts]
        results = []
        with progress(description, len(batches)) as advance:
            for result in parallel_map(partial(_run, task, self.problem), batches, self.executor):
                results.append(result)
                advance(1)
        return np.concatenate(results)


def _run(task: Callable[..., NDArray[Any]], problem: Problem, batch: list[Any]) -> NDArray[Any]:
    return task(problem, *batch)
