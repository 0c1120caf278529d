"""A `Program` as a problem for the tracer: floats to find the boundaries, and Arb to prove them."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from itertools import product
from typing import NamedTuple

import numpy as np
import sympy
from numpy.typing import NDArray

from ergmsym.engine.certified.number import Number
from ergmsym.engine.expressions.algebra import Expr, Symbol
from ergmsym.engine.formulas.reading import read_number
from ergmsym.engine.tracer.axes import Axis, Floats
from ergmsym.engine.tracer.family import (
    Branches,
    BranchFamily,
    PhasePiece,
    as_branches,
    exists,
    no_branches,
    ranked,
)
from ergmsym.engine.tracer.mesh import Crossings
from ergmsym.engine.tracer.programs.active_sets import Program, Sheet, sheets_of
from ergmsym.engine.tracer.programs.junctions import boundary_formula, pinpoint
from ergmsym.engine.tracer.programs.local_maxima import Starts, estimator
from ergmsym.engine.tracer.programs.transitions import settle
from ergmsym.engine.tracer.results import Findings, Location, as_float, is_tight
from ergmsym.support.result import Phase


class Optimum(NamedTuple):
    """A proved optimum, with the sign that is reported, and one of its optimisers.

    That is the only one if it is `unique`; otherwise its place and phase may be just a candidate's.
    """

    value: Number
    place: Sequence[Number]
    phase: Phase
    unique: bool


class ProgramProblem(BranchFamily):
    """A branch's state is its place, then the index of its sheet.

    If only some `faces` can hold a local maximum, list the variables that are positive on each.
    """

    def __init__(
        self, program: Program, axes: tuple[Axis, ...], faces: Sequence[tuple[Symbol, ...]] = ()
    ) -> None:
        self.program, self.axes, self._faces = program, axes, faces
        self._supplied: list[list[float]] = []
        # A kink inside the side of a min or max that is not taken changes nothing.
        shapes = [(s.stratum.objective, s.stratum.at_zero, s.stratum.active) for s in self.sheets]
        distinct = list(dict.fromkeys(shapes))
        self.piece_of = [distinct.index(shape) for shape in shapes]
        self.pieces = [self.describe(self.sheets[shapes.index(shape)]) for shape in distinct]

    @property
    def sheets(self) -> tuple[Sheet, ...]:
        return sheets_of(self.program)

    @property
    def contenders(self) -> list[Sheet]:
        return [s for s in self.sheets if not self._faces or s.stratum.variables in self._faces]

    @abstractmethod
    def describe(self, sheet: Sheet) -> PhasePiece:
        """The phase of the points on a sheet."""

    @abstractmethod
    def solve(self, values: Sequence[Expr]) -> Optimum | None:
        """The proved optimum at exact values of the parameters, if it can be established."""

    def floors(self, spans: Sequence[Axis]) -> Sequence[int]:
        """For each variable, a proved bound under its positive values at any maximiser."""
        return [0] * len(self.program.variables)

    def branches(self, points: Floats) -> Branches:
        """In doubles; where they fail, in long doubles; and then by the certified search."""
        table, failed = self._estimated(points, np.float64)
        if len(failed):
            table[failed], again = self._estimated(points[failed], np.longdouble)
            for row in failed[again]:
                table[row] = np.insert(table[row, :-1], 0, self._proved(points[row]))
        return table

    def follow(self, starts: Branches, points: Floats) -> Branches:
        reached = no_branches(starts.shape, starts["state"].shape[-1])
        places, indices = starts["state"][:, :-1], starts["state"][:, -1]
        for index in np.unique(indices[exists(starts)]):
            rows = indices == index
            reached[rows] = self._maxima(self.sheets[int(index)], places[rows], points[rows])
        return reached

    def certified(self, point: Floats) -> Branches | None:
        """What is past the range of floats becomes infinite."""
        optimum = self.solve([read_number(value, "a node") for value in point.tolist()])
        if optimum is None or not is_tight(optimum.value):
            return None
        value, place = self.sign * as_float(optimum.value), list(map(as_float, optimum.place))
        sheet = self._sheet_of(place, optimum.phase, point)
        piece = self.piece_of[sheet.index] if optimum.unique else -1
        return as_branches(value, piece, [*place, sheet.index])

    def knowing(self, winners: Branches) -> BranchFamily:
        problem = copy(self)
        # Continuation may be what lost them, so every node is now searched.
        problem.stride = 1
        problem._supplied = [*self._supplied, *winners["state"][:, :-1].tolist()]
        return problem

    def settle(self, found: Crossings, span: Axis, digits: int) -> Findings:
        return settle(self, found, span, digits)

    def pinpoint(self, ends: Crossings, digits: int) -> tuple[Location, bool] | None:
        return pinpoint(self, ends, digits)

    def formula(self, boundary: Crossings) -> sympy.Eq | None:
        return boundary_formula(self, boundary)

    def sheets_at(self, crossing: Crossings) -> tuple[Sheet, Sheet]:
        first, second = crossing["sides"]["state"][:, -1].astype(int)
        return self.sheets[first], self.sheets[second]

    def _estimated(self, points: Floats, dtype: type) -> tuple[Branches, NDArray[np.intp]]:
        """The branches, and the rows in doubt: with none, or less than a point that was passed."""
        found, owners, heights = [], [], []
        seen: Floats = np.full(len(points), -np.inf, dtype)
        best, given = seen.copy(), self._known_starts(len(points))
        for sheet in self.contenders:
            rows, reached, passed = estimator(sheet, dtype).search(points, given[sheet.index])
            places, values, kept = reached
            found.append(self._on(sheet, places[kept], values[kept]))
            owners.append(rows[kept])
            heights.append(values[kept])
            seen = np.maximum(seen, passed)
            np.maximum.at(best, rows[kept], values[kept])
            # From a point on a kink that is no maximum, the objective rises to one beside it.
            rising = (values > -np.inf) & ~kept
            for index, wall in sheet.exits.items():
                if wall not in sheet.stratum.at_zero:
                    given[index].append(Starts(rows[rising], places[rising]))
        rows, branches = np.concatenate(owners), np.concatenate(found)
        # Values past the range of doubles would all tie.
        kept = exists(branches) | (np.concatenate(heights) == best[rows])
        table = ranked(self, rows[kept], branches[kept], len(points))
        with np.errstate(invalid="ignore"):
            failed = seen - best > self.noise * (1 + abs(best))
        # Beside a value this large, a better one may have overflowed.
        failed |= abs(best) > np.finfo(best.dtype).max ** 0.2
        return table, np.flatnonzero(failed)

    def _known_starts(self, count: int) -> defaultdict[int, list[Starts]]:
        """By sheet, the optimisers that the certified search supplied, at each of the points."""
        starts = defaultdict(list)
        for place, sheet in product(self._supplied, self.contenders):
            if sheet.free == np.flatnonzero(place).tolist():
                starts[sheet.index].append(Starts(np.arange(count), np.tile(place, (count, 1))))
        return starts

    def _maxima(self, sheet: Sheet, starts: Floats, points: Floats) -> Branches:
        places, values, kept = estimator(sheet, np.float64).continued(starts, points)
        branches = self._on(sheet, places, values)
        branches[~kept] = no_branches((), starts.shape[1] + 1)
        return branches

    def _on(self, sheet: Sheet, places: Floats, values: Floats) -> Branches:
        states = np.insert(places, places.shape[1], sheet.index, axis=1)
        with np.errstate(over="ignore"):
            return as_branches(values, self.piece_of[sheet.index], states)

    def _sheet_of(self, place: list[float], phase: Phase, point: Floats) -> Sheet:
        """The sheet on which an optimiser is a local maximum; failing that, one of its phase."""
        sheets = [sheet for sheet in self.sheets if self.describe(sheet).phase == phase]
        for sheet in sheets:
            (branch,) = self._maxima(sheet, np.array([place]), point[None])
            if np.allclose(branch["state"][:-1], place, rtol=1e-9, atol=0):
                return sheet
        return sheets[-1]

    def _proved(self, point: Floats) -> Branches:
        """The winner by the certified search, or one of several."""
        winner = self.certified(point)
        if winner is None:
            return no_branches((), len(self.program.variables) + 1)
        winner["piece"] = self.piece_of[int(winner["state"][-1])]
        return winner
