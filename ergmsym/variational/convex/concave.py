"""h in a form that cvxpy's rules show to be concave and non-decreasing.

The rules compose two shapes: *rising* (concave and non-decreasing) and *falling* (convex and
non-increasing). They are sufficient, not necessary.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ergmsym.engine.certified.signs import constant_sign
from ergmsym.engine.expressions.algebra import ONE, ZERO, UndefinedError, call, linear
from ergmsym.engine.expressions.nodes import Call, Constant, Expr, Product, Sum, Symbol
from ergmsym.engine.expressions.transform import (
    active_side,
    factors_of,
    kinks_of,
    postorder,
    rebuild,
    substitute,
    terms_of,
)
from ergmsym.support.errors import UnresolvedError

RISING, CONSTANT, FALLING = 1, 0, -1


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
    done: dict[Expr, Expr] = {}
    try:
        for node in postorder([shifted]):
            done[node] = _conventional(rebuild(node, [done[child] for child in node.children]))
        if shape(done[shifted]) == FALLING:
            raise NotConcaveError(done[shifted])
    except NotConcaveError as error:
        part = substitute(error.args[0], {x: x - floor for x in variables})
        raise NotConcaveError(
            f"h does not fit cvxpy's rules for a concave, non-decreasing function on x ≥ {floor},"
            f" at {part}"
        ) from None
    return Concave(done[shifted], tuple(variables))


@lru_cache(maxsize=1024)
def shape(node: Expr) -> int:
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
            coefficient, powers = powers_of(node)
            if (sign := constant_sign(coefficient)) and (inner := power_shape(powers)):
                return sign * inner
        case Call("log" | "min" | "tanh" as name, arguments):
            rising = FALLING not in map(shape, arguments)
            if rising and (name != "tanh" or _never_negative(arguments[0])):
                return RISING
        case Call("exp" | "max", arguments) if RISING not in map(shape, arguments):
            return FALLING
    raise NotConcaveError(node)


def powers_of(product: Expr) -> tuple[Expr, list[tuple[Expr, Expr]]]:
    """A product's constant part, and the bases and exponents of the rest."""
    coefficient: Expr = ONE
    powers = []
    for base, exponent in factors_of(product):
        if not base.symbols:
            coefficient *= base**exponent
        elif isinstance(base, Call) and base.name == "pow":
            powers.append((base.children[0], base.children[1] * exponent))
        else:
            powers.append((base, Constant(exponent)))
    return coefficient, powers


def power_shape(powers: Sequence[tuple[Expr, Expr]]) -> int | None:
    """The shape of a product of powers: a geometric mean, its inverse, or a convex power."""
    total = linear((exponent, 1) for _, exponent in powers)
    if any(exponent.symbols for _, exponent in powers):
        return None
    if len(powers) == 1 and total is ONE:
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
            coefficient, powers = powers_of(product)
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
