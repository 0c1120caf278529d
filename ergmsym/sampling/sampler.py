"""The stages of `sample`: find the modes, weigh them, draw from them, and put them together.

Local moves do not cross between modes, so the measure is sampled as a mixture of them. The
uncertainty of the mixture's weights enters every standard error.
"""

from __future__ import annotations

import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax

from ergmsym.graphs.files.read_write import as_graph
from ergmsym.graphs.scales import Scales
from ergmsym.model.measure import Measure
from ergmsym.sampling.chains.bit_rows import Integers
from ergmsym.sampling.chains.diagnostics import Estimate, Summary, summarise
from ergmsym.sampling.chains.runs import GRAPH_BYTES, VERTICES, cheap_chains, check_cost
from ergmsym.sampling.chains.state import BlockStart, GraphStart, Start
from ergmsym.sampling.chains.target import Target, edges_in
from ergmsym.sampling.draws import Draws, fill_plans, frozen, on_one_graph
from ergmsym.sampling.result import Basin, Graphs, Sample, Trace
from ergmsym.sampling.weights.modes import Mode, Value, find_modes
from ergmsym.sampling.weights.weighing import Weights, weigh
from ergmsym.support.arrays import Floats
from ergmsym.support.errors import InputError, UnresolvedError
from ergmsym.support.parallel import parallel_map, progress, workers
from ergmsym.variational.blocks import BlockOptimum
from ergmsym.variational.mean_field import local_optima

# Convergence cannot be judged on fewer draws a chain, so more are made where they are cheap.
_FEWEST_DRAWS, _CHECKED_DRAWS, _CHECK_SECONDS = 8, 50, 3
# A run that is shorter than this would not repay the start of a pool of processes.
_PARALLEL_SECONDS = 2

_START_NAMES = ("uniform", "hub", "clique", "empty", "full")
# Up to this n, mean field is too rough a guide to be the only one.
_SMALL_N = 40

# Below this weight a basin is metastable, and its diagnostics do not bear on the result's.
_NEGLIGIBLE_WEIGHT = 1e-3


@dataclass(frozen=True)
class Request:
    measure: Measure
    draws: int
    chains: int | None
    seed: int
    start: object


def run_sampler(request: Request, jobs: int, executor: Executor | None) -> Sample:
    target = Target.of(request.measure)
    VERTICES.check(target.n)
    searching = request.start is None
    starts = every_start(target) if searching else [given_start(target, request.start)]
    chains = request.chains or cheap_chains(target, starts[0].density)
    seconds = check_cost(target, [each.density for each in starts], chains, request.draws)
    random = np.random.default_rng(request.seed)

    with workers(jobs, executor) as pool:
        shared = pool if executor is not None or seconds > _PARALLEL_SECONDS else None

        def apply(function: Callable[[Any], Value], tasks: Sequence[Any]) -> Iterator[Value]:
            with progress("Comparing basins", len(tasks)) as advance:
                for value in parallel_map(function, tasks, shared if len(tasks) > 1 else None):
                    advance(1)
                    yield value

        modes = find_modes(target, starts, random, apply)
        if searching or modes[0].held:
            modes = weigh(modes, chains * request.draws // 4, apply)
        weights = Weights.of(modes, random)
        picks = random.choice(len(modes), (chains, request.draws), p=weights.shares())
        heavy = weights.shares() >= _NEGLIGIBLE_WEIGHT
        drawn = sorted({*np.unique(picks), *np.flatnonzero(heavy)})
        plans = [_plan(modes[k], picks == k, matter=heavy[k]) for k in drawn]
        interrupted = False
        try:
            fill_plans(plans, shared)
        except KeyboardInterrupt:
            if not all(plan.done for plan in plans):
                raise
            interrupted = True

    sample = _assemble(request, modes, weights, picks, dict(zip(drawn, plans, strict=True)))
    if isinstance(start := starts[0], GraphStart):
        graphs = replace(sample.graphs, labels=start.graph.labels)
        sample = replace(sample, graphs=graphs, start_columns=start.graph.columns)
    return replace(sample, interrupted=interrupted)


def every_start(target: Target) -> list[Start]:
    """Each local optimum of mean field, best first, and G(n,p)."""
    constants = [target.measure.p, 0.0, 1.0] if target.n <= _SMALL_N else [target.measure.p]
    starts = [BlockStart.at(optimum) for optimum in _optima(target.measure)]
    found = [each.density for each in starts if len(each.sizes) == 1]
    fresh = [q for q in constants if all(abs(q - u) * target.n**2 > 2 for u in found)]
    return [*starts, *(BlockStart.constant(target.n, density) for density in fresh)]


def given_start(target: Target, start: object) -> Start:
    """One of `_START_NAMES`, or a graph on n vertices in any form that `as_graph` takes."""
    n = target.n
    if isinstance(start, str):
        name = start.lower()
        if name in ("hub", "clique"):
            optima = (each for each in _optima(target.measure) if each.phase == name)
            return next(map(BlockStart.at, optima), None) or _planted(target, name)
        if name in _START_NAMES:
            return BlockStart.constant(n, {"empty": 0, "full": 1}.get(name, target.measure.p))
        if not os.path.exists(start):  # noqa: PTH110 (Path.exists raises on a long name)
            raise InputError(
                f"start {start!r:.80} is neither a file nor one of {', '.join(_START_NAMES)}"
            )
    return GraphStart(as_graph(start, n))


def _optima(measure: Measure) -> list[BlockOptimum]:
    try:
        return local_optima(measure)
    except UnresolvedError:
        # h can be −∞ on every block model, and still be finite on some graphs.
        return []


def _planted(target: Target, name: str) -> BlockStart:
    """A hub with b = 1, or a clique with a = 1, for a model whose mean field has none."""
    p, n = target.measure.p, target.n
    scales = target.measure.scales or Scales(p, degree=2)
    size = max(round(n * scales.hub), 1) if name == "hub" else max(round(n * scales.clique), 2)
    size = min(size, n - 1)
    across = 1 if name == "hub" else p
    return BlockStart(np.array([size, n - size]), np.array([[1, across], [across, p]]))


def _plan(mode: Mode, picked: Integers, *, matter: bool) -> Draws:
    """Enough draws from a mode for the places that `picked` it, and for its diagnostics."""
    chains, n = len(picked), mode.run.law.target.n
    affordable = _CHECK_SECONDS / mode.run.seconds(chains) if matter else 0
    checked = int(np.clip(affordable, _FEWEST_DRAWS, _CHECKED_DRAWS))
    stride = math.ceil(picked.size * n * (8 * math.ceil(n / 64) + 1) / GRAPH_BYTES)
    wanted = max(int(picked.sum(axis=1).max()), checked)
    return Draws.plan(mode, chains, wanted, stride, matter=matter)


def _assemble(
    request: Request,
    modes: list[Mode],
    weights: Weights,
    picks: Integers,
    plans: dict[int, Draws],
) -> Sample:
    # Each draw takes the next unused one of its chain in its mode.
    turns = np.zeros_like(picks)
    made = np.zeros(picks.shape, bool)
    for k, plan in plans.items():
        turns += (picks == k) * ((picks == k).cumsum(axis=1) - 1)
        made |= (picks == k) & (turns < plan.done)
    draws = int(made.all(axis=0).cumprod().sum())
    picks, turns = picks[:, :draws], turns[:, :draws]

    describe = partial(_mode_basin, searched=request.start is None)
    parts = [describe(each, each.counts, each.stationary) for each in modes]
    counts = np.empty((*picks.shape, modes[0].counts.shape[-1]))
    for k, plan in plans.items():
        own = plan.counts
        counts[picks == k] = own[np.nonzero(picks == k)[0], turns[picks == k]]
        # The statistics are those of the trace itself, unless it is a mixture or too short.
        alone = (picks == k).all() and draws >= _FEWEST_DRAWS
        parts[k] = describe(modes[k], counts if alone else own, plan.converged)

    offset = request.measure.log_partition_offset
    basins, basin_of = _basins(modes, parts, weights, offset)
    whole = _combine(parts, list(range(len(parts))), weights, offset)
    by_phase = {b.phase: sum(c.weight for c in basins if c.phase == b.phase) for b in basins}
    x, edges = modes[0].run.law.target.x(counts), np.rint(edges_in(counts)).astype(np.int64)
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
    modes: list[Mode], parts: list[Basin], weights: Weights, offset: float
) -> tuple[tuple[Basin, ...], Integers]:
    """The sizes of one family and phase make one basin. Also, the basin of each mode."""
    groups = defaultdict(list)
    for k in sorted(range(len(modes)), key=lambda k: parts[k].sizes[::-1]):
        groups[modes[k].family, parts[k].phase].append(k)
    ranked = sorted(groups.values(), key=lambda group: -np.logaddexp.reduce(weights.logs[group]))
    basins, basin_of = [], np.empty(len(modes), np.intp)
    for position, group in enumerate(ranked):
        sizes = tuple(_combine(parts, [k], weights, offset) for k in group if len(group) > 1)
        basins.append(replace(_combine(parts, group, weights, offset), by_size=sizes))
        basin_of[group] = position
    return tuple(basins), basin_of


def _graphs(picks: Integers, turns: Integers, plans: dict[int, Draws], seed: int) -> Graphs:
    stride = next(iter(plans.values())).stride
    kept = turns % stride == 0
    positions = np.argwhere(kept)
    sources = np.column_stack([picks[kept], turns[kept] // stride])
    stores = {k: plan.snapshots() for k, plan in plans.items()}
    return Graphs(positions, sources, stores, seed)


def _start_name(start: object) -> str:
    return str(start) if isinstance(start, str) or hasattr(start, "__fspath__") else "a graph"


def _mode_basin(mode: Mode, counts: Floats, converged: bool, *, searched: bool) -> Basin:
    """A mode's own statistics; `_combine` gives it its weight.

    Unless the basins were `searched`, a graph that no chain leaves may be no more than a trap.
    """
    still = frozen(counts)
    exact = still and searched and on_one_graph(mode.run, counts)
    x = mode.run.law.target.x(counts)
    sizes = mode.sizes.mean(axis=(0, 1))
    kept = np.flatnonzero(sizes)
    return Basin(
        phase=mode.phase,
        weight=math.nan,
        weight_stderr=math.nan,
        metastable=False,
        log_partition=None,
        sizes=tuple(sizes[kept].tolist()),
        densities=tuple(map(tuple, mode.usual_densities()[np.ix_(kept, kept)].tolist())),
        x=tuple(map(summarise, np.moveaxis(x, -1, 0))),
        edges=summarise(edges_in(counts)),
        converged=exact if still else converged,
        frozen=still and not exact,
    )


def _combine(parts: Sequence[Basin], members: list[int], weights: Weights, offset: float) -> Basin:
    """The basin that some of the `parts` make up. `offset` is added to its log partition."""
    chosen, logs = [parts[k] for k in members], weights.logs[members]
    shares, scenarios = softmax(logs), weights.scenarios[:, members]
    weight = float(weights.shares()[members].sum())
    heavy = [
        part for part, share in zip(chosen, shares, strict=True) if share >= _NEGLIGIBLE_WEIGHT
    ]
    possible = softmax(scenarios, axis=1)
    total = Estimate(float(logsumexp(logs)) + offset, float(logsumexp(scenarios, axis=1).std()))
    each_x = zip(*(part.x for part in chosen), strict=True)
    return replace(
        chosen[int(shares.argmax())],
        weight=weight,
        weight_stderr=float(softmax(weights.scenarios, axis=1)[:, members].sum(axis=1).std()),
        metastable=weight < _NEGLIGIBLE_WEIGHT,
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
    counted = (shares >= _NEGLIGIBLE_WEIGHT) & ~np.isnan(sizes)
    if not counted.any():
        return Summary(mean, stderr, math.nan, math.nan)
    ess = shares[counted].sum() ** 2 / (shares**2 / sizes)[counted].sum()
    return Summary(mean, stderr, float(ess), float(rhats[counted].max()))
