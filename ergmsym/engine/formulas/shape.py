"""The signs that an expression can take, and whether it rises, for all parameters in a box.

The variables range over the orthant. Most answers follow from the expression's form, by the rules
of signs, and so reach to infinity in the variables and in the parameters alike. Where the form
does not tell, `Shape.search` falls back on the bisection in `certified.ranges`.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import permutations

from flint import arb

from ergmsym.engine.certified import balls
from ergmsym.engine.certified.boxes import Box
from ergmsym.engine.certified.intervals import interval_function
from ergmsym.engine.certified.ranges import Sign, constant_sign, positive_on
from ergmsym.engine.expressions.algebra import (
    ZERO,
    Call,
    Expr,
    Product,
    Rational,
    Sum,
    Symbol,
    UndefinedError,
    call,
    linear,
    monomial,
)
from ergmsym.engine.expressions.rewriting import expanded
from ergmsym.engine.expressions.transform import (
    derivative,
    factors_of,
    postorder,
    selects_of,
    substitute,
    terms_of,
)
from ergmsym.engine.formulas.parameter_box import Chart

# The signs, among −1, 0 and 1, that have not been ruled out.
Signs = frozenset[int]
ANY, NOT_NEGATIVE, ABOVE_ZERO = frozenset({-1, 0, 1}), frozenset({0, 1}), frozenset({1})
RISES, FLAT, FALLS = 1, 0, -1

_MOST_KINKS = 3


class Shape:
    """What is proved of expressions in the `variables` and the coordinates of a `chart`.

    `wishes` collects conditions on the parameters (each "this is positive") for want of which
    a proof stopped. They are hints, on which no proof rests.
    """

    def __init__(self, variables: Sequence[Symbol], chart: Chart) -> None:
        self.variables, self.chart = variables, chart
        self.inputs = [*variables, *chart.coordinates]
        self.box: Box = tuple(
            (balls.ZERO, balls.ONE if symbol in chart.bounded else balls.NAN)
            for symbol in self.inputs
        )
        self.wishes: list[Expr] = []
        self._conditions = tuple(each for each in chart.positive if not isinstance(each, Symbol))
        self._signs: dict[Expr, Signs] = dict.fromkeys(chart.positive, ABOVE_ZERO)
        self._trends: dict[tuple[Expr, bool], int | None] = {}
        self._continuous: dict[Expr, bool] = {}

    def varies(self, node: Expr) -> bool:
        return not node.symbols.isdisjoint(self.variables)

    def signs(self, node: Expr) -> Signs:
        """The signs that the node may have where it is defined."""
        if node not in self._signs:
            # A rewriting may lead back to this node.
            self._signs[node] = ANY
            signs = self._by_form(node)
            if signs == ANY:
                for narrower in self._by_argument(node):
                    if len(signs := signs & narrower or ANY) == 1:
                        break
            self._signs[node] = signs
        return self._signs[node]

    def is_positive(self, node: Expr, *, strictly: bool = True) -> bool:
        """True only if the node's form proves that it is > 0, or ≥ 0."""
        return self.signs(node) <= (ABOVE_ZERO if strictly else NOT_NEGATIVE)

    def search(self, node: Expr, *, strictly: bool, budget: int) -> Sign:
        """Whether node > 0, or ≥ 0: by its form, or else by cutting the box into `budget` parts."""
        if self.is_positive(node, strictly=strictly):
            return Sign(True)
        found = Sign(False)
        if self.suits_intervals(node):
            rest = monomial(f for f in factors_of(node) if not self.is_positive(f[0]))
            found = positive_on(rest, self.inputs, self.box, strictly=strictly, budget=budget)
        if found.proved:
            self._signs[node] = ABOVE_ZERO if strictly else NOT_NEGATIVE
            self._signs[-node] = _scaled(self._signs[node], -1)
        else:
            self.wish(node)
        return found

    def wish(self, node: Expr) -> None:
        """Note the conditions on the parameters under which the node would be positive."""
        if node.symbols <= set(self.variables):
            return
        if isinstance(node, Call) and node.name == "min":
            for argument in node.children:
                self.wish(argument)
            return
        if not self.varies(node):
            needs = [node]
        elif self.trend(node) == RISES:
            needs = [self._at_origin(node)]
        else:
            terms = self._by_powers(self.numerator(node))
            needs = [c * (_agreed(self.signs(part)) or 0) for part, c in terms if c is not ZERO]
        if all(1 in self.signs(need) for need in needs):
            self.wishes += [need for need in needs if not self.is_positive(need)]

    def trend(self, node: Expr, *, by_slopes: bool = True) -> int | None:
        """`RISES` or `FALLS`, weakly and in every variable, or `FLAT`; None if none is proved."""
        if not self.varies(node):
            return FLAT
        if (node, by_slopes) not in self._trends:
            trend = None
            # Across a pole, neither the rules nor the slope tell the trend.
            if self.is_continuous(node):
                trend = self._trend_by_form(node, by_slopes)
                if trend is None and by_slopes:
                    trend = _agreed(
                        _agreed(self.signs(derivative(node, x))) for x in self.variables
                    )
            self._trends[node, by_slopes] = trend
        return self._trends[node, by_slopes]

    def is_continuous(self, node: Expr) -> bool:
        """Whether the node is defined, and has no jump, on the whole orthant."""
        if node not in self._continuous:
            self._continuous[node] = not self.varies(node) or (
                all(map(self.is_continuous, node.children)) and self._accepts_arguments(node)
            )
        return self._continuous[node]

    def suits_intervals(self, node: Expr) -> bool:
        """Whether interval bounds on the node are valid wherever it is defined.

        Intervals take a negative base to have no power, but a varying exponent may be whole.
        """
        return all(
            self.is_positive(part.children[0], strictly=False)
            for part in postorder([node])
            if is_power(part) and part.children[1].symbols
        )

    def least(self, node: Expr) -> arb:
        """A lower bound on the node over the whole box, or nan."""
        return interval_function([node], self.inputs)(self.box)[0][0]

    def numerator(self, node: Expr) -> Expr:
        """The node times something positive, with its divisions cleared and its sums expanded."""
        for _ in range(3):
            terms = terms_of(node := expanded(node))
            divisors: dict[Expr, Rational] = {}
            for base, exponent in (factor for term, _ in terms for factor in factors_of(term)):
                if exponent < 0 and self.is_positive(base):
                    divisors[base] = max(divisors.get(base, 0), -exponent)
            if not divisors:
                break
            node = linear((monomial([(term, 1), *divisors.items()]), w) for term, w in terms)
        return expanded(node)

    def as_exponential(self, node: Expr) -> Expr:
        """u^v as exp(v·log u), if v varies and u is positive. Any other node stays."""
        if is_power(node) and self.varies(node.children[1]) and self.is_positive(node.children[0]):
            return call("exp", node.children[1] * call("log", node.children[0]))
        return node

    def _by_form(self, node: Expr) -> Signs:
        """The signs that the rules for sums, products and functions leave possible."""
        match node:
            case _ if not node.symbols:
                sign = constant_sign(node)
                return ANY if sign is None else frozenset({sign})
            case Symbol():
                return NOT_NEGATIVE
            case Sum():
                return _sum(_scaled(self.signs(term), weight) for term, weight in terms_of(node))
            case Product(factors):
                return _product(_power(self.signs(base), exponent) for base, exponent in factors)
            case Call("pow", (base, _)):
                return self.signs(base) | ABOVE_ZERO
            case Call("exp"):
                return ABOVE_ZERO
            case Call("log", (argument,)):
                return self.signs(argument - 1)
            case Call("tanh", (argument,)):
                return self.signs(argument)
            case Call("min" | "max" as name, (first, second)):
                pick = min if name == "min" else max
                return frozenset(pick(s, t) for s in self.signs(first) for t in self.signs(second))
            case Call("select", (_, above, below)):
                return self.signs(above) | self.signs(below)
        return ANY

    def _by_argument(self, node: Expr) -> Iterator[Signs]:
        """Bounds on the signs of a node whose parts disagree, the cheapest first."""
        yield from self._by_conditions(node, self._conditions)
        if not isinstance(node, Sum) or not node.symbols:
            return
        # A linear function of the variables alone takes every sign that its terms have.
        if all(term in self.variables for term in node.children):
            return
        if self.varies(node):
            if not node.symbols <= set(self.variables):
                yield _sum(_product(map(self.signs, pair)) for pair in self._by_powers(node))
            # A function that rises from a start of at least 0 stays there.
            if trend := self.trend(node, by_slopes=False):
                yield _sum([self.signs(self._at_origin(node)), frozenset({0, trend})])
        yield self._by_intervals(node)
        if (cleared := self.numerator(node)) is not node:
            yield self.signs(cleared)
        kinks = selects_of([node])
        if 0 < len(kinks) <= _MOST_KINKS:
            with suppress(UndefinedError):
                above, below = (substitute(node, {kinks[0]: to}) for to in kinks[0].children[1:])
                yield self.signs(above) | self.signs(below)

    def _by_intervals(self, node: Expr) -> Signs:
        if not self.suits_intervals(node):
            return ANY
        ((low, high),) = interval_function([node], self.inputs)(self.box)
        possible = {-1: not low >= 0, 0: not (low > 0 or high < 0), 1: not high <= 0}
        return frozenset(sign for sign in ANY if possible[sign])

    def _by_conditions(self, node: Expr, conditions: Sequence[Expr]) -> Iterator[Signs]:
        """Take away the multiple of a condition that cancels a term, and judge the rest."""
        own = dict(terms_of(node)) if conditions else {}
        for index, condition in enumerate(conditions):
            for term, weight in terms_of(condition):
                if term.symbols and term in own:
                    multiple = Fraction(own[term]) / weight
                    rest, sign = node - condition * multiple, _scaled(ABOVE_ZERO, multiple)
                    yield _sum([sign, self._by_form(rest)])
                    if not rest.symbols.isdisjoint(self.chart.bounded):
                        yield _sum([sign, self._by_intervals(rest)])
                    for signs in self._by_conditions(rest, conditions[index + 1 :]):
                        yield _sum([sign, signs])

    def _by_powers(self, total: Expr) -> list[tuple[Expr, Expr]]:
        """The terms of a sum, collected: each varying part with its coefficient."""
        groups: dict[Expr, Expr] = {}
        for term, weight in terms_of(total):
            part = monomial(factor for factor in factors_of(term) if self.varies(factor[0]))
            fixed = monomial(factor for factor in factors_of(term) if not self.varies(factor[0]))
            groups[part] = groups.get(part, ZERO) + weight * fixed
        return list(groups.items())

    def _at_origin(self, node: Expr) -> Expr:
        at_origin = substitute(node, dict.fromkeys(self.variables, 0))
        vanishing = {
            part: 0
            for part in postorder([at_origin])
            if is_power(part) and part.children[0] is ZERO and self.is_positive(part.children[1])
        }
        return substitute(at_origin, vanishing)

    def _accepts_arguments(self, node: Expr) -> bool:
        """Whether the node's own operation is continuous at every value of its arguments."""
        match node:
            case Product(factors):
                return all(
                    (exponent > 0 or 0 not in self.signs(base))
                    and (exponent.denominator == 1 or self.is_positive(base, strictly=False))
                    for base, exponent in factors
                    if self.varies(base)
                )
            case Call("pow", (base, exponent)):
                return self.is_positive(base, strictly=not self.is_positive(exponent))
            case Call("log", (argument,)):
                return self.is_positive(argument)
        return not (isinstance(node, Call) and node.name == "select")

    def _trend_by_form(self, node: Expr, by_slopes: bool) -> int | None:
        def trend(part: Expr) -> int | None:
            return self.trend(part, by_slopes=by_slopes)

        match node := self.as_exponential(node):
            case Symbol():
                return RISES
            case Sum(_, terms):
                return _agreed(_times(trend(term), 1 if w > 0 else -1) for term, w in terms)
            case Call("pow", (base, exponent)):
                direction = None if self.varies(exponent) else _agreed(self.signs(exponent))
                return _times(trend(base), direction)
            case Product():
                return self._trend_of_product(node, by_slopes)
        return _agreed(map(trend, node.children))

    def _trend_of_product(self, node: Product, by_slopes: bool) -> int | None:
        moving = [(base, power) for base, power in node.factors if self.varies(base)]
        if len(moving) == 1 and moving[0][1] > 0 and moving[0][1] % 2 == 1:
            fixed = (
                _power(self.signs(u), power) for u, power in node.factors if not self.varies(u)
            )
            return _times(self.trend(moving[0][0], by_slopes=by_slopes), _agreed(_product(fixed)))

        def growth(base: Expr, power: Rational) -> int | None:
            """The trend of |base|^power."""
            direction = _agreed(_scaled(self.signs(base), power))
            return _times(self.trend(base, by_slopes=by_slopes), direction)

        # A product of one sign grows in size if its factors do. Two may do so only as a ratio.
        groupings = [moving]
        for pair in permutations(moving, 2) if len(moving) > 2 else ():
            if pair[0][1] > 0 > pair[1][1]:
                groupings.append([(monomial(pair), 1), *(f for f in moving if f not in pair)])
        for factors in groupings:
            if (size := _agreed(growth(*factor) for factor in factors)) is not None:
                return _times(size, _agreed(self.signs(node)))
        return None


def is_power(node: Expr) -> bool:
    return isinstance(node, Call) and node.name == "pow"


def _scaled(signs: Signs, weight: Rational) -> Signs:
    return signs if weight > 0 else frozenset(-sign for sign in signs)


def _sum(terms: Iterable[Signs]) -> Signs:
    total = frozenset({0})
    for signs in terms:
        if {-1, 1} <= total | signs:
            return ANY
        total = frozenset(s or t for s in total for t in signs)
    return total


def _product(factors: Iterable[Signs]) -> Signs:
    total = ABOVE_ZERO
    for signs in factors:
        total = frozenset(s * t for s in total for t in signs)
    return total


def _power(signs: Signs, exponent: Rational) -> Signs:
    return signs if exponent % 2 == 1 else frozenset(map(abs, signs))


def _times(first: int | None, second: int | None) -> int | None:
    return None if first is None or second is None else first * second


def _agreed(trends: Iterable[int | None]) -> int | None:
    """The one direction among some trends or signs, of which 0 agrees with any."""
    distinct = set(trends) - {0} or {0}
    return distinct.pop() if len(distinct) == 1 else None
