"""The sympy symbols from which users build an h, and which closed forms are written in."""

import sympy

from ergmsym.engine.expressions.symbolic import to_sympy
from ergmsym.engine.formulas.reading import read_formula

a, b, x = sympy.Symbol("a"), sympy.Symbol("b"), sympy.Symbol("x")


def parse(text: str) -> sympy.Expr:
    """Read a formula into sympy, with exact numbers and without executing it.

    >>> parse("0.1*lambda*x^2 + 1")
    lambda*x**2/10 + 1
    """
    return to_sympy(read_formula(text).expression)


def pos(value: object) -> sympy.Expr:
    """max(value, 0).

    >>> pos(x - 1)
    Max(0, x - 1)
    """
    return sympy.Max(to_sympy(read_formula(value).expression), 0)
