"""A formula: an expression, with the conditions under which it was defined as written."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ergmsym.engine.expressions import algebra
from ergmsym.engine.expressions.moduli import with_moduli
from ergmsym.engine.expressions.nodes import Constant, Expr, Product, Rational, Sum, Symbol
from ergmsym.engine.expressions.transform import postorder, substitute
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
                algebra.NUMBER_DIGITS.check(int(algebra.digits_in(number)))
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
