"""Reasons why a likelihood has no single maximum, which are known before anything is drawn.

These cover the common cases at any n. The search finds the others: see `runaway`.
"""

from __future__ import annotations

import numpy as np

from ergmsym.engine.expressions.algebra import ZERO
from ergmsym.graphs.motifs.homomorphisms import block_density
from ergmsym.model.terms import TermsModel
from ergmsym.sampling.likelihood.ascent import covariance
from ergmsym.sampling.likelihood.family import Family, Statistics
from ergmsym.sampling.likelihood.surface import Surface
from ergmsym.support.arrays import Floats

# Scores that are this near to being dependent, or to being 0, are so but for rounding.
_ROUNDING = 1e-9
# A parameter whose standard error is this many times 1 + |θ| has left the range that data reach.
_LOST = 1e3
# So has a p that is within 1e−10 of 0 or 1.
_EXTREME_LOGIT = 23


def varied_graphs(family: Family) -> Statistics:
    """The statistics of random block models, from nearly empty to nearly complete."""
    random, blocks, many = np.random.default_rng(0), 4, 300
    sizes = random.dirichlet(np.ones(blocks), many)
    upper = np.triu(random.random((many, blocks, blocks)))
    matrices = (upper + np.triu(upper, 1).mT) * family.n ** -random.random((many, 1, 1))
    pairs = family.n**2 / 2 * np.einsum("ga,gab,gb->g", sizes, matrices, sizes)
    densities = [block_density(motif, sizes, matrices) for motif in family.model.motifs]
    return Statistics(pairs, np.column_stack(densities))


def confounded(family: Family, graphs: Statistics, trials: Floats) -> str | None:
    """Why the parameters are not identified, if their scores are dependent at every trial θ.

    A combination of the scores that is the same for all graphs is a direction in which θ can move
    without changing the measure.
    """
    involved = np.zeros(len(family.names), bool)
    for theta in trials:
        scores = family.scores(theta, graphs)
        scores = scores - scores[0]
        scores /= abs(scores).max(axis=0) + 1e-300
        scores /= abs(scores).max(axis=1, keepdims=True) + _ROUNDING**0.5
        _, sizes, directions = np.linalg.svd(np.vstack([scores, 0 * np.diag(theta)]), False)
        null = directions[sizes <= _ROUNDING * sizes[0]]
        if not len(null):
            return None
        involved |= abs(null).max(axis=0) > _ROUNDING**0.5
    names = [name for name, each in zip(family.names, involved, strict=True) if each]
    if len(names) == 1:
        return f"{names[0]} has no effect on the measure; set it"
    return f"different values of {' and '.join(names)} give the same measure; set one of them"


def at_an_extreme(family: Family, landmarks: Statistics, trials: Floats) -> str | None:
    """Why there is no maximum, if the graph has the least or the most of a parameter's statistic.

    Where w_θ is linear in θ_j, the slope of the log-likelihood in θ_j is that statistic's observed
    value less its mean. At an extreme the slope has one sign, whatever the other parameters are.
    """
    n, edges = family.n, landmarks.edges[0]
    if (j := family.edge_parameter) is not None and edges in (0, n * (n - 1) / 2):
        kind, odds = ("complete", 1) if edges else ("empty", 0)
        return (
            f"the graph is {kind}, so the likelihood keeps rising as {family.names[j]} takes the "
            f"probability of an edge to {odds}"
        )
    scores = abs(np.array([family.scores(theta, landmarks)[0] for theta in trials])).max(axis=0)
    for symbol, slope, score in zip(family.symbols, family.slopes_of_h, scores, strict=False):
        if slope == ZERO or symbol in slope.symbols:
            continue
        if isinstance(family.model, TermsModel):
            if score < 0.5:
                return f"the graph has no {symbol}, so the likelihood keeps rising as {symbol} → −∞"
        # A smaller p than any trial's can lift an x that is not 0 over a threshold.
        elif score == 0 and not (family.estimates_p and landmarks.densities[0].any()):
            for signed, extreme, limit in (slope, "least", "−∞"), (-slope, "greatest", "+∞"):
                if signed.nonnegative:
                    return (
                        f"{slope} is 0 in the graph, its {extreme} value, so the likelihood keeps "
                        f"rising as {symbol} → {limit}"
                    )
    return None


def runaway(surface: Surface, theta: Floats) -> str | None:
    """Why the end of an ascent is no maximum, if it is not.

    On the way to a supremum at infinity, and on a plateau, the likelihood ceases to depend on θ, or
    else huge terms of the exponent come to cancel. An ascent can also end where h does.
    """
    family, (_, information) = surface.family, surface.scoring(theta)
    inverse, scales = covariance(information), 1 + abs(theta)
    lost = abs(np.diag(inverse @ information) - 1) > 1e-2
    lost |= np.diag(inverse) > (_LOST * scales) ** 2
    lost |= abs(theta * family.scores(theta, surface.landmarks)[0]) > _LOST * family.n**2
    lost[-1] |= family.estimates_p and abs(theta[-1]) > _EXTREME_LOGIT
    nudges = np.diag(1e-6 * scales)
    ended = np.array(
        [any(surface.log_terms(theta + k * u) is None for k in (-1, 1)) for u in nudges]
    )
    for found, how in (lost, "keeps rising, or is level, past"), (ended, "rises until h ends, at"):
        values = zip(family.names, family.values(theta), found, strict=True)
        if where := " and ".join(f"{name} = {value:.3g}" for name, value, each in values if each):
            return f"the likelihood {how} {where}"
    return None
