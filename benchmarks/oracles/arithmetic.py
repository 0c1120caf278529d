"""The value of a formula, in arrays of doubles or in mpmath. nan stands for undefined."""

import ast
import operator
from fractions import Fraction
from functools import cache, reduce
from types import SimpleNamespace

import numpy as np
from mpmath import mp

HUGE_EXPONENT = 10**9


def _number(value):
    value = Fraction(value) if isinstance(value, str) else value
    if isinstance(value, Fraction):
        return mp.mpf(value.numerator) / value.denominator
    return mp.mpf(value)


def _add(u, v):
    """A sum, with rounding error taken for 0, since a small power of it would not be small."""
    total = u + v
    return mp.zero if total and mp.mag(total) < mp.mag(u) - mp.prec + 16 else total


def _exp(u):
    if abs(u) > HUGE_EXPONENT:
        return mp.inf if u > 0 else mp.zero
    return mp.exp(u)


def _log(u):
    return mp.log(u) if u >= 0 else mp.nan


def _power(u, v):
    if (u < 0 and not mp.isint(v)) or (u == 0 and v < 0):
        return mp.nan
    return _exp(v * _log(u)) if abs(v) > HUGE_EXPONENT else u**v


def _choice(choose):
    return lambda u, v: mp.nan if mp.isnan(u) or mp.isnan(v) else choose(u, v)


PRECISE = SimpleNamespace(
    number=_number,
    add=_add,
    divide=lambda u, v: u / v if v else mp.nan,
    power=_power,
    min=_choice(min),
    max=_choice(max),
    exp=_exp,
    log=_log,
    sqrt=lambda u: _power(u, 0.5),
    tanh=lambda u: mp.sign(u) if abs(u) > mp.prec else mp.tanh(u),
)
DOUBLES = SimpleNamespace(
    number=np.float64,
    add=operator.add,
    divide=operator.truediv,
    power=operator.pow,
    min=np.minimum,
    max=np.maximum,
    exp=np.exp,
    log=np.log,
    sqrt=np.sqrt,
    tanh=np.tanh,
)


@cache
def parse(text):
    """The syntax tree of h. Python's grammar reads it, and nothing is executed."""
    return ast.parse(text.replace("^", "**"), mode="eval").body


def evaluate(node, values, numbers):
    """The value of a syntax tree in `numbers`, which is DOUBLES or PRECISE."""
    if isinstance(node, ast.Name):
        return values[node.id]
    if isinstance(node, ast.Constant):
        return numbers.number(repr(node.value))
    if isinstance(node, ast.UnaryOp):
        return -evaluate(node.operand, values, numbers)
    if isinstance(node, ast.Call):
        arguments = [evaluate(argument, values, numbers) for argument in node.args]
        if node.func.id == "pos":
            return numbers.max(*arguments, numbers.number(0))
        function = getattr(numbers, node.func.id)
        return reduce(function, arguments) if len(arguments) > 1 else function(*arguments)
    u, v = evaluate(node.left, values, numbers), evaluate(node.right, values, numbers)
    match node.op:
        case ast.Add():
            return numbers.add(u, v)
        case ast.Sub():
            return numbers.add(u, -v)
        case ast.Mult():
            return u * v
        case ast.Div():
            return numbers.divide(u, v)
    return numbers.power(u, v)


def kinks(tree):
    """Pairs of formulas such that h is smooth wherever the two of each pair differ."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Name("min" | "max"), args=[u, v]):
                yield u, v
            case (
                ast.Call(func=ast.Name("pos"), args=[inner])
                | ast.Call(
                    func=ast.Name("sqrt"), args=[ast.BinOp(inner, ast.Pow(), ast.Constant(2))]
                )
            ):
                subtracts = isinstance(inner, ast.BinOp) and isinstance(inner.op, ast.Sub)
                yield (inner.left, inner.right) if subtracts else (inner, ast.Constant(0))
