"""The global maximum: the search's peaks, told apart by raising the precision."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from flint import arb

from ergmsym.engine.certified.balls import NAN, ZERO, constant_ball
from ergmsym.engine.certified.boxes import Box, merged, power_of_two, touch
from ergmsym.engine.certified.intervals import Interval
from ergmsym.engine.certified.precision import BASE_BITS, working_precision
from ergmsym.engine.certified.problem import Equality, Peak, Problem, never_equal
from ergmsym.engine.certified.search import Findings, Leftover, search
from ergmsym.engine.certified.strata import Stratum, faces
from ergmsym.engine.expressions import algebra
from ergmsym.engine.expressions.nodes import Expr
from ergmsym.support.errors import UnresolvedError

# Values that still overlap at this many bits beyond those asked for are left untold.
SEPARATION_BITS = 16_000


@dataclass(frozen=True)
class Maximum:
    """The maximum lies in `value`, and every maximiser is one of `peaks` or lies in `regions`.

    If `isolated`, the peaks are distinct and each is a maximiser. `boxes` holds their coordinates.
    """

    value: Interval
    peaks: tuple[Peak, ...]
    boxes: tuple[Box, ...]
    regions: tuple[Box, ...]
    isolated: bool


def maximize(
    problem: Problem,
    radius: arb,
    bits: int,
    *,
    strata: Sequence[Stratum] | None = None,
    equal: Equality = never_equal,
) -> Maximum:
    """Enclose the maximum and the maximisers to `bits` bits.

    The caller has proved that the maximum is attained, and only where every coordinate is below
    `radius`, and if it gives `strata`, only on those. `equal` decides the ties that no precision
    can. Coordinates may be of any size, and are enclosed to relative accuracy.
    """
    if strata is None:
        strata = faces(problem.objective, problem.variables, problem.constraints)
    return settle(problem, search(problem, strata, radius, bits, equal=equal), bits, equal)


def settle(problem: Problem, findings: Findings, bits: int, equal: Equality) -> Maximum:
    """Refine the findings until the winners are known and sharp, or the precision runs out."""
    contest = _Contest(problem, findings, bits, equal)
    precision = max(bits + 64, BASE_BITS)
    while True:
        with working_precision(precision):
            maximum, finished = contest.round()
        precision *= 3
        if finished or precision > 3 * bits + SEPARATION_BITS:
            return maximum


def _upper(leftover: Leftover) -> arb:
    return leftover.upper if leftover.level is None else constant_ball(leftover.level)


@dataclass
class _Entrant:
    peak: Peak
    value: Interval = (NAN, NAN)
    member: bool = False


class _Contest:
    def __init__(self, problem: Problem, findings: Findings, bits: int, equal: Equality) -> None:
        self._problem, self._bits = problem, bits
        self._attained, self._leftovers = findings.attained, findings.leftovers
        self._entrants = [_Entrant(peak) for peak in findings.peaks]
        self._rounds = 0

        @cache
        def by_algebra(first: Expr, one: int, second: Expr, other: int) -> bool:
            peaks = [self._by_id[key].peak for key in (one, other)]
            return equal(peaks[0].reduced(first), peaks[0], peaks[1].reduced(second), peaks[1])

        self._by_id = {id(entrant): entrant for entrant in self._entrants}
        self._by_algebra = by_algebra

    def round(self) -> tuple[Maximum, bool]:
        """One pass at the working precision, and whether more precision would be pointless."""
        self._rounds += 1
        self._entrants = [entrant for entrant in self._entrants if self._survives(entrant)]
        self._entrants = [e for e in self._entrants if not e.value[1] < self._attained]
        self._leftovers = [left for left in self._leftovers if not _upper(left) < self._attained]
        self._drop_repeats()
        entrants, variables = self._entrants, self._problem.variables
        uppers = [entrant.value[1] for entrant in entrants] + [*map(_upper, self._leftovers)]
        if not uppers or not all(end.is_finite() for end in (self._attained, *uppers)):
            raise UnresolvedError(
                "the search could not bound the objective within its limit on work; simplify h"
            )
        boxes = [entrant.peak.box(variables) for entrant in entrants]
        tied = self._all_tie(boxes)
        if tied and not self._leftovers and self._vanishes(entrants[0]):
            value = (ZERO, ZERO)
        else:
            value = (self._attained, max(upper.upper() for upper in uppers))
        sharp = all(self._is_sharp(side) for box in boxes for side in box)
        if self._leftovers:
            regions = merged(left.box for left in self._leftovers)
            apart = [k for k, box in enumerate(boxes) if not any(touch(box, r) for r in regions)]
            regions = merged([*regions, *(box for k, box in enumerate(boxes) if k not in apart)])
            peaks = tuple(entrants[k].peak for k in apart)
            maximum = Maximum(value, peaks, tuple(boxes[k] for k in apart), regions, False)
            return maximum, self._rounds > 1 or (sharp and self._is_sharp(value))
        peaks = tuple(entrant.peak for entrant in entrants)
        isolated = tied and sharp
        return Maximum(value, peaks, tuple(boxes), (), isolated), isolated and self._is_sharp(value)

    def _survives(self, entrant: _Entrant) -> bool:
        """Refine a peak; False if it is beaten or proved to lie outside its stratum."""
        stratum = entrant.peak.stratum
        strict = (*stratum.variables, *stratum.sides)
        weak = (*stratum.constraints, *stratum.pending)
        if self._rounds == 1 and entrant.peak.bounds([stratum.objective])[0][1] < self._attained:
            return False
        peak = entrant.peak = entrant.peak.refined()
        entrant.value, *slacks = peak.bounds([stratum.objective, *strict, *weak])
        entrant.member = True
        for k, (condition, (low, high)) in enumerate(zip((*strict, *weak), slacks, strict=True)):
            if low > ZERO:
                continue
            on_edge = not high < ZERO and self._equal(condition, entrant, algebra.ZERO, entrant)
            if high < ZERO or (on_edge and k < len(strict)):
                return False
            entrant.member &= on_edge
        variables = self._problem.variables
        lower = (
            entrant.value[0] if entrant.member else self._problem.attained_in(peak.box(variables))
        )
        if lower.is_finite() and not lower.lower() <= self._attained:
            self._attained = lower.lower()
        return True

    def _equal(self, first: Expr, one: _Entrant, second: Expr, other: _Entrant) -> bool:
        left, right = one.peak.reduced(first), other.peak.reduced(second)
        if left is right and not left.symbols:
            return True
        # Algebra is costly, so precision gets the first try.
        return self._rounds > 1 and self._by_algebra(first, id(one), second, id(other))

    def _drop_repeats(self) -> None:
        variables = self._problem.variables
        kept: list[_Entrant] = []
        for entrant in sorted(self._entrants, key=lambda entrant: not entrant.member):
            if not any(
                touch(entrant.peak.box(variables), other.peak.box(variables))
                and all(self._equal(variable, entrant, variable, other) for variable in variables)
                for other in kept
            ):
                kept.append(entrant)
        self._entrants = kept

    def _all_tie(self, boxes: Sequence[Box]) -> bool:
        if len(self._entrants) < 2:
            return bool(self._entrants)
        first = self._entrants[0]
        apart = not any(touch(box, other) for k, box in enumerate(boxes) for other in boxes[:k])
        return apart and all(
            entrant.member
            and (
                entrant is first
                or self._equal(
                    first.peak.stratum.objective, first, entrant.peak.stratum.objective, entrant
                )
            )
            for entrant in self._entrants
        )

    def _vanishes(self, entrant: _Entrant) -> bool:
        low, high = entrant.value
        objective = entrant.peak.stratum.objective
        return not (low > ZERO or high < ZERO) and self._equal(
            objective, entrant, algebra.ZERO, entrant
        )

    def _is_sharp(self, interval: Interval) -> bool:
        low, high = interval
        return high - low <= power_of_two(-self._bits) * abs(low)
