"""A stratum compiled for the search: what can be proved about it on one box."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from flint import arb

from ergmsym.engine.certified.balls import NAN, ONE, ZERO, Compiled
from ergmsym.engine.certified.boxes import Box, as_balls, as_box, centre, hull, is_narrow
from ergmsym.engine.certified.intervals import Interval, has_sign, interval_function
from ergmsym.engine.certified.maximization import CriticalPoint, Equality
from ergmsym.engine.certified.newton import Root, System, is_invertible
from ergmsym.engine.certified.ranges import Range
from ergmsym.engine.certified.strata import Stratum, Subsystem
from ergmsym.engine.expressions import algebra
from ergmsym.engine.expressions.algebra import Expr, Rational, Symbol, UndefinedError
from ergmsym.engine.expressions.rewriting import expanded
from ergmsym.engine.expressions.transform import (
    derivative,
    factors_of,
    postorder,
    substitute,
    terms_of,
)

TAYLOR_ORDER = 12
_NEWTON_RATIO, _NEWTON_FROM_ZERO = arb(2.1), arb(0.02)


class BoxBounds(NamedTuple):
    """A bound on the objective; whether the box is in the stratum; which switches keep a sign."""

    upper: arb
    inside: bool
    decided: list[bool]


class CompiledStratum:
    """`face` is the objective on the face of the orthant from which kinks alone cut the stratum."""

    def __init__(self, stratum: Stratum, equal: Equality, face: Range | None = None) -> None:
        self.stratum, self._equal, self._face = stratum, equal, face
        self.visits = 0
        self.roots: list[Root] = []
        self.smooth = not stratum.switches
        self._conditions = (*stratum.sides, *stratum.constraints, *stratum.pending)
        self._zeros = stratum.equations if self.smooth else stratum.active
        outputs = [stratum.objective, *self._conditions, *self._zeros, *stratum.switches]
        self._bounds = interval_function(outputs, stratum.variables)
        if stratum.switches and not (self._conditions or stratum.active):
            self._face = self._ranges[0]

    @cached_property
    def children(self) -> list[CompiledStratum]:
        return [CompiledStratum(child, self._equal, self._face) for child in self.stratum.children]

    @cached_property
    def _ranges(self) -> list[Range]:
        return [Range(f, self.stratum.variables) for f in (self.stratum.objective, *self._zeros)]

    @cached_property
    def _systems(self) -> dict[Subsystem, System]:
        variables = self.stratum.variables
        return {chart: System(chart.equations, variables) for chart in self.stratum.charts}

    @cached_property
    def _pivots(self) -> Compiled[Interval]:
        return interval_function([chart.pivot for chart in self._systems], self.stratum.variables)

    @cached_property
    def _corners(self) -> dict[Subsystem, list[Corner]]:
        return {
            chart: [Corner(system, axis, self._equal) for axis in range(len(system.variables))]
            for chart, system in self._systems.items()
        }

    @cached_property
    def _edge_tests(self) -> tuple[Cones, Unrooted]:
        return Cones(self._zeros, self.stratum.variables), Unrooted(self.stratum)

    def _valid_charts(self, box: Box) -> list[Subsystem]:
        """The charts whose pivots have no zero in the box, the best conditioned first."""
        if len(self._zeros) == len(box):
            return list(self._systems)
        sizes = {
            chart: math.prod((box[k][1] for k in chart.columns), start=low if low > ZERO else -high)
            for chart, (low, high) in zip(self._systems, self._pivots(box), strict=True)
            if has_sign((low, high))
        }
        return sorted(sizes, key=lambda chart: -sizes[chart].mid())

    def look(self, box: Box) -> BoxBounds | None:
        """The natural bounds on a box; None if it holds no solution in the stratum."""
        bounds = self._bounds(box)
        zeros_from = 1 + len(self._conditions)
        switches_from = zeros_from + len(self._zeros)
        if any(map(has_sign, bounds[zeros_from:switches_from])):
            return None
        inside = not self.stratum.active
        for low, high in bounds[1:zeros_from]:
            if high < ZERO:
                return None
            inside &= low > ZERO
        return BoxBounds(bounds[0][1], inside, [*map(has_sign, bounds[switches_from:])])

    def isolate(self, box: Box) -> bool:
        """Whether every solution in the box is proved to be among `roots`, which may grow."""
        if not all(map(_suits_newton, box)) or not (charts := self._valid_charts(box)):
            return False
        system, balls = self._systems[charts[0]], as_balls(box)
        image = system.step(balls) if box else []
        if image is None:
            return False
        if not _overlap(image, balls):
            return True
        root = next((known for known in self.roots if _overlap(known.enclosure, image)), None)
        if root is None:
            guess = [new.intersection(old) for new, old in zip(image, balls, strict=True)]
            if (root := system.root_near(guess)) is None:
                return False
            # A root serves every chart, so it must be shown to solve all of the equations.
            if charts[0] not in self._valid_charts(tuple((x, x) for x in root.enclosure)):
                return False
            if not any(map(root.is_same, self.roots)):
                self.roots.append(root)
        pairs = list(zip(balls, root.enclosure, strict=True))
        if all(outer.contains(inner) for outer, inner in pairs):
            return True
        return system.step([outer.union(inner) for outer, inner in pairs]) is not None

    def looks_flat(self, box: Box) -> bool:
        """A guess that the equations vanish identically; it only steers the work."""
        point = tuple((middle, middle) for middle in centre(box))
        return not any(has_sign(equation.natural(point)) for equation in self._ranges[1:])

    def is_empty(self, box: Box, view: BoxBounds) -> bool:
        """The costlier proofs that the box holds no solution in the stratum."""
        equations = self._ranges[1:]
        if len(box) == 1:
            return any(has_sign(f.taylor(box, TAYLOR_ORDER)) for f in equations)
        corners = (corner for c in self._valid_charts(box)[:1] for corner in self._corners[c])
        tests: list[Corner | Cones | Unrooted] = [*corners, *self._edge_tests]
        if any(test.empties(box) for test in tests):
            return True
        return view.inside and any(has_sign(f.centred(box)) for f in equations)

    def sharp_upper(self, box: Box, view: BoxBounds, order: int) -> arb:
        objective = self._ranges[0]
        uppers = [view.upper] if self._face is None else [view.upper, self._face.natural(box)[1]]
        if view.inside:
            uppers += [objective.centred(box)[1], objective.taylor(box, order)[1]]
        return min((upper.upper() for upper in uppers if upper.is_finite()), default=NAN)

    def best_axis(self, box: Box) -> int | None:
        """The axis with the largest share in how the objective and equations vary, if bounded."""
        shares = [0.0] * len(box)
        for influences in (function.influences(box) for function in self._ranges):
            total = sum(influences, ZERO)
            if not total.is_finite():
                return None
            if total > ZERO:
                shares = [s + float(own / total) for s, own in zip(shares, influences, strict=True)]
        axis = shares.index(max(shares))
        # An equation in one of many variables would have that one cut for ever.
        return None if len(box) > 2 and is_narrow(box[axis], 6) else axis


def _suits_newton(side: Interval) -> bool:
    low, high = side
    return high <= _NEWTON_RATIO * low or (low.is_zero() and high < _NEWTON_FROM_ZERO)


def _overlap(first: Sequence[arb], second: Sequence[arb]) -> bool:
    return all(one.overlaps(other) for one, other in zip(first, second, strict=True))


# MERGED: Proofs that a box at the boundary of the orthant holds no solution off that boundary.
# MERGED:
# MERGED: see below
# MERGED: see below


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
        peak = CriticalPoint(
            Stratum(algebra.ZERO, self._along, active=tuple(solved)), root
        ).refined()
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
        for node in postorder([stratum.objective, *stratum.active]):
            for base, exponent in factors_of(node):
                if base in powers and 0 < exponent < powers[base]:
                    powers[base] = exponent
        self._useful = 0 < len(stratum.active) < len(x) and min(powers.values()) < 1
        self._coordinates = interval_function([v ** powers[v] for v in x], x)
        self._inverse = {v: v ** (1 / Fraction(powers[v])) for v in x}
        self._stratum = stratum

    @cached_property
    def _equations(self) -> Compiled[Interval]:
        old = self._stratum
        objective, *crests = (substitute(f, self._inverse) for f in (old.objective, *old.active))
        new = Stratum(objective, old.variables, active=tuple(crests))
        return interval_function(new.equations, new.variables)

    def empties(self, box: Box) -> bool:
        """True only if the box holds no solution with all of its coordinates positive."""
        return self._useful and any(map(has_sign, self._equations(self._coordinates(box))))
