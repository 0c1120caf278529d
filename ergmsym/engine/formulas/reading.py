"""Formulas and exact numbers from whatever users hand over: text, Python numbers or sympy."""

import math
import numbers
import reprlib
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any

from ergmsym.engine.certified.rationals import simplest_between
from ergmsym.engine.certified.signs import constant_sign
from ergmsym.engine.expressions.algebra import ONE, PI, linear, monomial
from ergmsym.engine.expressions.nodes import Constant, Expr
from ergmsym.engine.formulas.domain import check_defined
from ergmsym.engine.formulas.formula import Builder, Formula
from ergmsym.engine.formulas.grammar import LENGTH, NESTING, canonical_name, parse_formula
from ergmsym.support.errors import InputError

_SYMPY_FUNCTIONS = {
    "Pow": "pow",
    "Max": "max",
    "Min": "min",
    "log": "log",
    "exp": "exp",
    "tanh": "tanh",
}


def read_formula(source: object) -> Formula:
    if isinstance(source, str):
        return parse_formula(source)
    if isinstance(source, Expr):
        return Builder(source.symbols).finish(source)
    builder = Builder()
    if isinstance(getattr(source, "args", None), tuple) and hasattr(source, "free_symbols"):
        return builder.finish(_from_sympy(source, builder, 0))
    return builder.finish(Constant(_exact(source)))


def read_number(source: object, name: str) -> Expr:
    """An exact constant such as 16/9+1e-40 or sqrt(2); errors call it `name`."""
    try:
        formula = read_formula(source)
        if formula.symbols:
            raise InputError(f"{_brief(source)} is not a number; write one such as 2, 0.1 or 16/9")
        check_defined(formula, ())
        constant_sign(formula.expression)
    except InputError as error:
        raise type(error)(f"{name}: {error}") from None
    return formula.expression


def _brief(source: object) -> str:
    return " ".join(reprlib.repr(source).split())


def _exact(number: object) -> Fraction:
    """A float is its shortest decimal if that is short, else the simplest fraction near it."""
    if isinstance(number, bool) or not isinstance(number, numbers.Real | Decimal):
        raise InputError(f"{_brief(number)} is neither a number nor a formula")
    if isinstance(number, numbers.Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    if isinstance(number, Decimal) or (hasattr(number, "_mpf_") and number != float(number)):
        return _exact_long(number)
    value = float(number)
    if not math.isfinite(value):
        raise InputError(f"{value} is not a finite number")
    shortest = Decimal(repr(value)).normalize(Context(prec=17))
    if len(shortest.as_tuple().digits) < 15 or value.is_integer():
        return Fraction(shortest)
    below, above = (
        (Fraction(value) + Fraction(math.nextafter(value, way))) / 2
        for way in (-math.inf, math.inf)
    )
    return simplest_between(below, above)


def _exact_long(number: Any) -> Fraction:
    """A decimal, or a binary number with more digits than a float, keeps them all."""
    if isinstance(number, Decimal):
        constant = parse_formula(str(number)).expression
    else:
        negative, mantissa, exponent, _ = number._mpf_
        constant = Constant(int(-mantissa if negative else mantissa)) * Constant(2) ** exponent
    if not isinstance(constant, Constant) or number != number:
        raise InputError(f"{number} is not a finite number")
    return Fraction(constant.value)


def _from_sympy(node: Any, builder: Builder, depth: int) -> Expr:
    from sympy.core.function import AppliedUndef

    NESTING.check(depth)
    LENGTH.check(len(node.args))
    kind = "an undefined function " * isinstance(node, AppliedUndef) + type(node).__name__
    if node.is_Symbol:
        if not node.name.isidentifier():
            raise InputError(f"{node.name!r} is not a name; use letters, digits and _")
        return builder.symbol(canonical_name(node.name))
    if node.is_Rational:
        return Constant(Fraction(node.p, node.q))
    if node.is_Float:
        return Constant(_exact(float(node) if node._prec <= 53 else node.num))
    arguments = [_from_sympy(argument, builder, depth + 1) for argument in node.args]
    match kind:
        case "Pi":
            return PI
        case "Exp1":
            return builder.apply("exp", ONE)
        case "Add":
            return linear((term, 1) for term in arguments)
        case "Mul":
            return monomial((factor, 1) for factor in arguments)
        case "log" if len(arguments) == 2:
            value, base = (builder.apply("log", argument) for argument in arguments)
            return value * builder.apply("pow", base, -ONE)
        case _ if kind in _SYMPY_FUNCTIONS:
            return builder.apply(_SYMPY_FUNCTIONS[kind], *arguments)
    raise InputError(f"a formula cannot hold {kind}; use powers, Min, Max, log, exp and tanh")
