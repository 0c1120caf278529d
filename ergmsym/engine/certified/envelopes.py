"""Expressions in an arithmetic of growth rates.

A value is enclosed between two terms c·t^θ·(log t)^κ, for every t from some threshold on.
Like intervals, envelopes bound an expression wherever it is defined.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from flint import arb

from ergmsym.engine.certified.balls import ONE, ZERO, Balls, to_ball
from ergmsym.engine.certified.rationals import to_fraction
from ergmsym.engine.expressions.evaluate import Arithmetic, Slots, Step
from ergmsym.engine.expressions.nodes import Rational

# (θ, κ): as tuples, scales compare the way that they grow.
Scale: TypeAlias = tuple[Rational, Rational]
CONSTANT: Scale = (0, 0)
LOGARITHM: Scale = (0, 1)
LINEAR: Scale = (1, 0)


class Term(NamedTuple):
    coefficient: arb
    scale: Scale = CONSTANT


# None is no bound.
Bound: TypeAlias = Term | None
Envelope: TypeAlias = tuple[Bound, Bound]

NOTHING, UNIT = Term(ZERO), Term(ONE)
# Faster decay than this power is not tracked.
_STEEPEST = arb(-1024)


def _minus(term: Bound) -> Bound:
    return term and Term(-term.coefficient, term.scale)


def _times(first: Bound, second: Bound) -> Bound:
    if first is None or second is None:
        return None
    scale = first.scale[0] + second.scale[0], first.scale[1] + second.scale[1]
    return Term(first.coefficient * second.coefficient, scale)


def _inverse(term: Bound) -> Bound:
    if term is None or not term.coefficient > ZERO:
        return None
    return Term(ONE / term.coefficient, (-term.scale[0], -term.scale[1]))


def _negate(x: Envelope) -> Envelope:
    return _minus(x[1]), _minus(x[0])


def _is_nonnegative(x: Envelope) -> bool:
    return x[0] is not None and x[0].coefficient >= ZERO


def _eventual_size(term: Bound) -> tuple[float | Rational, ...]:
    """Orders upper bounds by their size for large t; any choice between two would be valid."""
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
        if term.scale > scale:
            return coefficient / self._peak(scale, term.scale) if coefficient < ZERO else None
        return ZERO if coefficient < ZERO else coefficient.upper() * self._peak(term.scale, scale)

    def _peak(self, smaller: Scale, larger: Scale) -> arb:
        """The greatest ratio of two scales past the threshold."""
        decay, logs = to_ball(larger[0] - smaller[0]), to_ball(smaller[1] - larger[1])
        log_t = self._log_threshold
        if logs > ZERO:
            log_t = log_t.max(logs / decay)
        return (-decay * log_t).exp() * log_t**logs

    def _sum_above(self, terms: Iterable[Bound]) -> Bound:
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
                return Term(
                    one if one >= other else other if other >= one else one.max(other), common
                )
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

    def sum(self, offset: Rational, terms: Slots) -> Step[Envelope]:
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
            lower = raised(low) if low and low.coefficient > ZERO else NOTHING
            if high is None or high.coefficient > ZERO:
                return lower, raised(high)
            if high.coefficient <= ZERO:
                return lower, NOTHING
            return lower, raised(Term(high.coefficient.upper(), high.scale))

        if exponent.denominator > 1:
            return of_positive_part
        if exponent % 2 == 0:
            return lambda x: of_positive_part(x if _is_nonnegative(x) else self._max(x, _negate(x)))
        return lambda x: (raised(x[0]), raised(x[1]))

    def _reciprocal(self, x: Envelope) -> Envelope:
        if _is_nonnegative(x):
            return _inverse(x[1]) or NOTHING, _inverse(x[0])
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
        return _inverse(self._exp_above(_minus(x[0]))) or NOTHING, self._exp_above(x[1])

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
