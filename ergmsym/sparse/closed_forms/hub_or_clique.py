"""Where a regular motif's clique becomes a cheaper way to a density than its hub."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from flint import arb

from ergmsym.engine.certified.balls import NAN, ZERO, Compiled, ball_function, working_precision
from ergmsym.engine.certified.newton import Root, System
from ergmsym.engine.certified.number import Number
from ergmsym.engine.certified.ranges import positive_on
from ergmsym.engine.certified.strata import Stratum
from ergmsym.engine.exact.simplify import powers_of
from ergmsym.engine.exact.values import ImplicitValue, number_of
from ergmsym.engine.expressions.algebra import ZERO as NOTHING
from ergmsym.engine.expressions.algebra import Constant, Expr, Symbol
from ergmsym.engine.expressions.transform import derivative, substitute
from ergmsym.sparse.closed_forms.branches import Branch, sides_of
from ergmsym.sparse.closed_forms.comparison import Outcome
from ergmsym.sparse.closed_forms.inequalities import Clause, Inequality
from ergmsym.sparse.closed_forms.region import INFINITY, Region, crossing, positive_roots
from ergmsym.sparse.limit_density import A, B, Factor
from ergmsym.support.errors import UnresolvedError

SIZE = Symbol("#size", True)


@lru_cache(maxsize=256)
def hub_to_clique(factor: Factor) -> Root:
    """√a, for the clique that gives the same density as a hub of the same cost.

    No independent set holds over half of the vertices, so by Descartes' rule there is just one.
    """
    hub = substitute(factor.expression, {A: NOTHING, B: SIZE**2 / 2})
    lead = (substitute(factor.expression, {A: SIZE**2, B: NOTHING}) - hub) / SIZE**2
    function = ball_function([lead], [SIZE])
    with working_precision(256):
        near = crossing(lambda size: function([size])[0], arb(0), None, 100)
        root = System((lead,), (SIZE,)).root_near([near.mid()])
    if root is None:
        raise UnresolvedError("the threshold between hub and clique was not isolated")
    return root


BITS = 80

# Two stretches meet if they share an end, as one object. None is no end.
Stretch = tuple[arb, arb | None]


@dataclass(frozen=True, eq=False)
class Arc:
    """A stretch of a stratum on which B rises, or else a single point, whose ends are one."""

    stratum: Stratum
    parameter: Symbol
    low: arb
    high: arb | None

    @property
    def is_point(self) -> bool:
        return self.low is self.high

    def peak(self, value: arb) -> arb:
        """The best t on the arc when the parameter has this value."""
        if self.is_point:
            return self.low
        slope = self._functions[value.is_zero()][1]
        return crossing(lambda t: -slope([value, t])[0], self.low, self.high, BITS)

    def best(self, value: arb) -> arb:
        point = [self.peak(value)] * len(self.stratum.variables)
        return self._functions[value.is_zero()][0]([value, *point])[0]

    def surrounds(self, t: arb) -> bool:
        if self.is_point:
            return bool(t.overlaps(self.low))
        return bool(self.low < t and (self.high is None or t < self.high))

    @cached_property
    def _functions(self) -> list[list[Compiled[arb]]]:
        """The objective and its slope; then both without the parameter, as 0·∞ has no ball."""
        inputs = [self.parameter, *self.stratum.variables]
        parts = [self.stratum.objective, *self.stratum.equations]
        return [
            [ball_function([substitute(part, values)], inputs) for part in parts]
            for values in ({}, {self.parameter: 0})
        ]


def stationary_parameter(slope: Expr, parameter: Symbol) -> Expr:
    """B, from the slope of the objective."""
    return -substitute(slope, {parameter: 0}) / derivative(slope, parameter)


def arcs_of(
    strata: Sequence[Stratum], stretches: dict[Symbol, Stretch], parameter: Symbol, region: Region
) -> list[Arc]:
    """The arcs within each variable's stretch, in the order of the stretches and then of t."""
    cuts: dict[tuple[Expr, int, int], arb] = {}

    def locate(t: Symbol, side: Expr, stretch: Stretch) -> tuple[int, arb]:
        trend = region.sign(derivative(side, t))
        if not trend or parameter in side.symbols:
            raise UnresolvedError("a kink moves with the parameter, or is met twice")
        key = trend * side, id(stretch[0]), id(stretch[1])
        if key not in cuts:
            function = ball_function([trend * side], [t])
            cuts[key] = crossing(lambda x: function([x])[0], *stretch, 2 * BITS)
        return trend, cuts[key]

    arcs = [Arc(stratum, parameter, ZERO, ZERO) for stratum in strata if not stratum.variables]
    for t, stretch in stretches.items():
        on_axis = (stratum for stratum in strata if stratum.variables == (t,))
        found = [arc for s in on_axis for arc in _arcs(s, stretch, locate, parameter, region)]
        arcs += sorted(found, key=lambda arc: (arc.low.mid(), not arc.is_point))
    return arcs


def _arcs(
    stratum: Stratum,
    stretch: Stretch,
    locate: Callable[[Symbol, Expr, Stretch], tuple[int, arb]],
    parameter: Symbol,
    region: Region,
) -> Iterator[Arc]:
    (t,) = stratum.variables
    low, high = stretch
    for side in sides_of(stratum):
        trend, end = locate(t, side, (low, high))
        low, high = (end, high) if trend > 0 else (low, end)
        if low is high:
            return
    if stratum.active:
        _, point = locate(t, stratum.active[0], (low, high))
        if point is not low and point is not high:
            yield Arc(stratum, parameter, point, point)
        return
    if region.sign(derivative(stratum.equations[0], parameter)) != 1:
        raise UnresolvedError("the parameter does not act on every stretch")
    slope = derivative(stationary_parameter(stratum.equations[0], parameter), t)
    turns = _turning_points(region.algebra.factored(slope), t, (low, high), region)
    slope_at = ball_function([slope], [t])
    for start, stop in zip([low, *turns], [*turns, high], strict=True):
        (inside,) = slope_at([(start + 1 if stop is None else (start + stop) / 2).mid()])
        if inside > 0:
            yield Arc(stratum, parameter, start, stop)
        elif not inside < 0:
            raise UnresolvedError("a stretch neither rises nor falls")


def _turning_points(slope: Expr, t: Symbol, stretch: Stretch, region: Region) -> list[arb]:
    low, high = stretch
    box = ((low.lower(), NAN if high is None else high.upper()),)
    turns = []
    for factor, exponent in powers_of(slope):
        odd = isinstance(exponent, Constant) and exponent.value % 2 == 1
        if not odd or region.sign(factor):
            continue
        if (roots := positive_roots(factor, t)) is not None:
            changes = (root for root, order in roots if order % 2)
            turns += [x for x in changes if not (x < low or (high is not None and x > high))]
        elif not any(
            positive_on(side * factor, [t], box, strictly=True, budget=200).proved
            for side in (1, -1)
        ):
            raise UnresolvedError("the turning points of a branch were not found")
    turns.sort(key=lambda turn: turn.mid())
    if not all(x < y for x, y in pairwise([low, *turns] if high is None else [low, *turns, high])):
        raise UnresolvedError("a branch turns at the end of a stretch")
    return turns


class _Reign(NamedTuple):
    arc: Arc
    start: arb


def envelope(
    branches: Sequence[Branch], factor: Factor, parameter: Symbol, region: Region, digits: int
) -> Outcome:
    """Each winner with its interval of the parameter. Raises `UnresolvedError` if not proved."""
    strata = list(dict.fromkeys(branch.stratum for branch in branches))
    with working_precision(3 * BITS):
        reigns = _hull(arcs_of(strata, _stretches(factor), parameter, region), region)
        conditions: list[list[Clause]] = [[] for _ in reigns]
        thresholds: dict[Expr, Number] = {}
        for index, (arc, start) in enumerate(reigns[1:]):
            before, name = reigns[index].arc, Symbol(f"#threshold{index}", True)
            smooth = _meet(before, arc)
            value = _junction(before, arc, region) if smooth else _tie(before, arc, start)
            thresholds[name] = number_of(value, digits)
            # Where an arc runs into a point, the point alone holds.
            conditions[index].append((Inequality(parameter, -1, name, smooth and arc.is_point),))
            conditions[index + 1].append(
                (Inequality(parameter, 1, name, smooth and before.is_point),)
            )
    winners = [_described(arc, branches) for arc, _ in reigns]
    return Outcome(dict(zip(winners, conditions, strict=True)), thresholds=thresholds)


def _stretches(factor: Factor) -> dict[Symbol, Stretch]:
    """Where each structure is the cheapest way to its density, in the order of the densities."""
    if not factor.clique:
        return {B: (ZERO, None)}
    (size,) = hub_to_clique(factor).at(3 * BITS)
    return {B: (ZERO, size * size / 2), A: (size * size, None)}


def _hull(arcs: Sequence[Arc], region: Region) -> list[_Reign]:
    reigns: list[_Reign] = []
    for arc in arcs:
        start = ZERO
        while reigns:
            start = _overtaking(reigns[-1].arc, arc, region)
            if start > reigns[-1].start:
                break
            if not start <= reigns[-1].start:
                raise UnresolvedError("three branches may tie")
            reigns.pop()
            start = ZERO
        reigns.append(_Reign(arc, start))
    return reigns


def _meet(first: Arc, second: Arc) -> bool:
    return first.high is second.low and first.is_point != second.is_point


def _overtaking(first: Arc, second: Arc, region: Region) -> arb:
    """The value of the parameter from which the second arc is the better."""
    if not _meet(first, second):
        return crossing(lambda value: second.best(value) - first.best(value), ZERO, None, BITS // 2)
    expression, _, variables, _ = _junction(first, second, region)
    return ball_function([expression], variables)([second.low] * len(variables))[0]


def _junction(first: Arc, second: Arc, region: Region) -> ImplicitValue:
    """The parameter at which an arc leaves or reaches a point."""
    point, arc = (first, second) if first.is_point else (second, first)
    (slope,), (t,) = arc.stratum.equations, arc.stratum.variables
    if point.stratum.active:
        crest = System(point.stratum.active, (t,))
        root = crest.root_near([point.low])
        if root and point.surrounds(root.enclosure[0]):
            value = stationary_parameter(slope, arc.parameter)
            return ImplicitValue(value, crest.equations, crest.variables, root.at)
    elif initial := region.at_zero(slope, t):
        steep = initial is INFINITY
        return ImplicitValue(NOTHING if steep else stationary_parameter(initial, arc.parameter))
    raise UnresolvedError("the start of a branch was not found")


def _tie(first: Arc, second: Arc, near: arb) -> ImplicitValue:
    """The parameter at which two arcs have equal peaks."""
    moving = [arc for arc in (first, second) if arc.stratum.variables]
    own = {first: Symbol("#first", True), second: Symbol("#second", True)}

    def renamed(arc: Arc, expression: Expr) -> Expr:
        return substitute(expression, dict.fromkeys(arc.stratum.variables, own[arc]))

    gap = renamed(first, first.stratum.objective) - renamed(second, second.stratum.objective)
    slopes = [renamed(arc, arc.stratum.equations[0]) for arc in moving]
    system = System((gap, *slopes), (first.parameter, *(own[arc] for arc in moving)))
    root = system.root_near([near, *(arc.peak(near.mid()) for arc in moving)])
    if root is None or not all(map(Arc.surrounds, moving, root.enclosure[1:])):
        raise UnresolvedError("a tie between two branches was not isolated")
    return ImplicitValue(first.parameter, system.equations, system.variables, root.at)


def _described(arc: Arc, branches: Sequence[Branch]) -> Branch:
    own = [branch for branch in branches if branch.stratum == arc.stratum]
    return replace(own[0]) if len(own) == 1 else Branch.unsolved(arc.stratum)
