"""The boundaries and junctions in a plane."""

from collections.abc import Iterator

import numpy as np

from ergmsym.engine.tracer.axes import Floats
from ergmsym.engine.tracer.family import BranchFamily
from ergmsym.engine.tracer.results import Boundary, PhaseDiagram
from ergmsym.render.document import Block, Facts, Note, Table
from ergmsym.render.views.phase_parts import (
    describe_doubts,
    describe_grid,
    describe_problem,
    spacing,
    with_exact_form,
)


def describe(result: PhaseDiagram) -> Iterator[Block]:
    yield describe_problem(result.problem)
    names, counts = np.unique(result.grid.phase, return_counts=True)
    shares = [
        (str(n), f"{100 * c / counts.sum():.3g}%") for n, c in zip(names, counts, strict=True)
    ]
    if "mixing" in result.grid.arrays and (slow := (result.grid.mixing == "slow").mean()):
        shares.append(("slow mixing", f"{100 * slow:.3g}%"))
    yield Facts(shares, "Share of the {} × {} grid".format(*result.grid.phase.shape))
    if result.boundaries:
        rows = [
            [
                *b.regions,
                _kind(result, b),
                *(_point(result.problem, end) for end in b.points[[0, -1]]),
            ]
            for b in result.boundaries
        ]
        yield Table(["between", "and", "kind", "from", "to"], rows, "Boundaries")
    formulas = {
        (" | ".join(b.regions), (b.formula.lhs, " = ", b.formula.rhs)): None
        for b in result.boundaries
        if b.formula is not None
    }
    if formulas:
        yield Facts(list(formulas), "Formulas")
    for junction in result.junctions:
        yield Facts(
            [(name, with_exact_form(value)) for name, value in junction.at.items()],
            f"{junction.kind.capitalize()} ({', '.join(junction.phases)})",
        )
        if not junction.is_enclosed:
            yield Note("This point is located only to within a cell.")
        elif not junction.proved:
            yield Note("That no other branch wins at this point is checked, not proved.")
    yield from describe_grid(result)
    yield from describe_doubts(result)
    cell = " × ".join(spacing(axis, result.mesh) for axis in result.problem.axes)
    yield Note(f"The curves and the grid are floats. A phase inside one {cell} cell may be missed.")


def _kind(result: PhaseDiagram, boundary: Boundary) -> str:
    doubtful = result.problem.exhaustive and not boundary.confirmed
    return boundary.kind + " (unconfirmed)" * doubtful


def _point(problem: BranchFamily, point: Floats) -> str:
    """Curves are traced from just inside the frame, which is shown as on it."""
    shown = []
    for axis, value in zip(problem.axes, point, strict=True):
        side = round(fraction := axis.fraction(value))
        on_frame = side in (0, 1) and abs(fraction - side) < 2 * problem.inset
        shown.append(axis.ends[side] if on_frame else value)
    return "({:.6g}, {:.6g})".format(*shown)
