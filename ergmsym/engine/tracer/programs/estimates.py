"""The local maxima on one sheet, in floats, at many values of the parameters at once.

Under a root, as in pos(x − 10)^(1/2), a peak can lie nearer to the kink than floats can tell
apart. So each such distance is an unknown of its own, a slack variable, which may be of any size.

A smooth step, as in tanh(50·(x − 100)), can be narrower than any mesh. So the stationary points
along a level set on each of its shoulders are starts too.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ergmsym.engine.expressions.algebra import ZERO, call, linear
from ergmsym.engine.expressions.floats import float_function
from ergmsym.engine.expressions.nodes import Call, Expr, Product, Symbol
from ergmsym.engine.expressions.transform import postorder, substitute, terms_of
from ergmsym.engine.tracer.axes import Floats
from ergmsym.engine.tracer.programs.newton import Newton
from ergmsym.engine.tracer.programs.sheets import Sheet, bounds_of
from ergmsym.engine.tracer.programs.starts import Mesh, Starts

# The relative size of rounding errors in a sum.
ROUNDING = Fraction(1, 10**13)
# A relative fall in the objective that rounding does not explain.
DESCENT = 1e-9
# Where a slack variable starts if its distance is lost to rounding, or is negative.
FIRST_SLACK = 1e-12
# The argument of a tanh or an exp where its step levels off.
SHOULDER = 2
# A slope at a kink or on a face is read this far from it.
_BESIDE = Symbol("(beside)", True)


class Stationary(NamedTuple):
    """Points that solve a sheet's equations. A value is −∞ where there is none on the sheet."""

    places: Floats
    values: Floats
    is_maximum: NDArray[np.bool_]


class Estimator:
    """`places` are rows of all the program's variables, and `points` rows of its parameters."""

    def __init__(self, sheet: Sheet, dtype: type, *, steps: bool = True) -> None:
        stratum, program = sheet.stratum, sheet.program
        self._shoulders = [Estimator(s, dtype, steps=False) for s in _shoulders(sheet) if steps]
        self._free, self._dtype, self._mesh = sheet.free, dtype, Mesh(sheet, dtype)
        self._on_crest = bool(stratum.crests)
        slacks: dict[Expr, Symbol] = {}
        lifted: dict[Expr, Expr] = {}
        for side in stratum.sides:
            if multiples := _under_roots(stratum.objective, side):
                slacks[side] = Symbol(f"(slack {len(slacks)})", True)
                lifted |= {node: ratio * slacks[side] for node, ratio in multiples.items()}
        equations = [substitute(f, lifted) for f in stratum.equations]
        equations += [side - slack for side, slack in slacks.items()]
        unknowns = (*stratum.variables, *slacks.values())
        self._newton = Newton(equations, unknowns, program.parameters, dtype)
        self._distances = float_function(list(slacks), program.inputs, dtype)

        inputs = (*program.variables, *slacks.values(), *program.parameters, _BESIDE)
        compiled = partial(float_function, inputs=inputs, dtype=dtype)
        self._value = compiled([substitute(stratum.objective, lifted)])
        self._groups = [len(alternatives) for alternatives in sheet.conditions]
        self._bounds = len(bounds_of(stratum))
        conditions = (_beside(c, stratum.crests) for group in sheet.conditions for c in group)
        self._conditions = compiled([_generously(substitute(c, lifted)) for c in conditions])

    def search(
        self, points: Floats, given: Sequence[Starts]
    ) -> tuple[NDArray[np.intp], Stationary, Floats]:
        """The points reached from the mesh and the `given` starts, and the best value seen.

        With each point comes the index of its row of `points`.
        """
        zeros, peaks, seen = self._mesh.scan(points)
        for shoulder in self._shoulders:
            rows, level, _ = shoulder.search(points, [])
            given = [*given, Starts(rows[level.is_maximum], level.places[level.is_maximum])]
        owners, places = map(np.concatenate, zip(peaks, zeros, *given, strict=True))
        found = self.stationary(places, points[owners])
        # A peak of the mesh has a maximum beside it, at least as high.
        count, at = len(peaks.owners), points[peaks.owners]
        reached = np.where(found.is_maximum, found.values, -np.inf)[:count]
        if (lost := reached < self._mesh.heights(peaks.places, at)).any():
            more = self.stationary(self._mesh.climbed(peaks.places[lost], at[lost]), at[lost])
            found = Stationary._make(map(np.concatenate, zip(found, more, strict=True)))
            owners = np.concatenate([owners, peaks.owners[lost]])
        seen = seen.astype(self._dtype)
        np.maximum.at(seen, owners, found.values)
        return owners, found, seen

    def continued(self, starts: Floats, points: Floats) -> Stationary:
        """As `stationary`; but a maximum that is lower than its start belongs to another branch."""
        found = self.stationary(starts, points)
        if self._on_crest:
            return found
        heights = self._mesh.heights(starts, points)
        with np.errstate(invalid="ignore"):
            fell = heights - found.values > DESCENT * (1 + abs(heights))
        return found._replace(is_maximum=found.is_maximum & ~fell)

    def stationary(self, starts: Floats, points: Floats) -> Stationary:
        """Where Newton's method leads from each start."""
        if not len(starts):
            return Stationary(starts, starts[:, 0], np.zeros(0, bool))
        distances = self._distances([*starts.T, *points.T])
        slacks = [np.broadcast_to(np.fmax(d, FIRST_SLACK), len(starts)) for d in distances]
        unknowns: Floats = np.column_stack([starts[:, self._free], *slacks]).astype(self._dtype)
        solved, size = self._newton.solve(unknowns, points), len(self._free)
        places: Floats = np.zeros(starts.shape, self._dtype)
        places[:, self._free] = solved[:, :size]
        lifted = np.column_stack([places, solved[:, size:]])
        (values,) = self._value([*lifted.T, *points.T, 0])
        inside = np.isfinite(solved).all(axis=1) & np.isfinite(values)
        holds = np.zeros((len(self._groups), len(starts)), bool)
        holds[:, inside] = self._holds(lifted[inside], points[inside])
        # A sheet lists its bounds first among its conditions.
        inside &= holds[: self._bounds].all(axis=0)
        return Stationary(places, np.where(inside, values, -np.inf), inside & holds.all(axis=0))

    def _holds(self, places: Floats, points: Floats) -> NDArray[np.bool_]:
        """A row for each of the sheet's conditions."""
        tiny = np.finfo(places.dtype).tiny ** 0.9

        def options(at: Floats, rows: Floats) -> Floats:
            outputs = self._conditions([*at.T, *rows.T, tiny])
            return np.array(np.broadcast_arrays(rows[:, 0], *outputs))[1:]

        values = options(places, points)
        # A slope on a face may be ∞ times 0, which is then read just off the face.
        if (unread := np.isnan(values).any(axis=0)).any():
            beside = options(np.maximum(places[unread], 1e-100), points[unread])
            values[:, unread] = np.where(np.isnan(values[:, unread]), beside, values[:, unread])
        failures = iter(values < 0)
        groups = [~reduce(np.logical_and, [next(failures) for _ in range(k)]) for k in self._groups]
        return np.array(groups, bool).reshape(len(groups), len(places))


estimator = lru_cache(maxsize=2048)(Estimator)


def _shoulders(sheet: Sheet) -> Iterator[Sheet]:
    """The level sets on each side of the place where the argument of a tanh or an exp is zero."""
    stratum = sheet.stratum
    if len(stratum.crests) == len(stratum.variables):
        return
    calls = (node for node in postorder([stratum.objective]) if isinstance(node, Call))
    for argument in dict.fromkeys(c.children[0] for c in calls if c.name in ("tanh", "exp")):
        signed = argument.nonnegative or (-argument).nonnegative
        if not signed and argument.symbols.intersection(stratum.variables):
            for level in (-SHOULDER, SHOULDER):
                along = replace(stratum, crests=(*stratum.crests, argument - level))
                yield replace(sheet, stratum=along, conditions=tuple(zip(bounds_of(stratum))))


def _under_roots(expression: Expr, distance: Expr) -> dict[Expr, Fraction]:
    """The multiples of `distance` that stand under a root in the expression, with their ratios."""
    radicands = []
    for node in postorder([expression]):
        match node:
            case Product(factors):
                radicands += [base for base, power in factors if power.denominator > 1]
            case Call("pow", (base, _)):
                radicands.append(base)
    lead, weight = terms_of(distance)[0]
    ratios = {n: Fraction(dict(terms_of(n)).get(lead, 0)) / weight for n in postorder(radicands)}
    return {
        node: ratio
        for node, ratio in ratios.items()
        if ratio and not isinstance(node, Symbol) and node - ratio * distance is ZERO
    }


def _beside(condition: Expr, crests: Sequence[Expr]) -> Expr:
    """The condition just off the crests, on which a radicand is zero only up to rounding."""
    zeros = (node for crest in crests for node in _under_roots(condition, crest))
    return substitute(condition, dict.fromkeys(zeros, _BESIDE))


@lru_cache(maxsize=2048)
def _generously(condition: Expr) -> Expr:
    """The condition with each term rounded up, so that one that holds exactly is not lost."""
    return linear(
        (call("max", term * weight * (1 + ROUNDING), term * weight * (1 - ROUNDING)), 1)
        for term, weight in terms_of(condition)
    )
