"""A normal form for expressions: a quotient of polynomials in powers and functions.

Exponents may hold symbols, so a product is handled as a list of bases and exponents. Like the
constructors, a rewrite may enlarge the set where an expression is defined, and never changes its
value on the original set.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache

from flint import arb, fmpq_mpoly, fmpz

from ergmsym.engine.certified.balls import ball_function, working_precision
from ergmsym.engine.exact.polynomials import GIVING_UP, Ring, TooLargeError
from ergmsym.engine.expressions.algebra import (
    ONE,
    ZERO,
    Call,
    Constant,
    Expr,
    Product,
    Rational,
    Sum,
    Symbol,
    call,
    linear,
    monomial,
)
from ergmsym.engine.expressions.rationals import from_fmpq, to_fraction
from ergmsym.engine.expressions.transform import (
    active_side,
    postorder,
    rebuild,
    substitute,
    terms_of,
)

# 1, 0 or −1 if an expression is proved to be > 0, = 0 or < 0 wherever its symbols are meant to lie.
StrictSign = Callable[[Expr], int | None]
Powers = list[tuple[Expr, Expr]]


def powers_of(term: Expr) -> Powers:
    """The bases and exponents whose product is `term`, a rational coefficient among them."""
    match term:
        case Sum(0, ((inner, weight),)):
            return [(Constant(weight), ONE), *powers_of(inner)]
        case Product(factors):
            return [_unnested(base, Constant(exponent)) for base, exponent in factors]
    return [] if term is ONE else [_unnested(term, ONE)]


def product_of(powers: Iterable[tuple[Expr, Expr]]) -> Expr:
    return monomial(
        (base, exponent.value) if isinstance(exponent, Constant) else (base**exponent, 1)
        for base, exponent in powers
    )


def like_terms(total: Expr, in_coefficient: Callable[[Expr, Expr], bool]) -> dict[Expr, Expr]:
    """A sum, collected: each part with its coefficient.

    `in_coefficient` is asked about the base and the exponent of each power in a term.
    """
    groups: dict[Expr, Expr] = {}
    for term, weight in terms_of(total):
        powers = powers_of(term)
        chosen = [power for power in powers if in_coefficient(*power)]
        part = product_of(power for power in powers if power not in chosen)
        groups[part] = groups.get(part, ZERO) + weight * product_of(chosen)
    return groups


def is_whole(exponent: Expr) -> bool:
    return isinstance(exponent, Constant) and exponent.value.denominator == 1


def spread_power(base: Expr, exponent: Expr, sign: StrictSign) -> Powers:
    """base^exponent as powers of primes and of the positive factors of the base."""
    if is_whole(exponent):
        return [(inner, power * exponent) for inner, power in powers_of(base)]
    apart: Powers = []
    rest: Powers = []
    for inner, power in (part for pair in powers_of(base) for part in without_content(*pair)):
        if isinstance(inner, Constant) and inner.value:
            primes = _primes(abs(Fraction(inner.value)))
            apart += [(prime, count * power * exponent) for prime, count in primes]
            rest += [(Constant(-1), power)] * (inner.value < 0)
        elif inner.nonnegative or not is_whole(power) or sign(inner) == 1:
            apart.append((inner, power * exponent))
        else:
            rest.append((inner, power))
    return [*apart, (product_of(rest), exponent)] if rest else apart


def without_content(base: Expr, exponent: Expr) -> Powers:
    """A power of a sum with the coefficients' common factor apart: 4s + 4 is 4 times s + 1."""
    if not isinstance(base, Sum):
        return [(base, exponent)]
    weights = [weight for _, weight in terms_of(base)]
    above = math.gcd(*(weight.numerator for weight in weights))
    content = Fraction(above, math.lcm(*(weight.denominator for weight in weights)))
    return [(Constant(content), exponent), (base / content, exponent)]


def _unnested(base: Expr, exponent: Expr) -> tuple[Expr, Expr]:
    if isinstance(base, Call) and base.name == "pow":
        return base.children[0], base.children[1] * exponent
    return base, exponent


def _primes(number: Rational) -> list[tuple[Expr, Rational]]:
    """A factorisation; what is left of a large number stays in one piece."""
    return [
        (Constant(int(prime)), Fraction(side * count))
        for side, part in ((1, number.numerator), (-1, number.denominator))
        for prime, count in fmpz(part).factor(trial_limit=1000)
    ]


# Sizes count the nodes of a formula as it is written out. So short a formula is never refused.
_TRIFLE = 40


class Simplifier:
    """Rewrites that rely on the signs that `sign` can prove.

    They raise `TooLargeError` for a formula of over `most_nodes`, and once those that they have
    handled add up to `most_work`.
    """

    def __init__(self, sign: StrictSign, most_nodes: int = 6000, most_work: int = 400_000) -> None:
        self.sign = sign
        self._most_nodes, self._work_left = most_nodes, most_work
        self._size: Callable[[Expr], int] = cache(lambda e: 1 + sum(map(self._size, e.children)))
        self.merged = cache(self._merged)
        self.factored = cache(self._factored)
        self.quotient = cache(self._quotient)
        self.shortest = cache(self._shortest)

    def _quotient(self, expression: Expr) -> tuple[Expr, Expr]:
        """Numerator and denominator, both multiplied out."""
        ring, converted = _opaque_ring(self.merged(self._charged(expression)))
        above, below = (self._read(ring, part) for part in ring.quotient(converted))
        return above, below

    def _read(self, ring: Ring, polynomial: fmpq_mpoly) -> Expr:
        if len(polynomial) > self._most_nodes / 6:
            raise TooLargeError
        return self.merged(self._charged(ring.expression(polynomial)))

    def under(self, sign: StrictSign) -> Simplifier:
        """One with other signs, and what is left of these limits."""
        return Simplifier(sign, self._most_nodes, self._work_left)

    def _charged(self, expression: Expr) -> Expr:
        size = self._size(expression)
        if size > (self._most_nodes if self._work_left > 0 else _TRIFLE):
            raise TooLargeError
        self._work_left -= size
        return expression

    def combined(self, powers: Powers) -> Powers:
        """The same product, with each base once."""
        totals: dict[Expr, Expr] = {}
        for base, exponent in powers:
            totals[base] = totals.get(base, ZERO) + exponent
        tidied = ((base, self.factored(total)) for base, total in totals.items())
        return [(base, total) for base, total in tidied if total is not ZERO]

    def _shortest(self, expression: Expr) -> Expr:
        """The expression factored, multiplied out or as it is, whichever is shortest."""
        forms = []
        with suppress(*GIVING_UP):
            for form in dict.fromkeys([expression, self._logarithms_apart(expression)]):
                above, below = self.quotient(form)
                terms = linear((self.factored(term / below), w) for term, w in terms_of(above))
                forms += [terms, self.factored(form), self.merged(form)]
        return min(forms, key=length, default=expression)

    def _logarithms_apart(self, expression: Expr) -> Expr:
        apart: dict[Expr, Expr] = {}
        for node in postorder([expression]):
            if isinstance(node, Call) and node.name == "log":
                powers = spread_power(self.factored(node.children[0]), ONE / 2, self.sign)
                apart[node] = linear((power * call("log", base), 2) for base, power in powers)
        return substitute(expression, apart)

    def _merged(self, node: Expr) -> Expr:
        """Powers spread over their bases' factors and collected; sums are not multiplied out."""
        if (side := active_side(node, self.sign)) is not node:
            return self.merged(side)
        if not isinstance(node, Product) and not (isinstance(node, Call) and node.name == "pow"):
            inner = self.merged if isinstance(node, Sum) else self.factored
            return rebuild(node, [inner(child) for child in node.children])
        powers: Powers = []
        vanishes = False
        for base, exponent in powers_of(node):
            tidied = self.merged(base) if is_whole(exponent) else self.factored(base)
            if tidied is ZERO and self.sign(exponent) == 1:
                vanishes = True
            powers += spread_power(tidied, exponent, self.sign)
        product = product_of(self.combined(powers))
        return ZERO if vanishes else product

    def _factored(self, expression: Expr) -> Expr:
        """A product of irreducible factors, each made positive if its sign is known."""
        if isinstance(expression, Constant | Symbol):
            return expression
        above, below = self.quotient(expression)
        ring, converted = _opaque_ring(above / below)
        factors: list[tuple[Expr, int]] = []
        for side, part in zip((1, -1), ring.quotient(converted), strict=True):
            if part.total_degree() > 1500:
                raise TooLargeError
            content, irreducibles = part.factor()
            factors.append((Constant(from_fmpq(content)), side))
            for polynomial, count in irreducibles:
                factor = self._read(ring, polynomial)
                if isinstance(factor, Sum) and self.sign(factor) == -1:
                    factors.append((Constant(-1), count))
                    factor = -factor
                factors.append((factor, side * count))
        return product_of(self.combined(powers_of(monomial(factors))))


def length(formulas: object) -> int:
    """The number of characters in a formula, or in a list of them, as printed."""
    return len(repr(formulas))


def _opaque_ring(expression: Expr) -> tuple[Ring, Expr]:
    """A ring with a variable for each symbol, function and fractional power; and the expression
    in those variables."""
    names: dict[Expr, Expr] = {}

    def name(atom: Expr) -> Expr:
        return names.setdefault(atom, Symbol(f"#{len(names)}", False))

    @cache
    def visit(node: Expr) -> Expr:
        if isinstance(node, Sum | Constant):
            return rebuild(node, [visit(child) for child in node.children])
        factors: list[tuple[Expr, int]] = []
        for base, exponent in powers_of(node):
            whole = _whole_part(exponent)
            if whole:
                factors.append((name(base) if base is node else visit(base), whole))
            if not is_whole(exponent):
                factors.append((name(base ** _cancelled(exponent - whole)), 1))
        return monomial(factors)

    converted = visit(expression)
    return Ring({name: atom for atom, name in names.items()}), converted


@lru_cache(maxsize=1024)
def _cancelled(exponent: Expr) -> Expr:
    return Simplifier(lambda _: None).factored(exponent)


@lru_cache(maxsize=1024)
def _whole_part(exponent: Expr) -> int:
    """A whole number that grows by one when the exponent does."""
    if isinstance(exponent, Constant):
        return math.floor(exponent.value)
    symbols = sorted(exponent.symbols, key=lambda symbol: symbol.name)
    with working_precision(64):
        sample = [arb(617) / (1009 + 4 * k) for k in range(len(symbols))]
        (ball,) = ball_function([exponent], symbols)(sample)
        return math.floor(to_fraction(ball.mid())) if abs(ball) < 2**40 else 0
