"""Values at the root that locates a transition or a junction."""

from ergmsym.engine.certified.balls import ball_function
from ergmsym.engine.certified.newton import Root
from ergmsym.engine.certified.number import Number
from ergmsym.engine.certified.precision import working_precision
from ergmsym.engine.exact.numbers import number_of
from ergmsym.engine.exact.values import ImplicitValue, proved_equal
from ergmsym.engine.expressions.algebra import ZERO
from ergmsym.engine.expressions.nodes import Expr


def number_at(expression: Expr, root: Root, digits: int) -> Number:
    return number_of(_value(ZERO if vanishes(expression, root) else expression, root), digits)


def vanishes(expression: Expr, root: Root) -> bool:
    """True only if the value is proved to be zero."""
    if side_of(expression, root):
        return False
    return expression is ZERO or proved_equal(_value(expression, root), ImplicitValue(ZERO))


def side_of(expression: Expr, root: Root) -> int:
    """The sign of the value; 0 if it is zero, or too near zero to tell."""
    function = ball_function([expression], root.system.variables)
    for bits in (64, 1024, 16384):
        with working_precision(bits):
            (ball,) = function(root.at(bits))
            if ball > 0 or ball < 0 or ball.is_zero():
                break
    return (ball > 0) - (ball < 0)


def _value(expression: Expr, root: Root) -> ImplicitValue:
    if expression is ZERO:
        return ImplicitValue(ZERO)
    return ImplicitValue(expression, root.system.equations, root.system.variables, root.at)
