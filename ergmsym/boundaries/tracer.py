"""The one tracer: the phases of any `Problem`, along a line or in a plane."""

from concurrent.futures import Executor
from dataclasses import replace

from ergmsym.boundaries.diagram import diagram
from ergmsym.boundaries.problem import Problem
from ergmsym.boundaries.results import PhaseDiagram, PhaseScan
from ergmsym.boundaries.scan import scan
from ergmsym.boundaries.work import Work
from ergmsym.certified.precision import bits_for
from ergmsym.support.limits import Limit, whole_number
from ergmsym.support.parallel import workers

GRID = Limit("grid nodes an axis", 2000, "ask for fewer; boundaries are located between nodes")


def trace(
    problem: Problem,
    *,
    grid: int | None = None,
    digits: int = 15,
    jobs: int = 1,
    executor: Executor | None = None,
) -> PhaseScan | PhaseDiagram:
    count = problem.default_grid if grid is None else whole_number("grid", grid, least=2)
    GRID.check(count)
    bits_for(digits)
    with workers(jobs, executor) as pool:
        result = (scan if len(problem.axes) == 1 else diagram)(Work(problem, pool), count, digits)
    return replace(result, caveat=problem.caveat())
