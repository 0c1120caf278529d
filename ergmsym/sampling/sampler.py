"""The stages of `sample`: find the strata, weigh them, draw from them, and put them together."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ergmsym.model.measure import Measure
from ergmsym.sampling.chains.rows import Indices
from ergmsym.sampling.chains.target import Target
from ergmsym.sampling.draws import Draws, draw
from ergmsym.sampling.result import Basin, Graphs, Sample, Trace
from ergmsym.sampling.starts import GraphStart, every_start, given_start
from ergmsym.sampling.weights import effort
from ergmsym.sampling.weights.mixture import NEGLIGIBLE_WEIGHT, Weights, combine, stratum_basin
from ergmsym.sampling.weights.search import Value, find_strata
from ergmsym.sampling.weights.strata import Stratum
from ergmsym.sampling.weights.weighing import weigh
from ergmsym.support.parallel import parallel_map, progress, workers

# Convergence cannot be judged on fewer draws a chain, so more are made where they are cheap.
_FEWEST_DRAWS, _CHECKED_DRAWS, _CHECK_SECONDS = 8, 50, 3
# A run that is shorter than this would not repay the start of a pool of processes.
_PARALLEL_SECONDS = 2


@dataclass(frozen=True)
class Request:
    measure: Measure
    draws: int
    chains: int | None
    seed: int
    start: object


def run_sampler(request: Request, jobs: int, executor: Executor | None) -> Sample:
    target = Target.of(request.measure)
    effort.VERTICES.check(target.n)
    searching = request.start is None
    starts = every_start(target) if searching else [given_start(target, request.start)]
    chains = request.chains or effort.crowd(target, starts[0].density)
    seconds = effort.check_cost(target, [each.density for each in starts], chains, request.draws)
    random = np.random.default_rng(request.seed)

    with workers(jobs, executor) as pool:
        shared = pool if executor is not None or seconds > _PARALLEL_SECONDS else None

        def apply(function: Callable[[Any], Value], tasks: Sequence[Any]) -> Iterator[Value]:
            with progress("Comparing basins", len(tasks)) as advance:
                for value in parallel_map(function, tasks, shared if len(tasks) > 1 else None):
                    advance(1)
                    yield value

        strata = find_strata(target, starts, random, apply)
        if searching or strata[0].held:
            strata = weigh(strata, chains * request.draws // 4, apply)
        weights = Weights.of(strata, random)
        picks = random.choice(len(strata), (chains, request.draws), p=weights.shares())
        heavy = weights.shares() >= NEGLIGIBLE_WEIGHT
        drawn = sorted({*np.unique(picks), *np.flatnonzero(heavy)})
        plans = [_plan(strata[k], picks == k, matter=heavy[k]) for k in drawn]
        interrupted = False
        try:
            draw(plans, shared)
        except KeyboardInterrupt:
            if not all(plan.done for plan in plans):
                raise
            interrupted = True

    sample = _assemble(request, strata, weights, picks, dict(zip(drawn, plans, strict=True)))
    if isinstance(start := starts[0], GraphStart):
        graphs = replace(sample.graphs, labels=start.graph.labels)
        sample = replace(sample, graphs=graphs, start_columns=start.graph.columns)
    return replace(sample, interrupted=interrupted)


def _plan(stratum: Stratum, picked: Indices, *, matter: bool) -> Draws:
    chains, n = len(picked), stratum.run.law.target.n
    affordable = _CHECK_SECONDS / stratum.run.seconds(chains) if matter else 0
    checked = int(np.clip(affordable, _FEWEST_DRAWS, _CHECKED_DRAWS))
    stride = math.ceil(picked.size * n * (8 * math.ceil(n / 64) + 1) / effort.GRAPH_BYTES)
    wanted = max(int(picked.sum(axis=1).max()), checked)
    return Draws.plan(stratum, chains, wanted, stride, matter=matter)


def _assemble(
    request: Request,
    strata: list[Stratum],
    weights: Weights,
    picks: Indices,
    plans: dict[int, Draws],
) -> Sample:
    # Each draw takes the next unused one of its chain in its stratum.
    turns = np.zeros_like(picks)
    made = np.zeros(picks.shape, bool)
    for k, plan in plans.items():
        turns += (picks == k) * ((picks == k).cumsum(axis=1) - 1)
        made |= (picks == k) & (turns < plan.done)
    draws = int(made.all(axis=0).cumprod().sum())
    picks, turns = picks[:, :draws], turns[:, :draws]

    describe = partial(stratum_basin, searched=request.start is None)
    parts = [describe(each, each.counts, each.settled) for each in strata]
    counts = np.empty((*picks.shape, strata[0].counts.shape[-1]))
    for k, plan in plans.items():
        own = plan.counts
        counts[picks == k] = own[np.nonzero(picks == k)[0], turns[picks == k]]
        # The statistics are those of the trace itself, unless it is a mixture or too short.
        alone = (picks == k).all() and draws >= _FEWEST_DRAWS
        parts[k] = describe(strata[k], counts if alone else own, plan.converged)

    offset = request.measure.log_partition_offset
    basins, basin_of = _basins(strata, parts, weights, offset)
    whole = combine(parts, list(range(len(parts))), weights, offset)
    by_phase = {b.phase: sum(c.weight for c in basins if c.phase == b.phase) for b in basins}
    x, edges = strata[0].run.law.target.x(counts), np.rint(counts[..., 0] / 2).astype(np.int64)
    return Sample(
        measure=request.measure,
        phase=max(by_phase, key=by_phase.__getitem__),
        x=whole.x,
        edges=whole.edges,
        log_partition=whole.log_partition if request.start is None else None,
        basins=basins,
        converged=whole.converged,
        frozen=whole.frozen,
        interrupted=False,
        chains=len(picks),
        draws=draws,
        seed=request.seed,
        start=None if request.start is None else _start_name(request.start),
        start_columns=None,
        trace=Trace(x, edges, basin_of[picks]),
        graphs=_graphs(picks, turns, plans, request.seed),
    )


def _basins(
    strata: list[Stratum], parts: list[Basin], weights: Weights, offset: float
) -> tuple[tuple[Basin, ...], Indices]:
    """The sizes of one family and phase make one basin. Also, the basin of each stratum."""
    groups = defaultdict(list)
    for k in sorted(range(len(strata)), key=lambda k: parts[k].sizes[::-1]):
        groups[strata[k].family, parts[k].phase].append(k)
    ranked = sorted(groups.values(), key=lambda group: -np.logaddexp.reduce(weights.logs[group]))
    basins, basin_of = [], np.empty(len(strata), np.intp)
    for position, group in enumerate(ranked):
        sizes = tuple(combine(parts, [k], weights, offset) for k in group if len(group) > 1)
        basins.append(replace(combine(parts, group, weights, offset), by_size=sizes))
        basin_of[group] = position
    return tuple(basins), basin_of


def _graphs(picks: Indices, turns: Indices, plans: dict[int, Draws], seed: int) -> Graphs:
    stride = next(iter(plans.values())).stride
    kept = turns % stride == 0
    positions = np.argwhere(kept)
    sources = np.column_stack([picks[kept], turns[kept] // stride])
    stores = {k: plan.snapshots() for k, plan in plans.items()}
    return Graphs(positions, sources, stores, seed)


def _start_name(start: object) -> str:
    return str(start) if isinstance(start, str) or hasattr(start, "__fspath__") else "a graph"
