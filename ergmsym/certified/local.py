"""The strict local maxima of a problem without constraints."""

import math
from collections.abc import Iterator, Sequence

from flint import arb

from ergmsym.certified.balls import ONE, ZERO
from ergmsym.certified.boxes import Box, log2, power_of_two, touch
from ergmsym.certified.intervals import Interval
from ergmsym.certified.maximum import Maximum, settle
from ergmsym.certified.precision import BASE_BITS, working_precision
from ergmsym.certified.problem import Equality, Peak, Problem
from ergmsym.certified.search import Findings, search
from ergmsym.certified.signs import positive_on
from ergmsym.certified.strata import Stratum
from ergmsym.expressions.nodes import Symbol
from ergmsym.support.errors import UnresolvedError

_LEVEL = Symbol("(level)", False)
_MARGIN_BITS = 16


def local_maxima(
    problem: Problem, strata: Sequence[Stratum], radius: arb, bits: int, equal: Equality
) -> list[Maximum]:
    """Each isolated peak within `radius` that is proved to be a local maximum.

    The proof: a small box around the peak holds no other, and the objective is lower all over
    its walls. The maximum over the box is then inside it, and so at the peak.
    """
    findings = search(problem, strata, radius, bits, equal=equal, prune=False)
    settled = [found for peak in findings.peaks if (found := _alone(problem, peak, bits, equal))]
    places = [found.boxes[0] for found in settled] + [left.box for left in findings.leftovers]
    return [
        found
        for k, found in enumerate(settled)
        if _tops_its_walls(problem, found, places[:k] + places[k + 1 :])
    ]


def _alone(problem: Problem, peak: Peak, bits: int, equal: Equality) -> Maximum | None:
    """The peak made sharp, unless it lies outside its stratum."""
    try:
        return settle(problem, Findings(peaks=[peak]), bits, equal)
    except UnresolvedError:
        return None


def _tops_its_walls(problem: Problem, found: Maximum, others: Sequence[Box]) -> bool:
    (here,) = found.boxes
    sizes = [log2(high) for box in (here, *others) for _, high in box if high > ZERO]
    sizes += [log2(abs(end)) for end in found.value if abs(end) > ZERO]
    spread = math.ceil(max([0, *sizes]) - min([0, *sizes]))
    with working_precision(BASE_BITS + 4 * min(spread, 4096)):
        around = _isolating_box(here, others, power_of_two(math.floor(min([0, *sizes]))))
        if around is None:
            return False
        (peak,) = found.peaks
        level = peak.refined().bounds([peak.stratum.objective])[0][0].lower()
        drop = _LEVEL - problem.objective
        variables = (*problem.variables, _LEVEL)
        return all(
            positive_on(drop, variables, (*wall, (level, level)), strictly=True, budget=2000).proved
            for wall in _walls(around)
        )


def _isolating_box(here: Box, others: Sequence[Box], smallest: arb) -> Box | None:
    for margin in (power_of_two(-_MARGIN_BITS * k) for k in (1, 2, 3)):
        around = tuple(
            ((low * (ONE - margin)).lower(), (high * (ONE + margin)).upper())
            if low > ZERO
            else (ZERO, (high + margin * smallest).upper())
            for low, high in here
        )
        if not any(touch(around, other) for other in others):
            return around
    return None


def _walls(box: Box) -> Iterator[tuple[Interval, ...]]:
    for axis, side in enumerate(box):
        for end in side:
            if end > ZERO:
                yield (*box[:axis], (end, end), *box[axis + 1 :])
