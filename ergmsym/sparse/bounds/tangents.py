"""Functions that provably lie above a concave h: tangent planes, and a power at infinity."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from flint import arb

from ergmsym.engine.certified.balls import ONE, ZERO, ball_function, constant_ball, to_ball
from ergmsym.engine.expressions.nodes import Call, Expr, Product, Sum, Symbol
from ergmsym.engine.expressions.transform import derivative, postorder, powers_of, substitute
from ergmsym.variational.concave import FALLING, Concave, power_shape, shape

# log t ≤ t^ε/ε for every ε > 0.
_LOG_EXPONENT = 2.0**-8


class Tangents:
    """The tangent planes of h. At a kink, any mix of the two sides gives one."""

    def __init__(self, h: Concave) -> None:
        kinks = h.kinks
        shares = [Symbol(f"#{i}", True) for i in range(len(kinks))]
        mixes: dict[Expr, Expr] = {}
        for kink, share in zip(kinks, shares, strict=True):
            first, second = (substitute(side, mixes) for side in kink.children)
            mixes[kink] = share * first + (1 - share) * second
        smooth = substitute(h.expression, mixes)
        # A convex power is monotone only while its base, now a mix, stays positive.
        bases = [
            substitute(base, mixes)
            for node in postorder([h.expression])
            for base, _ in powers_of(node)[1]
            if base is not node and base.nonnegative and shape(base) == FALLING
        ]
        slopes = [derivative(smooth, s) for s in h.variables]
        self._plane = ball_function([smooth, *slopes, *bases], [*h.variables, *shares])
        leads = [shape(kink) * (kink.children[1] - kink.children[0]) for kink in kinks]
        self._leads = ball_function(leads, h.variables)

    def above(
        self, points: Sequence[Sequence[arb]], at: Sequence[arb], shares: Sequence[float] | None
    ) -> list[arb] | None:
        """The heights over `points` of the plane that touches h `at` a point, if it has one.

        Without `shares`, each kink takes the side that is active there.
        """
        if shares is None:
            shares = [float(lead.mid() > 0) for lead in self._leads(at)]
        height, *rest = self._plane([*at, *map(arb, shares)])
        slopes, bases = rest[: len(at)], rest[len(at) :]
        heights = [
            sum((g * (s - s0) for g, s, s0 in zip(slopes, point, at, strict=True)), height)
            for point in points
        ]
        valid = all(base >= 0 for base in bases) and all(map(arb.is_finite, heights))
        return heights if valid else None


class Power(NamedTuple):
    """`coefficient` · t^`exponent`, for t ≥ 1."""

    exponent: arb
    coefficient: arb


def power_above(node: Expr, inputs: Mapping[Symbol, Power]) -> Power:
    """A power above a rising `node`, or minus a falling one, given powers above its inputs."""
    if not node.symbols:
        return Power(ZERO, abs(constant_ball(node)))
    match node:
        case Symbol():
            return inputs[node]
        case Sum(offset, terms):
            exponent, coefficient = ZERO, abs(to_ball(offset))
            for term, weight in terms:
                power = power_above(term, inputs)
                exponent = exponent.max(power.exponent)
                coefficient += abs(to_ball(weight)) * power.coefficient
            return Power(exponent, coefficient)
        case Product() | Call("pow"):
            constant, powers = powers_of(node)
            exponent, coefficient = power_above(constant, inputs)
            if power_shape(powers) == FALLING and all(b.nonnegative for b, _ in powers):
                return Power(ZERO, ZERO)
            for base, raised in powers:
                power, to = power_above(base, inputs), constant_ball(raised)
                if to < 0:
                    return Power(ZERO, ZERO)
                exponent += power.exponent * to
                coefficient *= power.coefficient**to
            return Power(exponent, coefficient)
        case Call("log", (argument,)):
            exponent, coefficient = power_above(argument, inputs)
            height = coefficient.max(ONE).log() + exponent / _LOG_EXPONENT
            return Power(arb(_LOG_EXPONENT), height)
        case Call("min" | "max", sides):
            return min(
                (power_above(side, inputs) for side in sides), key=lambda p: [*map(float, p)]
            )
    # What is left is tanh, or minus exp.
    return Power(ZERO, ONE)
