"""The strata's free energies: rough ones to find the sizes that matter, then as sharp as needed."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import softmax

from ergmsym.sampling.chains.diagnostics import Estimate
from ergmsym.sampling.chains.rows import Indices
from ergmsym.sampling.weights.fences import lift_idle_fences
from ergmsym.sampling.weights.free_energy import Integral, doubled, integrate, rough_log_partition
from ergmsym.sampling.weights.mixture import REACH
from ergmsym.sampling.weights.search import Map, distinct, share_graphs
from ergmsym.sampling.weights.strata import Stratum, neighbour, prolong
from ergmsym.support.errors import UnresolvedError

# A stratum this far behind the best, in log weight, does not matter.
_NEGLIGIBLE = 7
# Mean field can miss the best size by this much, so a family that close has its neighbours tried.
_PROMISING = 40
_MOST_STRATA = 200
# The errors that are aimed at, in Λ and in a weight, and the nominal seconds that each is worth.
_LOG_ERROR, _LOG_SECONDS = 0.1, 3
_WEIGHT_ERROR, _WEIGHT_SECONDS = 0.02, 20


def weigh(strata: list[Stratum], draws: int, apply: Map) -> list[Stratum]:
    """Add the neighbouring sizes that matter, and give every stratum its log partition."""
    strata = _prolonged(strata, apply)
    tried = {_key(stratum, stratum.usual_sizes) for stratum in strata}
    integrals: dict[Stratum, Integral] = {}
    fresh, strata = strata, []
    while fresh:
        _weigh_roughly(fresh, apply)
        strata = _without_overlaps(strata + fresh, _NEGLIGIBLE)
        if len(tried) > _MOST_STRATA:
            raise UnresolvedError("too many sizes of the blocks carry weight; use a smaller n")
        fresh = _neighbours(_frontier(strata), tried, apply)
        if not fresh:
            strata = _without_overlaps(strata, 0)
            _refine(strata, integrals, draws, apply)
            # A rough estimate that was far too high may have hidden the strata that really lead.
            fresh = _neighbours(_frontier(strata), tried, apply)
    lift_idle_fences([each for each in strata if _within(each, strata, 2 * _NEGLIGIBLE)])
    return strata


def _weigh_roughly(strata: list[Stratum], apply: Map) -> None:
    fresh = [each for each in strata if each.log_partition is None]
    estimates = apply(rough_log_partition, [(each, each.run.fork()) for each in fresh])
    for stratum, estimate in zip(fresh, estimates, strict=True):
        stratum.log_partition = estimate


def _prolonged(strata: list[Stratum], apply: Map) -> list[Stratum]:
    """Give more burn-in to strata that still drift and may matter; they often join another."""
    _weigh_roughly(strata, apply)
    drifting = [each for each in strata if not each.settled and _within(each, strata, _NEGLIGIBLE)]
    if not drifting:
        return strata
    later = apply(prolong, [(each.run.fork(), each.stage) for each in drifting])
    rest = [each for each in strata if each not in drifting]
    return distinct(rest + [each for each in later if each is not None])


def _refine(
    strata: list[Stratum], integrals: dict[Stratum, Integral], draws: int, apply: Map
) -> None:
    """Integrate each stratum that may matter, and double its draws while that pays."""
    spent = 0.0
    while True:
        fresh = [s for s in strata if s not in integrals and _within(s, strata, _NEGLIGIBLE)]
        if fresh:
            changed, results = fresh, apply(integrate, [(s, s.run.fork(), draws) for s in fresh])
        else:
            changed, seconds = _too_vague(strata)
            spent += sum(integrals[each].seconds for each in changed)
            if not changed or spent > seconds:
                return
            results = apply(doubled, [integrals[each] for each in changed])
        for stratum, integral in zip(changed, results, strict=True):
            integrals[stratum], stratum.log_partition = integral, integral.estimate


def _too_vague(strata: list[Stratum]) -> tuple[list[Stratum], float]:
    """The strata whose errors matter most, and the seconds that it is worth to lower them."""
    rivals = [each for each in strata if _within(each, strata, _NEGLIGIBLE)]
    logs, errors = np.array([(each.mean, each.stderr) for each in map(_log, rivals)]).T
    # Each in turn errs one way while all the others err the other way.
    shifts = 2 * errors * (2 * np.eye(len(rivals)) - 1)
    swings = (softmax(logs + shifts, axis=1) - softmax(logs - shifts, axis=1)).diagonal() / 6
    if swings.max() > _WEIGHT_ERROR:
        return [rivals[k] for k in np.flatnonzero(swings > swings.max() / 3)], _WEIGHT_SECONDS
    best = int(logs.argmax())
    seconds = _WEIGHT_SECONDS if errors[best] > 1 else _LOG_SECONDS
    return [rivals[best]] if errors[best] > _LOG_ERROR else [], seconds


def _log(stratum: Stratum) -> Estimate:
    assert stratum.log_partition is not None
    return stratum.log_partition


def _within(stratum: Stratum, strata: list[Stratum], margin: float) -> bool:
    """Whether it may be within the margin of the best."""
    own = _log(stratum)
    return all(
        other.mean - own.mean <= margin + REACH * math.hypot(own.stderr, other.stderr)
        for other in map(_log, strata)
    )


def _frontier(strata: list[Stratum]) -> list[Stratum]:
    """The strata that may matter, and those from which a promising family may yet climb."""
    return [
        stratum
        for stratum in strata
        if _within(stratum, strata, _NEGLIGIBLE)
        or (_within(stratum, strata, _PROMISING) and _within(stratum, _family(stratum, strata), 0))
    ]


def _family(stratum: Stratum, strata: list[Stratum]) -> list[Stratum]:
    return [other for other in strata if other.family == stratum.family]


def _neighbours(parents: list[Stratum], tried: set[tuple[int, ...]], apply: Map) -> list[Stratum]:
    tasks, families = [], []
    for parent in parents:
        unit = np.eye(parent.run.law.blocks, dtype=np.intp)
        for source, destination in parent.transfers():
            key = _key(parent, parent.usual_sizes - unit[source] + unit[destination])
            if key not in tried:
                tried.add(key)
                tasks.append((parent.run.fork(), (source, destination)))
                families.append(parent.family)
    children = zip(apply(neighbour, tasks), families, strict=True)
    return [replace(child, family=family) for child, family in children if child is not None]


def _key(stratum: Stratum, sizes: Indices) -> tuple[int, ...]:
    held = sizes * stratum.run.law.held
    return stratum.family, *min(tuple(held[order].tolist()) for order in stratum.mirrors())


def _without_overlaps(strata: list[Stratum], margin: float) -> list[Stratum]:
    """Where two families share graphs, drop the part of the one that is behind by the margin."""
    for pair in combinations(sorted({each.family for each in strata}), 2):
        members = [each for each in strata if each.family in pair]
        shared = [a.family < b.family and share_graphs(a, b) for a in members for b in members]
        count, region = connected_components(np.reshape(shared, (len(members),) * 2))
        for k in range(count):
            inside = [members[at] for at in np.flatnonzero(region == k)]
            parts = ([each for each in inside if each.family == family] for family in pair)
            lost, kept = sorted(parts, key=_assured)
            if _assured(kept) - _assured(lost) >= margin:
                strata = [each for each in strata if each not in lost]
    return strata


def _assured(strata: list[Stratum]) -> float:
    """The log weight that they have at least, as far as their errors tell."""
    return float(np.logaddexp.reduce([each.mean - 2 * each.stderr for each in map(_log, strata)]))
