"""The sympy symbols from which users build an h, and which closed forms are written in."""

from __future__ import annotations

import sympy

from ergmsym.engine.expressions.symbolic import to_sympy
from ergmsym.engine.formulas.reading import FormulaLike, read_formula

a, b, x = sympy.Symbol("a"), sympy.Symbol("b"), sympy.Symbol("x")


def parse(text: str) -> sympy.Expr:
    """Read a formula into sympy, with exact numbers and without executing it.

    Parameters
    ----------
    text
        Numbers, names, + - * / ^, and the functions pos, min, max, sqrt, log, exp and tanh.

    Returns
    -------
    sympy.Expr
        The formula, in which every name but pi is a plain symbol.

    Raises
    ------
    InputError
        If the text is not a formula. The message gives the position.
    LimitError
        If it is too long or too deeply nested.

    Examples
    --------
    >>> parse("0.1*lambda*x^2 + 1")
    lambda*x**2/10 + 1
    """
    return to_sympy(read_formula(text).expression)


def pos(value: FormulaLike) -> sympy.Expr:
    """The positive part, max(value, 0).

    Parameters
    ----------
    value
        A sympy expression, text or a number.

    Returns
    -------
    sympy.Expr
        A `Max`, which can be used in the h of a model.

    Raises
    ------
    InputError
        If the value is not a formula that h may hold.

    Examples
    --------
    >>> pos(x - 1)
    Max(0, x - 1)
    """
    return sympy.Max(to_sympy(read_formula(value).expression), 0)
