"""Products of sums multiplied out, where cancellation hides a sign."""

from ergmsym.engine.expressions.algebra import ONE, linear
from ergmsym.engine.expressions.nodes import Expr, Sum
from ergmsym.engine.expressions.transform import factors_of, terms_of

_MOST_TERMS = 500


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
