"""Fences on the number of edges, which part basins that chains would cross between only rarely.

Each side is then sampled and weighed by itself. The tail of a basin that lies beyond its fence is
counted only if the chains on that side reach it, so a fence stands only where it is needed.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.special import gammaln

from ergmsym.sampling.chains.target import Target
from ergmsym.sampling.starts import BlockStart, Start
from ergmsym.sampling.weights.strata import Stratum

# A valley shallower than this, in log weight, is no obstacle.
_BARRIER = 1.0
_GRID = 200


def fenced_starts(target: Target, starts: Sequence[Start]) -> list[tuple[Target, Start]]:
    """Each start with its own target, fenced at the valleys between the uniform starts."""
    pairs = math.comb(target.n, 2)
    uniform = {s.density for s in starts if isinstance(s, BlockStart) and len(s.sizes) == 1}
    valleys = (
        _valley(target, low * pairs, high * pairs) for low, high in pairwise(sorted(uniform))
    )
    fences = [-math.inf, *(valley for valley in valleys if valley is not None), math.inf]
    fenced = []
    for start in starts:
        # A basin with blocks may straddle a fence, and is then started on both sides.
        reach = 0 if start.density in uniform else target.n
        for low, high in pairwise(fences):
            if low - reach <= start.density * pairs < high + reach:
                fenced.append((replace(target, edge_range=(low, high)), start))
    return fenced


def fence_strata(strata: list[Stratum]) -> None:
    """Add fences between strata that have settled at plainly different numbers of edges."""
    medians = {stratum: np.median(stratum.counts[..., 0]) / 2 for stratum in strata}
    neighbours = pairwise(sorted(strata, key=medians.__getitem__))
    cuts = [parting(*pair) for pair in neighbours if pair[0].edge_range == pair[1].edge_range]
    for stratum, median in medians.items():
        fences = sorted([*stratum.edge_range, *(cut for cut in cuts if cut is not None)])
        at = int(np.searchsorted(fences, median, side="right"))
        _set_fences(stratum, fences[at - 1], fences[at])


def lift_idle_fences(rivals: list[Stratum]) -> None:
    """Remove each fence with no rival behind it, where it would only cut off a stratum's tail."""
    ranges = [each.edge_range for each in rivals]
    for stratum, (low, high) in zip(rivals, ranges, strict=True):
        below, above = any(top <= low for _, top in ranges), any(high <= foot for foot, _ in ranges)
        _set_fences(stratum, low if below else -math.inf, high if above else math.inf)


def parting(first: Stratum, second: Stratum) -> float | None:
    """A number of edges that parts the bulk of the two, even if a few chains have crossed."""
    quantiles = [np.quantile(each.counts[..., 0] / 2, [0.2, 0.5, 0.8]) for each in (first, second)]
    low, high = sorted(quantiles, key=lambda each: each[1])
    spreads = [max(each[2] - each[0], 1) for each in (low, high)]
    gap = high[1] - low[1]
    if gap <= 1.5 * sum(spreads):
        return None
    return float(low[1] + gap * (spreads[0] + gap / 4) / (sum(spreads) + gap / 2))


def _set_fences(stratum: Stratum, low: float, high: float) -> None:
    law = stratum.run.law
    stratum.run.law = replace(law, target=replace(law.target, edge_range=(low, high)))


def _valley(target: Target, low: float, high: float) -> float | None:
    """Where uniform graphs weigh least between two numbers of edges, if that is a barrier."""
    n, pairs = target.n, math.comb(target.n, 2)
    edges = np.rint(np.linspace(low, high, _GRID))
    motifs = [each.motif for each in target.counters]
    counts = [float(n) ** m.vertices * (2 * edges / n**2) ** len(m.edges) for m in motifs]
    profile = target.measure.speed * target.measure.h(target.x(np.column_stack(counts)))
    profile += target.measure.logit * edges - gammaln(edges + 1) - gammaln(pairs - edges + 1)
    walls = np.minimum(np.fmax.accumulate(profile), np.fmax.accumulate(profile[::-1])[::-1])
    depths = np.subtract(walls, profile, out=np.zeros(_GRID), where=walls > profile)
    return float(edges[depths.argmax()]) + 0.5 if depths.max() > _BARRIER else None
