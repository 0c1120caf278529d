"""A formula: an expression, with the conditions under which it was defined as written."""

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
)
from ergmsym.engine.expressions.rationals import check_digits
from ergmsym.engine.expressions.rewriting import with_moduli
from ergmsym.engine.expressions.transform import factors_of, postorder, substitute
from ergmsym.engine.formulas.parameter_box import Chart
from ergmsym.engine.formulas.shape import Shape
from ergmsym.support.errors import InputError

# How many arguments each function takes; None is two or more.
ARITY = {"pos": 1, "min": None, "max": None, "log": 1, "exp": 1, "sqrt": 1, "tanh": 1}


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
    """Simplifying sqrt(x − 2)² to x − 2 would hide where it is undefined, so that is kept too."""

    expression: Expr
    restrictions: tuple[Restriction, ...]
    symbols: frozenset[Symbol]

    def at(self, values: Mapping[Symbol, Expr]) -> "Formula":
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


# The parts into which the proof of one sign may cut its box: at a point, and with parameters.
_CUTS_AT_A_POINT, _CUTS_IN_A_BOX = 400, 30


def most_cuts(shape: Shape) -> int:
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
        return is_defined(formula, Shape(variables, Chart()))


def is_defined(formula: Formula, shape: Shape) -> bool:
    """True only if the formula is proved to be defined on x ≥ 1. The shape is in the excesses.

    Without parameters, raises InputError, with the place, if it is proved not to be.
    """
    try:
        return all([_meets(restriction, shape) for restriction in formula.restrictions])  # noqa: C419
    except UndefinedError as error:
        raise InputError(f"h is undefined on x ≥ 1: {error}; change it") from None


def _meets(restriction: Restriction, shape: Shape) -> bool:
    variables, budget = shape.variables, most_cuts(shape)
    base, exponent = (
        in_excess(part, variables) for part in (restriction.base, restriction.exponent)
    )
    if restriction.kind == "log":
        need, fault = "positive", "the logarithm of {}, which is not positive"
    elif not restriction.needs_sign:
        need, fault = "nonzero", "a division by {}, which is zero"
    elif shape.is_positive(base):
        return True
    elif shape.search(exponent, strictly=True, budget=budget).proved:
        need, fault = "nonnegative", "a root of {}, which is negative"
    else:
        need, fault = "positive", "a power of {}, which is not positive"
    signs = (
        []
        if need == "nonzero"
        else [shape.search(base, strictly=need == "positive", budget=budget)]
    )
    if need != "nonnegative" and not (signs and (signs[0].proved or signs[0].witness is not None)):
        # A square touches zero at a point that no search would hit, but its root changes sign.
        zeros = [_nonzero(factor, shape) for factor, _ in factors_of(_unscaled(base))]
        signs += [zero for zero in zeros if need == "nonzero" or zero.witness is not None]
        fault = fault if need == "nonzero" else fault.replace("not positive", "zero")
        preposition = "at or before"
    else:
        preposition = "at"
    for sign in signs:
        # In a box, the witness may lie on an open end, or break a condition.
        if sign.witness is not None and not shape.chart.values:
            cause = f"it holds {fault.format(restriction.base)}"
            if not restriction.base.symbols:
                raise InputError(f"the formula is undefined: {cause}; change it")
            raise InputError(
                f"h must be defined wherever every x ≥ 1, but {cause} {preposition}"
                f" {place(sign.witness, variables)}; shift the argument"
                + ", or wrap it in pos(…)"
                * (need == "nonnegative")
            )
    return all(sign.proved for sign in signs)


def _nonzero(shifted: Expr, shape: Shape) -> Sign:
    """A continuous expression vanishes if it is ≤ 0 at one point and ≥ 0 at another."""
    if 0 not in shape.signs(shifted):
        return Sign(True)
    above = shape.search(shifted, strictly=True, budget=most_cuts(shape))
    if above.witness is None:
        return above
    below = shape.search(-shifted, strictly=True, budget=most_cuts(shape))
    if below.witness is None:
        return below
    return Sign(False, tuple(map(max, above.witness, below.witness)))


def _unscaled(expression: Expr) -> Expr:
    is_multiple = (
        isinstance(expression, Sum) and not expression.offset and len(expression.terms) == 1
    )
    return expression.children[0] if is_multiple else expression


def _figure(excess: arb) -> str:
    from ergmsym.engine.certified.number import Number

    with working_precision(BASE_BITS):
        if 0 < excess < 1e-4:
            return f"1 + {Number.enclosing(excess, digits=6)}"
        return str(Number.enclosing(excess + 1, digits=6))
