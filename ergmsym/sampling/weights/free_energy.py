"""A stratum's share of the partition function, by thermodynamic integration.

With the labels fixed, a path of laws runs from a block model Q, at power t = 0, to the chains' own
law at t = 1. The log of the normalising constant is ∫ E_t[U] dt, where U is the log of the ratio
of the two. It remains to count the labellings, and to allow for the sizes that were not chosen.

The integral is taken by several replicas, each with a Gauss rule of its own order. They start by
turns from Q and from the stratum's own graphs, and so lag on opposite sides of the truth. Their
disagreement thus shows the errors of quadrature and of slow mixing, as well as the noise.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.linalg import block_diag
from scipy.special import gammaln

from ergmsym.sampling.chains.diagnostics import Estimate, summarise
from ergmsym.sampling.chains.rows import Indices
from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.chains.state import Chains, Tuning, logit, ordered_pairs
from ergmsym.sampling.exponent import Floats
from ergmsym.sampling.starts import BlockStart
from ergmsym.sampling.weights import effort
from ergmsym.sampling.weights.controls import control, has_control
from ergmsym.sampling.weights.strata import Stratum, observe_sizes
from ergmsym.support.errors import UnresolvedError

_ROUGH_DRAWS, _FEWEST_DRAWS = 4, 12
_LONG_RECORD = 48
_SUPPORT_BATCHES = 16


@dataclass(eq=False)
class Integral:
    """Chains along the path. `weights` has a row for each replica's rule.

    `own` runs under the stratum's law, to see how often its blocks have their usual sizes.
    """

    run: Run
    own: Run
    start: BlockStart
    weights: Floats
    log_labellings: float
    support: Estimate
    spacing: int
    values: list[Floats] = field(default_factory=list)
    usual: list[Floats] = field(default_factory=list)

    @classmethod
    def of(cls, stratum: Stratum, own: Run, *, rough: bool) -> Integral:
        """Burn in along the path, given a branch of the stratum's run."""
        start = BlockStart(stratum.usual_sizes, stratum.usual_densities())
        crowd = effort.crowd(own.law.target, own.density) // (2 if rough else 1)
        replicas = 4 if crowd >= 64 else 2
        fewest = max(crowd // replicas - replicas + 1, 2 if rough else 4)
        powers, weights = zip(*(_rule(fewest + k) for k in range(replicas)), strict=True)
        chains, cold = _starts(own, start, powers)
        law = replace(own.law, held=np.ones(own.law.blocks, bool), reference=start.densities)
        run = Run(law, Tuning.of(law, chains, own.tuning.pace), chains, own.random)
        support = _log_support(run, start, cold)
        run.settle(max(stratum.stage, run.cheap_sweeps) // (2 if rough else 1))
        if not run.revive():
            raise UnresolvedError("h is −∞ on too many graphs to estimate Λ; give a start instead")
        spacing = 1 if rough else stratum.spacing
        return cls(
            run, own, start, block_diag(*weights), _log_labellings(stratum), support, spacing
        )

    @property
    def draws(self) -> int:
        return sum(each.shape[1] for each in self.values)

    @property
    def seconds(self) -> float:
        """The nominal cost of doubling the draws."""
        return self.draws * self.spacing * self.run.seconds()

    def extend(self, draws: int) -> None:
        seen = self.run.record(_integrand, draws, self.spacing)
        self.values.append(np.tensordot(self.weights, seen, axes=1))
        if len(self.own.law.open_blocks):
            sizes = self.own.record(observe_sizes, draws, self.spacing)
            self.usual.append((sizes == self.start.sizes).all(axis=-1))

    @property
    def estimate(self) -> Estimate:
        # What needed a long record needed a longer burn-in too.
        values = np.hstack(self.values[max(len(self.values) - 2, 0) :])
        path = _steadiest(*np.moveaxis(values, -1, 0))
        share = _log_share(np.hstack(self.usual)) if self.usual else Estimate(0, 0)
        # Graphs too rare for any draw to have shown can still hold about this share of the weight.
        unseen = 1 / (values[..., 0].size * math.sqrt(np.count_nonzero(self.weights[0])))
        return Estimate(
            path.mean + self.support.mean + self.log_labellings - share.mean,
            math.hypot(path.stderr, self.support.stderr, share.stderr, unseen),
        )


def rough_log_partition(task: tuple[Stratum, Run]) -> Estimate:
    """Good enough to tell the strata that matter from those that do not."""
    integral = Integral.of(*task, rough=True)
    integral.extend(_ROUGH_DRAWS)
    return integral.estimate


def integrate(task: tuple[Stratum, Run, int]) -> Integral:
    """With about that many draws in all."""
    stratum, own, total = task
    integral = Integral.of(stratum, own, rough=False)
    integral.extend(max(total // len(integral.run.chains), _FEWEST_DRAWS))
    return integral


def doubled(integral: Integral) -> Integral:
    """With twice the draws, after retuning for where the chains have gone."""
    integral.run.settle(max(integral.draws * integral.spacing // 4, integral.run.cheap_sweeps, 2))
    integral.extend(integral.draws)
    return integral


def _starts(own: Run, start: BlockStart, powers: Sequence[Floats]) -> tuple[Chains, Indices]:
    """Chains for each replica's powers, and those of them that come from the block model."""
    own.revive()
    chains = own.with_sizes(start.sizes).cycled(sum(map(len, powers)))
    chains.power[:] = np.concatenate(powers)
    cold = np.flatnonzero(np.repeat(np.arange(len(powers)) % 2 == 0, list(map(len, powers))))
    fresh = start.chains(own.law.target, len(cold), own.random)
    chains.rows[cold], chains.counts[cold] = fresh.rows, fresh.counts
    return chains, cold


def _rule(nodes: int) -> tuple[Floats, Floats]:
    """Gauss's rule; in √t if there are nodes to spare, as a stiff h is steep near t = 0."""
    roots, weights = np.polynomial.legendre.leggauss(nodes)
    roots = (roots + 1) / 2
    return (roots**2, roots * weights) if nodes >= 7 else (roots, weights / 2)


def _steadiest(plain: Floats, *controls: Floats) -> Estimate:
    """The mean of the replicas' draws, with the controls if they lower its error."""
    options = [plain]
    if controls:
        first, second = plain + controls[0], controls[1]
        options.append(first)
        centred = second - second.mean(axis=1, keepdims=True)
        if first.shape[1] >= _FEWEST_DRAWS and centred.any():
            options.append(first - second * (first * centred).sum() / (centred**2).sum())
    # Only the noise within replicas is judged, lest the choice hide their disagreement.
    best = min(options, key=lambda each: each.var(axis=1).sum())
    estimate, lag = _cautious_mean(best), abs(best[::2].mean() - best[1::2].mean()) / 2
    return Estimate(estimate.mean, max(estimate.stderr, float(lag)))


def _integrand(run: Run) -> Floats:
    """U, and its control variates if it has any."""
    law, chains = run.law, run.chains
    assert law.reference is not None
    per_edge = law.target.measure.logit - logit(law.reference)
    per_pair = -np.logaddexp(0, law.target.measure.logit) - np.log1p(-law.reference)
    pairs, edges = ordered_pairs(chains.sizes(law.blocks)), chains.block_edges(law.blocks)
    ratio: Floats = law.energy(chains) + (pairs * per_pair + edges * per_edge).sum(axis=(1, 2)) / 2
    if not has_control(run):
        return ratio[:, None]
    first, second = control(run)
    return np.column_stack([ratio, first, second * chains.power**2])


def _log_support(run: Run, start: BlockStart, cold: Indices) -> Estimate:
    """The log of the chance that a graph from the block model has positive weight."""
    if (run.law.energy(run.chains)[cold] > -np.inf).all():
        return Estimate(0.0, 0.0)
    target, number = run.law.target, len(run.chains)
    batches = (start.chains(target, number, run.random) for _ in range(_SUPPORT_BATCHES))
    return _log_share(np.array([run.law.energy(batch) > -np.inf for batch in batches]))


def _log_labellings(stratum: Stratum) -> float:
    """Those with the usual sizes."""
    sizes = stratum.usual_sizes
    symmetries = sum(np.array_equal(sizes[order], sizes) for order in stratum.mirrors())
    return float(gammaln(sizes.sum() + 1) - gammaln(sizes + 1).sum() - math.log(symmetries))


def _log_share(hits: Floats) -> Estimate:
    if not hits.any():
        return Estimate(-math.log(2 * hits.size), 2.0)
    share = _cautious_mean(hits.astype(float))
    return Estimate(math.log(share.mean), share.stderr / share.mean)


def _cautious_mean(draws: Floats) -> Estimate:
    """A short run hides its correlations, so two of its draws count for one at most."""
    summary = summarise(draws)
    credit = draws.size / (2 if draws.shape[1] < _LONG_RECORD else 1)
    return Estimate(summary.mean, max(summary.stderr, draws.std(ddof=1) / math.sqrt(credit)))
