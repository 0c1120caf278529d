"""The log-likelihood at every θ, from one list of graphs that stands for them all.

Each graph in the list stands for a number of labelled graphs: exactly in the census, and by
importance weights in a run of the sampler. Then Z(θ) = Σ number·exp(w_θ) (Geyer and Thompson,
JRSS B 54, 1992). Draws serve only near the θ that they were made for, and the effective sample
size says how near.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ergmsym.sampling.census import census_table
from ergmsym.sampling.likelihood.family import Family, Statistics, distinct_rows
from ergmsym.sampling.windows.basins import valleys
from ergmsym.sampling.windows.reweighting import Reweighting
from ergmsym.support.arrays import Floats, Indices

# The fewest effective draws on which a value is given at all, and the most weight on their rim.
LEAST_ESS, _ON_RIM = 12, 0.1
# A basin is ignored if it adds less than this share to the variance of every score.
_NEGLIGIBLE = 1e-3
# The most that an extrapolation moves a parameter of a curved family, as a share of 1 + |θ|.
_LONGEST_LEAP = 0.7
# Basins that no run has seen are numbered below this.
_UNSEEN = -10


class Draws(NamedTuple):
    """The run behind a list of graphs, and the θ that it was made for.

    Draws with equal statistics are one graph of the list: `graph` says which, for each draw, and
    `repeats` is the effective number of draws behind each graph. The graphs on the `rim` lie past
    the last window.
    """

    source: Reweighting | None
    anchor: Floats
    graph: Indices
    repeats: Floats
    rim: Indices


@dataclass(frozen=True, eq=False)
class Surface:
    """`landmarks` are the observed, the empty and the complete graph. The census has no `draws`."""

    family: Family
    landmarks: Statistics
    graphs: Statistics
    log_numbers: Floats
    basin: Indices
    draws: Draws | None

    @classmethod
    def of_census(cls, family: Family, landmarks: Statistics) -> Surface:
        copies, edges, densities = census_table(family.model.motifs, family.n)
        first, graph = distinct_rows(np.column_stack([edges, densities]))
        graphs, logs = (
            Statistics(edges.astype(float), densities),
            np.log(np.bincount(graph, copies)),
        )
        return cls(family, landmarks, graphs.rows(first), logs, np.zeros_like(first), None)

    @classmethod
    def of_run(
        cls, family: Family, landmarks: Statistics, run: Reweighting, theta: Floats
    ) -> Surface:
        measure = run.target.measure
        every = Statistics(run.edges, run.x * measure.normalisers)
        logs = run.log_base - measure.logit * run.edges - math.comb(family.n, 2) * measure.log_not_p
        first, graph = distinct_rows(np.column_stack([*every, run.basin]))
        totals = np.full(len(first), -np.inf)
        np.logaddexp.at(totals, graph, logs)
        shares = np.exp(logs - np.maximum(totals, -1e300)[graph])
        repeats = 1 / np.maximum(np.bincount(graph, shares**2), 1e-9)
        rim = np.unique(graph[np.concatenate([each.rim for each in run.surveys])])
        # The empty or the complete graph, if no draw is near it, marks the way to a cliff.
        observed, _, pairs = landmarks.edges
        far = [run.edges.min() > 0.1 * observed, pairs - run.edges.max() > 0.1 * (pairs - observed)]
        unseen = 1 + np.flatnonzero(far)
        return cls(
            family,
            landmarks,
            landmarks.rows(unseen).after(every.rows(first)),
            np.append(totals, 0.0 * unseen),
            np.append(run.basin[first], _UNSEEN - unseen),
            Draws(run, theta, graph, np.append(repeats, np.ones(len(unseen))), rim),
        )

    @classmethod
    def of_chains(
        cls, family: Family, landmarks: Statistics, drawn: Statistics, theta: Floats
    ) -> Surface:
        """From plain draws at θ, which give the log-likelihood up to a constant."""
        every = np.arange(len(drawn.edges))
        draws = Draws(None, theta, every, np.ones(len(every)), rim=every[:0])
        return cls(family, landmarks, drawn, -family.log_weights(theta, drawn), 0 * every, draws)

    @property
    def linear(self) -> bool:
        return self.family.linear

    @cached_property
    def _all(self) -> Statistics:
        return self.graphs.after(self.landmarks)

    def log_terms(self, theta: Floats) -> Floats | None:
        """The logarithms of the terms of Z(θ)/exp(w_θ(observed)); None if θ gives no likelihood."""
        if (excess := self.family.excess_log_weights(theta, self._all)) is None:
            return None
        terms: Floats = self.log_numbers + excess[2:]
        return terms if terms.max() > -np.inf else None

    def value(self, theta: Floats) -> float:
        if (terms := self.log_terms(theta)) is None:
            return -np.inf
        return -normalised(terms)[1] if self._reaches(terms, margin=1) else -np.inf

    @property
    def absolute(self) -> bool:
        """Whether its values can be compared with another surface's."""
        return self.draws is None or self.draws.source is not None

    @property
    def converged(self) -> bool:
        return self.draws is None or self.draws.source is None or self.draws.source.converged

    def law(self, theta: Floats) -> Floats:
        terms = self.log_terms(theta)
        assert terms is not None
        return normalised(terms)[0]

    def ess(self, theta: Floats) -> float:
        return 0 if self.log_terms(theta) is None else self._ess(self.law(theta))

    def excess_scores(self, theta: Floats) -> Floats:
        """Each graph's scores, less those of the observed graph."""
        scores = self.family.scores(theta, self._all)
        return np.asarray(scores[3:] - scores[0])

    def scoring(self, theta: Floats) -> tuple[Floats, Floats]:
        mean, spread = moments(self.law(theta), self.excess_scores(theta))
        return -mean, spread

    def monte_carlo_errors(self, theta: Floats, values: Floats) -> tuple[float, Floats]:
        """Those of the log-likelihood, and of the mean of each column of `values`."""
        if self.draws is None or self.draws.source is None:
            return 0, np.zeros(values.shape[1])
        run, graph = self.draws.source, self.draws.graph
        own = np.full(len(self.basin), -np.inf)
        np.logaddexp.at(own, graph, run.log_base)
        with np.errstate(divide="ignore", invalid="ignore"):
            weighted = run.at(np.nan_to_num(np.log(self.law(theta)) - own, nan=-1e300)[graph])
        errors = [weighted.mean(column[graph]).stderr for column in values.T]
        return weighted.log_partition.stderr, np.array(errors)

    @cached_property
    def home(self) -> int:
        """The basin of the observed graph, which is that of the nearest graph in the list."""
        return int(self.basin[self._distances(0).argmin()])

    def _distances(self, origin: int) -> Floats:
        """From one of `_all` to each graph of the list, in the roots of their statistics."""
        table = np.sqrt(np.column_stack(self._all))
        steps = (table[3:] - table[origin]) / (table[0] + 1e-3 * table[2])
        return np.asarray(np.linalg.norm(steps, axis=1))

    def stays_home(self, theta: Floats) -> bool:
        """Whether the observed graph's basin keeps its weight clear of the next one at θ."""
        distances = np.where(self.basin == self.home, np.inf, self._distances(0))
        rim = self._distances(3 + int(distances.argmin())) < distances.min() / 4
        return bool(self.law(theta) @ rim < _NEGLIGIBLE)

    def cut_at_valleys(self, theta: Floats) -> Surface:
        """The census, with basins between the valleys of the law of the number of edges at θ."""
        edges = self.graphs.edges.astype(np.intp)
        profile = np.log(np.bincount(edges, self.law(theta)) + 1e-300)
        return replace(self, basin=np.searchsorted(valleys(profile), edges))

    def at_home(self) -> Surface:
        """The surface as chains see it that never leave the observed graph's basin."""
        return replace(
            self, log_numbers=np.where(self.basin == self.home, self.log_numbers, -np.inf)
        )

    def covers(self, theta: Floats, *, cliffs: bool = True) -> bool:
        """Whether every basin that bears on the likelihood at θ has enough effective draws there.

        A basin with too few is underestimated, so its weight is taken from an extrapolation.
        Without `cliffs`, an unseen basin may be stood for by its one empty or complete graph. That
        can only overstate the likelihood, and only just beside the cliff.
        """
        if self.draws is None:
            return True
        terms, anchored = self.log_terms(theta), self.log_terms(self.draws.anchor)
        if terms is None or anchored is None:
            return False
        law, total = normalised(terms)
        if not self._reaches(terms, margin=2):
            return False
        scores = self.excess_scores(theta)
        squares = (scores**2 / (law @ scores**2 + 1e-300)).max(axis=1)
        for inside in self.basins(terms, anchored):
            (here, _), (there, weight) = normalised(terms[inside]), normalised(anchored[inside])
            needed = min(2 * LEAST_ESS, self._ess(there, inside) / 2)
            if self._ess(here, inside) < needed or (cliffs and self.basin[inside[0]] < _UNSEEN):
                mean, variance = moments(there, terms[inside] - anchored[inside])
                bearing = weight + mean + variance - total + np.log1p(here @ squares[inside])
                if bearing > np.log(_NEGLIGIBLE):
                    return False
        return True

    def basins(self, *terms: Floats) -> list[Indices]:
        """The graphs of each basin that have a positive weight in all these `terms`."""
        live = np.isfinite(terms).all(axis=0)
        return [np.flatnonzero(live & (self.basin == k)) for k in np.unique(self.basin[live])]

    @cached_property
    def drawn(self) -> slice:
        """The graphs of the list, apart from those that stand for unseen basins."""
        return slice(np.count_nonzero(self.basin > _UNSEEN))

    def _reaches(self, terms: Floats, margin: float) -> bool:
        """Whether the effective draws are that many times the fewest, and clear of the rim."""
        if self.draws is None:
            return True
        if terms[drawn := self.drawn].max() == -np.inf:
            return False
        law, _ = normalised(terms[drawn])
        on_rim = law[self.draws.rim].sum()
        return bool(self._ess(law, drawn) >= margin * LEAST_ESS and margin * on_rim < _ON_RIM)

    def _ess(self, law: Floats, inside: Indices | slice = slice(None)) -> float:
        return (
            np.inf if self.draws is None else float(1 / (law**2 @ (1 / self.draws.repeats[inside])))
        )


@dataclass(frozen=True, eq=False)
class Extrapolation:
    """A guess at the surface beyond its draws, which only chooses where to draw next.

    In each basin, the change in log weight since `origin` is taken as normal (Hummel, Hunter and
    Handcock, JCGS 21, 2012). In the heaviest basin that has draws, its standard deviation must stay
    within `reach`.
    """

    surface: Surface
    origin: Floats
    reach: float
    linear = True

    def value(self, theta: Floats) -> float:
        if (terms := self.surface.log_terms(theta)) is None:
            return -np.inf
        # Where w_θ is curved in θ, a small variance does not show that a long step is safe.
        leap = abs(theta - self.origin) / (1 + abs(self.origin))
        if not self.surface.linear and leap.max() > _LONGEST_LEAP:
            return -np.inf
        with np.errstate(invalid="ignore"):
            logs, variances = self._basin_logs(terms)
        _, total = normalised(np.nan_to_num(logs, nan=-1e300))
        seen = [
            (self.surface.basin[each[0]] > _UNSEEN, weight) for each, *_, weight in self._basins
        ]
        heaviest = seen.index(max(seen))
        return -total if variances[heaviest] <= self.reach**2 else -np.inf

    def scoring(self, theta: Floats) -> tuple[Floats, Floats]:
        terms, scores = self.surface.log_terms(theta), self.surface.excess_scores(theta)
        assert terms is not None
        shares, _ = normalised(self._basin_logs(terms)[0])
        joint = [
            moments(law, np.column_stack([terms[inside] - start, scores[inside]]))
            for inside, start, law, _ in self._basins
        ]
        mean, between = moments(shares, np.array([m[1:] + spread[0, 1:] for m, spread in joint]))
        within = np.tensordot(shares, [spread[1:, 1:] for _, spread in joint], axes=1)
        return -mean, between + within

    def _basin_logs(self, terms: Floats) -> tuple[Floats, Floats]:
        changes = [moments(law, terms[inside] - start) for inside, start, law, _ in self._basins]
        means, variances = np.array(changes).T
        return [weight for *_, weight in self._basins] + means + variances / 2, variances

    @cached_property
    def _basins(self) -> list[tuple[Indices, Floats, Floats, float]]:
        """Each basin's graphs, and at the origin their log terms, their law, and its log weight."""
        terms = self.surface.log_terms(self.origin)
        assert terms is not None
        return [
            (each, terms[each], *normalised(terms[each])) for each in self.surface.basins(terms)
        ]


def normalised(logs: Floats) -> tuple[Floats, float]:
    """The law with these log weights, and the logarithm of their sum."""
    weights = np.exp(logs - (peak := logs.max()))
    return weights / (total := weights.sum()), float(peak + np.log(total))


def moments(law: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The mean and the covariance of the `values`, which have an entry or a row for each graph."""
    centred = values - (mean := law @ values)
    return mean, (centred.T * law) @ centred
