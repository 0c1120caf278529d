"""Orders of magnitude, t^θ up to a constant factor, whose exponents may hold parameters.

The constant may depend on the parameters in any way. So, unlike an envelope, an order serves a
box of parameters that is unbounded, or that has an open end at which h degenerates.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from typing import NamedTuple, TypeAlias

from ergmsym.engine.expressions.algebra import (
    ONE,
    ZERO,
    Call,
    Constant,
    Expr,
    Product,
    Sum,
    Symbol,
    call,
    monomial,
)
from ergmsym.engine.expressions.transform import factors_of, is_kink, scaled_kink, terms_of
from ergmsym.engine.formulas.shape import Shape

ABOVE, BELOW = 1, -1


class Order(NamedTuple):
    """t^`power`, times some power of log t if it has `logs`."""

    power: Expr
    logs: bool = False


class Rate(NamedTuple):
    """A variable lies between multiples of t^`least` and t^`greatest`; None lets it reach 0."""

    least: Expr | None
    greatest: Expr


# Orders whose sum bounds a quantity, up to a factor: none if it is never positive, and None if
# no bound is known.
OrderBound: TypeAlias = tuple[Order, ...] | None
CONSTANT, LOGARITHM = Order(ZERO), Order(ZERO, logs=True)
_NEGLIGIBLE = Order(Constant(-1024))
_MOST_KINKS = 3


class Orders:
    """Bounds on expressions, for all t for which the variables keep to their `rates`.

    Where there is a choice of bounds, one whose powers are below `aim` is preferred.
    """

    def __init__(self, shape: Shape, rates: Mapping[Symbol, Rate], aim: Expr) -> None:
        self._shape, self._rates, self._aim = shape, rates, aim
        self._known: dict[tuple[Expr, int], OrderBound] = {}

    def bound(self, node: Expr, side: int = ABOVE) -> OrderBound:
        """A bound on side·node, wherever the node is defined."""
        shape = self._shape
        if (node, side) not in self._known:
            found: OrderBound
            if side not in shape.signs(node):
                found = ()
            elif not shape.varies(node):
                found = (CONSTANT,)
            else:
                found = self._by_form(shape.as_exponential(node), side)
                # What falls is greatest at the origin.
                if not self.is_bounded(found) and shape.trend(node) == -side:
                    found = (CONSTANT,)
            self._known[node, side] = found
        return self._known[node, side]

    def is_bounded(self, bound: OrderBound) -> bool:
        return self._within(bound, (CONSTANT,))

    def _by_form(self, node: Expr, side: int) -> OrderBound:
        match node:
            case Symbol():
                return (Order(self._rates[node].greatest),)
            case Sum():
                sides = ((term, side if weight > 0 else -side) for term, weight in terms_of(node))
                plain = self._sum(self.bound(*each) for each in sides)
                return self._best([plain, *(self.bound(u, side) for u in _kink_outermost(node))])
            case Product(factors):
                powers = [self._power(base, Constant(power)) for base, power in factors]
                plain = reduce(self._product, powers)[side]
                return self._best([plain, *(self.bound(u, side) for u in self._cancelled(node))])
            case Call("pow", (base, exponent)) if not self._shape.varies(exponent):
                return self._power(base, exponent)[side]
            case Call("min" | "max" as name, arguments):
                bounds = [self.bound(argument, side) for argument in arguments]
                needs_both = (name == "max") == (side == ABOVE)
                return self._sum(bounds) if needs_both else self._best(bounds)
            case Call("log", (argument,)):
                reach = self.bound(argument) if side == ABOVE else self._inverse(argument)
                if reach is not None:
                    return (CONSTANT if self.is_bounded(reach) else LOGARITHM,)
            case Call("exp", (argument,)) if self.is_bounded(above := self.bound(argument)):
                # Once u ≤ −t^θ for some θ > 0, exp(u) is below every power of t.
                inverse = self._inverse(argument) if above == () else None
                steep = inverse and all(self._shape.is_positive(-order.power) for order in inverse)
                return (_NEGLIGIBLE if steep else CONSTANT,)
            case Call("tanh"):
                return (CONSTANT,)
        return None

    def _cancelled(self, product: Product) -> Iterator[Expr]:
        """Products of the same sign and no smaller size: u/(c + u) is at most u/u."""
        shape, above = self._shape, {base for base, power in product.factors if power > 0}
        for divisor, power in product.factors:
            if power < 0 and isinstance(divisor, Sum):
                terms = [term * weight for term, weight in terms_of(divisor)]
                if all(shape.is_positive(term, strictly=False) for term in terms):
                    for term, weight in divisor.terms:
                        if any(u in above and shape.varies(u) for u, _ in factors_of(term)):
                            kept = term * weight
                            yield monomial([(product, 1), (divisor, -power), (kept, power)])

    def _power(self, base: Expr, exponent: Expr) -> dict[int, OrderBound]:
        """Bounds on both sides of base^exponent, for an exponent that does not vary."""
        shape = self._shape
        signs = shape.signs(base**exponent)
        if not shape.varies(base):
            return {side: (CONSTANT,) * (side in signs) for side in (ABOVE, BELOW)}
        if shape.is_positive(-exponent):
            size = _raised(self._inverse(base), -exponent)
            return {side: size if side in signs else () for side in (ABOVE, BELOW)}
        if not shape.is_positive(exponent, strictly=False):
            return {ABOVE: None, BELOW: None}
        above, below = (_raised(self.bound(base, side), exponent) for side in (ABOVE, BELOW))
        # A negative base has a power only at a whole exponent, whose parity gives the sign.
        matters = not self.is_bounded(below)
        even, odd = (below != () and self._may_have_parity(exponent, k, matters) for k in (0, 1))
        return {ABOVE: self._sum([above, below]) if even else above, BELOW: below if odd else ()}

    def _may_have_parity(self, exponent: Expr, parity: int, matters: bool) -> bool:
        if isinstance(exponent, Constant):
            return exponent.value % 2 == parity
        shape = self._shape
        least = float(shape.least(exponent))
        previous = 2 * math.floor((least - parity) / 2) + parity if 0 < least < 1e9 else -parity
        if matters and not parity:
            shape.wish(previous + 2 - exponent)
        gaps = exponent - previous, previous + 2 - exponent
        return not all(map(shape.is_positive, gaps))

    def _inverse(self, node: Expr) -> OrderBound:
        """A bound on 1/|node|."""
        shape = self._shape
        strict = 0 not in shape.signs(node)
        if not shape.varies(node):
            return (CONSTANT,) if strict else None
        found = self._inverse_by_form(shape.as_exponential(node))
        # What moves away from 0 is nearest to it at the origin.
        if not self.is_bounded(found) and strict and shape.signs(node) == {shape.trend(node)}:
            return (CONSTANT,)
        if found is None:
            shape.wish(node)
        return found

    def _inverse_by_form(self, node: Expr) -> OrderBound:
        shape = self._shape
        match node:
            case Symbol() if (least := self._rates[node].least) is not None:
                return (Order(-least),)
            case Sum():
                terms = [term * weight for term, weight in terms_of(node)]
                if any(all(side not in shape.signs(u) for u in terms) for side in (ABOVE, BELOW)):
                    return self._best([self._inverse(term) for term, _ in terms_of(node)])
            case Product(factors):
                inverses = [self._inverse_power(base, Constant(power)) for base, power in factors]
                return reduce(self._times, inverses)
            case Call("pow", (base, exponent)) if not shape.varies(exponent):
                return self._inverse_power(base, exponent)
            case Call("min" | "max" as name, arguments):
                winning = 1 if name == "max" else -1
                inverses = [self._inverse(argument) for argument in arguments]
                beaten = [
                    inverse
                    for inverse, argument in zip(inverses, arguments, strict=True)
                    if -winning not in shape.signs(argument)
                ]
                return self._best([self._sum(inverses), *beaten])
            case Call("log", (argument,)):
                return self._sum([self._inverse(argument - 1), (CONSTANT,)])
            case Call("tanh", (argument,)):
                return self._sum([self._inverse(argument), (CONSTANT,)])
            case Call("exp", (argument,)) if self.is_bounded(self.bound(argument, BELOW)):
                return (CONSTANT,)
        return None

    def _inverse_power(self, base: Expr, exponent: Expr) -> OrderBound:
        if self._shape.is_positive(exponent, strictly=False):
            return _raised(self._inverse(base), exponent)
        if self._shape.is_positive(-exponent):
            return _raised(self._sum(self.bound(base, side) for side in (ABOVE, BELOW)), -exponent)
        return None

    def _product(
        self, first: dict[int, OrderBound], second: dict[int, OrderBound]
    ) -> dict[int, OrderBound]:
        return {
            side: self._sum(self._times(first[s], second[s * side]) for s in (ABOVE, BELOW))
            for side in (ABOVE, BELOW)
        }

    def _times(self, first: OrderBound, second: OrderBound) -> OrderBound:
        if first == () or second == ():
            return ()
        if first is None or second is None:
            return None
        return self._sum(
            (Order(u.power + v.power, u.logs or v.logs),) for u in first for v in second
        )

    def _sum(self, bounds: Iterable[OrderBound]) -> OrderBound:
        kept: tuple[Order, ...] = ()
        for bound in bounds:
            if bound is None:
                return None
            for order in bound:
                if not self._within((order,), kept):
                    kept = (*(old for old in kept if not self._within((old,), (order,))), order)
        return kept

    def _best(self, bounds: list[OrderBound]) -> OrderBound:
        """One of several bounds that all hold."""

        def demerit(bound: tuple[Order, ...]) -> tuple[int, int]:
            margins = [self._shape.signs(self._aim - order.power) for order in bound]
            doubt = max((2 - max(margin) - min(margin) for margin in margins), default=0)
            return doubt, sum(not self._within(bound, other) for other in known)

        known = [bound for bound in bounds if bound is not None]
        return min(known, key=demerit, default=None) if len(bounds) > 1 else bounds[0]

    def _within(self, bound: OrderBound, other: tuple[Order, ...]) -> bool:
        def at_most(u: Order, v: Order) -> bool:
            return self._shape.is_positive(v.power - u.power, strictly=u.logs and not v.logs)

        return bound is not None and all(any(at_most(u, v) for v in other) for u in bound)


def _kink_outermost(total: Sum) -> Iterator[Expr]:
    """The same sum with a min or max outermost, where terms cancel: x − pos(x − 2) is min(2, x)."""
    kinks = [(u, w) for u, w in total.terms if is_kink(u)]
    if 0 < len(kinks) <= _MOST_KINKS and len(total.terms) > 1:
        kink, weight = kinks[0]
        name = scaled_kink(kink.name, weight)
        yield call(name, *(total + (side - kink) * weight for side in kink.children))


def _raised(bound: OrderBound, exponent: Expr) -> OrderBound:
    if bound is None or exponent is ONE:
        return bound
    return tuple(Order(order.power * exponent, order.logs) for order in bound)
