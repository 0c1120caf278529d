"""Boxes that hold every global maximiser, for all values of one parameter in an interval."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from itertools import islice

from flint import arb, arb_mat

from ergmsym.engine.certified.balls import ONE, ZERO, Compiled
from ergmsym.engine.certified.boxes import (
    Box,
    as_balls,
    bisect,
    centre,
    hull,
    is_narrow,
    merged,
    power_of_two,
    touch,
)
from ergmsym.engine.certified.growth import Term, escape_radius, stays_below
from ergmsym.engine.certified.intervals import Interval, interval_function, multiply
from ergmsym.engine.expressions.algebra import Expr, Symbol
from ergmsym.engine.expressions.transform import derivative
from ergmsym.engine.tracer.programs.active_sets import Program, Sheet

# A pinned variable's side. It has some width, so that an infinite slope off the face shows.
PINNED = (ZERO, power_of_two(-(2**24)))


@dataclass(frozen=True)
class Cell:
    """Part of a sheet; the `box` has a side for each of the program's variables."""

    sheet: Sheet
    box: Box

    @property
    def free(self) -> Box:
        return tuple(self.box[k] for k in self.sheet.free)

    @property
    def is_far(self) -> bool:
        return all(low >= ONE for low, _ in self.free)

    def with_free(self, sides: Sequence[Interval]) -> Cell:
        moved = dict(zip(self.sheet.free, sides, strict=True))
        return replace(self, box=tuple(moved.get(k, side) for k, side in enumerate(self.box)))

    def grown(self, place: Sequence[arb]) -> Cell:
        return replace(self, box=hull(self.box, around(place)))

    def midpoint(self) -> Cell:
        return self.with_free([middle(side) for side in self.free])

    def samples(self) -> list[list[arb]]:
        """Its middle and its far corner, which is feasible if the constraints are monotone."""
        origin = Cell(self.sheet, ((ZERO, ZERO),) * len(self.box))
        return [[high for _, high in origin.with_free(c.free).box] for c in (self.midpoint(), self)]

    def holds_one_point(self, slab: Interval) -> bool:
        """True only if it has at most one stationary point for each value in the slab."""
        stratum = self.sheet.far if self.is_far else self.sheet.stratum
        box = (*self.box, slab)
        return is_regular(stratum.equations, stratum.variables, self.sheet.program.inputs, box)


def first_cells(sheets: Sequence[Sheet], floors: Sequence[int], radius: arb) -> list[Cell]:
    """A cell on each sheet, in which each positive variable runs from its floor to the radius."""
    pinned = (PINNED,) * len(floors)
    return [
        Cell(sheet, pinned).with_free([(arb(floors[k]), radius) for k in sheet.free])
        for sheet in sheets
    ]


def clusters(cells: Sequence[Cell]) -> list[list[Cell]]:
    """The cells in groups, on one sheet each, whose hulls do not touch."""
    on_sheets = ([c for c in cells if c.sheet is s] for s in dict.fromkeys(c.sheet for c in cells))
    return [
        [cell for cell in members if touch(cell.box, outline)]
        for members in on_sheets
        for outline in merged(cell.box for cell in members)
    ]


def hull_of(cells: Sequence[Cell]) -> Cell:
    return replace(cells[0], box=reduce(hull, (cell.box for cell in cells)))


def around(balls: Sequence[arb]) -> Box:
    """The box of these balls, which may reach outside the orthant."""
    return tuple((ball.lower(), ball.upper()) for ball in balls)


def middle(side: Interval) -> Interval:
    point = ((side[0] + side[1]) / 2).mid()
    return point, point


bounds_on = lru_cache(maxsize=2048)(interval_function)


def is_regular(
    equations: tuple[Expr, ...], unknowns: tuple[Symbol, ...], inputs: tuple[Symbol, ...], box: Box
) -> bool:
    """True only if every matrix in the Jacobian's enclosure is invertible."""
    size = len(unknowns)
    if not size:
        return True
    entries = jacobian_on(equations, unknowns, inputs)(box)
    if size == 1:
        return entries[0][0] > ZERO or entries[0][1] < ZERO
    slopes = arb_mat(size, size, as_balls(tuple(entries)))
    return bool(abs((slopes.mid().inv(nonstop=True).mid() * slopes).det()) > ZERO)


@lru_cache(maxsize=256)
def jacobian_on(
    equations: tuple[Expr, ...], unknowns: tuple[Symbol, ...], inputs: tuple[Symbol, ...]
) -> Compiled[Interval]:
    return interval_function([derivative(f, x) for f in equations for x in unknowns], inputs)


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
