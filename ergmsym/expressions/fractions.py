"""Sums over a common denominator, where cancellation hides their sign."""

from ergmsym.expressions.algebra import ONE, linear, monomial
from ergmsym.expressions.nodes import Expr, Rational, Sum
from ergmsym.expressions.transform import factors_of, terms_of

_MOST_TERMS = 500


def numerator(expression: Expr) -> Expr:
    """The expression times something positive, with its divisions cleared and sums expanded."""
    for _ in range(3):
        terms = terms_of(expanded(expression))
        divisors: dict[Expr, Rational] = {}
        for term, _ in terms:
            for base, exponent in factors_of(term):
                if exponent < 0 and isinstance(base, Sum) and base.nonnegative and base.offset:
                    divisors[base] = max(divisors.get(base, 0), -exponent)
        expression = linear((monomial([(term, 1), *divisors.items()]), w) for term, w in terms)
    return expanded(expression)


def expanded(expression: Expr) -> Expr:
    """Products of sums multiplied out, unless that would make too many terms."""
    return linear((_multiplied_out(term), weight) for term, weight in terms_of(expression))


def _multiplied_out(term: Expr) -> Expr:
    product: Expr = ONE
    for base, exponent in factors_of(term):
        whole = int(exponent) if isinstance(base, Sum) and 1 <= exponent <= 8 else 0
        for factor in [*[base] * whole, base ** (exponent - whole)]:
            left, right = terms_of(product), terms_of(factor)
            if len(left) * len(right) > _MOST_TERMS:
                return term
            product = linear((u * v, p * q) for u, p in left for v, q in right)
    return product
