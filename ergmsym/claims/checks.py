"""Readings, and the checks that compare two of them. Every tolerance carries its reason."""

import math
import sys
from typing import Any, NamedTuple

import mpmath
import numpy as np
from numpy.typing import ArrayLike

from ergmsym.claims.evidence import Basis, Check, Reading, Relation, Value
from ergmsym.engine.certified.number import Number
from ergmsym.sampling.chains.diagnostics import Estimate

# A normal error is further out less than once in a million trials.
STANDARD_ERRORS = 5
# More operations than h and the cost take, on numbers such as x that are at least of order 1.
OBJECTIVE_TERMS = 100


class Allowance(NamedTuple):
    amount: Value
    reason: str


def theorem(value: Any) -> Reading:
    return Reading(_plain(value), Basis.THEOREM)


def proved(value: Any) -> Reading:
    return Reading(_plain(value), Basis.PROVED)


def estimated(value: Any) -> Reading:
    return Reading(_plain(value), Basis.ESTIMATED)


def observed(word: str) -> Reading:
    """A word, such as a phase, that was read off random draws."""
    return Reading(str(word), Basis.SAMPLED)


def sampled(estimate: Estimate | None, *, per: float = 1.0) -> Reading:
    """An estimate of the sampler's, in units of `per`."""
    assert estimate is not None
    return Reading(estimate.mean / per, Basis.SAMPLED, estimate.stderr / per)


def averaged(draws: ArrayLike) -> Reading:
    """The mean of independent draws."""
    values = np.asarray(draws, dtype=float)
    return sampled(Estimate(float(values.mean()), float(values.std(ddof=1) / values.size**0.5)))


def digits(size: Value) -> Allowance:
    return Allowance(1e-14 * abs(size), "the last of 15 proved digits")


def enclosure(number: Number) -> Allowance:
    """A proved reading is the middle of its enclosure, which may be wide."""
    half_width = 0 if number.sharp else (number.upper - number.lower) / 2
    return Allowance(half_width, "half the width of the enclosure")


def rounding(size: float, terms: float) -> Allowance:
    """The most that a sum of that many floats can lose."""
    return Allowance(terms * sys.float_info.epsilon * abs(size), "rounding in a sum of floats")


def converged(size: float) -> Allowance:
    """A local optimiser in floats stops when its value is steady to 12 digits or more."""
    return Allowance(1e-9 * abs(size), "the optimiser's accuracy, 9 digits")


def check(
    quantity: str,
    predicted: Reading,
    measured: Reading,
    *allowances: Allowance,
    relation: Relation = "=",
) -> Check:
    """The tolerance is the sum of the `allowances` and of the readings' statistical error."""
    if (noise := math.hypot(predicted.stderr, measured.stderr)) != 0:
        statistical = Allowance(STANDARD_ERRORS * noise, f"{STANDARD_ERRORS} standard errors")
        allowances = (*allowances, statistical)
    allowances = tuple(allowance for allowance in allowances if allowance.amount != 0)
    return Check(
        quantity=quantity,
        predicted=predicted.value,
        predicted_by=predicted.basis,
        measured=measured.value,
        measured_by=measured.basis,
        relation=relation,
        tolerance=_plain(sum(allowance.amount for allowance in allowances)),
        reason="; plus ".join(allowance.reason for allowance in allowances) or "none is needed",
    )


def _plain(value: Any) -> Value:
    """A word or a float; a number that no float can hold stays in mpmath."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Number):
        value = (value.lower + value.upper) / 2
    if isinstance(value, mpmath.mpf) and value and not 1e-300 < abs(value) < 1e300:
        # With the bits of a float and no more, it is the same after pickling.
        return mpmath.mpf(value, prec=53)
    return float(value)
