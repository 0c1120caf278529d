"""A concave, non-decreasing h, as cvxpy can take it.

`concave_form` recognises such an h by the rules of disciplined convex programming. They compose
two shapes, *rising* (concave and non-decreasing) and *falling* (convex and non-increasing), and are
sufficient but not necessary. The bounds of the sparse limit rest on that verdict.

`Hypograph` then writes h as a cone program, with every part scaled to a size near 1. The solver
only proposes points: its callers evaluate the true objective at each.
"""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import cvxpy as cp
import numpy as np
from flint import arb

from ergmsym.engine.certified.balls import ONE, Balls, ball_function, to_ball
from ergmsym.engine.certified.ranges import constant_sign
from ergmsym.engine.expressions.algebra import (
    ZERO,
    Call,
    Constant,
    Expr,
    Product,
    Rational,
    Sum,
    Symbol,
    UndefinedError,
    call,
    linear,
)
from ergmsym.engine.expressions.evaluate import Arithmetic, evaluator
from ergmsym.engine.expressions.transform import (
    active_side,
    kinks_of,
    rewritten,
    substitute,
    terms_of,
    varying_powers,
)
from ergmsym.support.errors import UnresolvedError

RISING, CONSTANT, FALLING = 1, 0, -1

# No cone holds tanh, so the solver is given the least of these tangents.
_TANH_POINTS = np.linspace(0, 3, 121) ** 2


class NotConcaveError(UnresolvedError):
    """The rules do not show that h is concave and non-decreasing."""


@dataclass(frozen=True)
class Concave:
    """h as a function of the `variables` s_k ≥ 0, the heights of the x_k above a floor."""

    expression: Expr
    variables: tuple[Symbol, ...]

    @property
    def kinks(self) -> list[Call]:
        """Each min and max that varies, after those inside it."""
        return [kink for kink in kinks_of([self.expression]) if kink.symbols]


def concave_form(h: Expr, variables: Sequence[Symbol], floor: int) -> Concave:
    """h on x ≥ `floor`, with each variable now standing for x − `floor`."""
    shifted = substitute(h, {x: x + floor for x in variables})
    try:
        form = rewritten(shifted, _conventional)
        if shape(form) == FALLING:
            raise NotConcaveError(form)
    except NotConcaveError as error:
        part = substitute(error.args[0], {x: x - floor for x in variables})
        raise NotConcaveError(
            f"h does not fit cvxpy's rules for a concave, non-decreasing function on x ≥ {floor},"
            f" at {part}"
        ) from None
    return Concave(form, tuple(variables))


@lru_cache(maxsize=1024)
def shape(node: Expr) -> int:
    """RISING, FALLING or CONSTANT for s ≥ 0; NotConcaveError carries a node that fits no rule."""
    if not node.symbols:
        return CONSTANT
    match node:
        case Symbol():
            return RISING
        case Sum(_, terms):
            shapes = {shape(term) * (1 if weight > 0 else -1) for term, weight in terms}
            if (RISING in shapes) != (FALLING in shapes):
                return sum(shapes)
        case Product() | Call("pow"):
            coefficient, powers = varying_powers(node)
            if (sign := constant_sign(coefficient)) and (inner := power_shape(powers)):
                return sign * inner
        case Call("log" | "min" | "tanh" as name, arguments):
            rising = FALLING not in map(shape, arguments)
            if rising and (name != "tanh" or _never_negative(arguments[0])):
                return RISING
        case Call("exp" | "max", arguments) if RISING not in map(shape, arguments):
            return FALLING
    raise NotConcaveError(node)


def power_shape(powers: Sequence[tuple[Expr, Expr]]) -> int | None:
    """The shape of a product of powers: a geometric mean, its inverse, or a convex power."""
    total = linear((exponent, 1) for _, exponent in powers)
    if any(exponent.symbols for _, exponent in powers):
        return None
    if len(powers) == 1 and total is Constant(1):
        return shape(powers[0][0])
    if not all(_never_negative(base) for base, _ in powers):
        return None
    kinds = {(shape(base), constant_sign(exponent)) for base, exponent in powers}
    above_one = constant_sign(total - 1)
    if kinds == {(RISING, 1)} and above_one in (-1, 0):
        return RISING
    if kinds == {(RISING, -1)} or (len(powers), above_one, kinds) == (1, 1, {(FALLING, 1)}):
        return FALLING
    return None


def _never_negative(node: Expr) -> bool:
    """True if the node is proved ≥ 0: by its form, or because it rises from a value ≥ 0."""
    if node.nonnegative:
        return True
    try:
        least = substitute(node, dict.fromkeys(node.symbols, ZERO))
        return shape(node) != FALLING and constant_sign(least) in (0, 1)
    except (UndefinedError, NotConcaveError):
        return False


def _plain_sign(node: Expr) -> int | None:
    return 1 if _never_negative(node) else -1 if _never_negative(-node) else None


def _conventional(node: Expr) -> Expr:
    """The same function, spelt as the rules expect."""
    if not node.symbols:
        return node
    match node:
        case Call("max"):
            return active_side(node, _plain_sign)
        case Call("pow", (base, exponent)) if not base.symbols:
            return call("exp", exponent * call("log", base))
        case Call("log", (argument,)) if len(terms := terms_of(argument)) == 1:
            ((product, weight),) = terms
            coefficient, powers = varying_powers(product)
            if weight > 0 and all(_never_negative(base) for base, _ in powers):
                logs = [(exponent * call("log", base), 1) for base, exponent in powers]
                return call("log", coefficient * weight) + linear(logs)
        case Product(factors) if len(divisors := [base for base, to in factors if to == -1]) == 1:
            (below,) = divisors
            above, (term, weight) = node * below, terms_of(below)[0]
            whole = Constant(dict(terms_of(above)).get(term, 0)) / weight
            if not (rest := above - whole * below).symbols:
                return whole + rest / below
    return node


@dataclass(frozen=True)
class _Scaled:
    """`size` times a product of powers, kept apart because cvxpy takes them as one mean."""

    size: arb
    powers: tuple[tuple[Any, float], ...] = ()

    @classmethod
    def of(cls, expression: Any, size: arb = ONE) -> "_Scaled":
        return cls(size, ((expression, 1.0),))

    def over(self, unit: arb) -> Any:
        """The term, divided by `unit`, in cvxpy."""
        weight = float(self.size / unit)
        if not self.powers:
            return weight
        bases, exponents = zip(*self.powers, strict=True)
        mean = bases[0]
        if len(bases) > 1:
            mean = cp.geo_mean(cp.hstack(bases), np.abs(exponents).tolist(), approx=False)
        total = round(sum(exponents), 14)
        if total == 1:
            return weight * mean
        # cvxpy sees that a convex power is monotone only if it knows the sign of the base.
        return weight * cp.power(cp.pos(mean) if total > 1 else mean, total, approx=False)

    def __add__(self, other: "_Scaled") -> "_Scaled":
        if not self.powers and not other.powers:
            return _Scaled(self.size + other.size)
        size = abs(self.size) + abs(other.size)
        return _Scaled.of(self.over(size) + other.over(size), size)

    def __mul__(self, other: "_Scaled") -> "_Scaled":
        return _Scaled(self.size * other.size, self.powers + other.powers)

    def __pow__(self, exponent: "_Scaled") -> "_Scaled":
        if not self.powers:
            return _Scaled(self.size**exponent.size)
        size = abs(self.size)
        return _Scaled(size**exponent.size, ((self.over(size), float(exponent.size)),))


class _Cones(Arithmetic[_Scaled]):
    """Evaluates an expression to a scaled cvxpy expression."""

    def constant(self, number: Rational) -> _Scaled:
        return _Scaled(to_ball(number))

    def power(self, exponent: Rational) -> Callable[[_Scaled], _Scaled]:
        return lambda base: base ** self.constant(exponent)

    def function(self, name: str) -> Callable[..., _Scaled]:
        def apply(*terms: _Scaled) -> _Scaled:
            if any(term.powers for term in terms):
                return _FUNCTIONS[name](*terms)
            return _Scaled(Balls().function(name)(*(term.size for term in terms)))

        return apply


def _log(term: _Scaled) -> _Scaled:
    size = abs(term.size)
    return _Scaled(size.log()) + _Scaled.of(cp.log(term.over(size)))


def _tanh(term: _Scaled) -> _Scaled:
    heights = np.tanh(_TANH_POINTS)
    slopes = 1 - heights**2
    return _Scaled.of(cp.min(heights - slopes * _TANH_POINTS + slopes * term.over(ONE)))


_FUNCTIONS: dict[str, Callable[..., _Scaled]] = {
    "log": _log,
    "tanh": _tanh,
    "exp": lambda term: _Scaled.of(cp.exp(term.over(ONE))),
    "pow": _Scaled.__pow__,
}


class Hypograph:
    """h at s_k = `sizes[k]` · `heights[k]` is `unit` times the most `gain` under `constraints`.

    Each min and max is a variable under two constraints, so that their multipliers can be read.
    """

    def __init__(self, h: Concave, sizes: Sequence[arb]) -> None:
        kinks = h.kinks
        names: dict[Expr, Expr] = {kink: Symbol(f"#{i}", False) for i, kink in enumerate(kinks)}
        parts = [h.expression, *(side for kink in kinks for side in kink.children)]
        self.heights = cp.Variable(len(sizes), nonneg=True)
        inputs = [_Scaled.of(self.heights[k], size) for k, size in enumerate(sizes)]
        levels = [
            _Scaled.of(cp.Variable(), abs(level) if level != 0 else ONE)
            for level in ball_function(kinks, h.variables)(sizes)
        ]
        symbols = [*h.variables, *(name for name in names.values() if isinstance(name, Symbol))]
        walk = evaluator([substitute(part, names) for part in parts], symbols, _Cones())
        term, *sides = walk(inputs + levels)
        self.unit = abs(term.size) if term.size != 0 else ONE
        self.gain = term.over(self.unit)
        self.constraints = [
            shape(kink) * (side.over(level.size) - level.over(level.size)) >= 0
            for i, (kink, level) in enumerate(zip(kinks, levels, strict=True))
            for side in sides[2 * i : 2 * i + 2]
        ]

    def shares(self) -> list[float]:
        """For each kink, the share of its first side in the last solution's supergradient."""
        duals = np.reshape([c.dual_value for c in self.constraints], (-1, 2)).clip(1e-300)
        return list(duals[:, 0] / duals.sum(axis=1))


def octaves(sizes: Sequence[arb]) -> tuple[int, ...]:
    """Coarse powers of 2 above the sizes. cvxpy compiles slowly, so near sizes share a program."""
    return tuple(
        6 * math.ceil(float(size.log()) / math.log(64)) if size > 0 else 0 for size in sizes
    )


def propose(problem: cp.Problem) -> bool:
    """Solve, and say whether there is a point to check. The status is not otherwise read."""
    with warnings.catch_warnings(action="ignore"):
        try:
            problem.solve(solver=cp.CLARABEL)
        except (cp.SolverError, ValueError):
            return False
    return all(v.value is not None and np.isfinite(v.value).all() for v in problem.variables())
