"""Expressions in Arb's ball arithmetic.

A finite result proves that the expression is defined on the whole input and encloses it; where
it may be undefined the result is nan. Balls suit points and narrow boxes; see `intervals`.
"""

from collections.abc import Callable, Sequence
from typing import Generic

from flint import arb, ctx, fmpq

from ergmsym.engine.expressions.evaluate import Arithmetic, Value, evaluator
from ergmsym.engine.expressions.nodes import Expr, Rational, Symbol

ZERO, ONE, NAN = arb(0), arb(1), arb("nan")


def to_ball(number: Rational) -> arb:
    if number.denominator == 1:
        return arb(number.numerator)
    return arb(fmpq(number.numerator, number.denominator))


def whole_power(base: arb, exponent: int) -> arb:
    power = base**exponent
    if power.is_finite() or exponent < 0:
        return power
    # Arb has no power of a ball centred on zero.
    return arb(0, base.abs_upper() ** exponent)


def _select(switch: arb, above: arb, below: arb) -> arb:
    return above if switch > ZERO else below if switch < ZERO else above.union(below)


_FUNCTIONS: dict[str, Callable[..., arb]] = {
    "pi": arb.pi,
    "log": arb.log,
    "exp": arb.exp,
    "tanh": arb.tanh,
    "min": arb.min,
    "max": arb.max,
    "pow": lambda base, exponent: base**exponent if exponent.is_finite() else NAN,
    "select": _select,
}


class Balls(Arithmetic[arb]):
    def constant(self, number: Rational) -> arb:
        return to_ball(number)

    def power(self, exponent: Rational) -> Callable[[arb], arb]:
        if exponent == 2:
            return lambda base: base * base
        if exponent == -1:
            return lambda base: ONE / base
        if isinstance(exponent, int):
            return lambda base: whole_power(base, exponent)
        if exponent.denominator == 2:
            odd = arb(exponent.numerator)
            return arb.sqrt if exponent.numerator == 1 else lambda base: base.sqrt() ** odd
        ball = to_ball(exponent)
        return lambda base: base**ball

    def function(self, name: str) -> Callable[..., arb]:
        return _FUNCTIONS[name]


class Compiled(Generic[Value]):
    """An evaluator that follows the working precision, which its constants depend on."""

    def __init__(
        self, outputs: Sequence[Expr], inputs: Sequence[Symbol], arithmetic: Arithmetic[Value]
    ) -> None:
        self._parts = outputs, inputs, arithmetic
        self._by_precision: dict[int, Callable[[Sequence[Value]], list[Value]]] = {}

    def __call__(self, point: Sequence[Value]) -> list[Value]:
        run = self._by_precision.get(ctx.prec)
        if run is None:
            run = self._by_precision[ctx.prec] = evaluator(*self._parts)
        return run(point)


def ball_function(outputs: Sequence[Expr], inputs: Sequence[Symbol]) -> Compiled[arb]:
    return Compiled(outputs, inputs, Balls())


def constant_ball(constant: Expr) -> arb:
    return evaluator([constant], [], Balls())([])[0]
