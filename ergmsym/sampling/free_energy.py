"""A stratum's share of the partition function, by thermodynamic integration.

With the labels fixed, a path of laws runs from a block model Q, at power t = 0, to the chains' own
law at t = 1. The log of the normalising constant is ∫ E_t[U] dt, where U is the log of the ratio
of the two. It remains to count the labellings, and to allow for the sizes that were not chosen.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import gammaln

from ergmsym.sampling import effort
from ergmsym.sampling.chains import logit, ordered_pairs
from ergmsym.sampling.controls import control, has_control
from ergmsym.sampling.diagnostics import Estimate, summarise
from ergmsym.sampling.exponent import Floats
from ergmsym.sampling.runs import Run
from ergmsym.sampling.starts import BlockStart
from ergmsym.sampling.strata import Stratum, observe_sizes
from ergmsym.support.errors import UnresolvedError

_ROUGH_DRAWS, _FEWEST_DRAWS = 4, 16
_DOUBLINGS, _SHORTEST_BURN_IN = 3, 12
_SUPPORT_BATCHES = 16


def rough_log_partition(stratum: Stratum) -> Estimate:
    """Good enough to tell the strata that matter from those that do not."""
    nodes, replicas = _grid(stratum)
    path = _integrate(stratum, nodes // 2, replicas, stratum.stage // 2, _ROUGH_DRAWS)
    return _sum(path, _labellings(stratum, stratum.sizes))


def refined_log_partition(task: tuple[Stratum, int]) -> Estimate:
    """With about that many draws in all, and with more nodes until two grids agree."""
    stratum, total = task
    assert stratum.log_partition is not None
    nodes, replicas = _grid(stratum)
    draws = max(total // (nodes * replicas), _FEWEST_DRAWS)
    sizes = stratum.sizes
    if len(stratum.run.law.open_blocks):
        run = stratum.run.branch(stratum.run.chains.cycled(len(stratum.run.chains)))
        run.revive()
        sizes = run.record(observe_sizes, 2 * draws, _spacing(stratum))
    labellings, coarse = _labellings(stratum, sizes), stratum.log_partition
    burn_in = max(stratum.stage, _SHORTEST_BURN_IN)
    for doubling in range(_DOUBLINGS):
        path = _integrate(stratum, nodes << doubling, replicas, burn_in << doubling, draws)
        fine = _sum(path, labellings)
        gap = abs(fine.mean - coarse.mean)
        if gap <= 4 * math.hypot(fine.stderr, coarse.stderr) + 1e-3:
            return fine
        coarse = fine
    return Estimate(fine.mean, math.hypot(fine.stderr, gap))


def _grid(stratum: Stratum) -> tuple[int, int]:
    """The nodes of the quadrature, and the chains at each."""
    chains = effort.crowd(stratum.run.law.target, stratum.run.density)
    nodes = min(max(chains // 2, 4), 32)
    return nodes, max(chains // nodes, 1)


def _spacing(stratum: Stratum) -> int:
    return max(stratum.stage // 16, 1)


def _integrate(stratum: Stratum, nodes: int, replicas: int, burn_in: int, draws: int) -> Estimate:
    source, random = stratum.run, stratum.run.random.spawn(1)[0]
    start = BlockStart(stratum.usual_sizes, stratum.usual_densities())
    law = replace(source.law, held=np.ones(source.law.blocks, bool), reference=start.densities)
    powers, weights = _quadrature(nodes)
    chains = start.chains(law.target, nodes * replicas, random)
    run = Run(law, source.tuning, replace(chains, power=np.repeat(powers, replicas)), random)
    support = _log_support(run, start)
    run.adapt(burn_in)
    if not run.revive():
        raise UnresolvedError("h is −∞ on too many graphs to estimate Λ; give a start instead")
    seen = run.record(_integrand(run), draws, _spacing(stratum)).reshape(nodes, replicas, draws, -1)
    path = _steadiest(*np.moveaxis(np.tensordot(weights, seen, axes=1), -1, 0))
    # Graphs too rare for any draw to have shown can still hold about this share of the weight.
    unseen = 1 / (replicas * draws)
    # An allowance for the quadrature, which matters only with two or three nodes.
    coarseness = np.ptp(seen[..., 0].mean(axis=(1, 2))) / 3.2 ** (2 * nodes)
    return _sum(Estimate(path.mean, math.hypot(path.stderr, unseen, coarseness)), support)


def _quadrature(nodes: int) -> tuple[Floats, Floats]:
    """Gauss's rule; in √t if there are nodes to spare, as a stiff h is steep near t = 0."""
    roots, weights = np.polynomial.legendre.leggauss(nodes)
    roots = (roots + 1) / 2
    return (roots**2, roots * weights) if nodes >= 8 else (roots, weights / 2)


def _steadiest(plain: Floats, *controls: Floats) -> Estimate:
    """The mean of the draws, with the controls if they lower its error."""
    options = [plain]
    if controls:
        first, second = plain + controls[0], controls[1]
        options.append(first)
        if first.size >= _FEWEST_DRAWS and np.ptp(second) > 0:
            covariance = np.cov(first.ravel(), second.ravel())
            options.append(first - second * covariance[0, 1] / covariance[1, 1])
    return min(map(_cautious_mean, options), key=lambda each: each.stderr)


def _integrand(run: Run) -> Callable[[Run], Floats]:
    """U, and its control variates if it has any."""
    law = run.law
    assert law.reference is not None
    per_edge = law.target.measure.logit - logit(law.reference)
    per_pair = -np.logaddexp(0, law.target.measure.logit) - np.log1p(-law.reference)
    constant = (ordered_pairs(run.chains.sizes(law.blocks)[0]) * per_pair).sum() / 2

    def observe(run: Run) -> Floats:
        linear = (run.chains.block_edges(law.blocks) * per_edge).sum(axis=(1, 2)) / 2
        ratio: Floats = law.energy(run.chains) + linear + constant
        if not has_control(run):
            return ratio[:, None]
        first, second = control(run)
        return np.column_stack([ratio, first, second * run.chains.power**2])

    return observe


def _log_support(run: Run, start: BlockStart) -> Estimate:
    """The log of the chance that a graph from the block model has positive weight."""
    alive = run.law.energy(run.chains) > -np.inf
    if alive.all():
        return Estimate(0.0, 0.0)
    target, number = run.law.target, len(run.chains)
    batches = (start.chains(target, number, run.random) for _ in range(_SUPPORT_BATCHES))
    return _log_share(np.array([run.law.energy(batch) > -np.inf for batch in batches]))


def _labellings(stratum: Stratum, seen: Floats) -> Estimate:
    """The log of the labellings with the usual sizes, over the chance of those sizes."""
    sizes = stratum.usual_sizes
    symmetries = sum(np.array_equal(sizes[order], sizes) for order in stratum.mirrors())
    ways = gammaln(sizes.sum() + 1) - gammaln(sizes + 1).sum() - math.log(symmetries)
    share = _log_share((seen == sizes).all(axis=-1))
    return Estimate(float(ways) - share.mean, share.stderr)


def _log_share(hits: Floats) -> Estimate:
    if not hits.any():
        return Estimate(-math.log(2 * hits.size), 2.0)
    share = _cautious_mean(hits.astype(float))
    return Estimate(math.log(share.mean), share.stderr / share.mean)


def _cautious_mean(draws: Floats) -> Estimate:
    """A short run can seem better than independent draws; it is not given that credit."""
    summary = summarise(draws)
    return Estimate(summary.mean, max(summary.stderr, draws.std(ddof=1) / math.sqrt(draws.size)))


def _sum(first: Estimate, second: Estimate) -> Estimate:
    return Estimate(first.mean + second.mean, math.hypot(first.stderr, second.stderr))
