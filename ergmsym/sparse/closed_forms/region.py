"""Signs that hold for all positive values of the symbols within some bounds, and zeros.

Every division and every choice of a root in a closed form rests on a sign proved here. A sign that
is not proved is None. In one variable, the places where a sign changes are enclosed as well.
"""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache

from flint import arb

from ergmsym.engine.certified.balls import ball_function
from ergmsym.engine.certified.ranges import constant_sign
from ergmsym.engine.exact.polynomials import GIVING_UP, Ring, real_roots, univariate
from ergmsym.engine.exact.simplify import Simplifier, is_whole, like_terms, powers_of, product_of
from ergmsym.engine.exact.solving import collected
from ergmsym.engine.expressions.algebra import (
    ONE,
    ZERO,
    Call,
    Constant,
    Expr,
    Product,
    Sum,
    Symbol,
    UndefinedError,
    call,
    linear,
)
from ergmsym.engine.expressions.transform import (
    derivative,
    postorder,
    restricted_bases,
    substitute,
    terms_of,
)
from ergmsym.support.errors import UnresolvedError

# What `Region.at_zero` returns for a limit of +∞.
INFINITY = Symbol("∞", True)
# A longer formula would help no reader, so its equations are left unsolved.
_MOST_NODES, _MOST_WORK = 400, 20_000
_MOST_DEGREE = 400


class Region:
    """The points at which every symbol, and each of `bounds`, is positive."""

    def __init__(self, bounds: tuple[Expr, ...] = ()) -> None:
        self.bounds = bounds
        self.algebra = Simplifier(self.sign, _MOST_NODES, _MOST_WORK)
        self._known: dict[Expr, int | None] = {}
        self._first = cache(lambda count: Region(bounds[:count]))

    def sign(self, expression: Expr) -> int | None:
        """The one sign that the expression has inside the set where it is defined, if proved."""
        if expression not in self._known:
            # Factoring asks for the signs of the factors, and this may be one of them.
            self._known[expression] = None
            self._known[expression] = self._decide(expression)
        return self._known[expression]

    def at(self, expression: Expr, values: Mapping[Symbol, Expr]) -> Expr:
        """As `substitute`, but with 0^γ as 0 if γ is positive, and undefined if it is negative."""
        result = substitute(expression, values)
        for power in _powers_of_zero(result):
            if (sign := self.sign(power.children[1])) == -1:
                raise UndefinedError("division by zero")
            if sign == 1:
                return self.at(substitute(result, {power: ZERO}), {})
        return result

    def is_continuous(self, expression: Expr, symbol: Symbol) -> bool:
        """True only if no change of the symbol meets a pole, or the edge of a root or logarithm."""
        return all(
            self.sign(base) in signs
            for base, signs in restricted_bases(expression)
            if symbol in base.symbols
        )

    def contains(self, symbol: Symbol, value: Expr) -> bool:
        """True only if each point of the region stays in it when the symbol takes this value."""
        try:
            moved = [self.at(bound, {symbol: value}) for bound in self.bounds]
        except UndefinedError:
            return False
        return all(self.sign(bound) == 1 for bound in (value, *moved))

    def is_interval(self, symbol: Symbol) -> bool:
        """True only if the region meets each line along the symbol's axis in one interval."""
        for index, bound in enumerate(self.bounds):
            if symbol in bound.symbols:
                earlier = self._first(index)
                if not earlier.is_continuous(bound, symbol):
                    return False
                if not earlier.sign(derivative(bound, symbol)):
                    return False
        return True

    def cannot_touch_zero(self, radicand: Expr, variables: Collection[Symbol]) -> bool:
        """True only if the radicand changes sign wherever moving these variables makes it vanish.

        Its zeros are then on the edge of its root's domain. Only one factor may vanish, since two
        could change sign together, as in (x − 1)·log x.
        """

        def crosses(factor: Expr) -> bool:
            if any(self.sign(derivative(factor, x)) for x in variables):
                return True
            if not factor.symbols:  # A constant whose sign is undecided may be zero.
                return False
            t, *others = factor.symbols
            roots = None if others or not t.nonnegative else positive_roots(factor, t)
            return roots is not None and all(order == 1 for _, order in roots)

        if radicand.kinked:
            return False
        try:
            if crosses(radicand):
                return True
            vanishing = [
                (base, power)
                for base, power in powers_of(self.algebra.factored(radicand))
                if not (base.symbols.isdisjoint(variables) or self.sign(base))
            ]
            return len(vanishing) < 2 and all(k is ONE and crosses(u) for u, k in vanishing)
        except GIVING_UP:
            return False

    def at_zero(self, expression: Expr, variable: Symbol) -> Expr | None:
        """The limit as the variable falls to 0: a formula, `INFINITY`, or None if unknown."""
        try:
            groups = collected(expression, variable, self.algebra)
        except GIVING_UP:
            return None
        limits = []
        for part, coefficient in groups.items():
            powers = dict(powers_of(part))
            exponent = powers.pop(variable, ZERO)
            order = None if variable in exponent.symbols else self.sign(exponent)
            try:
                rest = coefficient * self.at(product_of(powers.items()), {variable: ZERO})
            except UndefinedError:
                return None
            if order is None or _powers_of_zero(rest) or (order < 0 and self.sign(rest) != 1):
                return None
            limits.append((INFINITY, rest, ZERO)[order + 1])
        return INFINITY if INFINITY in limits else linear((limit, 1) for limit in limits)

    def _decide(self, node: Expr) -> int | None:
        match node:
            case _ if not node.symbols:
                return constant_sign(node)
            case _ if node in self.bounds:
                return 1
            case Symbol():
                return 1 if node.nonnegative else None
            case Sum():
                return self._termwise(node) or self._by_bounds(node) or self._by_algebra(node)
            case Product() | Call("pow"):
                signs = [self._of_power(*power) for power in powers_of(node)]
                return None if None in signs else math.prod(sign or 0 for sign in signs)
            case Call("log", (argument,)):
                return self.sign(argument - 1)
            case Call("exp"):
                return 1
            case Call("tanh", (argument,)):
                return self.sign(argument)
            case Call("min" | "max", arguments):
                signs = [self.sign(argument) for argument in arguments]
                winner = 1 if node.name == "max" else -1
                return winner if winner in signs else _common(signs)
        return None

    def _of_power(self, base: Expr, exponent: Expr) -> int | None:
        sign = self.sign(base)
        if isinstance(exponent, Constant) and is_whole(exponent):
            if exponent.value < 0 and exponent.value % 2 == 0:
                return 1
            return sign and sign ** (int(exponent.value) % 2)
        if sign == 0:
            return 0 if self.sign(exponent) == 1 else None
        inside = sign is None and self.cannot_touch_zero(base, base.symbols)
        return 1 if sign == 1 or inside else None

    def _termwise(self, total: Expr) -> int | None:
        signs = [(self.sign(term), weight) for term, weight in terms_of(total)]
        return _common(sign and (sign if weight > 0 else -sign) for sign, weight in signs)

    def _by_bounds(self, total: Expr) -> int | None:
        """The sign of a sum, if each coefficient has one after taking away multiples of bounds."""
        bounded = frozenset().union(*(bound.symbols for bound in self.bounds))
        if not bounded & total.symbols:
            return None
        groups = like_terms(total, lambda *power: product_of([power]).symbols <= bounded)
        signs = [(self.sign(part), self._against_bounds(c)) for part, c in groups.items()]
        return _common(first and second and first * second for first, second in signs)

    def _against_bounds(self, total: Expr) -> int | None:
        if sign := self._termwise(total):
            return sign
        own = dict(terms_of(total))
        for bound in self.bounds:
            for term, weight in terms_of(bound):
                multiple = own.get(term, 0) * (ONE / weight)
                sign = self.sign(multiple)
                if sign and self._termwise(total - multiple * bound) in (0, sign):
                    return sign
        return None

    def _by_algebra(self, total: Sum) -> int | None:
        if self._takes_both_signs(total):
            return None
        try:
            return self._by_roots(total) or self._rewritten(total)
        except GIVING_UP:
            return None

    def _takes_both_signs(self, total: Sum) -> bool:
        """Whether sample points show both signs, which spares the algebra a hopeless task."""
        symbols = sorted(total.symbols.union(*(b.symbols for b in self.bounds)), key=repr)
        function, generator = ball_function([total, *self.bounds], symbols), random.Random(0)
        samples = (
            function([arb(generator.lognormvariate(-1, 3)) for _ in symbols]) for _ in range(12)
        )
        values = [value for value, *bounds in samples if all(bound > 0 for bound in bounds)]
        return any(value > 0 for value in values) and any(value < 0 for value in values)

    def _by_roots(self, total: Sum) -> int | None:
        """The sign of a sum in one variable that has no positive root, such as t² − t + 1."""
        t, *others = total.symbols
        if others or not t.nonnegative or positive_roots(total, t) != []:
            return None
        return self.sign(substitute(total, {t: 1}))

    def _rewritten(self, total: Sum) -> int | None:
        """The sign of a sum once it is factored, or rid of a tanh, a root or an exponential."""
        factored = self.algebra.factored(total)
        if factored is not total and (sign := self.sign(factored)) is not None:
            return sign
        for node in postorder([total]):
            if isinstance(node, Call) and node.name == "tanh" and self.sign(node) == 1:
                odds = Symbol(f"#odds{node.rank}", True)
                below_one: dict[Expr, Expr] = {node: odds / (1 + odds)}
                return self.sign(substitute(total, below_one))
        return self._without_a_root(total) or self._by_logarithms(total)

    def _by_logarithms(self, total: Sum) -> int | None:
        """The sign of w·exp(u) − v is that of u − log(v/w), for rationals v and w of one sign."""
        match total.terms:
            case ((Call("exp", (exponent,)), weight),) if weight * total.offset < 0:
                larger = self.sign(exponent - call("log", Constant(-total.offset) / weight))
                return larger and (larger if weight > 0 else -larger)
        return None

    def _without_a_root(self, total: Sum) -> int | None:
        """The sign of u^(1/q) − v is that of u − v^q."""
        roots = [(term, weight) for term, weight in total.terms if _root_order(term) > 1]
        if len(roots) != 1 or (order := _root_order(roots[0][0])) > 12:
            return None
        root = roots[0][1] * roots[0][0]
        sign = self.sign(root)
        if not sign or self.sign(root - total) != sign:
            return None
        powers = (sign * root) ** order - (sign * (root - total)) ** order
        larger = self.sign(self.algebra.factored(powers))
        return larger and sign * larger


def _powers_of_zero(expression: Expr) -> list[Call]:
    calls = (node for node in postorder([expression]) if isinstance(node, Call))
    return [node for node in calls if node.name == "pow" and node.children[0] is ZERO]


def _root_order(term: Expr) -> int:
    """The power that clears the roots of sums from a term."""
    factors = term.factors if isinstance(term, Product) else ()
    return math.lcm(*(exponent.denominator for base, exponent in factors if isinstance(base, Sum)))


def _common(signs: Iterable[int | None]) -> int | None:
    distinct = set(signs)
    return distinct.pop() if len(distinct) == 1 else None


def positive_roots(expression: Expr, t: Symbol) -> list[tuple[arb, int]] | None:
    """The zeros and poles in t > 0 of a quotient of polynomials in a root of t, with their orders.

    None for any other expression.
    """
    factors = [
        f for node in postorder([expression]) if isinstance(node, Product) for f in node.factors
    ]
    order = math.lcm(*(exponent.denominator for _, exponent in factors))
    if any(base is not t and exponent.denominator > 1 for base, exponent in factors):
        return None
    if any(isinstance(node, Call) for node in postorder([expression])):
        return None
    if any(order * max(exponent, -exponent) > _MOST_DEGREE for _, exponent in factors):
        return None
    numerator, denominator = Ring({t: t}).quotient(substitute(expression, {t: t**order}))
    if numerator.is_zero():
        return None
    roots = real_roots(univariate(numerator * denominator))
    return [(root**order, count) for root, count in roots if not root <= 0]


def crossing(function: Callable[[arb], arb], low: arb, high: arb | None, bits: int) -> arb:
    """Where a function that changes sign at most once, from − to +, does so between two ends.

    The end itself is returned if the function keeps one sign. No `high` is no end.
    """
    if function(low) >= 0:
        return low
    if high is not None and function(high) <= 0:
        return high

    def place(y: arb) -> arb:
        start = low.upper()
        return (
            start + (y.exp() if high is None else (high.lower() - start) / (1 + (-y).exp()))
        ).mid()

    ends = _narrowed(lambda y: function(place(y)), arb(2) ** -bits)
    return place(ends[0]).union(place(ends[1]))


def _narrowed(function: Callable[[arb], arb], width: arb) -> tuple[arb, arb]:
    """A bracket on the whole line, by doubling, then bisection, then the Illinois method."""
    ends: dict[bool, tuple[arb, arb]] = {}
    y, last = arb(0.1), None
    for _ in range(200):
        value = function(y)
        if not (value > 0 or value < 0):
            y = (y + width / 5).mid()
            continue
        side = bool(value > 0)
        ends[side] = y, value.mid()
        if len(ends) == 1:
            y = (y + (abs(y) + 1) * (-1 if side else 1)).mid()
            if abs(y) > 2**24:
                break
            continue
        if side == last:
            ends[not side] = ends[not side][0], ends[not side][1] / 2
        last = side
        (left, below), (right, above) = ends[False], ends[True]
        if right - left < width:
            return left, right
        share = 0.5 if right - left > 0.01 else below / (below - above)
        y = (left + share * (right - left)).max(left + width / 3).min(right - width / 3).mid()
    raise UnresolvedError("a change of sign could not be located")
