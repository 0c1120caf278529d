"""Constructors that keep expressions in a normal form.

Like terms and like factors are collected and rational constants are folded, so that x − 1 at
x = 1 + 3b is exactly 3b. A rewrite may enlarge the set where an expression is defined, and
never changes its value on the original set.
"""

import math
from collections.abc import Iterable
from fractions import Fraction

from flint import fmpz

from ergmsym.engine.expressions.nodes import (
    Call,
    Constant,
    Expr,
    Operand,
    Product,
    Rational,
    Sum,
    Weighted,
)
from ergmsym.support.limits import Limit

NUMBER_DIGITS = Limit("digits in an exact number", 4000, "use a smaller number or power")

ZERO, ONE, PI = Constant(0), Constant(1), Call("pi", ())


class UndefinedError(ArithmeticError):
    """A division by zero, or a root or logarithm of a constant that has none."""


def as_expr(value: Operand) -> Expr:
    return value if isinstance(value, Expr) else Constant(value)


def digits_in(number: Rational) -> Fraction:
    bits = max(number.numerator.bit_length(), number.denominator.bit_length())
    return (bits - 1) * Fraction(30103, 100000)


def linear(terms: Iterable[tuple[Expr, Rational]], offset: Rational = 0) -> Expr:
    """`offset` plus the sum of the terms, each times its coefficient."""
    weights: dict[Expr, Rational] = {}
    for term, weight in terms:
        if isinstance(term, Constant):
            if term.value:
                offset += weight * term.value
            continue
        parts: Weighted = ((term, weight),)
        if isinstance(term, Sum):
            if term.offset:
                offset += weight * term.offset
            parts = term.terms if weight == 1 else tuple((t, weight * w) for t, w in term.terms)
        for part, share in parts:
            weights[part] = weights[part] + share if part in weights else share
    collected = _sorted(weights)
    if not collected:
        return Constant(offset)
    if not offset and len(collected) == 1 and collected[0][1] == 1:
        return collected[0][0]
    return Sum(_plain(offset), collected)


def monomial(factors: Iterable[tuple[Expr, Rational]], coefficient: Rational = 1) -> Expr:
    """`coefficient` times the product of the bases, each to its exponent."""
    exponents: dict[Expr, Rational] = {}
    pending = list(factors)
    while pending:
        base, exponent = pending.pop()
        if base in exponents:
            exponent += exponents.pop(base)
        whole = exponent.denominator == 1
        if not exponent:
            continue
        if isinstance(base, Constant):
            folded, rest = _fold_power(base.value, exponent)
            coefficient *= folded
            if rest:
                exponents[base] = rest
        elif isinstance(base, Product) and (whole or _has_nonnegative_bases(base)):
            pending += [(inner, power * exponent) for inner, power in base.factors]
        elif isinstance(base, Sum) and _is_multiple(base) and (whole or base.terms[0][1] > 0):
            pending += [(base.terms[0][0], exponent), (Constant(base.terms[0][1]), exponent)]
        else:
            exponents[base] = exponent
    collected = _sorted(exponents)
    if not collected or not coefficient:
        return Constant(coefficient)
    product = (
        collected[0][0] if len(collected) == 1 and collected[0][1] == 1 else Product(collected)
    )
    return product if coefficient == 1 else linear([(product, coefficient)])


def call(name: str, *operands: Operand) -> Expr:
    """One of the functions of `Call`, applied."""
    arguments = tuple(map(as_expr, operands))
    match name, arguments:
        case "pow", (base, Constant(exponent)):
            return monomial([(base, exponent)])
        case ("pow", (Constant(1), _)) | ("exp", (Constant(0),)):
            return ONE
        case ("log", (Constant(1),)) | ("tanh", (Constant(0),)):
            return ZERO
        case "log", (Constant(value),) if value <= 0:
            raise UndefinedError(f"log({value}) is undefined")
        case ("log", (Call("exp", (inner,)),)) | ("exp", (Call("log", (inner,)),)):
            return inner
        case "min" | "max", (first, second) if second.symbols and not first.symbols:
            return call(name, second, first)
        case "min" | "max", (first, second):
            for larger, smaller in ((first, second), (second, first)):
                if (larger - smaller).nonnegative:
                    return larger if name == "max" else smaller
        case "select", (Constant(switch), above, below):
            return above if switch > 0 else below
        case "select", (_, above, below) if above is below:
            return above
    return Call(name, arguments)


def _fold_power(base: Rational, exponent: Rational) -> tuple[Rational, Rational]:
    """base^exponent as a rational times base to an exponent in [0, 1)."""
    if exponent == 1 or base == 1:
        return base, 0
    if base == 0:
        if exponent < 0:
            raise UndefinedError("division by zero")
        return 0, 0
    if exponent.denominator > 1:
        if base < 0:
            raise UndefinedError(f"({base})^({exponent}) is not real")
        roots = [_exact_root(n, exponent.denominator) for n in (base.numerator, base.denominator)]
        if roots[0] and roots[1]:
            return _fold_power(Fraction(roots[0], roots[1]), exponent.numerator)
    whole = math.floor(exponent)
    NUMBER_DIGITS.check(math.floor(digits_in(base) * abs(whole)))
    return _plain(Fraction(base) ** whole), exponent - whole


def _exact_root(number: int, degree: int) -> int | None:
    root = 1 if degree > number.bit_length() else int(fmpz(number).root(degree))
    return root if root**degree == number else None


def _has_nonnegative_bases(product: Product) -> bool:
    return all(base.nonnegative or power.denominator > 1 for base, power in product.factors)


def _is_multiple(total: Sum) -> bool:
    return not total.offset and len(total.terms) == 1


def _plain(number: Rational) -> Rational:
    return number.numerator if number.denominator == 1 else number


def _sorted(weights: dict[Expr, Rational]) -> Weighted:
    pairs = [(node, _plain(weight)) for node, weight in weights.items() if weight]
    if len(pairs) > 1:
        pairs.sort(key=lambda pair: pair[0].rank)
    return tuple(pairs)
