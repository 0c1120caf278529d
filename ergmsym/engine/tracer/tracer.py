"""The one tracer: the phases of any `BranchFamily`, along a line or in a plane."""

from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from ergmsym.engine.certified.balls import bits_for
from ergmsym.engine.tracer.diagram import diagram
from ergmsym.engine.tracer.family import BranchFamily, Work
from ergmsym.engine.tracer.proofs import Confirmation
from ergmsym.engine.tracer.results import PhaseDiagram, PhaseScan
from ergmsym.engine.tracer.scan import scan
from ergmsym.support.errors import UnresolvedError
from ergmsym.support.limits import Limit, whole_number
from ergmsym.support.parallel import workers

GRID = Limit("grid nodes an axis", 2000, "ask for fewer; boundaries are located between nodes")
# How often the tracing starts again, with the optimisers that floats were found to have missed.
REPAIRS = 3


def trace(
    problem: BranchFamily,
    *,
    grid: int | None = None,
    digits: int = 15,
    jobs: int = 1,
    executor: Executor | None = None,
) -> PhaseScan | PhaseDiagram:
    """Raises UnresolvedError rather than return what the certified search refutes."""
    count = problem.default_grid if grid is None else whole_number("grid", grid, least=2)
    GRID.check(count)
    bits_for(digits)
    with workers(jobs, executor) as pool:
        for _ in range(1 + REPAIRS):
            confirmation = Confirmation(problem)
            mapped = scan if len(problem.axes) == 1 else diagram
            result = mapped(Work(problem, pool), confirmation, count, digits)
            if not confirmation.missed:
                break
            problem = problem.knowing(np.stack(confirmation.missed))
    if confirmation.refuted:
        place = zip(problem.axes, confirmation.refuted[0], strict=True)
        raise UnresolvedError(
            "floats could not follow the optimiser that the certified search finds at"
            f" {', '.join(f'{axis.name} = {value:.10g}' for axis, value in place)};"
            " map a smaller range, or use solve at single points"
        )
    return replace(result, caveat=problem.caveat())
