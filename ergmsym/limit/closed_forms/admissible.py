"""The parameter values for which h is proved defined, non-decreasing and of slow enough growth.

The conditions are sufficient, and read off the form of h. It is taken in the excesses x_k − 1,
which are the keys of `rates`; each grows at most like R to its rate.
"""

from collections.abc import Iterable, Mapping
from itertools import product

from ergmsym.expressions.algebra import ONE, ZERO, linear
from ergmsym.expressions.nodes import Call, Expr, Product, Sum, Symbol
from ergmsym.expressions.transform import derivative, postorder, substitute, terms_of
from ergmsym.limit.closed_forms.region import Region
from ergmsym.limit.exact.powers import Powers, is_whole, powers_of
from ergmsym.model.formula import Formula, Restriction
from ergmsym.support.errors import UnresolvedError


class Admissible:
    """Narrows `region` until the hypotheses are proved on it, or raises `UnresolvedError`."""

    def __init__(self, h: Formula, rates: Mapping[Symbol, Expr], *, monotone: bool) -> None:
        self.region, self._rates = Region(), rates
        for node in postorder([h.expression]):
            if self._varies(node) and (isinstance(node, Product) or _is_power(node)):
                for base, exponent in powers_of(node):
                    self._take_as_positive(exponent if self._varies(base) else base)
        if not all(map(self._is_met, h.restrictions)):
            raise UnresolvedError("h is not seen to be defined for all x ≥ 1")
        if monotone and self.trend(h.expression) not in (0, 1):
            raise UnresolvedError("h is not seen to be non-decreasing")
        orders = self._orders(h.expression)
        if orders is None or any(self._take_as_positive(1 - order) != 1 for order in orders):
            raise UnresolvedError("h is not seen to grow slowly enough")

    def trend(self, node: Expr) -> int | None:
        """1 if the node never falls as an excess grows, −1 if it never rises, 0 if constant."""
        if not self._varies(node):
            return 0
        if isinstance(node, Symbol):
            return 1
        if isinstance(node, Sum):
            trend = _agreed(_times(self.trend(term), 1 if w > 0 else -1) for term, w in node.terms)
        elif isinstance(node, Product) or _is_power(node):
            trend = self._trend_of_product(node)
        else:
            trend = _agreed(map(self.trend, node.children))
        if trend is None and not node.kinked:
            return _agreed(self.region.sign(derivative(node, excess)) for excess in self._rates)
        return trend

    def _trend_of_product(self, node: Expr) -> int | None:
        powers, sign = powers_of(node), self.region.sign
        moving = [(base, exponent) for base, exponent in powers if self._varies(base**exponent)]
        trends = []
        for base, exponent in moving:
            signed = is_whole(exponent) and not base.nonnegative and sign(base) != 1
            if self._varies(exponent) or (signed and (len(moving) > 1 or exponent is not ONE)):
                return None
            trends.append(_times(self.trend(base), sign(exponent)))
        trend = _agreed(trends)
        for base, exponent in set(powers) - set(moving):
            trend = _times(trend, sign(base**exponent))
        return trend

    def _is_met(self, restriction: Restriction) -> bool:
        base = restriction.base
        allows_zero = restriction.kind == "pow" and self.region.sign(restriction.exponent) == 1
        if allows_zero and base.nonnegative:
            return True
        if self.trend(base) not in (0, 1):
            return False
        least = self._take_as_positive(substitute(base, dict.fromkeys(self._rates, 0)))
        return least == 1 or (allows_zero and least == 0)

    def _orders(self, node: Expr) -> list[Expr] | None:
        """Powers of R, the greatest of which bounds |node| up to logarithms."""
        if not self._varies(node):
            return [ZERO]
        if isinstance(node, Symbol):
            return [self._rates[node]]
        if isinstance(node, Product) or _is_power(node):
            groups: dict[frozenset[Symbol], Powers] = {}
            for base, exponent in powers_of(node):
                groups.setdefault(base.symbols & set(self._rates), []).append((base, exponent))
            factors = [self._orders_of_product(powers) for powers in groups.values()]
            # Beside a large excess, another may stay small, and its negative power bounded.
            spare = [ZERO] * (len(self._rates) > 1)
            return _products([orders and orders + spare for orders in factors])
        parts = [self._orders(child) for child in node.children]
        match node:
            case Call("exp", (argument,)):
                return [ZERO] if self.trend(argument) == -1 else None
            case Call("tanh"):
                return [ZERO]
            case Call("min", arguments) if all(self.trend(u) in (0, 1) for u in arguments):
                return min(filter(None, parts), key=self._badness, default=None)
            case _ if None in parts:
                return None
            case Call("log"):
                return [ZERO]
        return list(dict.fromkeys(order for part in parts for order in part or ()))

    def _orders_of_product(self, powers: Powers) -> list[Expr] | None:
        return _products([self._orders_of_power(*power) for power in powers])

    def _orders_of_power(self, base: Expr, exponent: Expr) -> list[Expr] | None:
        if self._varies(exponent):
            return None
        if self.region.sign(exponent) == -1:
            return [exponent * self._least_order(base)]
        orders = self._orders(base)
        return orders and [exponent * order for order in orders]

    def _least_order(self, divisor: Expr) -> Expr:
        """A power of R that the divisor keeps up with; it is known to be bounded below."""
        least: Expr = ZERO
        excesses = [item for item in self._rates.items() if item[0] in divisor.symbols]
        if len(excesses) == 1 and divisor.nonnegative:
            ((excess, rate),) = excesses
            for term, _ in terms_of(divisor):
                moving = [power for power in powers_of(term) if self._varies(power[0] ** power[1])]
                if len(moving) == 1 and not self._varies(moving[0][0] - excess):
                    order = rate * moving[0][1]
                    least = order if self.region.sign(order - least) == 1 else least
        return least

    def _badness(self, orders: list[Expr]) -> int:
        return max({1: 0, None: 1}.get(self.region.sign(1 - order), 2) for order in orders)

    def _take_as_positive(self, expression: Expr) -> int | None:
        """The sign of a formula in the parameters; one that can have either becomes a bound."""
        if self.region.sign(expression) is None and expression.symbols - self._rates.keys():
            if self._varies(expression):
                return None
            above, below = self.region.algebra.quotient(expression)
            bound = above if self.region.sign(below) == 1 else expression
            self.region = Region((*self.region.bounds, bound))
            return 1
        return self.region.sign(expression)

    def _varies(self, node: Expr) -> bool:
        return not node.symbols.isdisjoint(self._rates)


def _is_power(node: Expr) -> bool:
    return isinstance(node, Call) and node.name == "pow"


def _products(factors: list[list[Expr] | None]) -> list[Expr] | None:
    if None in factors:
        return None
    choices = product(*filter(None, factors))
    return list(dict.fromkeys(linear((order, 1) for order in each) for each in choices))


def _times(first: int | None, second: int | None) -> int | None:
    return None if first is None or second is None else first * second


def _agreed(trends: Iterable[int | None]) -> int | None:
    distinct = set(trends) - {0} or {0}
    return distinct.pop() if len(distinct) == 1 else None
