"""The stages of `fit`: rule out what has no estimate, start, search, and describe the result."""

from __future__ import annotations

import math
from concurrent.futures import Executor
from dataclasses import replace
from itertools import islice

import numpy as np
from scipy.special import xlogy

from ergmsym.graphs.graph import Graph
from ergmsym.model.measure import Measure
from ergmsym.model.models import DenseModel
from ergmsym.sampling import census
from ergmsym.sampling.chains.costs import chain_seconds
from ergmsym.sampling.chains.target import Target
from ergmsym.sampling.likelihood.ascent import Objective, Point, ascend
from ergmsym.sampling.likelihood.block_graphs import BlockGraphs
from ergmsym.sampling.likelihood.existence import at_an_extreme, confounded, varied_graphs
from ergmsym.sampling.likelihood.family import Family, Statistics
from ergmsym.sampling.likelihood.intervals import Z, is_parabolic, plausible, profile_intervals
from ergmsym.sampling.likelihood.local import local_estimate
from ergmsym.sampling.likelihood.pseudolikelihood import Pseudolikelihood
from ergmsym.sampling.likelihood.result import Baseline, Fit, FittedBasin, Parameter, Peak
from ergmsym.sampling.likelihood.scan import Scan, scan_census, scan_draws
from ergmsym.sampling.likelihood.search import Search, Summit, standard_errors
from ergmsym.sampling.likelihood.surface import Surface
from ergmsym.sampling.summaries import extreme
from ergmsym.support.arrays import Floats
from ergmsym.support.errors import InputError, UnresolvedError
from ergmsym.support.limits import Limit

PARAMETERS = Limit("parameters to fit", 12, "set some of them")
VERTICES = Limit("vertices in a fit", 5_000, "fit a part of the graph")

# About the sweeps of single chains that one run makes, with its tuning.
_SWEEPS_A_RUN = 4_000
# The most runs: to find a maximum, to look for higher ones, and to sharpen the highest.
_RUNS, _SCANNING_RUNS, _SHARPENING_RUNS = 14, 10, 3
# Monte Carlo errors, as shares of the standard errors: the aim, and the most that has converged.
_AIM, _ENOUGH = 0.06, 0.25
# The values that are tried for a parameter; how many θ are tried, and how many of them climbed.
_VALUES = [-3, -1, -0.3, 0.03, 0.1, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10, 30]
_TRIALS, _CLIMBED, _CLIMBED_IN_A_CENSUS = 200, 3, 12
# Basins other than the observed graph's matter once they supply this share of a score's variance.
_MATTERS = 0.25


@np.errstate(over="ignore", invalid="ignore")
def fit_family(family: Family, graph: Graph, seed: int, executor: Executor | None) -> Fit:
    PARAMETERS.check(len(family.names))
    _check_size(family, graph)
    landmarks = Statistics.landmarks(family.model.motifs, graph)
    search = Search(family, graph, landmarks, np.random.default_rng(seed), executor)
    blank = Fit(graph, family, seed, graph.vertices, graph.edges, _baseline(graph))
    exact = family.n <= census.VERTICES.most
    if exact:
        search.surfaces.append(Surface.of_census(family, landmarks))
    trials = _trials(family, landmarks)
    varied = search.surfaces[0].graphs if exact else varied_graphs(family)
    if reason := confounded(family, varied, trials):
        return replace(blank, identified=False, reason=reason)
    if reason := at_an_extreme(family, landmarks, trials):
        return replace(blank, reason=reason)

    scan = _census_summits(search, trials) if exact else _sampled_summits(search, trials)
    summit, unexplored = scan.summits[0], scan.unexplored
    blank = replace(
        blank,
        optimality="concave" if family.linear else "scanned" if unexplored is None else "local",
        peaks=tuple(
            Peak(family.named(each.theta), each.log_likelihood, not each.runaway)
            for each in scan.summits
        ),
        unexplored=None if unexplored is None else family.named(unexplored),
        exact=exact,
    )
    if summit.runaway:
        # Only a concave log-likelihood can have no maximum away from the ascents that were made.
        exists = False if family.linear else None
        return replace(blank, exists=exists, reason=summit.runaway, runs=search.runs)
    if exact:
        summit = summit._replace(surface=summit.surface.cut_at_valleys(summit.theta))
    points = [*scan.points, *(Point(each.theta, each.value) for each in scan.summits[1:])]
    return _described(blank, search, summit, plausible(search, summit, points))


def _census_summits(search: Search, trials: Floats) -> Scan:
    summit = search.maximum(_best(search.surfaces[0], trials, _CLIMBED_IN_A_CENSUS), 0)
    summit = _settled(search, summit)
    return Scan([summit], []) if search.family.linear else scan_census(search, summit)


def _sampled_summits(search: Search, trials: Floats) -> Scan:
    family, landmarks = search.family, search.landmarks
    blocks = BlockGraphs.around(family, landmarks.observed_logit)
    pseudo = Pseudolikelihood.of(family, search.graph, landmarks, blocks)
    summit = search.maximum(_best(pseudo, trials, _CLIMBED), _RUNS)
    # The pseudolikelihood can run away to where no draw is like the observed graph.
    summit = summit or search.maximum(max(trials, key=pseudo.value), _RUNS)
    scan = Scan([], []) if family.linear else scan_draws(search, summit, blocks, _SCANNING_RUNS)
    best, *others = scan.summits or [_settled(search, summit)]
    best = _settled(search, search.sharpened(best, _AIM, _SHARPENING_RUNS))
    return scan._replace(summits=[best, *others])


def _check_size(family: Family, graph: Graph) -> None:
    """Refuse a large graph, with an estimate for two runs of the sampler at its density."""
    if family.n > VERTICES.most:
        plain = Measure.of(DenseModel(family.model.motifs, 0).at(alpha=0), n=family.n)
        sweep = chain_seconds(Target.of(plain), graph.edges / math.comb(family.n, 2))
        remedy = f"a fit would take over {2 * _SWEEPS_A_RUN * sweep:,.0f} CPU seconds"
        replace(VERTICES, remedy=f"{remedy}; {VERTICES.remedy}").check(family.n)


def _baseline(graph: Graph) -> Baseline:
    pairs = math.comb(graph.vertices, 2)
    p = graph.edges / pairs
    value = float(xlogy(graph.edges, p) + xlogy(pairs - graph.edges, 1 - p))
    return Baseline(p, value, 2 - 2 * value)


def _trials(family: Family, landmarks: Statistics) -> Floats:
    """Values of θ at which the model is a measure, with about the observed density of edges."""
    random, count = np.random.default_rng(0), len(family.names)
    tried = np.vstack([np.zeros(count), np.ones(count), random.choice(_VALUES, (_TRIALS, count))])
    logits = landmarks.observed_logit + np.append([0, 0], random.normal(0, 1, _TRIALS))
    thetas = [family.with_edge_odds(*each) for each in zip(tried, logits, strict=True)]
    valid = (each for each in thetas if family.excess_log_weights(each, landmarks) is not None)
    if not (found := [*islice(valid, 1 if family.linear else None)]):
        raise InputError(
            "at every value of the parameters that was tried, h is −∞ at this graph, or is "
            "undefined at it or at the empty or the complete graph; change h"
        )
    return np.array(found)


def _best(objective: Objective, trials: Floats, climbed: int) -> Floats:
    highest = sorted(trials, key=objective.value, reverse=True)[:climbed]
    ends = [ascend(objective, theta, tolerance=1e-8)[-1] for theta in highest]
    return max(ends, key=lambda point: point.value).theta


def _settled(search: Search, summit: Summit | None) -> Summit:
    if summit is not None and summit.settled:
        return summit
    where = ""
    if summit is not None:
        values = search.family.named(summit.theta).items()
        where = "; the best point was " + ", ".join(f"{name} = {v:.4g}" for name, v in values)
    raise UnresolvedError(
        f"no maximum of the likelihood was found in {search.runs} runs of the sampler{where}. It "
        "may lie at infinity; set a parameter, or use a simpler model"
    )


def _described(blank: Fit, search: Search, summit: Summit, held: list[Summit]) -> Fit:
    family, surface, theta = search.family, summit.surface, summit.theta
    errors, basins = standard_errors(summit), _basins(summit)
    others = [basin for basin in basins if not basin.observed]
    bimodal = sum(basin.variance_share for basin in others) > _MATTERS
    degenerate = sum(basin.variance_share for basin in others if basin.extreme) > _MATTERS
    profiled = surface.draws is None or bimodal or not is_parabolic(summit, held)
    usual = theta[:, None] + Z * np.outer(errors.statistical, [-1, 1])
    ends = profile_intervals(search, summit, held) if profiled else usual
    local = local_estimate(search, summit) if bimodal and surface.draws else None
    stretch = family.stretch(theta)
    columns = [
        family.values(theta),
        errors.statistical * stretch,
        errors.monte_carlo * stretch,
        np.column_stack([family.values(end) for end in ends.T]),
    ]
    rows = zip(family.names, *(column.tolist() for column in columns), strict=True)
    sharp = bool((errors.monte_carlo <= _ENOUGH * errors.statistical).all())
    return replace(
        blank,
        exists=True,
        parameters={
            name: Parameter(value, error, noise, tuple(span))
            for name, value, error, noise, span in rows
        },
        intervals="profile" if profiled else "wald",
        log_likelihood=summit.log_likelihood,
        aic=2 * len(theta) - 2 * summit.value,
        degenerate=degenerate,
        bimodal=bimodal,
        basins=basins,
        local_estimate=local,
        converged=sharp and surface.converged and blank.unexplored is None,
        runs=search.runs,
        summit=summit,
    )


def _basins(summit: Summit) -> tuple[FittedBasin, ...]:
    """The basins at the maximum that have any bearing on it, heaviest first."""
    surface, measure = summit.surface, summit.surface.family.measure(summit.theta)
    law, squares = surface.law(summit.theta), surface.excess_scores(summit.theta) ** 2
    # The shares of the variance are those of the score to which other basins add the most.
    squares /= law @ squares
    squares = squares[:, ((law * (surface.basin != surface.home)) @ squares).argmax()]
    found = []
    for number in np.unique(surface.basin[law > 0]):
        own = law * (inside := surface.basin == number)
        share = float(own @ squares)
        if number != surface.home and share < 1e-4:
            continue
        weight, edges = float(own.sum()), float(own @ surface.graphs.edges / own.sum())
        _, (error,) = surface.monte_carlo_errors(summit.theta, 1.0 * inside[:, None])
        kind = extreme(measure, edges)
        found.append(
            FittedBasin(
                weight=weight,
                weight_stderr=float(error),
                variance_share=share,
                edges=edges,
                x=tuple((own @ surface.graphs.densities / weight / measure.normalisers).tolist()),
                extreme=kind and f"nearly {kind}",
                observed=bool(number == surface.home),
            )
        )
    return tuple(sorted(found, key=lambda basin: -basin.weight))
