"""Conditions on the parameters, solved for one of them where that can be done."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ergmsym.engine.exact.polynomials import GIVING_UP
from ergmsym.engine.exact.simplify import powers_of, product_of
from ergmsym.engine.exact.solving import collected, solve_for
from ergmsym.engine.expressions.algebra import ONE, ZERO, Expr, Symbol
from ergmsym.engine.expressions.transform import derivative
from ergmsym.sparse.closed_forms.region import Region


class Inequality(NamedTuple):
    """`subject` lies above (`side` = 1) or below (−1) `limit`."""

    subject: Expr
    side: int
    limit: Expr
    strict: bool

    def __invert__(self) -> Inequality:
        return self._replace(side=-self.side, strict=not self.strict)


# A clause holds if one of its inequalities does, and a condition if all its clauses do.
Clause = tuple[Inequality, ...]


def exceeds(first: Expr, second: Expr, region: Region, *, strict: bool) -> Inequality | bool:
    """first > second, or ≥: decided on the whole region, or else in its plainest form."""
    unsolved = Inequality(first, 1, second, strict)
    with suppress(*GIVING_UP):
        return _solved(unsolved, region)
    return unsolved


def _solved(case: Inequality, region: Region) -> Inequality | bool:
    first, _, second, strict = case
    difference = region.algebra.factored(first - second)
    sign = region.sign(first - second)
    if sign is not None or (sign := region.sign(difference)) is not None:
        return sign > 0 or (sign == 0 and not strict)
    unsigned = [power for power in powers_of(difference) if not region.sign(product_of([power]))]
    tries = [unsigned[0][0]] if len(unsigned) == 1 and unsigned[0][1] is ONE else []
    for factor in (*tries, first - second):
        side = region.sign(region.algebra.merged(difference / factor)) if factor in tries else 1
        if side and (bound := _as_bound(factor, region)):
            parameter, rising, limit = bound
            if region.sign(limit) in (-1, 0):
                return side == rising
            return Inequality(parameter, side * rising, limit, strict)
    return case


def _as_bound(factor: Expr, region: Region) -> tuple[Symbol, int, Expr] | None:
    """A symbol, ±1 and a limit for which the factor has the sign of ±(symbol − limit)."""
    for symbol in sorted(factor.symbols, key=lambda symbol: symbol.name):
        if bound := _linear_bound(factor, symbol, region) or _monotone_bound(
            factor, symbol, region
        ):
            return symbol, bound[0], region.algebra.shortest(bound[1])
    return None


def _linear_bound(factor: Expr, symbol: Symbol, region: Region) -> tuple[int, Expr] | None:
    groups = collected(factor, symbol, region.algebra)
    if groups.keys() - {ONE} != {symbol} or not (rising := region.sign(groups[symbol])):
        return None
    return rising, region.algebra.factored(-groups.get(ONE, ZERO) / groups[symbol])


def _monotone_bound(factor: Expr, symbol: Symbol, region: Region) -> tuple[int, Expr] | None:
    """The direction and the zero of a factor that is monotone in the symbol, up to a positive part.

    A zero fixes the sign on each side of it only as far as the factor is continuous and monotone.
    So the region must be one such interval, with the zero in it.
    """
    algebra = region.algebra
    if not region.is_continuous(factor, symbol) or not region.is_interval(symbol):
        return None
    zeros = [
        value
        for value, needs in solve_for(factor, symbol, algebra) or []
        if not needs and region.contains(symbol, value)
    ]
    for part in (ONE, *collected(factor, symbol, algebra)) if zeros else ():
        slope = algebra.factored(derivative(_over(factor, part, symbol, region), symbol))
        if region.sign(part) == 1 and (rising := region.sign(slope)):
            return rising, zeros[0]
    return None


def _over(total: Expr, divisor: Expr, symbol: Symbol, region: Region) -> Expr:
    terms = collected(total, symbol, region.algebra).items()
    return sum((c * region.algebra.merged(part / divisor) for part, c in terms), ZERO)


def clause(cases: Iterable[Inequality | bool]) -> list[Clause]:
    """The condition that one of the cases holds."""
    listed = list(cases)
    if any(case is True for case in listed):
        return []
    return [tuple(dict.fromkeys(case for case in listed if isinstance(case, Inequality)))]


def without_implied(condition: Sequence[Clause], region: Region) -> list[Clause] | None:
    """The condition without the parts that the others imply; None if it is seen never to hold."""

    def implies(first: Inequality, second: Inequality) -> bool:
        comparable = isinstance(first.subject, Symbol) or first.limit is second.limit
        if first[:2] != second[:2] or not comparable:
            return False
        margin = region.sign(first.side * (first.limit - second.limit))
        return margin == 1 or (margin == 0 and (first.strict or not second.strict))

    def trimmed(cases: Clause, others: list[Clause]) -> Clause | None:
        if any(all(any(implies(x, y) for y in cases) for x in other) for other in others):
            return None
        if any(implies(~x, y) for x in cases for y in cases):
            return None
        facts = [other[0] for other in others if len(other) == 1]
        kept = [case for case in cases if not any(implies(fact, ~case) for fact in facts)]
        for case in kept[:]:
            if any(other is not case and implies(case, other) for other in kept):
                kept.remove(case)
        return tuple(kept)

    clauses = list(condition)
    index = 0
    while index < len(clauses) and all(clauses):
        shorter = trimmed(clauses[index], clauses[:index] + clauses[index + 1 :])
        if shorter == clauses[index]:
            index += 1
        else:
            clauses[index : index + 1] = [] if shorter is None else [shorter]
            index = 0
    return clauses if all(clauses) else None
