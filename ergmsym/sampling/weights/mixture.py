"""Strata put together by their weights, whose uncertainty enters every standard error."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp, softmax

from ergmsym.sampling.chains.diagnostics import Estimate, Summary, summarise
from ergmsym.sampling.concentration import on_one_graph
from ergmsym.sampling.draws import frozen
from ergmsym.sampling.exponent import Floats
from ergmsym.sampling.result import Basin
from ergmsym.sampling.weights.strata import Stratum

# Below this weight a basin is metastable, and its diagnostics do not bear on the result's.
NEGLIGIBLE_WEIGHT = 1e-3
# The standard errors within which a free energy lies; a large error is a bracket, and has no tail.
REACH = 3
_SCENARIOS = 2000


@dataclass(frozen=True, eq=False)
class Weights:
    """The strata's log partitions, and `scenarios` of them that their errors make plausible."""

    logs: Floats
    scenarios: Floats
    estimated: bool

    @classmethod
    def of(cls, strata: Sequence[Stratum], random: np.random.Generator) -> Weights:
        estimates = [each.log_partition or Estimate(0, 0) for each in strata]
        logs, errors = np.array([(each.mean, each.stderr) for each in estimates]).T
        noise = random.standard_normal((_SCENARIOS, len(strata))).clip(-REACH, REACH)
        scenarios = logs + errors * noise / noise.std(axis=0)
        return cls(logs, scenarios, strata[0].log_partition is not None)

    def shares(self) -> Floats:
        return softmax(self.logs)


def stratum_basin(stratum: Stratum, counts: Floats, converged: bool, *, searched: bool) -> Basin:
    """A stratum's own statistics; `combine` gives it its weight.

    Unless the basins were `searched`, a graph that no chain leaves may be no more than a trap.
    """
    still = frozen(counts)
    exact = still and searched and on_one_graph(stratum.run, counts)
    x = stratum.run.law.target.x(counts)
    sizes = stratum.sizes.mean(axis=(0, 1))
    kept = np.flatnonzero(sizes)
    return Basin(
        phase=stratum.phase,
        weight=math.nan,
        weight_stderr=math.nan,
        metastable=False,
        log_partition=None,
        sizes=tuple(sizes[kept].tolist()),
        densities=tuple(map(tuple, stratum.usual_densities()[np.ix_(kept, kept)].tolist())),
        x=tuple(map(summarise, np.moveaxis(x, -1, 0))),
        edges=summarise(counts[..., 0] / 2),
        converged=exact if still else converged,
        frozen=still and not exact,
    )


def combine(parts: Sequence[Basin], members: list[int], weights: Weights, offset: float) -> Basin:
    """The basin that some of the `parts` make up. `offset` is added to its log partition."""
    chosen, logs = [parts[k] for k in members], weights.logs[members]
    shares, scenarios = softmax(logs), weights.scenarios[:, members]
    weight = float(weights.shares()[members].sum())
    heavy = [part for part, share in zip(chosen, shares, strict=True) if share >= NEGLIGIBLE_WEIGHT]
    possible = softmax(scenarios, axis=1)
    total = Estimate(float(logsumexp(logs)) + offset, float(logsumexp(scenarios, axis=1).std()))
    each_x = zip(*(part.x for part in chosen), strict=True)
    return replace(
        chosen[int(shares.argmax())],
        weight=weight,
        weight_stderr=float(softmax(weights.scenarios, axis=1)[:, members].sum(axis=1).std()),
        metastable=weight < NEGLIGIBLE_WEIGHT,
        log_partition=total if weights.estimated else None,
        x=tuple(_mix(summaries, shares, possible) for summaries in each_x),
        edges=_mix([part.edges for part in chosen], shares, possible),
        # A part whose chains all rest at one size, beside parts that move, has no error to judge.
        converged=all(part.converged or (part.frozen and not part.edges.stderr) for part in heavy)
        and not all(part.frozen for part in heavy),
        frozen=all(part.frozen for part in heavy),
    )


def _mix(summaries: Sequence[Summary], shares: Floats, possible: Floats) -> Summary:
    if len(summaries) == 1:
        return summaries[0]
    means, errors, sizes, rhats = np.array([(s.mean, s.stderr, s.ess, s.rhat) for s in summaries]).T
    mean, scale = float(shares @ means), abs(means).max() or 1.0
    stderr = math.hypot(*(shares * errors), (possible @ (means / scale)).std() * scale)
    counted = (shares >= NEGLIGIBLE_WEIGHT) & ~np.isnan(sizes)
    if not counted.any():
        return Summary(mean, stderr, math.nan, math.nan)
    ess = shares[counted].sum() ** 2 / (shares**2 / sizes)[counted].sum()
    return Summary(mean, stderr, float(ess), float(rhats[counted].max()))
