"""Boxes that hold every global maximiser, for all values of one parameter in an interval."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce

from flint import arb, arb_mat

from ergmsym.engine.certified.balls import ONE, ZERO, Compiled
from ergmsym.engine.certified.boxes import (
    Box,
    as_balls,
    hull,
    merged,
    power_of_two,
    touch,
)
from ergmsym.engine.certified.intervals import Interval, interval_function
from ergmsym.engine.expressions.nodes import Expr, Symbol
from ergmsym.engine.expressions.transform import derivative
from ergmsym.engine.tracer.programs.sheets import Sheet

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
