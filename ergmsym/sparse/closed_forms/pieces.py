"""The pieces of ψ and of φ."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import sympy
from flint import arb

from ergmsym.engine.certified.balls import NAN, Compiled, ball_function
from ergmsym.engine.expressions.algebra import Expr, Symbol
from ergmsym.engine.expressions.floats import float_function
from ergmsym.engine.expressions.transform import derivative
from ergmsym.engine.formulas.reading import read_formula
from ergmsym.support.result import Phase


@dataclass(frozen=True)
class BasePiece:
    """Wherever `when` holds, (`a`, `b`) is an optimiser.

    `when` is `occurs`, and comparisons with other pieces if these could not be solved: of the
    pieces that occur, the best then holds. A size without a closed form stays a symbol, and is the
    best positive solution of `equations`. Without one, the piece does not occur, and other
    pieces' comparisons with it are void.
    """

    when: Any
    occurs: Any
    phase: Phase
    a: sympy.Expr
    b: sympy.Expr
    equations: tuple[Any, ...]

    @property
    def sizes(self) -> tuple[sympy.Expr, ...]:
        return self.a, self.b

    @property
    def value(self) -> sympy.Expr:
        raise NotImplementedError


@dataclass(frozen=True)
class Piece(BasePiece):
    psi: sympy.Expr

    @property
    def value(self) -> sympy.Expr:
        return self.psi


@dataclass(frozen=True)
class TailPiece(BasePiece):
    phi: sympy.Expr

    @property
    def value(self) -> sympy.Expr:
        return self.phi


# Values, by the names of their symbols.
Point = Mapping[str, arb]
Sizes = Sequence[arb]
# None is a tie, or a comparison of numbers that are not real.
Truth = bool | None

# Newton's method starts from about this many sizes, whose logarithms lie within the span.
_STARTS, _SPAN = 16, 7.0
_STEPS, _LONGEST_STEP, _LAST_STEP = 14, 2.0, 1e-7


class Claim(NamedTuple):
    """What a piece, given by its index, says at a point, at which it may occur."""

    piece: int
    occurs: Truth
    holds: Truth
    value: arb
    sizes: Sizes


class Reader:
    """Evaluates pieces in ball arithmetic, as the manual says that they are to be read.

    The best value is the largest if `sense` is 1, and the least if it is −1. A decimal bound
    counts as known to `digits` digits.
    """

    def __init__(
        self, pieces: Sequence[BasePiece], parameters: Sequence[str], sense: int, digits: int
    ) -> None:
        self._pieces, self._sense = pieces, sense
        self._rounding = arb(1, arb(10) ** (1 - digits))
        self._read: Callable[[Any], Expr] = cache(lambda formula: read_formula(formula).expression)
        self._function = cache(self._compiled)
        self._systems = {
            index: _Equations(piece, parameters, self._read)
            for index, piece in enumerate(pieces)
            if piece.equations
        }

    def claims(
        self, points: Sequence[Point], hints: Sequence[Sequence[Sizes]] = ()
    ) -> list[list[Claim]]:
        """The claims at each point. Its `hints` are sizes to try in equations, before others."""
        occurring: list[list[tuple[int, Truth, Point]]] = [[] for _ in points]
        for index, piece in enumerate(self._pieces):
            truths = [self.truth(piece.occurs, point) for point in points]
            rows = [row for row, truth in enumerate(truths) if truth is not False]
            system = self._systems.get(index)
            found = system.estimates([points[row] for row in rows]) if system and rows else []
            for count, row in enumerate(rows):
                best: tuple[Truth, Point] | None = True, points[row]
                if system:
                    tried = [*map(system.unknowns_in, hints[row] if hints else ()), *found[count]]
                    best = self._best(piece, system, ({**points[row], **own} for own in tried))
                if best:
                    occurring[row].append((index, truths[row] and best[0], best[1]))
        return [self._compared(rivals) for rivals in occurring]

    def value(self, formula: Any, point: Point) -> arb:
        names, function = self._function(formula)
        (value,) = function([point[name] for name in names])
        return value * self._rounding if formula.is_Float else value

    def truth(self, condition: Any, point: Point) -> Truth:
        """A comparison with a size that has no value is void, and counts as true."""
        if isinstance(condition, sympy.And | sympy.Or):
            decisive, undecided = isinstance(condition, sympy.Or), False
            for part in condition.args:
                if (found := self.truth(part, point)) is decisive:
                    return decisive
                undecided |= found is None
            return None if undecided else not decisive
        if not condition.is_Relational:
            return bool(condition)
        try:
            left, right = (self.value(side, point) for side in condition.args)
        except KeyError:
            return True
        if left == right:
            return "=" in condition.rel_op
        if left > right or left < right:
            return bool(left > right) == (">" in condition.rel_op)
        return None

    def _compiled(self, formula: Any) -> tuple[list[str], Compiled[arb]]:
        expression = self._read(formula)
        symbols = list(expression.symbols)
        return [symbol.name for symbol in symbols], ball_function([expression], symbols)

    def _best(
        self, piece: BasePiece, system: _Equations, candidates: Iterable[Point]
    ) -> tuple[Truth, Point] | None:
        """The best solution among the candidates, and whether it surely lies within its bounds."""
        best, highest = None, NAN
        for candidate in candidates:
            truths = [system.is_solved(candidate)]
            if truths == [False]:
                continue
            truths += [self.truth(bound, candidate) for bound in system.bounds]
            height = self._sense * self.value(piece.value, candidate)
            if False not in truths and (best is None or height > highest):
                best, highest = (all(truths) or None, candidate), height
        return best

    def _compared(self, rivals: Sequence[tuple[int, Truth, Point]]) -> list[Claim]:
        everyone = {name: value for *_, own in rivals for name, value in own.items()}
        claims = []
        for index, occurs, own in rivals:
            piece, value = self._pieces[index], partial(self.value, point=own)
            holds = self.truth(piece.when, {**everyone, **own}) and occurs
            claims.append(
                Claim(index, occurs, holds, value(piece.value), [*map(value, piece.sizes)])
            )
        return claims


class _Equations:
    """The equations of a piece, for those of its sizes that have no closed form."""

    def __init__(
        self, piece: BasePiece, parameters: Sequence[str], read: Callable[[Any], Expr]
    ) -> None:
        self.bounds = [case for case in piece.equations if case.rel_op != "=="]
        gaps = [read(case.lhs) - read(case.rhs) for case in piece.equations if case.rel_op == "=="]
        self._parameters = parameters
        self._places = {
            size.name: place
            for place, size in enumerate(piece.sizes)
            if size.is_Symbol and size.name not in parameters
        }
        inputs = [Symbol(name, False) for name in (*self._places, *parameters)]
        slopes = [x * derivative(gap, x) for gap in gaps for x in inputs[: len(self._places)]]
        self._residuals = ball_function(gaps, inputs)
        self._linearised = float_function([*gaps, *slopes], inputs)

    def unknowns_in(self, sizes: Sizes) -> Point:
        return {name: sizes[place] for name, place in self._places.items()}

    def is_solved(self, point: Point) -> Truth:
        """Whether the sizes are positive and solve the equations, as closely as they are known."""
        if any(point[name] <= 0 for name in self._places):
            return False
        residuals = self._residuals([point[name] for name in (*self._places, *self._parameters)])
        if any(residual > 0 or residual < 0 for residual in residuals):
            return False
        return all(residual.is_finite() for residual in residuals) or None

    def estimates(self, points: Sequence[Point]) -> list[list[Point]]:
        """Solutions at each point, by Newton's method in the logarithms. Some may be missed."""
        size = len(self._places)
        axis = np.linspace(-_SPAN, _SPAN, round(_STARTS ** (1 / size)))
        starts = np.array(list(product(axis, repeat=size)))
        values = np.array([[float(point[name]) for name in self._parameters] for point in points])
        rows, logs = np.repeat(range(len(points)), len(starts)), np.tile(starts, (len(points), 1))
        found: list[dict[tuple[float, ...], Any]] = [{} for _ in points]
        for _ in range(_STEPS):
            steps = self._newton_steps(np.exp(logs), values[rows])
            lengths = np.abs(steps).max(axis=1)
            logs -= steps * (_LONGEST_STEP / np.maximum(lengths, _LONGEST_STEP))[:, None]
            done, going = lengths < _LAST_STEP, lengths >= _LAST_STEP
            for row, key, end in zip(
                rows[done], logs[done].round(5).tolist(), logs[done], strict=True
            ):
                found[row][tuple(key)] = end
            rows, logs = rows[going], logs[going]
            if not len(rows):
                break
        error = arb(1, _LAST_STEP / 100)
        return [
            [
                {name: arb(x).exp() * error for name, x in zip(self._places, end, strict=True)}
                for end in ends.values()
            ]
            for ends in found
        ]

    def _newton_steps(self, sizes: Any, values: Any) -> Any:
        """nan where the Jacobian is singular or undefined."""
        count, size = sizes.shape
        entries = np.empty((count, size + size * size))
        for column, entry in enumerate(self._linearised([*sizes.T, *values.T])):
            entries[:, column] = entry
        gaps, slopes = entries[:, :size, None], entries[:, size:].reshape(count, size, size)
        steps = np.full((count, size), np.nan)
        with np.errstate(all="ignore"):
            regular = np.isfinite(entries).all(axis=1) & (np.abs(np.linalg.det(slopes)) > 0)
            steps[regular] = np.linalg.solve(slopes[regular], gaps[regular])[..., 0]
        return np.where(np.isfinite(steps), steps, np.nan)
