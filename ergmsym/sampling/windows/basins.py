"""The parts into which a weighed measure falls, for the report and for the draws.

Ladders that reach the same graphs make one group. A group with windows is cut at the valleys of
the law of their count. The weights were found before, and do not depend on the cuts.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.special import logsumexp

from ergmsym.sampling.chains.axis import Axis
from ergmsym.sampling.chains.bit_rows import Integers
from ergmsym.sampling.chains.law import WALLED, Term
from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.chains.state import Chains
from ergmsym.sampling.windows.reweighting import Reweighting, Survey
from ergmsym.support.arrays import Floats, allowed

# Ladders are grouped if one reaches this share of the other's weight.
_SHARED = 0.1
# A ladder with less than this share of its part gives none of the draws.
_STRAY = 0.01
# A valley shallower than this, in log weight, is no obstacle. Nor is one seen in fewer draws.
_BARRIER, _FEWEST_DRAWS = 2.0, 20
# A slope that the windows merely end on is no basin, if its log share is below this.
_SLOPE = -20


@dataclass(frozen=True, eq=False)
class Part:
    """The draws whose `Reweighting.basin` is this part's position; most are the `survey`'s.

    They lie in a `span` of the `axis`, if their group was cut.
    """

    survey: Survey
    axis: Axis | None
    span: tuple[float, float] | None

    def run(self, number: int, random: np.random.Generator) -> Run:
        """That many chains in this part, picked by their weights from the ladder's latest ones."""
        survey, teams = self.survey, self.survey.ladder.teams
        law = replace(survey.law, axis=self.axis, span=self.span, reference=None, lifts=())
        chains = Chains.join([each for team in teams for each in (team.chains, *team.recent)])
        sources = survey.law.terms(chains) @ teams[0].weights.T - survey.mbar.log_normalisers
        terms = law.terms(chains)
        inside = terms[:, Term.WALL] >= terms[:, Term.WALL].max()
        logs = np.where(inside, terms @ WALLED - logsumexp(sources, axis=1), -np.inf)
        totals = np.cumsum(np.exp(logs - logs.max()))
        picks = totals.searchsorted((np.arange(number) + random.random()) / number * totals[-1])
        slopes = teams[0].slopes[sources[picks].argmax(axis=1)].mean(axis=0, keepdims=True)
        run = replace(teams[0], law=law, weights=WALLED[None], slopes=slopes, random=random)
        run = run.branch(chains[random.permutation(picks)])
        if survey.windows:
            run.relabel()
        return run


@dataclass(frozen=True, eq=False)
class Mixture:
    """A part whose ladders hold different sizes, so that the law of no one of them covers it."""

    parts: list[Part]
    shares: Floats

    def run(self, number: int, random: np.random.Generator) -> Run:
        """Chains that hold no block. They may be slow to mix, so they start in proportion."""
        marks = (np.arange(number) + random.random()) / number * self.shares.sum()
        sources = np.unique(self.shares.cumsum().searchsorted(marks), return_counts=True)
        runs: list[Run] = [
            self.parts[k].run(count, random) for k, count in zip(*sources, strict=True)
        ]
        run = runs[0].branch(Chains.join([each.chains for each in runs]))
        run.chains.labels[...] = 0
        run.relabel()
        return run


def find_parts(result: Reweighting) -> list[Part | Mixture]:
    """The parts, heaviest first. This also sets `result.basin`, which is −1 for a draw in none."""
    logs = result.sampled.logs
    groups = _groups(result)
    owner = np.repeat(np.arange(len(groups)), [len(each.counts) for each in result.surveys])
    found = []
    for group in np.unique(groups):
        inside = (groups[owner] == group) & allowed(logs)
        members = [result.surveys[k] for k in np.flatnonzero(groups == group)]
        axis = next((lift.axis for each in members for lift in each.law.lifts), None)
        places = np.zeros(len(logs)) if axis is None else axis.place(result.counts)
        cuts = _valleys(places[inside], logs[inside]) if axis and inside.any() else []
        for low, high in pairwise([-math.inf, *cuts, math.inf]):
            chosen = inside & (low <= places) & (places < high)
            if not chosen.any():
                continue
            own, weights = logsumexp(logs[chosen]), result.sampled.within(chosen).weights
            beyond = weights @ places > places[inside].max() - 2
            if axis and beyond and places.max() < axis.end - 1 and own < logs.max() + _SLOPE:
                continue
            shares = np.bincount(owner, weights, len(groups)).astype(np.float64)
            parts = [Part(each, axis, (low, high) if cuts else None) for each in result.surveys]
            kinds = {result.surveys[k].sizes for k in np.flatnonzero(shares > _STRAY)}
            part = Mixture(parts, shares) if len(kinds) > 1 else parts[shares.argmax()]
            found.append((own, chosen, part))
    found.sort(key=lambda each: -each[0])
    result.basin[:] = -1
    for position, (_, chosen, _) in enumerate(found):
        result.basin[chosen] = position
    return [part for _, _, part in found]


def _groups(result: Reweighting) -> Integers:
    """The group of each ladder. One that has failed its tests joins no others together."""
    reach = np.maximum(result.shared, result.shared.T)
    passed = np.array([each.passed for each in result.surveys])
    linked = (reach > _SHARED) & (passed == passed[:, None])
    groups = np.linalg.matrix_power(linked, len(linked)).argmax(axis=0)
    hosts = reach * passed
    hosted = ~passed & (hosts.max(axis=1) > _SHARED)
    return np.asarray(np.where(hosted, groups[hosts.argmax(axis=1)], groups))


def _valleys(places: Floats, logs: Floats) -> list[float]:
    bins = places.astype(np.intp)
    totals = np.full(bins.max() + 1, -np.inf)
    np.logaddexp.at(totals, bins, logs)
    seen = np.flatnonzero(np.bincount(bins) >= _FEWEST_DRAWS)
    return [float(seen[at]) + 0.5 for at in valleys(totals[seen])]


def valleys(profile: Floats) -> list[int]:
    """The places, in order, of the dips in a row of log weights that are deep enough to matter."""
    walls = np.minimum(np.maximum.accumulate(profile), np.maximum.accumulate(profile[::-1])[::-1])
    if not len(profile) or (walls - profile).max() < _BARRIER:
        return []
    at = int((walls - profile).argmax())
    return [*valleys(profile[: at + 1]), at, *(at + k for k in valleys(profile[at:]))]
