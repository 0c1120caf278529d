"""Exact rational numbers out of intervals."""

import math
from fractions import Fraction

from flint import arb


def to_fraction(exact: arb) -> Fraction:
    mantissa, exponent = exact.man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def simplest_between(low: Fraction, high: Fraction) -> Fraction:
    """The fraction of least denominator in [low, high], by continued fractions."""
    if low <= 0 <= high:
        return Fraction(0)
    if high < 0:
        return -simplest_between(-high, -low)
    previous, current = (0, 1), (1, 0)
    while (whole := math.ceil(low)) > high:
        whole -= 1
        low, high = 1 / (high - whole), 1 / (low - whole)
        previous, current = (
            current,
            (
                whole * current[0] + previous[0],
                whole * current[1] + previous[1],
            ),
        )
    return Fraction(whole * current[0] + previous[0], whole * current[1] + previous[1])
