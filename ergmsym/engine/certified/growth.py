"""Proved statements about an expression far from the origin, by an arithmetic of growth rates.

An *envelope* encloses a value between two terms c·t^θ·(log t)^κ, for every t from some threshold
on. Like an interval, it bounds an expression wherever that is defined. If the upper term of
f − level has c < 0, then f < level for all large t, which is how a search is confined to a box.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise, product
from typing import NamedTuple, TypeAlias

from flint import arb

from ergmsym.engine.certified.balls import ONE, ZERO, Balls, to_ball
from ergmsym.engine.certified.boxes import power_of_two
from ergmsym.engine.certified.intervals import larger
from ergmsym.engine.expressions.algebra import Call, Expr, Rational, Sum, Symbol, call
from ergmsym.engine.expressions.evaluate import Arithmetic, Instruction, Slots, evaluator
from ergmsym.engine.expressions.rationals import to_fraction
from ergmsym.engine.expressions.transform import postorder, substitute

# (θ, κ): as tuples, scales compare the way that they grow.
Scale: TypeAlias = tuple[Rational, Rational]
CONSTANT: Scale = (0, 0)
LOGARITHM: Scale = (0, 1)
LINEAR: Scale = (1, 0)


class Term(NamedTuple):
    """coefficient·t^θ·(log t)^κ, where `scale` is (θ, κ)."""

    coefficient: arb
    scale: Scale = CONSTANT


# None is no bound. An envelope is a lower bound and an upper one.
Bound: TypeAlias = Term | None
Envelope: TypeAlias = tuple[Bound, Bound]

ZERO_TERM, UNIT = Term(ZERO), Term(ONE)
# Faster decay than this power is not tracked.
_STEEPEST = arb(-1024)


def _minus(term: Bound) -> Bound:
    return term and Term(-term.coefficient, term.scale)


def _times(first: Bound, second: Bound) -> Bound:
    if first is None or second is None:
        return None
    (power, logs), (more_power, more_logs) = first.scale, second.scale
    return Term(first.coefficient * second.coefficient, (power + more_power, logs + more_logs))


def _inverse(term: Bound) -> Bound:
    if term is None or not term.coefficient > ZERO:
        return None
    return Term(ONE / term.coefficient, (-term.scale[0], -term.scale[1]))


def _negate(x: Envelope) -> Envelope:
    return _minus(x[1]), _minus(x[0])


def _is_nonnegative(x: Envelope) -> bool:
    return x[0] is not None and x[0].coefficient >= ZERO


def _eventual_size(term: Bound) -> tuple[float | Rational, ...]:
    """A key that orders upper bounds by their size for large t. It steers, and proves nothing."""
    if term is None or not term.coefficient.is_finite():
        return (math.inf,)
    sign = (term.coefficient.mid() > ZERO) - (term.coefficient.mid() < ZERO)
    return sign, sign * term.scale[0], sign * term.scale[1], float(term.coefficient)


class Envelopes(Arithmetic[Envelope]):
    """Bounds that hold whenever log t ≥ `log_threshold`, which is at least 1."""

    def __init__(self, log_threshold: arb) -> None:
        self._log_threshold = log_threshold

    def multiple_above(self, term: Bound, scale: Scale) -> arb | None:
        """A C for which term ≤ C·scale, if there is one."""
        if term is None:
            return None
        coefficient = term.coefficient
        if term.scale == scale or coefficient.is_zero():
            return coefficient
        ratio = self._greatest_ratio
        if term.scale > scale:
            return coefficient / ratio(scale, term.scale) if coefficient < ZERO else None
        return ZERO if coefficient < ZERO else coefficient.upper() * ratio(term.scale, scale)

    def _greatest_ratio(self, smaller: Scale, larger: Scale) -> arb:
        """The greatest value of smaller/larger past the threshold."""
        decay, logs = to_ball(larger[0] - smaller[0]), to_ball(smaller[1] - larger[1])
        log_t = self._log_threshold
        if logs > ZERO:
            log_t = log_t.max(logs / decay)
        return (-decay * log_t).exp() * log_t**logs

    def _sum_above(self, terms: Iterable[Bound]) -> Bound:
        """An upper bound on a sum: each term is bounded by a multiple of the leading scale."""
        totals: dict[Scale, arb] = {}
        for term in terms:
            if term is None or not term.coefficient.is_finite():
                return None
            totals[term.scale] = totals.get(term.scale, ZERO) + term.coefficient
        present = [Term(total, scale) for scale, total in totals.items() if not total.is_zero()]
        leading = max((term.scale for term in present), default=CONSTANT)
        shares = [self.multiple_above(term, leading) for term in present]
        return Term(sum((share for share in shares if share is not None), ZERO), leading)

    def _max_above(self, first: Bound, second: Bound) -> Bound:
        if first is None or second is None:
            return None
        scale = max(first, second, key=_eventual_size).scale
        for common in (scale, max(first.scale, second.scale)):
            one, other = self.multiple_above(first, common), self.multiple_above(second, common)
            if one is not None and other is not None:
                return Term(larger(one, other), common)
        return None

    def _max(self, x: Envelope, y: Envelope) -> Envelope:
        lower = min(x[0], y[0], key=lambda term: _eventual_size(_minus(term)))
        return lower, self._max_above(x[1], y[1])

    def _min(self, x: Envelope, y: Envelope) -> Envelope:
        return _negate(self._max(_negate(x), _negate(y)))

    def _hull(self, x: Envelope, y: Envelope) -> Envelope:
        return self._min(x, y)[0], self._max(x, y)[1]

    def _select(self, switch: Envelope, above: Envelope, below: Envelope) -> Envelope:
        if switch[0] and switch[0].coefficient > ZERO:
            return above
        return below if switch[1] and switch[1].coefficient < ZERO else self._hull(above, below)

    def multiply(self, x: Envelope, y: Envelope) -> Envelope:
        if _is_nonnegative(x) and _is_nonnegative(y):
            return _times(x[0], y[0]), _times(x[1], y[1])
        for first, second in ((x, y), (y, x)):
            if not _is_nonnegative(first) and _is_nonnegative(_negate(first)):
                return _negate(self.multiply(_negate(first), second))
        corners = [(corner, corner) for corner in (_times(p, q) for p in x for q in y)]
        return self._hull(self._hull(*corners[:2]), self._hull(*corners[2:]))

    def constant(self, number: Rational) -> Envelope:
        term = Term(to_ball(number))
        return term, term

    def sum(self, offset: Rational, terms: Slots) -> Instruction[Envelope]:
        start = Term(to_ball(offset))
        weighted = [(slot, Term(to_ball(weight)), weight > 0) for slot, weight in terms]

        def step(values: list[Envelope]) -> Envelope:
            above = [_times(weight, values[slot][rising]) for slot, weight, rising in weighted]
            below = [_times(weight, values[slot][not rising]) for slot, weight, rising in weighted]
            lower = _minus(self._sum_above(map(_minus, [start, *below])))
            return lower, self._sum_above([start, *above])

        return step

    def power(self, exponent: Rational) -> Callable[[Envelope], Envelope]:
        if exponent < 0:
            positive = self.power(-exponent)
            return lambda x: self._reciprocal(positive(x))
        power = Balls().power(exponent)

        def raised(term: Bound) -> Bound:
            return term and Term(
                power(term.coefficient), (term.scale[0] * exponent, term.scale[1] * exponent)
            )

        def of_positive_part(x: Envelope) -> Envelope:
            low, high = x
            lower = raised(low) if low and low.coefficient > ZERO else ZERO_TERM
            if high is None or high.coefficient > ZERO:
                return lower, raised(high)
            if high.coefficient <= ZERO:
                return lower, ZERO_TERM
            return lower, raised(Term(high.coefficient.upper(), high.scale))

        if exponent.denominator > 1:
            return of_positive_part
        if exponent % 2 == 0:
            return lambda x: of_positive_part(x if _is_nonnegative(x) else self._max(x, _negate(x)))
        return lambda x: (raised(x[0]), raised(x[1]))

    def _reciprocal(self, x: Envelope) -> Envelope:
        if _is_nonnegative(x):
            return _inverse(x[1]) or ZERO_TERM, _inverse(x[0])
        return (
            _negate(self._reciprocal(_negate(x))) if _is_nonnegative(_negate(x)) else (None, None)
        )

    def _log_above(self, term: Bound) -> Bound:
        if term is None or not term.coefficient > ZERO:
            return None
        power, logs = map(to_ball, term.scale)
        # log log t lies between its value at the threshold and 16·(log t)^(1/16).
        log_log = Term(logs * self._log_threshold.log())
        if logs > ZERO:
            log_log = Term(16 * logs, (0, Fraction(1, 16)))
        return self._sum_above([Term(term.coefficient.log()), Term(power, LOGARITHM), log_log])

    def _log(self, x: Envelope) -> Envelope:
        return _minus(self._log_above(_inverse(x[0]))), self._log_above(x[1])

    def _exp_above(self, term: Bound) -> Bound:
        if term is None:
            return None
        if term.scale < LOGARITHM and (most := self.multiple_above(term, CONSTANT)) is not None:
            return Term((most if not most < _STEEPEST else _STEEPEST).exp())
        power = self.multiple_above(term, LOGARITHM)
        if power is None or not power < -_STEEPEST:
            return None
        power = _STEEPEST if power < _STEEPEST else (power * 2**64).upper().ceil() / 2**64
        return Term(ONE, (to_fraction(power.upper()), 0))

    def _exp(self, x: Envelope) -> Envelope:
        return _inverse(self._exp_above(_minus(x[0]))) or ZERO_TERM, self._exp_above(x[1])

    def _tanh_above(self, term: Bound) -> Bound:
        most = self.multiple_above(term, CONSTANT)
        return Term(most.tanh()) if most is not None and most.tanh() < ONE else UNIT

    def function(self, name: str) -> Callable[..., Envelope]:
        functions: dict[str, Callable[..., Envelope]] = {
            "pi": lambda: (Term(arb.pi()), Term(arb.pi())),
            "log": self._log,
            "exp": self._exp,
            "tanh": lambda x: (_minus(self._tanh_above(_minus(x[0]))), self._tanh_above(x[1])),
            "min": self._min,
            "max": self._max,
            "pow": lambda base, exponent: self._exp(self.multiply(exponent, self._log(base))),
            "select": self._select,
        }
        return functions[name]


# No radius past 2 to this power is tried.
FARTHEST = 2**32
_FINEST_CONES = 16
_LEVEL = Symbol("(level)", False)


def like(power: Rational, coefficient: arb = ONE) -> Envelope:
    """A variable that equals coefficient·t^power."""
    term = Term(coefficient, (power, 0))
    return term, term


def envelope(
    expression: Expr, inputs: Mapping[Symbol, Envelope], beyond: int = FARTHEST
) -> Envelope:
    """Bounds on the expression for all t ≥ 2^beyond, where beyond ≥ 2."""
    bound = evaluator([without_softplus(expression)], list(inputs), _past(beyond))
    return bound(list(inputs.values()))[0]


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
    # With one slice, a single cone reaches from 0 to t; with more, the first ends at 1.
    powers = [Fraction(k, slices) for k in range(slices + 1)] if slices > 1 else [Fraction(1)]
    ends = [ZERO_TERM, *(Term(ONE, (power, 0)) for power in powers)]
    for largest in range(dimension):
        for others in product(pairwise(ends), repeat=dimension - 1):
            yield [*others[:largest], like(1), *others[largest:]]
