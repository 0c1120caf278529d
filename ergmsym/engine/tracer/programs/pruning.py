"""Discarding the cells that hold no global maximiser for any value in a slab."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from flint import arb, arb_mat

from ergmsym.engine.certified.balls import ZERO
from ergmsym.engine.certified.boxes import (
    as_balls,
    bisect,
    centre,
    is_narrow,
)
from ergmsym.engine.certified.envelopes import Term
from ergmsym.engine.certified.growth import escape_radius, stays_below
from ergmsym.engine.certified.intervals import Interval, interval_function, multiply
from ergmsym.engine.expressions.transform import derivative
from ergmsym.engine.tracer.programs.cells import Cell, bounds_on, jacobian_on, middle
from ergmsym.engine.tracer.programs.sheets import Program, Sheet

# For one slab: how often a cell is cut, and how many cells are kept before cutting stops.
DEEPEST_CUT = 10
MOST_CELLS = 200


@dataclass(frozen=True)
class Rival:
    """A point that is feasible throughout a slab, by bounds on its value and that value's slope."""

    throughout: Interval
    at_middle: Interval
    slope: Interval

    @classmethod
    def at(cls, program: Program, place: Sequence[arb], slab: Interval) -> Rival | None:
        (parameter,) = program.parameters
        outputs = program.objective, derivative(program.objective, parameter), *program.constraints
        bounds, point = bounds_on(outputs, program.inputs), [(x, x) for x in place]
        value, slope, *constraints = bounds([*point, slab])
        if not value[0].is_finite() or not all(low >= ZERO for low, _ in constraints):
            return None
        return cls(value, bounds([*point, middle(slab)])[0], slope)


def radius_of(program: Program, values: Sequence[Interval], rival: Rival) -> arb | None:
    """A bound on the variables past which the rival wins, for these values of the parameters."""
    pairs = zip(program.parameters, values, strict=True)
    fixed = {parameter: (Term(low), Term(high)) for parameter, (low, high) in pairs}
    level = rival.throughout[0]
    return escape_radius(
        lambda beyond: stays_below(program.objective, program.variables, level, beyond, fixed)
    )


class Pruner:
    """Discards what cannot hold a maximiser, and counts the cells that it has looked at."""

    def __init__(self, budget: int) -> None:
        self.budget = budget

    def prune(self, cells: Sequence[Cell], slab: Interval, rival: Rival | None) -> list[Cell]:
        """Cut the cells for as long as their size, not the slab's, is what blurs the equations."""
        kept: list[Cell] = []
        pending = deque((cell, 0) for cell in cells)
        while pending:
            cell, cuts = pending.popleft()
            self.budget -= 1
            tests = _tests(cell.sheet, cell.is_far)
            if (narrowed := tests.narrowed(cell, slab, rival)) is None:
                continue
            has_room = cuts < DEEPEST_CUT and len(kept) + len(pending) < MOST_CELLS
            if has_room and tests.is_coarse(narrowed, slab):
                pending += [(narrowed.with_free(half), cuts + 1) for half in bisect(narrowed.free)]
            else:
                kept.append(narrowed)
        return kept


class _Tests:
    def __init__(self, sheet: Sheet, far: bool) -> None:
        stratum, program = sheet.far if far else sheet.stratum, sheet.program
        functions = (stratum.objective, *stratum.equations)
        self._values = interval_function(functions, program.inputs)
        self._slopes = jacobian_on(
            functions, stratum.variables + program.parameters, program.inputs
        )
        self._sizes = [len(alternatives) for alternatives in sheet.conditions]
        self._conditions = interval_function(sum(sheet.conditions, ()), program.inputs)

    def narrowed(self, cell: Cell, slab: Interval, rival: Rival | None) -> Cell | None:
        """The part of the cell that may hold a maximiser, if any does."""
        whole = (*cell.box, slab)
        value, *equations = self._values(whole)
        if any(low > ZERO or high < ZERO for low, high in equations):
            return None
        if rival and value[1] < rival.throughout[0]:
            return None
        conditions = iter(self._conditions(whole))
        if any(all([high < ZERO for _, high in islice(conditions, k)]) for k in self._sizes):  # noqa: C419 (each group must be used up)
            return None

        start = cell.midpoint()
        anchor, sides = (*start.free, middle(slab)), (*cell.free, slab)
        offsets = [(low - x, high - x) for (low, high), (x, _) in zip(sides, anchor, strict=True)]
        value, *residuals = self._values((*start.box, anchor[-1]))
        slopes = self._slopes(whole)
        if rival and _loses(value, slopes[: len(sides)], offsets, rival):
            return None
        return _newton(cell, start, residuals, slopes[len(sides) :], offsets[-1])

    def is_coarse(self, cell: Cell, slab: Interval) -> bool:
        if all(is_narrow(side, 30) for side in cell.free):
            return False
        if any(low.is_zero() for low, _ in cell.free) and self._crowds_face(cell, slab):
            return False
        over, at_centre = (self._values((*c.box, slab))[1:] for c in (cell, cell.midpoint()))
        return not any(
            3 * (inner[1] - inner[0]) > outer[1] - outer[0]
            for outer, inner in zip(over, at_centre, strict=True)
        )

    def _crowds_face(self, cell: Cell, slab: Interval) -> bool:
        """Whether zeros seem to lie at every scale towards a face; only a thinner slab helps."""
        cut = centre(cell.free)
        nearer = [
            x / 2**20 if low.is_zero() else x for x, (low, _) in zip(cut, cell.free, strict=True)
        ]
        probes = (cell.with_free([(x, x) for x in point]).box for point in (cut, nearer))
        return all(
            low <= ZERO <= high for box in probes for low, high in self._values((*box, slab))[1:]
        )


_tests = lru_cache(maxsize=2048)(_Tests)


def _loses(value: Interval, slopes: list[Interval], offsets: list[Interval], rival: Rival) -> bool:
    """The mean value theorem on the lead over the rival.

    If the objective is affine in the parameter, the last term is exact: the rival is a tangent
    under the convex optimum, and one comparison serves the whole slab.
    """
    low, high = slopes[-1]
    relative = [*slopes[:-1], (low - rival.slope[1], high - rival.slope[0])]
    most = sum((multiply(*pair)[1] for pair in zip(relative, offsets, strict=True)), value[1])
    return bool(most < rival.at_middle[0])


def _newton(
    cell: Cell, start: Cell, residuals: list[Interval], slopes: list[Interval], offset: Interval
) -> Cell | None:
    """The cell cut down by one interval Newton step; `slopes` end each row with the parameter's."""
    size = len(residuals)
    entries = as_balls((*slopes, *residuals))
    if not size or not all(entry.is_finite() for entry in entries):
        return cell
    rows = [entries[k * (size + 1) : (k + 1) * (size + 1)] for k in range(size)]
    jacobian = arb_mat([row[:-1] for row in rows])
    inverse = jacobian.mid().inv(nonstop=True).mid()
    drift = inverse * arb_mat([row[-1:] for row in rows]) * offset[0].union(offset[1])
    target = inverse * arb_mat(size, 1, entries[-size:]) + drift
    moves = (inverse * jacobian).solve(target, nonstop=True, algorithm="lu").entries()
    sides = []
    for (low, high), (x, _), move in zip(cell.free, start.free, moves, strict=True):
        least, most = (x - move).lower(), (x - move).upper()
        if least > high or most < low:
            return None
        sides.append((least if least > low else low, most if most < high else high))
    return cell.with_free(sides)
