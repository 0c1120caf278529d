"""A first guess at the law of one count under G(n,p), from the simplest ways of reaching it.

Those are another uniform density, scattered copies, and a planted block: a clique for a regular
motif and else a hub, which is what costs least as p → 0. The guess places windows and starts them;
no estimate uses it.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import kl_div, rel_entr

from ergmsym.sampling.chains.axis import Axis
from ergmsym.sampling.chains.state import BlockModel
from ergmsym.sampling.chains.target import Target
from ergmsym.support.arrays import Floats

_SIZES = 48
# The fall in log weight at the end of a peak, and the farthest that it is sought.
_FALL, _WIDEST_PEAK = 12, 16


@dataclass(frozen=True, eq=False)
class Guide:
    """Planted `models` of growing size, with their `places` on the axis and their `costs`."""

    target: Target
    axis: Axis
    models: list[BlockModel]
    places: Floats
    costs: Floats

    @classmethod
    def of(cls, target: Target, axis: Axis) -> Guide:
        n, p, k = target.n, target.measure.p, target.uniformity
        hub = not target.counters[axis.position].motif.regular
        sizes = np.unique(np.rint(n * np.linspace(0, 1, _SIZES) ** 1.5)).astype(int).tolist()
        models = [BlockModel.planted(n, p, size, k, hub=hub) for size in sizes]
        counts = np.array([typical_counts(target, each) for each in models])
        # The draws share their random numbers, and so most of their noise.
        origin = axis.place_of_density(p)
        counts[:, axis.position] += axis.at(origin, axis.counts) - counts[0, axis.position]
        forced = target.possible_edges * (np.array([each.density for each in models]) - p) / (1 - p)
        choices = np.array([math.log(math.comb(n, size)) for size in sizes])
        costs = np.maximum(-forced * math.log(p) - choices, 0)
        return cls(target, axis, models, axis.place(counts), costs)

    def cost(self, places: Floats) -> Floats:
        """About −log P that the count lies at each place."""
        q, p = self.axis.at(places, self.axis.densities), self.target.measure.p
        uniform = uniform_cost(self.target, q)
        planted = np.interp(places, self.places, self.costs, left=np.inf)
        # A Poisson count of mean μ has the place 2√μ.
        scattered = kl_div(places.clip(0) ** 2, self.axis.place_of_density(p) ** 2 + 1e-300) / 4
        return np.asarray(np.min([uniform, planted, scattered], axis=0))

    def end_of_peak(self, place: float) -> float:
        """Where the weight of ν has died away, above a place. ν must depend on this count alone."""
        places = np.linspace(place, min(place + _WIDEST_PEAK, self.axis.end))
        counts = np.zeros((len(places), len(self.target.counters)))
        counts[:, self.axis.position] = self.axis.at(places, self.axis.counts)
        logs = self.target.log_weight(counts) - self.cost(places)
        return float(places[np.cumprod(logs > logs[0] - _FALL).sum().clip(1) - 1])

    def starts(self, place: float) -> tuple[BlockModel, BlockModel]:
        """Two models whose graphs lie near a place: a uniform one, and a planted one, if any."""
        q = float(self.axis.at(place, self.axis.densities))
        uniform = BlockModel.constant(self.target.n, q, self.target.uniformity)
        size = min(int(self.places.searchsorted(place)), len(self.models) - 1)
        return uniform, self.models[size] if size else uniform


@lru_cache(maxsize=8)
def guide(target: Target, axis: Axis) -> Guide:
    return Guide.of(target, axis)


def uniform_cost(target: Target, q: Floats) -> Floats:
    """The relative entropy of each G(n,q) against G(n,p)."""
    p = target.measure.p
    return np.asarray(target.possible_edges * (rel_entr(q, p) + rel_entr(1 - q, 1 - p)))


def typical_counts(target: Target, model: BlockModel) -> Floats:
    """About the counts of a block model's graphs. One draw is enough to say."""
    return np.asarray(model.chains(target, 1, np.random.default_rng(0)).counts[0])
