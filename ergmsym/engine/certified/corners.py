"""Proofs that a box at the boundary of the orthant holds no solution off that boundary.

Fractional powers make a Jacobian singular or undefined there, so Newton's method cannot work,
and no cut moves the box away. Each proof changes to coordinates in which the equations are tame.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

from flint import arb

from ergmsym.engine.certified.balls import ONE, ZERO, Compiled
from ergmsym.engine.certified.boxes import Box, as_balls, as_box, hull
from ergmsym.engine.certified.intervals import Interval, has_sign, interval_function
from ergmsym.engine.certified.newton import System, is_invertible
from ergmsym.engine.certified.problem import Equality, Peak
from ergmsym.engine.certified.strata import Stratum
from ergmsym.engine.expressions import algebra
from ergmsym.engine.expressions.algebra import UndefinedError
from ergmsym.engine.expressions.fractions import expanded
from ergmsym.engine.expressions.nodes import Expr, Rational, Symbol
from ergmsym.engine.expressions.transform import (
    derivative,
    factors_of,
    postorder,
    substitute,
    terms_of,
)


class Corner:
    """A solution of a square system that lies exactly on the face v = `variables[axis]` = 0.

    Near the face the equations move like v^(q+1). In the coordinate z = v^(q+1) their Jacobian
    can be regular. A box then holds one solution at most, which is the one on the face.
    """

    def __init__(self, system: System, axis: int, equal: Equality) -> None:
        self._system, self._axis, self._equal = system, axis, equal
        self._across = system.variables[axis]
        self._along = tuple(v for v in system.variables if v is not self._across)
        self._meeting: Box | None = None
        self._attempts = 8

    @cached_property
    def _jacobian(self) -> Compiled[Interval]:
        across = [expanded(derivative(f, self._across)) for f in self._system.equations]
        terms = [t for slope in across if slope is not algebra.ZERO for t, _ in terms_of(slope)]
        order = min((dict(factors_of(term)).get(self._across, 0) for term in terms), default=0)
        scaled = [expanded(slope / self._across ** max(order, 0)) for slope in across]
        along = [derivative(f, v) for v in self._along for f in self._system.equations]
        return interval_function([*scaled, *along], (self._across, *self._along))

    def empties(self, box: Box) -> bool:
        """True only if the box holds no solution off the face."""
        sides = box[: self._axis] + box[self._axis + 1 :]
        if self._meeting is None and self._attempts and box[self._axis][0].is_zero():
            self._attempts -= 1
            self._meeting = self._meet(as_balls(sides))
        if self._meeting is None:
            return False
        reach = hull(sides, self._meeting)
        if not all(low > ZERO for low, _ in reach):
            return False
        entries = self._jacobian(((ZERO, box[self._axis][1]), *reach))
        return all(end.is_finite() for entry in entries for end in entry) and is_invertible(entries)

    def _meet(self, guess: Sequence[arb]) -> Box | None:
        """A point of the face that is proved to solve every equation."""
        try:
            on_face = [substitute(f, {self._across: 0}) for f in self._system.equations]
        except UndefinedError:
            return None
        # One equation is spare: one that vanishes on the whole face, or else the last.
        *solved, spare = sorted(on_face, key=lambda f: f is algebra.ZERO)
        root = System(tuple(solved), self._along).root_near(guess)
        if root is None:
            return None
        peak = Peak(Stratum(algebra.ZERO, self._along, crests=tuple(solved)), root).refined()
        meets = not has_sign(peak.bounds([spare])[0]) and (
            spare in solved
            or peak.reduced(spare) is algebra.ZERO
            or self._equal(spare, peak, algebra.ZERO, peak)
        )
        return as_box(root.enclosure) if meets else None


class Cones:
    """Equations near an edge of the orthant, where several variables tend to zero together.

    Intervals cannot bound x^(3/4)·y^(−1/4) there. But one of the variables is the largest, say
    y, and the others are fractions of it. With x = r·y the term is r^(3/4)·y^(1/2), and small.
    """

    def __init__(self, equations: Sequence[Expr], variables: Sequence[Symbol]) -> None:
        self._equations, self._variables = equations, variables
        self._compiled: dict[tuple[int, tuple[int, ...]], Compiled[Interval]] = {}

    def empties(self, box: Box) -> bool:
        """True only if the box holds no solution with all of its coordinates positive."""
        small = tuple(axis for axis, (low, _) in enumerate(box) if low.is_zero())
        return len(small) > 1 and all(self._excludes(box, axis, small) for axis in small)

    def _excludes(self, box: Box, largest: int, small: tuple[int, ...]) -> bool:
        """Whether an equation keeps a sign where `largest` leads the variables `small`."""
        others = [axis for axis in small if axis != largest]
        if (largest, small) not in self._compiled:
            x = self._variables
            fractions = {x[axis]: x[axis] * x[largest] for axis in others}
            scaled = [substitute(f, fractions) for f in self._equations]
            self._compiled[largest, small] = interval_function(scaled, x)
        cone = [(ZERO, ONE) if axis in others else side for axis, side in enumerate(box)]
        return any(map(has_sign, self._compiled[largest, small](cone)))


class Unrooted:
    """A stratum's equations in coordinates that take the roots out of its variables.

    Where x^(3/4) occurs twice, a minor is ∞ − ∞ at x = 0. In z = x^(3/4) every slope in z is
    finite, and stationary points are the same in any coordinates.
    """

    def __init__(self, stratum: Stratum) -> None:
        x = stratum.variables
        powers: dict[Expr, Rational] = dict.fromkeys(x, 1)
        for node in postorder([stratum.objective, *stratum.crests]):
            for base, exponent in factors_of(node):
                if base in powers and 0 < exponent < powers[base]:
                    powers[base] = exponent
        self._useful = 0 < len(stratum.crests) < len(x) and min(powers.values()) < 1
        self._coordinates = interval_function([v ** powers[v] for v in x], x)
        self._inverse = {v: v ** (1 / Fraction(powers[v])) for v in x}
        self._stratum = stratum

    @cached_property
    def _equations(self) -> Compiled[Interval]:
        old = self._stratum
        objective, *crests = (substitute(f, self._inverse) for f in (old.objective, *old.crests))
        new = Stratum(objective, old.variables, crests=tuple(crests))
        return interval_function(new.equations, new.variables)

    def empties(self, box: Box) -> bool:
        """True only if the box holds no solution with all of its coordinates positive."""
        return self._useful and any(map(has_sign, self._equations(self._coordinates(box))))
