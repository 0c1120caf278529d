"""Expressions as quotients of FLINT's polynomials, under a bound on their size."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache
from typing import Any

from flint import arb, fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly, fmpz_poly

from ergmsym.engine.expressions.algebra import UndefinedError, linear, monomial
from ergmsym.engine.expressions.nodes import Constant, Expr, Product, Rational, Sum
from ergmsym.support.errors import LimitError, UnresolvedError

MOST_TERM_PRODUCTS = 20_000

Quotient = tuple[fmpq_mpoly, fmpq_mpoly]


class TooLargeError(UnresolvedError):
    """The algebra would take more than its share of work."""

    def __init__(self) -> None:
        super().__init__("the formulas grow too large")


# What algebra may raise on a formula that it cannot handle. None of them says anything of it.
GIVING_UP = (TooLargeError, LimitError, ArithmeticError)


def as_rational(number: fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q))


def real_roots(polynomial: fmpz_poly) -> list[tuple[arb, int]]:
    """The real roots in increasing order, at the working precision, with their multiplicities."""
    roots: list[Any] = polynomial.complex_roots()
    reals = [(root.real, count) for root, count in roots if root.imag.is_zero()]
    return sorted(reals, key=lambda root: root[0].mid())


def univariate(polynomial: fmpq_mpoly) -> fmpz_poly:
    """A polynomial in the ring's first variable alone, with its denominators cleared."""
    weights = {int(powers[0]): weight for powers, weight in polynomial.terms()}
    return fmpq_poly([weights.get(power, 0) for power in range(max(weights) + 1)]).numer()


class Ring:
    """Polynomials in the keys of `meanings`, which stand for its values.

    An expression must be made of the keys by sums, products and whole powers.
    """

    def __init__(self, meanings: Mapping[Expr, Expr]) -> None:
        self._meanings = list(meanings.values())
        self._context = fmpq_mpoly_ctx.get(("g", max(len(meanings), 1)), "lex")
        self._variables = dict(zip(meanings, self._context.gens(), strict=False))
        self.quotient: Callable[[Expr], Quotient] = cache(self._quotient)

    def expression(self, polynomial: fmpq_mpoly) -> Expr:
        return linear(
            (monomial(zip(self._meanings, map(int, powers), strict=False)), as_rational(weight))
            for powers, weight in polynomial.terms()
        )

    def _quotient(self, node: Expr) -> Quotient:
        """Numerator and denominator, in lowest terms."""
        above = below = self._constant(1)
        match node:
            case _ if node in self._variables:
                above = self._variables[node]
            case Constant(value):
                above = self._constant(value)
            case Sum(offset, terms):
                above = self._constant(offset)
                for term, weight in terms:
                    top, bottom = self.quotient(term)
                    shared = below.gcd(bottom)
                    top = _times(top, below / shared) * self._constant(weight)
                    above = _times(above, bottom / shared) + top
                    below = _times(below, bottom / shared)
            case Product(factors):
                for base, exponent in factors:
                    top, bottom = self.quotient(base)[:: 1 if exponent > 0 else -1]
                    above = _times(above, _power(top, abs(int(exponent))))
                    below = _times(below, _power(bottom, abs(int(exponent))))
            case _:
                raise AssertionError(node)
        if below.is_zero():
            raise UndefinedError("division by zero")
        shared = above.gcd(below)
        return above / shared, below / shared

    def _constant(self, number: Rational) -> fmpq_mpoly:
        return self._context.constant(fmpq(number.numerator, number.denominator))


def _times(first: fmpq_mpoly, second: fmpq_mpoly) -> fmpq_mpoly:
    if len(first) * len(second) > MOST_TERM_PRODUCTS:
        raise TooLargeError
    return first * second


def _power(base: fmpq_mpoly, exponent: int) -> fmpq_mpoly:
    if exponent > 10_000:
        raise TooLargeError
    if exponent == 1:
        return base
    half = _power(base, exponent // 2)
    square = _times(half, half)
    return _times(square, base) if exponent % 2 else square
