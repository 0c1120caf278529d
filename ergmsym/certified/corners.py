"""Two curves in the plane that meet exactly on an axis, where Newton's method cannot work.

Near the axis v = 0 the equations move like v^(q+1), so their Jacobian is singular or undefined
there. In the coordinate z = v^(q+1) it can be regular. A box then holds one solution at most,
and if that is on the axis, it holds none of the open quadrant.
"""

from functools import cached_property

from flint import arb

from ergmsym.certified.balls import Compiled
from ergmsym.certified.boxes import Box, as_balls
from ergmsym.certified.intervals import Interval, has_sign, interval_function, multiply
from ergmsym.certified.newton import System
from ergmsym.certified.problem import Equality, Peak
from ergmsym.certified.strata import Stratum
from ergmsym.expressions.algebra import ZERO, UndefinedError
from ergmsym.expressions.fractions import expanded
from ergmsym.expressions.transform import derivative, factors_of, substitute, terms_of


class Corner:
    """The test for one axis, `variables[axis]` = 0, of a system of two equations."""

    def __init__(self, system: System, axis: int, equal: Equality) -> None:
        self._system, self._axis, self._equal = system, axis, equal
        self._across, self._along = system.variables[axis], system.variables[1 - axis]
        self._meeting: arb | None = None
        self._attempts = 8

    @cached_property
    def _jacobian(self) -> Compiled[Interval]:
        across = [expanded(derivative(f, self._across)) for f in self._system.equations]
        terms = [term for slope in across if slope is not ZERO for term, _ in terms_of(slope)]
        order = min((dict(factors_of(term)).get(self._across, 0) for term in terms), default=0)
        scaled = [expanded(slope / self._across ** max(order, 0)) for slope in across]
        along = [derivative(f, self._along) for f in self._system.equations]
        return interval_function([*scaled, *along], self._system.variables)

    def empties(self, box: Box) -> bool:
        """True only if the box holds no solution off the axis."""
        side = box[1 - self._axis]
        if self._meeting is None and self._attempts:
            self._attempts -= 1
            self._meeting = self._meet(as_balls((side,))[0])
        if (meeting := self._meeting) is None:
            return False
        reach = (min(side[0], meeting.lower()), max(side[1], meeting.upper()))
        depth = (arb(0), box[self._axis][1])
        entries = self._jacobian((depth, reach) if self._axis == 0 else (reach, depth))
        if not (reach[0] > 0 and all(end.is_finite() for entry in entries for end in entry)):
            return False
        main, other = multiply(entries[0], entries[3]), multiply(entries[1], entries[2])
        return has_sign((main[0] - other[1], main[1] - other[0]))

    def _meet(self, guess: arb) -> arb | None:
        """A point of the axis that is proved to solve both equations."""
        try:
            first, second = (substitute(f, {self._across: 0}) for f in self._system.equations)
        except UndefinedError:
            return None
        root = System((first,), (self._along,)).root_near([guess])
        if root is None:
            return None
        peak = Peak(Stratum(ZERO, (self._along,), crests=(first,)), root).refined()
        meets = not has_sign(peak.bounds([second])[0]) and (
            second is first or peak.reduced(second) is ZERO or self._equal(second, peak, ZERO, peak)
        )
        return root.enclosure[0] if meets else None
