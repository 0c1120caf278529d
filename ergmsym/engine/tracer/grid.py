"""The grid that a result holds."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ergmsym.engine.tracer.axes import Floats
from ergmsym.engine.tracer.problem import Branches, Problem
from ergmsym.engine.tracer.results import Exclusion, Grid


def as_grid(
    problem: Problem, nodes: Sequence[Floats], marks: NDArray[np.str_], winners: Branches
) -> Grid:
    names = np.array([*(piece.phase for piece in problem.pieces), Exclusion.UNRESOLVED])
    arrays = problem.quantities(winners)
    arrays[problem.optimum][marks == Exclusion.UNBOUNDED] = np.inf
    return Grid(
        {axis.name: line for axis, line in zip(problem.axes, nodes, strict=True)},
        {"phase": np.where(marks == "", names[winners["piece"]], marks), **arrays},
        winners["piece"],
    )
