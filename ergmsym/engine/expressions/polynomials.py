"""Cancellation that intervals cannot see, removed by polynomial algebra."""

from fractions import Fraction
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from ergmsym.engine.expressions.algebra import ONE, linear, monomial
from ergmsym.engine.expressions.fractions import expanded
from ergmsym.engine.expressions.nodes import Expr, Product, Sum, Symbol
from ergmsym.engine.expressions.transform import (
    active_side,
    factors_of,
    postorder,
    rebuild,
    terms_of,
)

_DEGREES = frozenset(range(200))


def simplified(expression: Expr) -> Expr:
    """The same function, with sqrt(b² + 2b + 1) as b + 1 and max((b + 1)², 2b + 1) as (b + 1)²."""
    done: dict[Expr, Expr] = {}
    for node in postorder([expression]):
        children = tuple(done[child] for child in node.children)
        if isinstance(node, Product):
            children = tuple(
                _factored(base) if exponent.denominator > 1 else base
                for base, (_, exponent) in zip(children, node.factors, strict=True)
            )
        rebuilt = node if children == node.children else rebuild(node, children)
        done[node] = active_side(rebuilt, _sign_when_expanded)
    return done[expression]


def _sign_when_expanded(expression: Expr) -> int | None:
    whole = expanded(expression)
    return 1 if whole.nonnegative else -1 if (-whole).nonnegative else None


def _factored(base: Expr) -> Expr:
    """A polynomial in the square roots of its symbols, with any repeated factor brought out."""
    if not isinstance(base, Sum) or (base.nonnegative and len(terms_of(base)) < 3):
        return base
    whole = expanded(base)
    if not whole.nonnegative:
        return base
    symbols = sorted(whole.symbols, key=lambda symbol: symbol.name)
    if not symbols:
        return whole
    if (polynomial := _as_polynomial(whole, symbols)) is None:
        return base
    unit, factors = polynomial.factor_squarefree()
    if all(times == 1 or len(factor) == 1 for factor, times in factors):
        return base if base.nonnegative else whole
    parts = [(_as_expression(factor, symbols), int(times)) for factor, times in factors]
    return monomial(parts, _fraction(unit)) if all(f.nonnegative for f, _ in parts) else whole


def _as_polynomial(total: Expr, symbols: list[Symbol]) -> Any:
    coefficients = {}
    for term, weight in terms_of(total):
        powers = {base: 2 * power for base, power in factors_of(term) if base is not ONE}
        if not all(
            isinstance(base, Symbol) and base.nonnegative and power in _DEGREES
            for base, power in powers.items()
        ):
            return None
        key = tuple(int(powers.get(symbol, 0)) for symbol in symbols)
        coefficients[key] = fmpq(weight.numerator, weight.denominator)
    return fmpq_mpoly_ctx.get(("root", len(symbols))).from_dict(coefficients)


def _as_expression(polynomial: Any, symbols: list[Symbol]) -> Expr:
    return linear(
        (monomial(zip(symbols, (Fraction(int(k), 2) for k in key), strict=True)), _fraction(weight))
        for key, weight in polynomial.terms()
    )


def _fraction(number: Any) -> Fraction:
    return Fraction(int(number.p), int(number.q))
