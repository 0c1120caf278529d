"""Products of powers, whose exponents may hold symbols."""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction

from flint import fmpz

from ergmsym.engine.expressions.algebra import ONE, monomial
from ergmsym.engine.expressions.nodes import Call, Constant, Expr, Product, Rational, Sum
from ergmsym.engine.expressions.transform import terms_of

# The proved sign of an expression, wherever its symbols are meant to lie; None if unknown.
Sign = Callable[[Expr], int | None]
Powers = list[tuple[Expr, Expr]]


def powers_of(term: Expr) -> Powers:
    """The bases and exponents whose product is `term`, a rational coefficient among them."""
    match term:
        case Sum(0, ((inner, weight),)):
            return [(Constant(weight), ONE), *powers_of(inner)]
        case Product(factors):
            return [_unnested(base, Constant(exponent)) for base, exponent in factors]
    return [] if term is ONE else [_unnested(term, ONE)]


def product_of(powers: Iterable[tuple[Expr, Expr]]) -> Expr:
    return monomial(
        (base, exponent.value) if isinstance(exponent, Constant) else (base**exponent, 1)
        for base, exponent in powers
    )


def is_whole(exponent: Expr) -> bool:
    return isinstance(exponent, Constant) and exponent.value.denominator == 1


def spread(base: Expr, exponent: Expr, sign: Sign) -> Powers:
    """base^exponent as powers of primes and of the positive factors of the base."""
    if is_whole(exponent):
        return [(inner, power * exponent) for inner, power in powers_of(base)]
    apart: Powers = []
    rest: Powers = []
    for inner, power in (part for pair in powers_of(base) for part in without_content(*pair)):
        if isinstance(inner, Constant) and inner.value:
            primes = _primes(abs(Fraction(inner.value)))
            apart += [(prime, count * power * exponent) for prime, count in primes]
            rest += [(Constant(-1), power)] * (inner.value < 0)
        elif inner.nonnegative or not is_whole(power) or sign(inner) == 1:
            apart.append((inner, power * exponent))
        else:
            rest.append((inner, power))
    return [*apart, (product_of(rest), exponent)] if rest else apart


def without_content(base: Expr, exponent: Expr) -> Powers:
    """4s + 4 is 4 times s + 1."""
    if not isinstance(base, Sum):
        return [(base, exponent)]
    weights = [weight for _, weight in terms_of(base)]
    above = math.gcd(*(weight.numerator for weight in weights))
    content = Fraction(above, math.lcm(*(weight.denominator for weight in weights)))
    return [(Constant(content), exponent), (base / content, exponent)]


def _unnested(base: Expr, exponent: Expr) -> tuple[Expr, Expr]:
    if isinstance(base, Call) and base.name == "pow":
        return base.children[0], base.children[1] * exponent
    return base, exponent


def _primes(number: Rational) -> list[tuple[Expr, Rational]]:
    """A factorisation; what is left of a large number stays in one piece."""
    return [
        (Constant(int(prime)), Fraction(side * count))
        for side, part in ((1, number.numerator), (-1, number.denominator))
        for prime, count in fmpz(part).factor(trial_limit=1000)
    ]
