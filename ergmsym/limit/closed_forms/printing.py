"""Products of powers, regrouped the way that a person would write them."""

from fractions import Fraction

import sympy

from ergmsym.expressions.algebra import ONE
from ergmsym.expressions.nodes import Constant, Expr, Product, Rational
from ergmsym.expressions.symbolic import to_sympy
from ergmsym.expressions.transform import derivative, rebuild
from ergmsym.limit.exact.powers import Powers, powers_of, product_of, spread
from ergmsym.limit.exact.simplify import Simplifier

_PLAIN_LENGTH = 50


def gathered(node: Expr, algebra: Simplifier) -> Expr:
    """Powers whose symbolic exponents go together, brought under one exponent."""
    node = rebuild(node, [gathered(child, algebra) for child in node.children])
    if not isinstance(node, Product):
        return node
    # Given 12^(p/q), sympy works out 2^(2p)·3^p however large p is; given primes, it does not.
    plain = [
        part
        for base, exponent in powers_of(node)
        if not exponent.symbols
        for part in ([(base, exponent)] if base.symbols else spread(base, exponent, algebra.sign))
    ]
    rest = [power for power in powers_of(node) if power[1].symbols]
    rest.sort(key=lambda power: (not power[0].symbols, len(repr(power[1])), repr(power[1])))
    while rest:
        unit = rest[0][1]
        symbol = min(unit.symbols, key=lambda symbol: symbol.name)
        inside: Powers = [(rest.pop(0)[0], ONE)]
        for base, exponent in rest[:]:
            ratio = algebra.factored(derivative(exponent, symbol) / derivative(unit, symbol))
            shift = algebra.factored(exponent - ratio * unit)
            if isinstance(ratio, Constant) and isinstance(shift, Constant):
                rest.remove((base, exponent))
                inside.append((base, ratio))
                plain.append((base, shift))
        plain.append((product_of(inside), unit))
    return product_of(plain)


def compact_sympy(expression: Expr) -> sympy.Expr:
    """As `to_sympy`, but (999·β/500)^1000 is not multiplied out."""
    powers = spread(expression, ONE / 2, lambda _: None)
    exponents = [(base, 2 * Fraction(e.value)) for base, e in powers if isinstance(e, Constant)]
    units = [exponent for base, exponent in exponents if base.symbols]
    if len(units) != 1 or len(exponents) < len(powers) or len(repr(expression)) < _PLAIN_LENGTH:
        return to_sympy(expression)
    totals = {base: sum(e for b, e in exponents if b is base) for base, _ in exponents}
    inside = {base: _multiple(total, units[0]) for base, total in totals.items()}
    if set(inside.values()) <= {0, 1} or not all(base.nonnegative for base in totals):
        return to_sympy(expression)
    outside = [(base, Constant(total - inside[base] * units[0])) for base, total in totals.items()]
    base = to_sympy(product_of((base, Constant(count)) for base, count in inside.items()))
    power = sympy.Pow(base, to_sympy(Constant(units[0])), evaluate=False)
    factors = [f for f in sympy.Mul.make_args(to_sympy(product_of(outside))) if f != 1]
    return sympy.Mul(*factors, power, evaluate=False)


def _multiple(exponent: Rational, unit: Fraction) -> int:
    """How many units to take from an exponent so that little is left, and a whole number if so."""
    nearest = round(exponent / unit)
    left = {count: exponent - count * unit for count in range(nearest - 20, nearest + 21)}
    return min(left, key=lambda count: (left[count].denominator > 1, abs(left[count])))
