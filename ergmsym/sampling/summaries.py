"""What is reported of each basin, and of the whole measure.

A part's means are estimated twice: by the ladders, and by its own draws if they pass their checks.
The two are pooled by their effective sample sizes. The weights of the parts come from the ladders
alone, and their uncertainty enters every standard error.
"""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import replace
from typing import Literal

import numpy as np

from ergmsym.graphs.graph import Graph
from ergmsym.graphs.observed.clique_and_hub import find_blocks
from ergmsym.model.measure import Measure
from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains.bit_rows import Integers
from ergmsym.sampling.chains.diagnostics import Estimate, Summary, cautious_error, summarise
from ergmsym.sampling.chains.labelling import lone_hubs
from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.chains.state import Chains, commonest
from ergmsym.sampling.chains.target import Target
from ergmsym.sampling.draws import Draws, frozen
from ergmsym.sampling.result import Basin
from ergmsym.sampling.windows.reweighting import Reweighted, Reweighting, Survey
from ergmsym.support.arrays import Floats
from ergmsym.support.result import Phase
from ergmsym.variational.blocks import nested
from ergmsym.variational.roles import named_blocks

# Below this weight a basin is metastable.
NEGLIGIBLE_WEIGHT = 1e-3
# Nearly complete graphs lack this share of the pairs. Nearly empty ones have it of G(n,p)'s edges.
_EXTREME = 0.05
_GRAPHS_SEARCHED = 3


class Summaries:
    """The parts of a measure, each with a run. With nothing `weighed`, there is one part."""

    def __init__(self, target: Target, weighed: Reweighting | None, runs: list[Run]) -> None:
        self.target, self.weighed = target, weighed
        self._laws, self._chains = [run.law for run in runs], [run.chains for run in runs]
        self._drawn: dict[int, tuple[Draws, bool, list[Summary]]] = {}
        self._described: dict[int, tuple[Phase, Floats, Floats]] = {}
        shares = [self._share([k]) for k in range(len(runs))]
        self.shares = np.array([each.mean for each in shares]) / sum(each.mean for each in shares)
        self.errors = np.array([each.stderr for each in shares])
        self.heavy = self.shares >= NEGLIGIBLE_WEIGHT

    def add_draws(self, part: int, draws: Draws) -> None:
        self._chains[part] = draws.chains
        means = list(map(summarise, self._values(draws.counts)))
        self._drawn[part] = draws, draws.converged, means

    def basins(self) -> tuple[tuple[Basin, ...], Integers]:
        """The sizes of one kind of held block make one basin. Also, the basin of each part."""
        parts = [self._basin([k])[0] for k in range(len(self._laws))]
        groups = defaultdict(list)
        for k in sorted(range(len(parts)), key=lambda k: parts[k].sizes[::-1]):
            groups[(parts[k].phase, len(parts[k].sizes)) if self._laws[k].held else k].append(k)
        basins, basin_of = [], np.empty(len(parts), np.intp)
        for position, group in enumerate(sorted(groups.values(), key=min)):
            basin_of[group] = position
            sizes = tuple(parts[k] for k in group)
            basins.append(replace(self._basin(group)[0], by_size=sizes) if group[1:] else sizes[0])
        order = np.argsort([-basin.weight for basin in basins], kind="stable")
        return tuple(basins[k] for k in order), order.argsort()[basin_of]

    def whole(self) -> tuple[Basin, list[Summary]]:
        """All the parts as one, and the mean of each of the target's counts."""
        basin, counts = self._basin(list(range(len(self._laws))))
        converged = basin.converged if self.weighed is None else self.weighed.converged
        return replace(basin, converged=converged), counts

    def _basin(self, members: list[int]) -> tuple[Basin, list[Summary]]:
        first, share, motifs = min(members), self._share(members), len(self.target.factors)
        log_partition, still = None, False
        if self.weighed is None:
            draws, converged, means = self._drawn[first]
            still, seen = frozen(draws.counts), np.vstack(list(draws.counts))
            means = self._with_unseen_copies(means, seen, len(seen))
        else:
            inside = self._within(members)
            means = [
                self._pooled(inside, members, column, values)
                for column, values in enumerate(self._values(self.weighed.counts))
            ]
            means = self._with_unseen_copies(means, self.weighed.counts, inside.ess)
            own, offset = inside.log_partition, self.target.measure.log_partition_offset
            log_partition = Estimate(own.mean + offset, own.stderr)
            converged = self._heaviest(inside).passed
        if first not in self._described:
            self._described[first] = self._blocks(first)
        phase, sizes, densities = self._described[first]
        basin = Basin(
            phase=phase,
            weight=share.mean,
            weight_stderr=share.stderr,
            metastable=share.mean < NEGLIGIBLE_WEIGHT,
            log_partition=log_partition,
            sizes=tuple(sizes.tolist()),
            densities=nested(densities),
            x=tuple(means[:motifs]),
            edges=means[motifs],
            converged=converged,
            frozen=still,
            extreme=extreme(self.target.measure, means[motifs].mean),
        )
        return basin, means[motifs + 1 :]

    def _values(self, counts: Floats) -> list[Floats]:
        """What is averaged: each x, the edges, and each count."""
        x = self.target.x(counts)
        return [*np.moveaxis(x, -1, 0), self.target.edges(counts), *np.moveaxis(counts, -1, 0)]

    def _with_unseen_copies(self, means: list[Summary], seen: Floats, ess: float) -> list[Summary]:
        """If a motif was never seen and is not forbidden, one more draw might have held a copy."""
        maps = [math.factorial(each.motif.vertices) for each in self.target.counters]
        before = seen[self.target.log_weight(seen).argmax()]
        after = before + np.where(seen.any(axis=0), 0, np.array(maps, float))
        if self.target.log_weight(after) == -np.inf:
            return means
        steps = np.subtract(self._values(after), self._values(before)) / ess
        pairs = zip(means, steps.tolist(), strict=True)
        return [replace(each, stderr=math.hypot(each.stderr, step)) for each, step in pairs]

    def _within(self, members: list[int]) -> Reweighted:
        assert self.weighed is not None
        return self.weighed.sampled.within(np.isin(self.weighed.basin, members))

    @staticmethod
    def _heaviest(part: Reweighted) -> Survey:
        shares = [part.weights[each].sum() for each in part.source.slices]
        return part.source.surveys[int(np.argmax(shares))]

    def _share(self, members: list[int]) -> Estimate:
        if self.weighed is None:
            return Estimate(1.0, 0.0)
        return self.weighed.sampled.mean(np.isin(self.weighed.basin, members).astype(float))

    def _pooled(
        self, inside: Reweighted, members: list[int], column: int, values: Floats
    ) -> Summary:
        """Within each part, the ladders' draws are drawn in towards the mean of its own draws."""
        scale = float(abs(values).max()) or 1.0
        values, errors, rhats = values / scale, [], []
        variance = inside.covariance(values[:, None]).item()
        for k in members:
            if k not in self._drawn or not self._drawn[k][2][column].ess > 0:
                continue
            draws, converged, means = self._drawn[k]
            # The draws owe nothing to what only a failed ladder has reached.
            part, chosen = self._within([k]), (inside.source.basin == k) & inside.source.sound
            own, ladders = means[column], part.mean(values)
            share = inside.weights[chosen].sum()
            if converged:
                seen = own.ess * (own.stderr / scale) ** 2
                spread = max(part.covariance(values[:, None]).item(), seen)
                # A spread that the draws have not seen is so slow that a chain is but one draw.
                unseen = max(spread - 2 * seen, 0) / len(draws.chains)
                scatter = cautious_error(self._values(draws.counts)[column]) / scale
                ess = spread / (max(spread / own.ess, scatter**2) + unseen)
                trust = ess / (ess + np.nan_to_num(ladders.ess))
                values = values + chosen * trust * (own.mean / scale - values)
                errors.append(share * trust * math.sqrt(spread / ess))
                rhats.append(own.rhat)
            elif draws.done > self._heaviest(part).ladder.sweeps:
                # Longer chains have met a slow drift, which the ladder's short record cannot show.
                drift = own.mean / scale - ladders.mean
                errors.append(share * math.hypot(own.stderr / scale, drift))
        pooled = inside.mean(values)
        error = math.hypot(pooled.stderr, *errors)
        ess = variance / error**2 if error > 1e-14 else math.nan
        return Summary(pooled.mean * scale, error * scale, ess, max(rhats, default=pooled.rhat))

    def _blocks(self, part: int) -> tuple[Phase, Floats, Floats]:
        """A part's phase, the mean sizes of its blocks, and their densities.

        One vertex whose degree stands far above the rest is a hub, even if it is half formed.
        """
        chains, blocks = self._chains[part], self._laws[part].blocks
        sizes = chains.sizes(blocks)
        usual = commonest(sizes)
        kept = np.flatnonzero(usual)
        typical = chains[np.flatnonzero((sizes == usual).all(axis=1))]
        densities = typical.densities(blocks)[np.ix_(*[kept] * chains.uniformity)]
        if len(kept) == 1:
            return phase_seen(typical), np.array([float(self.target.n)]), densities
        _, phase = named_blocks(self.target.measure, usual[kept].astype(float), densities)
        if usual[kept][1:].tolist() == [1] and self._laws[part].labelling.by_degree is not None:
            phase = Phase.HUB
        return phase, sizes.mean(axis=0)[kept], densities


def extreme(measure: Measure, edges: float) -> Literal["empty", "complete"] | None:
    """Which of the two the measure's graphs nearly are, if they have that many edges."""
    assert measure.n is not None
    pairs = math.comb(measure.n, measure.uniformity)
    if edges >= (1 - _EXTREME) * pairs:
        return "complete"
    return "empty" if edges <= max(_EXTREME * measure.p * pairs, 0.5) else None


def phase_seen(chains: Chains) -> Phase:
    """The phase of graphs that degrees leave in one block, where a loose clique can still show.

    A 3-graph is judged by its degrees alone.
    """
    if chains.uniformity == 3:
        return Phase.UNIFORM
    if 2 * lone_hubs(chains).sum() > len(chains):
        return Phase.HUB
    seen: list[Phase] = []
    for rows in chains.rows[:_GRAPHS_SEARCHED]:
        graph = Graph.of(*bits.edge_list(rows[None]), range(len(rows)))
        blocks = find_blocks(graph.to_sparse(), None)
        seen.append(Phase.of(clique=bool(blocks.clique.any()), hub=bool(blocks.hub.any())))
        if 2 * seen.count(seen[-1]) > min(len(chains), _GRAPHS_SEARCHED):
            return seen[-1]
    return Phase.UNIFORM
