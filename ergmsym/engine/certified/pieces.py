"""A stratum compiled for the search: what can be proved about it on one box."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from flint import arb

from ergmsym.engine.certified.balls import NAN, ZERO, Compiled
from ergmsym.engine.certified.boxes import Box, as_balls, centre, is_narrow
from ergmsym.engine.certified.corners import Cones, Corner, Unrooted
from ergmsym.engine.certified.intervals import Interval, has_sign, interval_function
from ergmsym.engine.certified.newton import Root, System
from ergmsym.engine.certified.problem import Equality
from ergmsym.engine.certified.ranges import Range
from ergmsym.engine.certified.strata import Chart, Stratum

TAYLOR_ORDER = 12
_NEWTON_RATIO, _NEWTON_FROM_ZERO = arb(2.1), arb(0.02)


class View(NamedTuple):
    """A bound on the objective; whether the box is in the stratum; which switches keep a sign."""

    upper: arb
    inside: bool
    decided: list[bool]


class Piece:
    """`face` is the objective on the face of the orthant from which kinks alone cut the stratum."""

    def __init__(self, stratum: Stratum, equal: Equality, face: Range | None = None) -> None:
        self.stratum, self._equal, self._face = stratum, equal, face
        self.visits = 0
        self.roots: list[Root] = []
        self.smooth = not stratum.switches
        self._conditions = (*stratum.sides, *stratum.constraints, *stratum.pending)
        self._zeros = stratum.equations if self.smooth else stratum.crests
        outputs = [stratum.objective, *self._conditions, *self._zeros, *stratum.switches]
        self._bounds = interval_function(outputs, stratum.variables)
        if stratum.switches and not (self._conditions or stratum.crests):
            self._face = self._ranges[0]

    @cached_property
    def children(self) -> list[Piece]:
        return [Piece(child, self._equal, self._face) for child in self.stratum.children]

    @cached_property
    def _ranges(self) -> list[Range]:
        return [Range(f, self.stratum.variables) for f in (self.stratum.objective, *self._zeros)]

    @cached_property
    def _systems(self) -> dict[Chart, System]:
        variables = self.stratum.variables
        return {chart: System(chart.equations, variables) for chart in self.stratum.charts}

    @cached_property
    def _pivots(self) -> Compiled[Interval]:
        return interval_function([chart.pivot for chart in self._systems], self.stratum.variables)

    @cached_property
    def _corners(self) -> dict[Chart, list[Corner]]:
        return {
            chart: [Corner(system, axis, self._equal) for axis in range(len(system.variables))]
            for chart, system in self._systems.items()
        }

    @cached_property
    def _edge_tests(self) -> tuple[Cones, Unrooted]:
        return Cones(self._zeros, self.stratum.variables), Unrooted(self.stratum)

    def _valid_charts(self, box: Box) -> list[Chart]:
        """The charts whose pivots have no zero in the box, the best conditioned first."""
        if len(self._zeros) == len(box):
            return list(self._systems)
        sizes = {
            chart: math.prod((box[k][1] for k in chart.columns), start=low if low > ZERO else -high)
            for chart, (low, high) in zip(self._systems, self._pivots(box), strict=True)
            if has_sign((low, high))
        }
        return sorted(sizes, key=lambda chart: -sizes[chart].mid())

    def look(self, box: Box) -> View | None:
        """The natural bounds on a box; None if it holds no solution in the stratum."""
        bounds = self._bounds(box)
        zeros_from = 1 + len(self._conditions)
        switches_from = zeros_from + len(self._zeros)
        if any(map(has_sign, bounds[zeros_from:switches_from])):
            return None
        inside = not self.stratum.crests
        for low, high in bounds[1:zeros_from]:
            if high < ZERO:
                return None
            inside &= low > ZERO
        return View(bounds[0][1], inside, [*map(has_sign, bounds[switches_from:])])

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

    def is_empty(self, box: Box, view: View) -> bool:
        """The costlier proofs that the box holds no solution in the stratum."""
        equations = self._ranges[1:]
        if len(box) == 1:
            return any(has_sign(f.taylor(box, TAYLOR_ORDER)) for f in equations)
        corners = (corner for c in self._valid_charts(box)[:1] for corner in self._corners[c])
        tests: list[Corner | Cones | Unrooted] = [*corners, *self._edge_tests]
        if any(test.empties(box) for test in tests):
            return True
        return view.inside and any(has_sign(f.centred(box)) for f in equations)

    def sharp_upper(self, box: Box, view: View, order: int) -> arb:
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
