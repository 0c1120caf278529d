"""Equations solved for one unknown, by undoing powers and functions, and as quadratics."""

from collections.abc import Iterable
from typing import NamedTuple

from ergmsym.engine.exact.polynomials import GIVING_UP
from ergmsym.engine.exact.simplify import (
    Powers,
    Simplifier,
    is_whole,
    length,
    like_terms,
    powers_of,
    product_of,
)
from ergmsym.engine.expressions.algebra import ONE, ZERO, Call, Constant, Expr, Sum, Symbol, call
from ergmsym.engine.expressions.transform import factors_of, postorder, substitute


class SolvedValue(NamedTuple):
    """A value of the unknown, which solves the equation where each of `needs` is positive."""

    value: Expr
    needs: tuple[Expr, ...] = ()


def solve_for(equation: Expr, unknown: Symbol, algebra: Simplifier) -> list[SolvedValue] | None:
    """All real solutions of `equation` = 0, or None if they have no short closed form.

    Nothing is divided by, and no root is chosen, without a proved sign. Where such a sign holds
    for a positive unknown only, so does the list.
    """
    try:
        return _Solver(unknown, algebra).zeros(equation)
    except GIVING_UP:
        return None


def collected(expression: Expr, unknown: Symbol, algebra: Simplifier) -> dict[Expr, Expr]:
    """The terms' parts that hold the unknown, each with the coefficient that is free of it."""
    groups = like_terms(
        algebra.merged(expression),
        lambda base, exponent: unknown not in base.symbols | exponent.symbols,
    )
    tidied = {part: algebra.factored(coefficient) for part, coefficient in groups.items()}
    return {part: coefficient for part, coefficient in tidied.items() if coefficient is not ZERO}


def _awkwardness(solutions: list[SolvedValue]) -> tuple[bool, int]:
    """A key that ranks lists of solutions: a sum in a divisor reads worse than a longer formula."""
    nodes = postorder([solution.value for solution in solutions])
    divisors = [base for node in nodes for base, power in powers_of(node) if power is -ONE]
    return any(isinstance(base, Sum) for base in divisors), length(solutions)


class _Solver:
    """Each method returns all the real solutions, or None if it cannot list them."""

    def __init__(self, unknown: Symbol, algebra: Simplifier) -> None:
        self._unknown, self._algebra, self._sign = unknown, algebra, algebra.sign

    def zeros(self, equation: Expr) -> list[SolvedValue] | None:
        if self._sign(equation) in (-1, 1):
            return []
        found = self._few_terms(equation)
        if found is None:
            numerator = self._algebra.quotient(equation)[0]
            found = self._few_terms(numerator)
            if found is None:
                found = self._centred(numerator)
        return found

    def _few_terms(self, equation: Expr) -> list[SolvedValue] | None:
        """c₀ + c₁·y = 0 or c₀ + c₁·y + c₂·y² = 0, where y is one power."""
        groups = collected(equation, self._unknown, self._algebra)
        if len(groups) == 1:
            ((part, coefficient),) = groups.items()
            return self._equal(part, ZERO) if part is not ONE and self._sign(coefficient) else None
        if len(groups) > 3:
            return None
        found = []
        for lowest in sorted(filter(self._sign, groups), key=lambda part: part is not ONE):
            ratios = {self._algebra.merged(part / lowest): c for part, c in groups.items()}
            constant = ratios.pop(ONE)
            for y, linear in ratios.items():
                if len(ratios) == 1 and self._sign(linear):
                    return self._equal(y, -constant / linear)
                square = ratios.get(self._algebra.merged(y * y))
                if square is not None and self._sign(square):
                    found.append(self._quadratic(y, square, linear, constant))
        # A quadratic in y is one in 1/y too.
        return min((each for each in found if each is not None), key=_awkwardness, default=None)

    def _quadratic(self, y: Expr, a: Expr, b: Expr, c: Expr) -> list[SolvedValue] | None:
        discriminant = self._algebra.factored(b * b - 4 * a * c)
        if self._sign(discriminant) == -1:
            return []
        root = self._algebra.merged(discriminant ** (ONE / 2))
        values = dict.fromkeys((side * root - b) / (2 * a) for side in (1, -1))
        return self._joined((self._equal(y, value) for value in values), discriminant)

    def _centred(self, polynomial: Expr) -> list[SolvedValue] | None:
        """A polynomial that has few terms in x − c, such as (1 + b)³ − s."""
        x = self._unknown
        groups = collected(polynomial, x, self._algebra)
        powers = [power for part in groups.keys() - {ONE} for power in factors_of(part)]
        if any(base is not x or exponent.denominator > 1 for base, exponent in powers):
            return None
        degree = max((exponent for _, exponent in powers), default=0)
        if not 2 < degree <= 64 or x ** (degree - 1) not in groups:
            return None
        if not self._sign(groups[x**degree]):
            return None
        shift = groups[x ** (degree - 1)] / (degree * groups[x**degree])
        offset = Symbol("#offset", False)
        algebra = self._algebra.under(lambda e: self._sign(substitute(e, {offset: x + shift})))
        moved = algebra.quotient(substitute(polynomial, {x: offset - shift}))[0]
        inner = _Solver(offset, algebra)._few_terms(moved)
        return inner and [SolvedValue(value - shift, needs) for value, needs in inner]

    def _equal(self, part: Expr, value: Expr) -> list[SolvedValue] | None:
        """The solutions of part = value, where only `part` holds the unknown."""
        value = self._algebra.factored(value)
        match part, powers_of(part):
            case Symbol(), _ if part is self._unknown:
                return [SolvedValue(value)]
            case Sum(), _:
                return self._few_terms(part - value)
            case Call("log", (inner,)), _:
                return self._equal(inner, call("exp", value))
            case Call("exp", (inner,)), _:
                if self._sign(value) in (-1, 0):
                    return []
                logs = call("log", value), -call("log", ONE / value)
                return self._joined([self._equal(inner, min(logs, key=length))], value)
            case _, [(base, exponent)] if base is not part and not self._holds_unknown(base):
                if self._sign(base) != 1 or not self._sign(rate := call("log", base)):
                    return None
                return self._equal(call("exp", rate * exponent), value)
            case _, [(base, exponent)] if base is not part:
                return self._root(base, exponent, value)
            case _, powers if len(powers) > 1 and any(
                not self._holds_unknown(*power) for power in powers
            ):
                return self._few_terms(part - value)
            case _, powers if len(powers) > 1 and value is ZERO:
                return self._joined(self._equal(product_of([power]), ZERO) for power in powers)
        return None

    def _holds_unknown(self, *parts: Expr) -> bool:
        return any(self._unknown in part.symbols for part in parts)

    def _root(self, base: Expr, exponent: Expr, value: Expr) -> list[SolvedValue] | None:
        """The solutions of base^exponent = value."""
        rising = self._sign(exponent)
        if self._unknown in exponent.symbols or not rising:
            return None
        if self._sign(value) == 0:
            return self._equal(base, ZERO) if rising == 1 else []
        sides = [1, -1] if is_whole(exponent) and not base.nonnegative else [1]
        known = self._sign(base)
        if len(sides) > 1 and not known and rising == 1 and self._sign(value) is None:
            # The solution base = 0, for a value of 0, would fall between the two sides.
            return None
        found = []
        for side in [known] if known in sides else sides:
            odd = isinstance(exponent, Constant) and exponent.value % 2 == 1
            size = self._algebra.factored(side * value if odd else value)
            if self._sign(size) != -1:
                root: Powers = [(size, ONE / exponent)]
                found.append(self._joined([self._equal(base, side * product_of(root))], size))
        return self._joined(found)

    def _joined(
        self, cases: Iterable[list[SolvedValue] | None], need: Expr = ONE
    ) -> list[SolvedValue] | None:
        """The solutions of all the cases, each of which holds only where `need` is positive."""
        needs = () if self._sign(need) in (0, 1) else (need,)
        joined: list[SolvedValue] = []
        for case in cases:
            if case is None:
                return None
            joined += [SolvedValue(value, (*needs, *others)) for value, others in case]
        return joined
