"""Forms of an objective that have the same values, and tighter interval bounds on their slopes."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import permutations

from ergmsym.engine.expressions.algebra import ONE, call, linear, monomial
from ergmsym.engine.expressions.nodes import Call, Constant, Expr, Product, Sum, Symbol
from ergmsym.engine.expressions.transform import (
    derivative,
    factors_of,
    postorder,
    rebuild,
    substitute,
    terms_of,
)


def is_affine(expression: Expr, symbols: Sequence[Symbol]) -> bool:
    return all(derivative(expression, symbol).symbols.isdisjoint(symbols) for symbol in symbols)


def with_plain_powers(expression: Expr) -> Expr:
    """(y^k)^γ as y^(kγ), whose slope names y once."""
    plain: dict[Expr, Expr] = {}
    for node in postorder([expression]):
        match node:
            case Call("pow", (Product(((base, power),)), exponent)) if base.nonnegative:
                plain[node] = base ** (power * exponent)
    return substitute(expression, plain)


def with_plain_ratios(node: Expr) -> Expr:
    """y/(c + y) as 1 − c/(c + y), whose slope names y once."""
    node = rebuild(node, [with_plain_ratios(child) for child in node.children])
    factors = node.factors if isinstance(node, Product) else ()
    for (top, rise), (bottom, fall) in permutations(factors, 2):
        if rise == 1 and fall == -1 and isinstance(bottom, Sum):
            term, weight = bottom.terms[0]
            share = Fraction(dict(terms_of(top)).get(term, 0)) / weight
            if isinstance(rest := top - bottom * share, Constant):
                return with_plain_ratios(node * bottom / top) * (rest / bottom + share)
    return node


def led_by(variable: Symbol, node: Expr) -> Expr:
    """log(1 + y^5) as 5 log y + log(1 + y^−5), and so for powers: tight where y is large."""
    match node := rebuild(node, [led_by(variable, child) for child in node.children]):
        case Product(factors):
            return monomial(
                (part, exponent) for base, exponent in factors for part in _split(base, variable)
            )
        case Call("log" | "pow" as name, (base, *exponent)):
            parts = [with_plain_powers(call(name, p, *exponent)) for p in _split(base, variable)]
            return (linear if name == "log" else monomial)((part, 1) for part in parts)
    return node


def _split(base: Expr, variable: Symbol) -> list[Expr]:
    """A sum of powers of the variable as its highest power and the rest; anything else whole."""
    terms = terms_of(base)
    powers = [factors_of(term) for term, _ in terms if term is not ONE]
    if not isinstance(base, Sum) or any(len(f) > 1 or f[0][0] is not variable for f in powers):
        return [base]
    lead = variable ** max(exponent for ((_, exponent),) in powers)
    return [lead, linear((term / lead, weight) for term, weight in terms)]
