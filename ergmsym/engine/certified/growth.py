"""Proved statements about an expression far from the origin."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise, product

from flint import arb

from ergmsym.engine.certified.balls import ONE, ZERO
from ergmsym.engine.certified.boxes import power_of_two
from ergmsym.engine.certified.envelopes import CONSTANT, NOTHING, Envelope, Envelopes, Term
from ergmsym.engine.expressions.algebra import call
from ergmsym.engine.expressions.evaluate import evaluator
from ergmsym.engine.expressions.nodes import Call, Expr, Rational, Sum, Symbol
from ergmsym.engine.expressions.transform import postorder, substitute

# No radius past 2 to this power is tried.
FARTHEST = 2**32
_FINEST_CONES = 16


def like(power: Rational, coefficient: arb = ONE) -> Envelope:
    """A variable that equals coefficient·t^power."""
    term = Term(coefficient, (power, 0))
    return term, term


def envelope(
    expression: Expr, inputs: Mapping[Symbol, Envelope], beyond: int = FARTHEST
) -> Envelope:
    """Bounds on the expression for all t ≥ 2^beyond, where beyond ≥ 2."""
    return evaluator([without_softplus(expression)], list(inputs), _past(beyond))(
        list(inputs.values())
    )[0]


def diverges(expression: Expr, inputs: Mapping[Symbol, Envelope]) -> bool:
    """True only if the expression is proved to tend to +∞."""
    lower, _ = envelope(expression, inputs)
    return lower is not None and lower.coefficient > ZERO and lower.scale > CONSTANT


def stays_below(
    expression: Expr,
    variables: Sequence[Symbol],
    level: arb,
    beyond: int,
    parameters: Mapping[Symbol, Envelope] | None = None,
) -> bool:
    """True only if expression < level wherever the largest variable is at least 2^beyond."""
    fixed = {**(parameters or {}), _LEVEL: like(0, level)}
    bound = evaluator([without_softplus(expression) - _LEVEL], [*variables, *fixed], _past(beyond))

    def below(cone: Sequence[Envelope]) -> bool:
        _, upper = bound([*cone, *fixed.values()])[0]
        return upper is not None and upper.coefficient < ZERO

    return any(
        all(map(below, _cones(len(variables), slices)))
        for slices in ((1, _FINEST_CONES) if len(variables) == 2 else (1,))
    )


_LEVEL = Symbol("(level)", False)


def escape_radius(holds_beyond: Callable[[int], bool]) -> arb | None:
    """A small 2^k at which `holds_beyond(k)` is true, if there is one."""
    failed, beyond = 0, 8
    while not holds_beyond(beyond):
        if beyond == FARTHEST:
            return None
        failed, beyond = beyond, min(4 * beyond if beyond < 2**12 else 2**7 * beyond, FARTHEST)
    # Each octave beyond a slowly falling peak would cost the search a box.
    while beyond - failed > 32:
        middle = (failed + beyond) // 2
        failed, beyond = (failed, middle) if holds_beyond(middle) else (middle, beyond)
    return power_of_two(beyond)


@lru_cache(maxsize=64)
def without_softplus(expression: Expr) -> Expr:
    """Envelopes cannot bound exp(u), so the softplus log(c + w·exp(u)) is written without it."""
    rewritten: dict[Expr, Expr] = {}
    for node in postorder([expression]):
        match node:
            case Call("log", (Sum(offset, ((Call("exp", (power,)), weight),)),)):
                above, below = call("max", power, 0), call("min", power, 0)
                rest = offset * call("exp", -above) + weight * call("exp", below)
                rewritten[node] = above + call("log", rest)
    return substitute(expression, rewritten) if rewritten else expression


def _past(beyond: int) -> Envelopes:
    return Envelopes((beyond * arb.const_log2()).lower())


def _cones(dimension: int, slices: int) -> Iterator[list[Envelope]]:
    """Cover the far orthant: one variable is t, and each other lies between two powers of t."""
    ends = [NOTHING, *(Term(ONE, (Fraction(k, slices), 0)) for k in range(slices == 1, slices + 1))]
    for largest in range(dimension):
        for others in product(pairwise(ends), repeat=dimension - 1):
            yield [*others[:largest], like(1), *others[largest:]]
