"""The strict local maxima of a problem without constraints."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

from flint import arb

from ergmsym.engine.certified.balls import ONE, ZERO
from ergmsym.engine.certified.boxes import Box, log2, power_of_two, touch
from ergmsym.engine.certified.intervals import Interval
from ergmsym.engine.certified.maximum import Maximum, settle
from ergmsym.engine.certified.precision import BASE_BITS, working_precision
from ergmsym.engine.certified.problem import Equality, Peak, Problem
from ergmsym.engine.certified.search import Findings, search
from ergmsym.engine.certified.signs import positive_on
from ergmsym.engine.certified.strata import Stratum
from ergmsym.engine.expressions.nodes import Symbol
from ergmsym.support.errors import UnresolvedError

_LEVEL = Symbol("(level)", False)
_MARGINS = [power_of_two(-bits) for bits in (16, 32, 48)]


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
    with working_precision(BASE_BITS):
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
    (here,), (peak,) = found.boxes, found.peaks
    drop, variables = _LEVEL - problem.objective, (*problem.variables, _LEVEL)
    own = [0, *_sizes([here]), *(_size(abs(end)) for end in found.value if abs(end) > ZERO)]
    near = [box for box in others if touch(box, _around(here, _MARGINS[0], min(own)))]
    # A side at zero has no scale of its own: it takes the peak's, or failing that a neighbour's.
    scales = max(_sizes([here]), default=0), min(own), min(own + _sizes(near))
    for scale, margin in product(dict.fromkeys(scales), _MARGINS):
        with working_precision(BASE_BITS + 4 * min(max(own) - scale, 4096)):
            around = _around(here, margin, scale)
            if any(touch(around, other) for other in others):
                continue
            level = peak.refined().bounds([peak.stratum.objective])[0][0].lower()
            walls = ((*wall, (level, level)) for wall in _walls(around))
            signs = (positive_on(drop, variables, w, strictly=True, budget=2000) for w in walls)
            failure = next((sign for sign in signs if not sign.proved), None)
        # A wall that rises too high may lie past a saddle, so a smaller box is tried.
        if failure is None or failure.witness is None:
            return failure is None
    return False


def _size(number: arb) -> int:
    return math.floor(log2(number))


def _sizes(boxes: Sequence[Box]) -> list[int]:
    return [_size(high) for box in boxes for _, high in box if high > ZERO]


def _around(here: Box, margin: arb, scale: int) -> Box:
    return tuple(
        ((low * (ONE - margin)).lower(), (high * (ONE + margin)).upper())
        if low > ZERO
        else (ZERO, (high + margin * power_of_two(scale)).upper())
        for low, high in here
    )


def _walls(box: Box) -> Iterator[tuple[Interval, ...]]:
    for axis, side in enumerate(box):
        for end in side:
            if end > ZERO:
                yield (*box[:axis], (end, end), *box[axis + 1 :])
