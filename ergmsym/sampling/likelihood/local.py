"""The estimate that chains with local moves return: the maximum within the observed graph's basin.

It is found as such programs find it, from plain chains that start at the observed graph. It exists
only if they stay in that basin, at parameters that give the observed statistics as their means.
"""

from __future__ import annotations

import numpy as np

from ergmsym.sampling.chains.costs import cheap_chains
from ergmsym.sampling.chains.diagnostics import plain_rhat
from ergmsym.sampling.chains.labelling import Labelling
from ergmsym.sampling.chains.law import Law
from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.chains.state import GraphStart
from ergmsym.sampling.chains.target import Target
from ergmsym.sampling.likelihood.family import Statistics
from ergmsym.sampling.likelihood.search import Search, Summit
from ergmsym.sampling.likelihood.surface import Surface
from ergmsym.support.arrays import Floats
from ergmsym.support.errors import UnresolvedError

_RUNS, _MOST_CHAINS, _TUNING, _SWEEPS = 3, 16, 16, 64
# Chains that differ by more than this R-hat have not all stayed in one basin.
_RHAT = 1.2
# The gain in log-likelihood from a move of a tenth of a standard error.
_DIFFERENT = 0.005


class _LocalSearch(Search):
    def draw(self, theta: Floats) -> Surface:
        target, start = Target.of(self.family.measure(theta)), GraphStart(self.graph)
        number = min(cheap_chains(target, start.density), _MOST_CHAINS)
        chains = start.chains(target, number, self.random)
        run = Run.of(Law.around(target, chains, Labelling.single()), chains, self.random)
        run.tune(_TUNING)
        counts = np.empty((number, _SWEEPS, len(target.counters)))
        for sweep in range(_SWEEPS):
            run.sweep()
            counts[:, sweep] = run.chains.counts
        if any(not plain_rhat(each) <= _RHAT for each in np.moveaxis(counts, -1, 0)):
            raise UnresolvedError("the chains leave the observed graph's basin")
        flat = counts.reshape(number * _SWEEPS, -1)
        drawn = Statistics(target.edges(flat), target.x(flat) * target.measure.normalisers)
        self.surfaces.append(Surface.of_chains(self.family, self.landmarks, drawn, theta))
        return self.surfaces[-1]


def local_estimate(search: Search, summit: Summit) -> dict[str, float] | None:
    """None if there is none, or if it is the maximum over all basins too."""
    family, home = search.family, summit.surface.at_home()
    local = _LocalSearch(family, search.graph, search.landmarks, search.random, None, [home])
    try:
        found = local.maximum(summit.theta, _RUNS, tolerance=1e-6)
    except UnresolvedError:
        return None
    if found is None or not found.settled or found.runaway:
        return None
    same = found.value - found.surface.value(summit.theta) < _DIFFERENT
    if same or (found.surface is home and not home.stays_home(found.theta)):
        return None
    return family.named(found.theta)
