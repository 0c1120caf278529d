"""Checks of a limit from a few sizes.

A theorem gives the order of an error but not its constant, so the constant is read from the
differences between sizes. Readings that wander would earn a wide tolerance that way, so each rule
also caps it at what convergence implies.
"""

import math
from collections.abc import Sequence

from ergmsym.claims.checks import Allowance, check
from ergmsym.claims.evidence import Check, Reading, Series


def settles(series: Series, *allowances: Allowance) -> Check:
    """For an error that at least halves at each step.

    What is left of it is then at most the last step, and at most a quarter of what it was two
    sizes earlier.
    """
    assert series.limit is not None
    early, late, last = (reading.value for reading in series.readings[-3:])
    step = Allowance(
        min(abs(last - late), abs(early - series.limit.value) / 4),
        "what is left of an error that at least halves at each step",
    )
    return check(series.name, series.limit, series.readings[-1], step, *allowances)


def extrapolates(series: Series, small: Sequence[float], order: str) -> Check:
    """For an error that is a power series in the numbers `small`, which `order` names.

    The line through the last two sizes gives the limit. Its error is, to leading order, its gap
    from the parabola through the last three, and twice that is allowed; but never more than half
    the spread of the readings, on which extrapolation is meant to improve.
    """
    assert series.limit is not None
    line, parabola = (_at_zero(small[-k:], series.readings[-k:]) for k in (2, 3))
    values = [reading.value for reading in series.readings[-3:]]
    curvature = Allowance(
        min(2 * abs(parabola.value - line.value), (max(values) - min(values)) / 2),
        f"the second-order term that a line in {order} leaves out",
    )
    return check(f"{series.name}, extrapolated", series.limit, line, curvature)


def range_caveat(sizes: Sequence[tuple[int, float]], degree: int) -> str:
    """Say so if none of these (n, p) has n^(−1/(Δ+1)) ≪ p, taken as n·p^(Δ+1) ≥ 10."""
    reach = max(n * p ** (degree + 1) for n, p in sizes)
    if reach >= 10:
        return ""
    return (
        f"Outside the theorem's range, which is n·p^{degree + 1} ≫ 1:"
        f" here n·p^{degree + 1} is at most {reach:.2g}."
    )


def _at_zero(points: Sequence[float], readings: Sequence[Reading]) -> Reading:
    """Lagrange's polynomial through independent readings, at 0."""
    weights = [math.prod(x / (x - here) for x in points if x != here) for here in points]
    terms = list(zip(weights, readings, strict=True))
    return Reading(
        sum(weight * reading.value for weight, reading in terms),
        readings[-1].basis,
        math.hypot(*(weight * reading.stderr for weight, reading in terms)),
    )
