"""A formula as the user wrote it, and the proof that it is defined wherever every x_k ≥ 1.

Simplifying sqrt(x − 2)² to x − 2 would hide where it is undefined. So each logarithm, root and
division is noted as a `Restriction` when it is read, and the formula is defined if all are met.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from flint import arb

from ergmsym.engine.certified.balls import BASE_BITS, working_precision
from ergmsym.engine.certified.ranges import Sign
from ergmsym.engine.expressions import algebra
from ergmsym.engine.expressions.algebra import (
    Constant,
    Expr,
    Product,
    Rational,
    Sum,
    Symbol,
    UndefinedError,
    is_multiple,
)
from ergmsym.engine.expressions.rationals import check_digits
from ergmsym.engine.expressions.rewriting import with_moduli
from ergmsym.engine.expressions.transform import factors_of, postorder, substitute
from ergmsym.engine.formulas.parameter_box import Chart
from ergmsym.engine.formulas.shape import Shape
from ergmsym.support.errors import InputError

# How many arguments each function takes; None is two or more.
ARITY = {"pos": 1, "min": None, "max": None, "log": 1, "exp": 1, "sqrt": 1, "tanh": 1}
# The parts into which the proof of one sign may cut its box: at a point, and with parameters.
_CUTS_AT_A_POINT, _CUTS_IN_A_BOX = 400, 30
# A zero is placed only between the origin and a witness.
_SOMEWHERE = "at or before"


@dataclass(frozen=True)
class Restriction:
    """A logarithm or a power in the formula, whose `base` cannot take every value."""

    kind: Literal["log", "pow"]
    base: Expr
    exponent: Expr = algebra.ONE

    @property
    def needs_sign(self) -> bool:
        """Whether a negative base is ruled out, as it is by all but a division."""
        whole = isinstance(self.exponent, Constant) and isinstance(self.exponent.value, int)
        return self.kind == "log" or not whole


@dataclass(frozen=True)
class Formula:
    """An `expression`, with the `restrictions` and `symbols` that it had as written."""

    expression: Expr
    restrictions: tuple[Restriction, ...]
    symbols: frozenset[Symbol]

    def at(self, values: Mapping[Symbol, Expr]) -> "Formula":
        """The formula with values put in for some of its symbols."""
        if not values:
            return self
        builder = Builder(self.symbols - values.keys())
        for old in self.restrictions:
            arguments = [old.base, old.exponent][: 1 if old.kind == "log" else 2]
            builder.apply(old.kind, *(substitute(argument, values) for argument in arguments))
        return builder.finish(substitute(self.expression, values))


class Builder:
    """Applies the functions that h may use, and notes the restrictions that they bring."""

    def __init__(self, symbols: frozenset[Symbol] = frozenset()) -> None:
        self._restrictions: dict[Restriction, None] = {}
        self._symbols = set(symbols)

    def symbol(self, name: str) -> Symbol:
        symbol = Symbol(name, name == "x" or (name[0] == "x" and name[1:].isdigit()))
        self._symbols.add(symbol)
        return symbol

    def apply(self, name: str, *arguments: Expr) -> Expr:
        match name, arguments:
            case "pos", (argument,):
                return algebra.call("max", argument, 0)
            case "sqrt", (argument,):
                return self.apply("pow", argument, algebra.ONE / 2)
            case "min" | "max", (only,):
                return only
            case "min" | "max", _:
                # A balanced tree keeps a long list of arguments shallow.
                half = (len(arguments) + 1) // 2
                parts = (self.apply(name, *part) for part in (arguments[:half], arguments[half:]))
                return algebra.call(name, *parts)
            case "log", (argument,):
                self._restrictions[Restriction("log", argument)] = None
            case "pow", (_, Constant(int(exponent))) if exponent >= 0:
                pass
            case "pow", (base, power):
                self._restrictions[Restriction("pow", base, power)] = None
        try:
            return algebra.call(name, *arguments)
        except algebra.UndefinedError as error:
            raise InputError(f"{error}; change the formula or the values in it") from None

    def finish(self, expression: Expr) -> Formula:
        for node in postorder([expression]):
            for number in _numbers_in(node):
                check_digits(number)
        return Formula(with_moduli(expression), tuple(self._restrictions), frozenset(self._symbols))


def _numbers_in(node: Expr) -> list[Rational]:
    match node:
        case Constant(value):
            return [value]
        case Sum(offset, terms):
            return [offset, *(weight for _, weight in terms)]
        case Product(factors):
            return [exponent for _, exponent in factors]
    return []


def most_cuts(shape: Shape) -> int:
    """The budget for the proof of one sign."""
    return _CUTS_IN_A_BOX if shape.chart.values else _CUTS_AT_A_POINT


def in_excess(expression: Expr, variables: Sequence[Symbol]) -> Expr:
    """The expression with each variable standing for x − 1, so that x ≥ 1 is the orthant."""
    return substitute(expression, {variable: variable + 1 for variable in variables})


def place(witness: Sequence[arb], variables: Sequence[Symbol]) -> str:
    """A point in excess coordinates, as text in x."""
    texts = [_figure(excess) for excess in witness]
    return ", ".join(f"{x} = {text}" for x, text in zip(variables, texts, strict=True))


def check_defined(formula: Formula, variables: Sequence[Symbol]) -> bool:
    """`is_defined`, for a formula without parameters."""
    with working_precision(BASE_BITS):
        return not formula.restrictions or is_defined(formula, Shape(variables, Chart()))


def is_defined(formula: Formula, shape: Shape) -> bool:
    """True only if the formula is proved to be defined on x ≥ 1. The shape is in the excesses.

    Without parameters, raises InputError, with the place, if it is proved not to be.
    """
    try:
        return all([_meets(restriction, shape) for restriction in formula.restrictions])  # noqa: C419
    except UndefinedError as error:
        raise InputError(f"h is undefined on x ≥ 1: {error}; change it") from None


def _meets(restriction: Restriction, shape: Shape) -> bool:
    """True only if the restriction is proved to hold. Raises InputError if it is refuted."""
    base, exponent = (
        in_excess(part, shape.variables) for part in (restriction.base, restriction.exponent)
    )
    budget = most_cuts(shape)

    def holds(signs: Sequence[Sign], fault: str, where: str = "at", remedy: str = "") -> bool:
        witness = next((sign.witness for sign in signs if sign.witness is not None), None)
        # In a box, the witness may lie on an open end, or break a condition.
        if witness is None or shape.chart.values:
            return all(sign.proved for sign in signs)
        cause = f"it holds {fault.format(restriction.base)}"
        if not restriction.base.symbols:
            raise InputError(f"the formula is undefined: {cause}; change it")
        raise InputError(
            f"h must be defined wherever every x ≥ 1, but {cause} {where}"
            f" {place(witness, shape.variables)}; shift the argument{remedy}"
        )

    if not restriction.needs_sign:
        return holds(_factors_nonzero(base, shape), "a division by {}, which is zero", _SOMEWHERE)
    if restriction.kind == "pow":
        if shape.is_positive(base):
            return True
        if shape.search(exponent, strictly=True, budget=budget).proved:
            sign = shape.search(base, strictly=False, budget=budget)
            fault = "a root of {}, which is negative"
            return holds([sign], fault, remedy=", or wrap it in pos(…)")
    what = "the logarithm of {}" if restriction.kind == "log" else "a power of {}"
    sign = shape.search(base, strictly=True, budget=budget)
    if sign.proved or sign.witness is not None:
        return holds([sign], f"{what}, which is not positive")
    # A square touches zero at a point that no search would hit, but its root changes sign.
    return holds([sign, *_factors_nonzero(base, shape)], f"{what}, which is zero", _SOMEWHERE)


def _factors_nonzero(product: Expr, shape: Shape) -> list[Sign]:
    unscaled = product.children[0] if is_multiple(product) else product
    return [_nonzero(factor, shape) for factor, _ in factors_of(unscaled)]


def _nonzero(shifted: Expr, shape: Shape) -> Sign:
    """Whether a continuous expression has no zero.

    It has one if it is ≤ 0 at one point and ≥ 0 at another. The witness is then the far corner of
    a box that holds both.
    """
    if 0 not in shape.signs(shifted):
        return Sign(True)
    above = shape.search(shifted, strictly=True, budget=most_cuts(shape))
    if above.witness is None:
        return above
    below = shape.search(-shifted, strictly=True, budget=most_cuts(shape))
    if below.witness is None:
        return below
    return Sign(False, tuple(map(max, above.witness, below.witness)))


def _figure(excess: arb) -> str:
    from ergmsym.engine.certified.number import Number

    with working_precision(BASE_BITS):
        if 0 < excess < 1e-4:
            return f"1 + {Number.enclosing(excess, digits=6)}"
        return str(Number.enclosing(excess + 1, digits=6))
