"""The search for a maximum of the likelihood, which draws only where earlier draws do not reach.

Each round climbs the surface of one run, as far as its effective sample size allows. A maximum
counts only if it lies well within that reach, in every basin that bears on it. Otherwise the next
run is made where an extrapolation puts the maximum, at a distance that doubles while it gains.
"""

from __future__ import annotations

import math
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ergmsym.graphs.graph import Graph
from ergmsym.sampling.chains.diagnostics import Estimate
from ergmsym.sampling.likelihood.ascent import Point, ascend, covariance
from ergmsym.sampling.likelihood.existence import runaway
from ergmsym.sampling.likelihood.family import Family, Statistics
from ergmsym.sampling.likelihood.surface import Extrapolation, Surface
from ergmsym.sampling.windows.weighing import weigh
from ergmsym.support.arrays import Floats

# The draws of a first run, and the most that a run is asked for.
_EFFORT, _MOST_EFFORT = 1_200, 64_000
# The first extrapolation goes about this many standard errors.
_FIRST_REACH = 8.0
# A supremum at infinity is believed from draws that were made within this of it, in log-likelihood.
_NEAR_SUPREMUM = 0.2


class Summit(NamedTuple):
    """The end of a search. It is `settled` if the surface can be trusted there.

    `runaway` says why it is no maximum, if it is not.
    """

    surface: Surface
    theta: Floats
    value: float
    settled: bool
    runaway: str | None = None

    @property
    def log_likelihood(self) -> Estimate:
        nothing = np.zeros((len(self.surface.basin), 0))
        return Estimate(self.value, self.surface.monte_carlo_errors(self.theta, nothing)[0])


@dataclass(eq=False)
class Search:
    """`surfaces` holds the census, or the runs so far."""

    family: Family
    graph: Graph
    landmarks: Statistics
    random: np.random.Generator
    executor: Executor | None
    surfaces: list[Surface] = field(default_factory=list)
    effort: int = _EFFORT

    @property
    def runs(self) -> int:
        return sum(each.draws is not None for each in self.surfaces)

    def draw(self, theta: Floats) -> Surface:
        seed = int(self.random.integers(2**32))
        run = weigh(
            self.family.measure(theta),
            seed=seed,
            effort=self.effort,
            executor=self.executor,
            focus=self.graph,
        )
        self.surfaces.append(Surface.of_run(self.family, self.landmarks, run, theta))
        return self.surfaces[-1]

    def covering(self, theta: Floats) -> Surface | None:
        """The latest surface that can be trusted at θ."""
        return next((each for each in reversed(self.surfaces) if each.covers(theta)), None)

    def maximum(
        self,
        start: Floats,
        runs: int,
        *,
        tolerance: float = 1e-12,
    ) -> Summit | None:
        """The maximum, with up to that many new `runs`.

        The result is None if there is no value at the start.
        """
        last, reach = len(self.surfaces) + runs, _FIRST_REACH
        theta, best = start, None
        surface = self.covering(theta)
        if self.surfaces and self.surfaces[-1].log_terms(theta) is None:
            return None
        while surface is not None or len(self.surfaces) < last:
            surface = surface or self.draw(theta)
            path = ascend(surface, theta, None, tolerance)
            summit = Summit(surface, *path[-1], settled=False)
            if math.isfinite(summit.value) and surface.covers(summit.theta):
                reason = runaway(surface, summit.theta)
                if reason is None or _drawn_near(summit):
                    return summit._replace(settled=True, runaway=reason)
                theta = first_near(path)
            else:
                gained = best is None or summit.value > best.value or not surface.absolute
                reach *= 1 if best is None else 2 if gained else 1 / 4
                best = summit if gained or best is None else best
                if not math.isfinite(best.value):
                    return None
                guess = Extrapolation(best.surface, best.theta, reach)
                theta = first_near(ascend(guess, best.theta, None, 1e-3))
            surface = None
        return best

    def sharpened(self, summit: Summit, share: float, runs: int) -> Summit:
        """Draw more at a maximum, until the Monte Carlo errors are that share of the others."""
        for _ in range(runs):
            if not summit.settled or summit.runaway or summit.surface.draws is None:
                break
            errors = standard_errors(summit)
            excess = max((errors.monte_carlo / errors.statistical).max() / share, 0)
            if excess <= 1 and summit.surface.converged:
                break
            # Draws that were made some way off are worth less than those that come next.
            loss = summit.surface.ess(summit.theta) / summit.surface.ess(
                summit.surface.draws.anchor
            )
            needed = self.effort * min(max(1.3 * excess**2 * min(loss, 1), 1), 8)
            self.effort = min(round(needed), _MOST_EFFORT)
            self.draw(summit.theta)
            summit = self.maximum(summit.theta, runs) or summit._replace(settled=False)
        return summit


class Errors(NamedTuple):
    """The errors of θ, from the Fisher information and from the draws."""

    statistical: Floats
    monte_carlo: Floats


def standard_errors(summit: Summit) -> Errors:
    """An error in the mean scores moves the maximum by the inverse information times that error."""
    surface, theta = summit.surface, summit.theta
    inverse = covariance(surface.scoring(theta)[1])
    _, moves = surface.monte_carlo_errors(theta, surface.excess_scores(theta) @ inverse)
    return Errors(np.sqrt(np.diag(inverse)), moves)


def _drawn_near(summit: Summit) -> bool:
    """Whether the draws could have shown graphs that would have stopped the ascent."""
    draws = summit.surface.draws
    return draws is None or summit.value - summit.surface.value(draws.anchor) < _NEAR_SUPREMUM


def first_near(path: list[Point]) -> Floats:
    """The first point that is about as high as the last, which may be much farther out."""
    return next(theta for theta, value in path if value >= path[-1].value - _NEAR_SUPREMUM / 20)
