"""Ascent over the whole n × n matrix, by the Eldan–Gross iteration with adaptive steps."""

from collections import deque
from typing import NamedTuple

import numpy as np

from ergmsym.graphs.motifs.densities import density_gradient
from ergmsym.model.measure import Measure
from ergmsym.variational.entropy import Array, tilted_matrix
from ergmsym.variational.gain import Gain, Rounding, h_gain

# Logits beyond this stand for densities of 0 and 1.
_SATURATED = 40.0
_LOG_RANGE = 650.0
_RESIDUAL = 1e-7
_ITERATIONS = 500
_LONGEST_STEP = 2.0
_BEFORE_ROUNDING = 15
# A wider rounding lets an ascent leave its basin, and a narrower one slows it down.
_WIDTH = 0.02


class State(NamedTuple):
    """A matrix and its objective. `error` is the Eldan–Gross equation's, in logits."""

    tilts: Array
    densities: Array
    log_x: Array
    value: float
    magnitude: float
    error: Array

    @property
    def residual(self) -> float:
        return float(max(self.error.max(), -self.error.min()))

    @property
    def converged(self) -> bool:
        return self.residual <= _RESIDUAL


def state_at(measure: Measure, gain: Gain, tilts: Array) -> State:
    """The objective and its gradient: for a triangle, one matrix product and a few passes."""
    densities, entropy = tilted_matrix(measure.logit, tilts)
    np.fill_diagonal(densities, 0)
    counts, gradients = zip(
        *(density_gradient(motif, densities) for motif in measure.motifs), strict=True
    )
    log_x = np.log(np.maximum(counts, 1e-300)) - measure.log_normalisers
    (h,), (slopes,), _ = gain(slice(None), log_x[None])
    error = gradients[0]
    for gradient, count, slope in zip(gradients, counts, slopes, strict=True):
        gradient *= measure.speed * slope / max(count, 1e-300)
        if gradient is not error:
            error += gradient
    np.clip(error, *tilt_range(measure), out=error)
    error -= tilts
    np.fill_diagonal(error, 0)
    cost = entropy / (2 * measure.speed)
    value = h - cost if np.isfinite(h + slopes.sum()) else -np.inf
    return State(tilts, densities, log_x, value, abs(h) + cost + abs(slopes).sum(), error)


def tilt_range(measure: Measure) -> tuple[float, float]:
    """Under −x^γ a density counts far below e^−40, so go as low as doubles can count motifs."""
    edges = max(len(motif.edges) for motif in measure.motifs)
    depth = min(max(_LOG_RANGE / edges + measure.log_p, _SATURATED), _LOG_RANGE / 3)
    return min(-measure.logit, 0) - depth, max(-measure.logit, 0) + _SATURATED


def ascend_matrix(measure: Measure, tilts: Array) -> tuple[State, int]:
    """The end of the ascent from a symmetric matrix of tilts, and how many steps it took."""
    np.fill_diagonal(tilts, 0)
    np.clip(tilts, *tilt_range(measure), out=tilts)
    exact, kinked = h_gain(measure), measure.model.expression.kinked
    here, steps = _ascend(measure, exact, tilts, _BEFORE_ROUNDING if kinked else _ITERATIONS)
    if here.converged or here.value == -np.inf or not kinked:
        return here, steps
    # On the crest of a min, the equation holds for a mix of the slopes on its two sides.
    rounding, more = Rounding.sharp(measure, here.log_x[None])._replace(width=_WIDTH), 1
    while more:
        here, more = _ascend(measure, rounding.gain, here.tilts, _ITERATIONS - steps, enough=0.1)
        rounding, steps = rounding.recentred(here.log_x[None]), steps + more
    return here._replace(value=state_at(measure, exact, here.tilts).value), steps


def _ascend(
    measure: Measure, gain: Gain, tilts: Array, most: int, enough: float = 0.0
) -> tuple[State, int]:
    """At `most` that many steps, until the residual is a fraction `enough` of the first."""
    here = state_at(measure, gain, tilts)
    recent, rate, steps = deque([here.value], maxlen=8), 0.5, 0
    target = max(enough * here.residual, _RESIDUAL)
    while steps < most and rate > 1e-9 and here.value > -np.inf and here.residual > target:
        steps += 1
        there, rate = step(measure, gain, here, rate, min(recent))
        if there is not here:
            recent.append(there.value)
        here = there
    return here, steps


def step(
    measure: Measure, gain: Gain, here: State, rate: float, floor: float
) -> tuple[State, float]:
    """Go a fraction `rate` of the way to the equation's right side, unless that falls to `floor`.

    The next rate is Barzilai and Borwein's, in the metric of the entropy.
    """
    tilts = here.error * rate
    tilts += here.tilts
    there = state_at(measure, gain, np.clip(tilts, *tilt_range(measure), out=tilts))
    if not there.value >= floor - 1e-13 * here.magnitude:
        return here, rate / 4
    moved = there.densities - here.densities
    before, after = np.vdot(moved, here.error), np.vdot(moved, there.error)
    if before <= 0 or after >= before:
        return there, min(2 * rate, 1.0)
    return there, min(rate * before / (before - after), _LONGEST_STEP)
