"""Expressions as sympy objects, in symbols that carry no assumptions."""

from collections.abc import Callable
from typing import Any

import sympy

from ergmsym.engine.expressions.algebra import Expr, Rational
from ergmsym.engine.expressions.evaluate import Arithmetic, Instruction, Slots, evaluator

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "pi": lambda: sympy.pi,
    "log": sympy.log,
    "exp": sympy.exp,
    "tanh": sympy.tanh,
    "min": sympy.Min,
    "max": sympy.Max,
    "pow": sympy.Pow,
    "select": lambda switch, above, below: sympy.Piecewise((above, switch > 0), (below, True)),
}


class Sympy(Arithmetic[Any]):
    def constant(self, number: Rational) -> Any:
        return sympy.Rational(number.numerator, number.denominator)

    def sum(self, offset: Rational, terms: Slots) -> Instruction[Any]:
        # Adding one term at a time would sort the whole sum again for each.
        start = self.constant(offset)
        weighted = [(slot, self.constant(weight)) for slot, weight in terms]
        return lambda values: sympy.Add(start, *(w * values[slot] for slot, w in weighted))

    def power(self, exponent: Rational) -> Callable[[Any], Any]:
        return lambda base: base ** self.constant(exponent)

    def function(self, name: str) -> Callable[..., Any]:
        return _FUNCTIONS[name]


def to_sympy(expression: Expr) -> sympy.Expr:
    symbols = list(expression.symbols)
    return evaluator([expression], symbols, Sympy())([sympy.Symbol(s.name) for s in symbols])[0]
