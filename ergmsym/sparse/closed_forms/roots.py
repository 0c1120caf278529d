"""Zeros of functions of one positive variable, with proof."""

import math
from collections.abc import Callable

from flint import arb

from ergmsym.engine.exact.polynomials import Ring, real_roots, univariate
from ergmsym.engine.expressions.nodes import Call, Expr, Product, Symbol
from ergmsym.engine.expressions.transform import postorder, substitute
from ergmsym.support.errors import UnresolvedError

_MOST_DEGREE = 400


def positive_roots(expression: Expr, t: Symbol) -> list[tuple[arb, int]] | None:
    """The zeros and poles in t > 0 of a quotient of polynomials in a root of t, with their orders.

    None for any other expression.
    """
    factors = [
        f for node in postorder([expression]) if isinstance(node, Product) for f in node.factors
    ]
    order = math.lcm(*(exponent.denominator for _, exponent in factors))
    if any(base is not t and exponent.denominator > 1 for base, exponent in factors):
        return None
    if any(isinstance(node, Call) for node in postorder([expression])):
        return None
    if any(order * max(exponent, -exponent) > _MOST_DEGREE for _, exponent in factors):
        return None
    numerator, denominator = Ring({t: t}).quotient(substitute(expression, {t: t**order}))
    if numerator.is_zero():
        return None
    roots = real_roots(univariate(numerator * denominator))
    return [(root**order, count) for root, count in roots if not root <= 0]


def crossing(function: Callable[[arb], arb], low: arb, high: arb | None, bits: int) -> arb:
    """Where a function that changes sign at most once, from − to +, does so between two ends.

    The end itself is returned if the function keeps one sign. No `high` is no end.
    """
    if function(low) >= 0:
        return low
    if high is not None and function(high) <= 0:
        return high

    def place(y: arb) -> arb:
        start = low.upper()
        return (
            start + (y.exp() if high is None else (high.lower() - start) / (1 + (-y).exp()))
        ).mid()

    ends = _narrowed(lambda y: function(place(y)), arb(2) ** -bits)
    return place(ends[0]).union(place(ends[1]))


def _narrowed(function: Callable[[arb], arb], width: arb) -> tuple[arb, arb]:
    """A bracket on the whole line, by doubling, then bisection, then the Illinois method."""
    ends: dict[bool, tuple[arb, arb]] = {}
    y, last = arb(0.1), None
    for _ in range(200):
        value = function(y)
        if not (value > 0 or value < 0):
            y = (y + width / 5).mid()
            continue
        side = bool(value > 0)
        ends[side] = y, value.mid()
        if len(ends) == 1:
            y = (y + (abs(y) + 1) * (-1 if side else 1)).mid()
            if abs(y) > 2**24:
                break
            continue
        if side == last:
            ends[not side] = ends[not side][0], ends[not side][1] / 2
        last = side
        (left, below), (right, above) = ends[False], ends[True]
        if right - left < width:
            return left, right
        share = 0.5 if right - left > 0.01 else below / (below - above)
        y = (left + share * (right - left)).max(left + width / 3).min(right - width / 3).mid()
    raise UnresolvedError("a change of sign could not be located")
