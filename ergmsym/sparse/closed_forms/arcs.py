"""The stretches of the axes on which a local maximum moves outwards as a parameter grows.

The objective is β·g(t) + r(t) with g increasing, so t is stationary at β = B(t) = −r′/g′, and is
a local maximum where B rises.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from flint import arb

from ergmsym.engine.certified.balls import NAN, ZERO, Compiled, ball_function
from ergmsym.engine.certified.signs import positive_on
from ergmsym.engine.certified.strata import Stratum
from ergmsym.engine.exact.powers import powers_of
from ergmsym.engine.expressions.nodes import Constant, Expr, Symbol
from ergmsym.engine.expressions.transform import derivative, substitute
from ergmsym.sparse.closed_forms.branches import sides_of
from ergmsym.sparse.closed_forms.region import Region
from ergmsym.sparse.closed_forms.roots import crossing, positive_roots
from ergmsym.support.errors import UnresolvedError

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
    if stratum.crests:
        _, point = locate(t, stratum.crests[0], (low, high))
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
