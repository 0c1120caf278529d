"""A soft window that stands in for ν where ν is stiff, and the *bridge* that leads back to it.

Chains hardly move against a wall or a kink. A window is a tilt and a spring on the axis of the one
count that ν depends on, so given that count its graphs follow ν. Its draws are nearly normal on
the axis. Reweighted to ν, that normal law peaks at the window's *aim*, and a window that is at its
aim holds the graphs of ν.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ergmsym.sampling.chains.axis import Axis, has_axes
from ergmsym.sampling.chains.costs import cheap_chains
from ergmsym.sampling.chains.law import WALLED, Term, state
from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.chains.state import BlockModel, commonest
from ergmsym.support.arrays import Floats, logit_of

# In spreads: the places around the chains at which an aim is sought, and the spans of a bend.
_OFFSETS, _SPANS = np.linspace(-6, 6, 241), np.array([1, 3])
# ν is stiff if it bends this many times more than the spring, or holds chains below that pace.
_STIFF_BEND, _STIFF_PACE = 4, 2
# The draws of a block model that show its spread and its tilt.
_DRAWS = 16
# Each state of a bridge is this much stiffer than the last.
_TIGHTENING = 6.0


def soften(run: Run) -> None:
    """Put a run that is under ν in a window, if ν is stiff there. Refit a window that it has."""
    target = run.law.target
    if len(target.counted) > 1 or not has_axes(target):
        return
    if not run.law.axis and not (target.edges(run.chains.counts) % target.possible_edges).any():
        # The empty and the complete graph have no spread to fit, and a window would lose them.
        return
    axis = run.law.axis or Axis.of(target, *target.counted)
    window = _Window(replace(run, law=replace(run.law, axis=axis)), axis)
    needed = run.law.axis or run.selection.pace < _STIFF_PACE
    if not needed and window.bend(window.here + _OFFSETS, 1) < _STIFF_BEND:
        return
    spread, tilt = _spread_and_tilt(run, axis)
    window.move(window.here, window.tilt if run.law.axis else tilt, spread)
    if needed or window.bend([window.here, window.aim], spread) >= _STIFF_BEND:
        run.law, run.weights = window.run.law, window.run.weights
        run.selection = run.selection._replace(pace=max(run.selection.pace, _STIFF_PACE))


def steer(run: Run, rate: float) -> None:
    """Move a run's window, if it has one, by that share of the way to its aim."""
    if run.law.axis is not None:
        window = _Window(run, run.law.axis)
        step, spread = rate * (window.aim - window.here), window.spread
        window.move(window.here + step, window.tilt + step / spread**2, spread)


def bridge(run: Run) -> list[Run]:
    """Copies of a run in the states that tighten from its window to ν; none if it is under ν."""
    if run.law.axis is None:
        return []
    window, runs = _Window(run, run.law.axis), [run]
    bend = window.bend(window.aim, window.spread) / 2
    for step in range(int(math.log(np.clip(bend, 1, 1e8), _TIGHTENING)), -1, -1):
        tighter, power = (
            runs[-1].branch(runs[-1].chains.cycled(len(run.chains))),
            _TIGHTENING**-step,
        )
        tighter.weights = (1 - power) * run.weights + power * WALLED
        tighter.sweep()
        runs.append(tighter)
    return runs[1:]


@dataclass(frozen=True)
class _Window:
    """The one state of a run, read as a spring and a tilt on its law's axis."""

    run: Run
    axis: Axis

    @property
    def here(self) -> float:
        """The mean place of the chains."""
        return float(self.axis.place(self.run.chains.counts).mean())

    @property
    def spread(self) -> float:
        return float(self.run.weights[0, Term.SPRING] ** -0.5)

    @property
    def tilt(self) -> float:
        """The slope where the chains are, which is the tilt that holds them there."""
        here, (weights,) = self.here, self.run.weights
        spring = weights[Term.PLACE] - weights[Term.SPRING] * here
        return float(spring + weights[Term.COUNT] * self._counts_a_place(here))

    @property
    def aim(self) -> float:
        """The peak of ν, if the spring halves the variance of the draws."""
        places = self.here + self.spread * _OFFSETS
        logs = self._terms(places) @ (WALLED - self.run.weights[0]) - _OFFSETS**2
        logs[(places < 0) | (places > self.axis.end)] = -np.inf
        return float(places[logs.argmax()])

    def bend(self, places: ArrayLike, spread: float) -> float:
        """The sharpest bend of ν's log weight at these places, against a spring of that spread."""
        spans = spread * _SPANS
        middles = np.clip(np.asarray(places).reshape(-1, 1), spans, self.axis.end - spans)
        logs = self._terms(np.stack([middles - spans, middles, middles + spans], axis=-1)) @ WALLED
        return float((abs(logs @ [1, -2, 1]) / _SPANS**2).max())

    def move(self, centre: float, tilt: float, spread: float) -> None:
        """The tilt is in the place if it is then concave in the count, which leaves one well."""
        weights = state(Term.LABELS) + (state(Term.SPRING) + centre * state(Term.PLACE)) / spread**2
        if tilt * (self.axis.places[self.axis.spreads.argmax()] - centre) > 0:
            weights[Term.PLACE] += tilt
        else:
            weights[Term.COUNT] = tilt / self._counts_a_place(centre)
        self.run.weights = weights[None]

    def _counts_a_place(self, place: float) -> float:
        return float(self.axis.at(np.clip(place, 1, self.axis.end - 1), self.axis.spreads))

    def _terms(self, places: Floats) -> Floats:
        counts = np.zeros((*places.shape, self.run.chains.counts.shape[1]))
        counts[..., self.axis.position] = self.axis.at(places, self.axis.counts)
        return self.run.law.count_terms(counts)


def _spread_and_tilt(run: Run, axis: Axis) -> tuple[float, float]:
    """The spread of the place in the chains' block model, and the tilt of G(n,p) that gives it.

    At an optimum of mean field that tilt is the multiplier. A hub's spread can be far below 1.
    """
    target, blocks = run.law.target, run.law.blocks
    model = BlockModel(commonest(run.chains.sizes(blocks)), run.chains.densities(blocks))
    draws = model.chains(target, max(cheap_chains(target, model.density), _DRAWS), run.random)
    places = axis.place(draws.counts)
    if not np.ptp(places):
        return 1, 0
    ratios = draws.block_edges(blocks) * (logit_of(model.densities) - target.measure.logit)
    ratios = ratios.reshape(len(draws), -1).sum(axis=1) / target.edge_gain
    (variance, covariance), _ = np.cov(places, ratios)
    return min(math.sqrt(variance), 1), float(covariance / variance)
