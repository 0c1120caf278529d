"""The local maxima on one stratum, in floats, at many values of the parameters at once.

Newton's method starts from the peaks of a logarithmic mesh, and from the cells of that mesh in
which every equation changes sign. Two kinds of peak need more.

Under a root, as in pos(x − 10)^(1/2), a peak can lie nearer to the kink than floats can tell
apart. So each such distance is an unknown of its own, a slack variable, which may be of any size.

A smooth step, as in tanh(50·(x − 100)), can be narrower than any mesh. So the stationary points
along a level set on each of its shoulders are starts too.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ergmsym.engine.expressions.algebra import ZERO, Call, Expr, Product, Symbol, call, linear
from ergmsym.engine.expressions.floats import float_function
from ergmsym.engine.expressions.transform import postorder, substitute, terms_of
from ergmsym.engine.tracer.axes import true_indices
from ergmsym.engine.tracer.programs.active_sets import ActiveSet, bounds_of, equations_of
from ergmsym.engine.tracer.programs.log_newton import LogNewton
from ergmsym.support.arrays import Floats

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


# The mesh's nodes are exp(0.5 + 2.5·sinh t) for these t.
# They lie close together near 1, and reach 1e±300 on a line. Long doubles go on to 1e±2700.
_LINE = np.linspace(-6.31, 6.31, 500)
_PLANE = np.array([-5.5, -4, -3, -2.4, *np.arange(-2, 3, 0.16), 3.3, 3.8, 4.4, 5])
_FAR = np.linspace(-8.52, 8.52, 60)
# In more dimensions the mesh is thinned to about this many nodes.
MOST_NODES = 10_000
# A node is a peak of the mesh if it is above its neighbours by this share of its value.
PROMINENCE = 1e-12
PATTERN_STEPS = 30


class Starts(NamedTuple):
    """Rows of all the program's variables, each with the index of its point of the parameters."""

    owners: NDArray[np.intp]
    places: Floats


class Stationary(NamedTuple):
    """Points that solve a stratum's equations. A value is −∞ where there is none on the stratum.

    A point `is_peak` if it is a maximum along the stratum, and `is_maximum` if leaving the stratum
    gains nothing either.
    """

    places: Floats
    values: Floats
    is_peak: NDArray[np.bool_]
    is_maximum: NDArray[np.bool_]


class Estimator:
    """The search of one stratum.

    `places` are rows of all the program's variables, and `points` rows of its parameters.
    """

    def __init__(self, active_set: ActiveSet, dtype: type, *, steps: bool = True) -> None:
        stratum, program = active_set.stratum, active_set.program
        self._shoulders = [
            Estimator(s, dtype, steps=False) for s in _shoulders(active_set) if steps
        ]
        self._free, self._dtype, self._mesh = active_set.free, dtype, StartMesh(active_set, dtype)
        self._constrained = bool(stratum.active)
        slacks: dict[Expr, Symbol] = {}
        lifted: dict[Expr, Expr] = {}
        for side in stratum.sides:
            if multiples := _under_roots(stratum.objective, side):
                slacks[side] = Symbol(f"(slack {len(slacks)})", True)
                lifted |= {node: ratio * slacks[side] for node, ratio in multiples.items()}
        equations = [substitute(f, lifted) for f in equations_of(stratum)]
        equations += [side - slack for side, slack in slacks.items()]
        unknowns = (*stratum.variables, *slacks.values())
        self._newton = LogNewton(equations, unknowns, program.parameters, dtype)
        self._distances = float_function(list(slacks), program.inputs, dtype)

        inputs = (*program.variables, *slacks.values(), *program.parameters, _BESIDE)
        compiled = partial(float_function, inputs=inputs, dtype=dtype)
        self._value = compiled([substitute(stratum.objective, lifted)])
        self._groups = [len(alternatives) for alternatives in active_set.conditions]
        self._bounds, self._exits = len(bounds_of(stratum)), len(active_set.exits)
        conditions = (_beside(c, stratum.active) for group in active_set.conditions for c in group)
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
        # A peak of the mesh has a peak of the stratum beside it, at least as high.
        count, at = len(peaks.owners), points[peaks.owners]
        reached = np.where(found.is_peak, found.values, -np.inf)[:count]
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
        if self._constrained:
            return found
        heights = self._mesh.heights(starts, points)
        with np.errstate(invalid="ignore"):
            fell = heights - found.values > DESCENT * (1 + abs(heights))
        return found._replace(is_maximum=found.is_maximum & ~fell)

    def stationary(self, starts: Floats, points: Floats) -> Stationary:
        """Where Newton's method leads from each start."""
        if not len(starts):
            return Stationary(starts, starts[:, 0], np.zeros(0, bool), np.zeros(0, bool))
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
        # The conditions are those of the bounds, of the exits and of the curvature, in that order.
        inside &= holds[: self._bounds].all(axis=0)
        is_peak = inside & holds[self._bounds + self._exits :].all(axis=0)
        values = np.where(inside, values, -np.inf)
        return Stationary(places, values, is_peak, is_peak & holds.all(axis=0))

    def _holds(self, places: Floats, points: Floats) -> NDArray[np.bool_]:
        """Whether each of the active set's conditions holds: a row for each."""
        tiny = np.finfo(places.dtype).tiny ** 0.9

        def options(at: Floats, rows: Floats) -> Floats:
            outputs = self._conditions([*at.T, *rows.T, tiny])
            return np.array(np.broadcast_arrays(rows[:, 0], *outputs))[1:]

        values = options(places, points)
        # A slope on a face may be ∞ times 0, which is then read just off the face.
        if (unread := np.isnan(values).any(axis=0)).any():
            beside = options(np.maximum(places[unread], 1e-100), points[unread])
            values[:, unread] = np.where(np.isnan(values[:, unread]), beside, values[:, unread])
        # A bound that has no value is past the edge of a root, and so is not shown to hold.
        values[: self._bounds][np.isnan(values[: self._bounds])] = -1
        failures = iter(values < 0)
        groups = [~reduce(np.logical_and, [next(failures) for _ in range(k)]) for k in self._groups]
        return np.array(groups, bool).reshape(len(groups), len(places))


estimator = lru_cache(maxsize=2048)(Estimator)


def _shoulders(active_set: ActiveSet) -> Iterator[ActiveSet]:
    """The level sets on each side of the place where the argument of a tanh or an exp is zero."""
    stratum = active_set.stratum
    if len(stratum.active) == len(stratum.variables):
        return
    bounds = tuple(zip(bounds_of(stratum)))
    calls = (node for node in postorder([stratum.objective]) if isinstance(node, Call))
    for argument in dict.fromkeys(c.children[0] for c in calls if c.name in ("tanh", "exp")):
        signed = argument.nonnegative or (-argument).nonnegative
        if not signed and argument.symbols.intersection(stratum.variables):
            for level in (-SHOULDER, SHOULDER):
                along = replace(stratum, active=(*stratum.active, argument - level))
                if along.subsystems:
                    yield replace(active_set, stratum=along, conditions=bounds)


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


def _beside(condition: Expr, active: Sequence[Expr]) -> Expr:
    """The condition just off the active kinks, where a radicand is zero only up to rounding."""
    zeros = (node for g in active for node in _under_roots(condition, g))
    return substitute(condition, dict.fromkeys(zeros, _BESIDE))


@lru_cache(maxsize=2048)
def _generously(condition: Expr) -> Expr:
    """The condition with each term rounded up, so that one that holds exactly is not lost."""
    return linear(
        (call("max", term * weight * (1 + ROUNDING), term * weight * (1 - ROUNDING)), 1)
        for term, weight in terms_of(condition)
    )


class StartMesh:
    """A logarithmic mesh in a stratum's variables, which shows where to start Newton's method."""

    def __init__(self, active_set: ActiveSet, dtype: type) -> None:
        stratum, inputs = active_set.stratum, active_set.program.inputs
        self._free, self._width = active_set.free, len(active_set.program.variables)
        self._constrained, self._nodes = bool(stratum.active), _nodes(len(active_set.free), dtype)
        heights = [stratum.objective, *bounds_of(stratum)]
        self._heights = float_function(heights, inputs, dtype)
        self._scanned = float_function([*equations_of(stratum), *heights], inputs, dtype)

    def scan(self, points: Floats) -> tuple[Starts, Starts, Floats]:
        """The cells in which every equation changes sign, the mesh's peaks, and its best value."""
        count, dimension, nodes = len(points), len(self._free), self._nodes
        nowhere, unseen = self._starts(np.zeros(0, int), []), np.full(count, -np.inf)
        if not dimension:
            return self._starts(np.arange(count), []), nowhere, unseen
        mesh: list[Any] = [0.0] * self._width
        for k, line in zip(self._free, np.ix_(*[nodes] * dimension), strict=True):
            mesh[k] = line
        columns = [column.reshape(-1, *[1] * dimension) for column in points.T]
        shape = (count, *[len(nodes)] * dimension)
        outputs = [np.broadcast_to(y, shape) for y in self._scanned([*mesh, *columns])]
        owners, *cells = true_indices(
            reduce(np.logical_and, map(_changes_sign, outputs[:dimension]))
        )
        zeros = self._starts(owners, [np.sqrt(nodes[k]) * np.sqrt(nodes[k + 1]) for k in cells])
        if self._constrained:
            return zeros, nowhere, unseen
        values = _on_stratum(*outputs[dimension:])
        owners, *tops = _peaks(values)
        seen = values.max(axis=tuple(range(1, dimension + 1)))
        return zeros, self._starts(owners, [nodes[k] for k in tops]), seen

    def heights(self, places: Floats, points: Floats) -> Floats:
        """The objective; −∞ off the stratum. Variables and parameters run along the last axis."""
        columns = [*np.moveaxis(places, -1, 0), *np.moveaxis(points, -1, 0)]
        return np.broadcast_to(_on_stratum(*self._heights(columns)), places.shape[:-1])

    def climbed(self, places: Floats, points: Floats) -> Floats:
        """Pattern search, which reaches a peak too narrow for Newton's method to see from afar."""
        stencil = np.zeros((3 ** len(self._free), self._width))
        stencil[:, self._free] = list(product((0, -1, 1), repeat=len(self._free)))
        steps = np.full((len(places), 1, 1), 0.1)
        for _ in range(PATTERN_STEPS if len(places) else 0):
            trials = places[:, None] * np.exp(steps * stencil)
            best = self.heights(trials, points[:, None]).argmax(axis=1)
            places = trials[np.arange(len(places)), best]
            steps[best == 0] /= 2
        return places

    def _starts(self, owners: NDArray[np.intp], columns: list[Floats]) -> Starts:
        places = np.zeros((len(owners), self._width), self._nodes.dtype)
        for k, column in zip(self._free, columns, strict=False):
            places[:, k] = column
        return Starts(owners, places)


def _nodes(dimension: int, dtype: type) -> Floats:
    steps = np.union1d(_LINE if dimension < 2 else _PLANE, [] if dtype is np.float64 else _FAR)
    if dimension > 2:
        steps = steps[np.linspace(0, len(steps) - 1, int(MOST_NODES ** (1 / dimension)), dtype=int)]
    nodes: Floats = np.exp(0.5 + 2.5 * np.sinh(steps), dtype=dtype)
    return nodes


def _on_stratum(value: Floats, *bounds: Floats) -> Floats:
    inside = reduce(np.logical_and, (bound > 0 for bound in bounds), value < np.inf)
    return np.where(inside, value, -np.inf)


def _changes_sign(values: Floats) -> NDArray[np.bool_]:
    """Whether the values change sign in each cell of a mesh in the dimensions after the first."""
    above, below = values > 0, values <= 0
    for axis in range(1, values.ndim):
        left, right = ((*[slice(None)] * axis, part) for part in (slice(-1), slice(1, None)))
        above, below = above[left] | above[right], below[left] | below[right]
    return above & below


def _peaks(values: Floats) -> NDArray[np.intp]:
    """The indices of the nodes that are above their neighbours, all of which are on the stratum."""
    inner = values[:, *[slice(1, -1)] * (values.ndim - 1)]
    last = values[:, *[slice(1, -1)] * (values.ndim - 2)]
    found = np.array(true_indices((inner > last[..., :-2]) & (inner > last[..., 2:])))
    found[1:] += 1
    for shift in np.eye(values.ndim, dtype=int)[1:, :, None]:
        top, beside = values[*found], np.array([values[*found - shift], values[*found + shift]])
        with np.errstate(invalid="ignore"):
            above = top - beside > PROMINENCE * abs(top)
        found = found[:, (above & (beside > -np.inf)).all(axis=0)]
    return found
