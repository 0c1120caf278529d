"""Proved signs of expressions."""

from ergmsym.certified.balls import constant_ball
from ergmsym.certified.precision import working_precision
from ergmsym.expressions.nodes import Constant, Expr


def constant_sign(constant: Expr) -> int | None:
    """−1, 0 or 1, or None if no precision tried can tell."""
    if isinstance(constant, Constant):
        return (constant.value > 0) - (constant.value < 0)
    for bits in (64, 512, 16384):
        with working_precision(bits):
            ball = constant_ball(constant)
            if ball > 0 or ball < 0 or ball.is_zero():
                return (ball > 0) - (ball < 0)
    return None
