"""The search for the highest maximum of a likelihood that is not concave.

A list of graphs that leaves some out understates Z(θ), and so overstates the likelihood. The draws
of all runs together thus give a *ceiling* on the likelihood at every θ, which touches it where they
reach. The ceiling is scanned, and a run is made where it is highest, which lowers it there. That
goes on until it is nowhere above the best maximum, as in Kelley's method of cutting planes.

With the other parameters held, the ceiling is concave in the coefficients of h. So the scan is of
its profile, over p and the parameters in which h is curved, by the method DIRECT of Jones,
Perttunen and Stuckman. That tries finitely many points, and is no proof.
"""

from __future__ import annotations

import math
import sys
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, direct
from scipy.special import log_softmax

from ergmsym.sampling.likelihood.ascent import Point, ascend
from ergmsym.sampling.likelihood.block_graphs import BlockGraphs
from ergmsym.sampling.likelihood.family import Statistics
from ergmsym.sampling.likelihood.search import Search, Summit, first_near
from ergmsym.sampling.likelihood.surface import Surface, moments, normalised
from ergmsym.support.arrays import Floats
from ergmsym.support.errors import InputError, UnresolvedError

# The points of a scan, for one curved parameter; and the most, for several.
_POINTS, _MOST_POINTS = 120, 1_200
# A parameter is scanned evenly up to this size, and in its logarithm from there up to that one.
_EVEN, _FARTHEST = 0.1, 1e4
# The logit of p is scanned this far to each side of the observed graph's.
_FARTHEST_LOGIT = 12
# About the most graphs of a run that go into the ceiling.
_GRAPHS = 2_000
# A sampled log-likelihood counts as higher if it is so by this much, and by that many errors.
_MARGIN, _ERRORS, _EXACT_MARGIN = 0.1, 2, 1e-4
# More than thinning and errors can put a summit above the ceiling.
_MISSED = 2
# The points of a census's scan that are climbed, and how far apart they must be.
_CLIMBED, _APART = 4, 0.02


class Scan(NamedTuple):
    """The separate `summits` that were climbed, highest first, and the `points` of the last scan.

    `unexplored` is a θ at which the likelihood may be higher still, if one was left.
    """

    summits: list[Summit]
    points: list[Point]
    unexplored: Floats | None = None


def scan_census(search: Search, first: Summit) -> Scan:
    """The census is its own ceiling. Peaks can be close in height, so several are climbed."""
    points, curved = _profile(first.surface, first.theta), ~search.family.coefficients
    starts: list[Floats] = []
    for theta, _ in points:
        if len(starts) < _CLIMBED and not any(
            np.allclose(theta[curved], each[curved], _APART, _APART) for each in starts
        ):
            starts.append(theta)
    summits = _separate([first, *(search.maximum(theta, 0) for theta in starts)])
    return Scan(summits, points, None if points else first.theta)


def scan_draws(search: Search, first: Summit | None, blocks: BlockGraphs, runs: int) -> Scan:
    """Look for summits above the `first`, with up to that many new `runs`."""
    summits, last = _separate([first]), search.runs + runs
    valid = next(each.draws.anchor for each in search.surfaces if each.draws)
    while True:
        ceiling, before = _ceiling(search, blocks), search.runs
        if not (points := _profile(ceiling, valid)):
            return Scan(summits, points, valid)
        while before == search.runs:
            if (theta := _promising(search, points, summits)) is None:
                return Scan(summits, points)
            found = None
            # The sampler may refuse a far θ, which then stays unexplored.
            with suppress(InputError, UnresolvedError):
                if search.covering(theta):
                    found = search.maximum(theta, last - before)
                elif before < last:
                    search.draw(theta)
            # A summit far above the ceiling comes from a run that missed graphs which others found.
            if found and found.value > ceiling.value(found.theta) + _MISSED + _margin(found):
                return Scan(summits, points, theta)
            if found and found.settled:
                summits = _separate([*summits, found])
            elif before == search.runs:
                return Scan(summits, points, theta)


def _promising(search: Search, points: list[Point], summits: list[Summit]) -> Floats | None:
    """The highest point of a ceiling at which the likelihood may be above the best summit."""
    level = summits[0].value + _margin(summits[0]) if summits else -math.inf
    for theta, _ in takewhile(lambda point: point.value > level, points):
        if (surface := search.covering(theta)) is None or surface.value(theta) > level:
            return theta
    return None


def _margin(summit: Summit) -> float:
    """The least difference from a summit's log-likelihood that counts as one."""
    if summit.surface.draws is None:
        return _EXACT_MARGIN
    return _MARGIN + _ERRORS * summit.log_likelihood.stderr


def _separate(found: list[Summit | None]) -> list[Summit]:
    """The settled summits, but for those that no valley parts from a higher one.

    Of the ascents that ran away, only the highest is kept.
    """
    kept: list[Summit] = []
    for low in sorted((each for each in found if each and each.settled), key=lambda s: -s.value):
        if not any(
            (high.runaway and low.runaway)
            or high.surface.value((high.theta + low.theta) / 2) > low.value - _margin(low)
            for high in kept
        ):
            kept.append(low)
    return kept


def _ceiling(search: Search, blocks: BlockGraphs) -> Surface:
    """The runs in one list, with the block graphs and the observed graph.

    Runs that reach the same graphs share them, in proportion to their probabilities at the θ of
    each run. A long run is thinned, and the graphs that are kept stand for the others.
    """
    family, landmarks = search.family, search.landmarks
    runs = [(each, each.draws.anchor) for each in search.surfaces if each.draws]
    totals = [
        normalised(run.log_numbers + family.log_weights(at, run.graphs))[1] for run, at in runs
    ]
    graphs = landmarks.rows(np.arange(1)).after(blocks.graphs)
    logs = np.append(blocks.log_numbers, 0)
    for own, (run, anchor) in enumerate(runs):
        chances = np.minimum(_GRAPHS * (run.law(anchor) + 1 / len(run.basin)) / 2, 1)
        kept = np.flatnonzero(np.diff(np.cumsum(chances) // 1, prepend=0))
        drawn = run.graphs.rows(kept)
        claims = [_claims(other, at, drawn) for other, at in runs] - np.array(totals)[:, None]
        shares = log_softmax(np.maximum(claims, -1e300), axis=0)[own]
        graphs = drawn.after(graphs)
        logs = np.append(logs, run.log_numbers[kept] - np.log(chances[kept]) + shares)
    return Surface(family, landmarks, graphs, logs, np.zeros(len(logs), np.intp), None)


def _claims(run: Surface, anchor: Floats, graphs: Statistics) -> Floats:
    """The log weights of the graphs at a run's θ; −∞ for those beyond the range of its draws."""
    drawn, table = np.column_stack(run.graphs)[run.drawn], np.column_stack(graphs)
    within = ((drawn.min(axis=0) <= table) & (table <= drawn.max(axis=0))).all(axis=1)
    return np.where(within, run.family.log_weights(anchor, graphs), -np.inf)


def _profile(surface: Surface, valid: Floats) -> list[Point]:
    """The best coefficients at each point of a scan of the other parameters, highest first.

    Where a statistic is infinite at some graphs, its coefficient can have only one sign, which a
    `valid` θ shows.
    """
    family, (edges, _, pairs) = surface.family, surface.landmarks.edges
    curved, logit = ~family.coefficients, surface.landmarks.observed_logit
    centre, unit, reach = np.outer([0, _EVEN, _FARTHEST], curved[curved])
    if family.estimates_p:
        # The unit is the standard error of the logit in G(n,p).
        centre[-1], reach[-1] = logit, _FARTHEST_LOGIT
        unit[-1] = math.sqrt(pairs / (edges + 0.5) / (pairs - edges + 0.5))
    points = []

    def loss(place: Floats) -> float:
        for size in 0, 1e-6, -1e-6:
            theta = family.with_edge_odds(size * np.copysign(1, valid), logit)
            theta[curved] = centre + unit * np.sinh(place)
            if point := _best_coefficients(surface, theta):
                points.append(point)
                # DIRECT compares differences, which a few very low values would swamp.
                return math.asinh(points[0].value - point.value)
        return math.asinh(sys.float_info.max)

    ends, most = np.arcsinh(reach / unit), min(_POINTS * len(unit) ** 2, _MOST_POINTS)
    direct(loss, Bounds(-ends, ends), maxfun=most, locally_biased=False, vol_tol=0, len_tol=0)
    return sorted(points, key=lambda point: -point.value)


def _best_coefficients(surface: Surface, start: Floats) -> Point | None:
    """None if the start gives no likelihood; the start itself if the ascent leaves h's domain."""
    if (terms := surface.log_terms(start)) is None:
        return None
    free, live = surface.family.coefficients, terms > -np.inf
    section = _Section(terms[live], surface.excess_scores(start)[np.ix_(live, free)])
    path = ascend(section, np.zeros(free.sum()), tolerance=1e-4)
    theta = start.copy()
    theta[free] += first_near(path)
    return max((Point(each, surface.value(each)) for each in (theta, start)), key=lambda p: p.value)


@dataclass(frozen=True, eq=False)
class _Section:
    """A surface as a function of a change in the coefficients, which needs h no more."""

    terms: Floats
    scores: Floats
    linear = True

    def value(self, theta: Floats) -> float:
        return -normalised(self.terms + self.scores @ theta)[1]

    def scoring(self, theta: Floats) -> tuple[Floats, Floats]:
        mean, spread = moments(normalised(self.terms + self.scores @ theta)[0], self.scores)
        return -mean, spread
