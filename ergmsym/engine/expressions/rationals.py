"""Exact rational numbers out of intervals."""

import math
from fractions import Fraction

from flint import arb


def to_fraction(exact: arb) -> Fraction:
    mantissa, exponent = exact.man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def short_fraction_in(ball: arb) -> Fraction | None:
    """A fraction in the ball that is far simpler than chance would allow, if there is one."""
    if ball.contains(0):
        return Fraction(0)
    if not 1e-300 < abs(float(ball)) < 1e300:
        return None
    if ball.is_exact():
        return to_fraction(ball)
    middle, radius = to_fraction(ball.mid()), to_fraction(ball.rad())
    bits = radius.denominator.bit_length() - radius.numerator.bit_length()
    fraction = middle.limit_denominator(2 ** min(max(bits // 2 - 12, 0), 512))
    return fraction if abs(fraction - middle) <= radius else None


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
