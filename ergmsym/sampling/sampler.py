"""The stages of `sample`: weigh the parts of the measure, draw from them, and put them together.

Local moves seldom cross between basins, so the draws are a mixture. Each comes from chains that
keep to one part, and the part is chosen by its weight.
"""

from __future__ import annotations

import math
import os
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from ergmsym.engine.expressions.algebra import ZERO
from ergmsym.graphs.files.read_write import as_graph
from ergmsym.graphs.motifs.family import require_graphs
from ergmsym.graphs.scales import Scales
from ergmsym.model.measure import Measure
from ergmsym.sampling.chains.bit_rows import Integers
from ergmsym.sampling.chains.costs import (
    GRAPH_BYTES,
    cheap_chains,
    check_cost,
    check_vertices,
    sweep_seconds,
)
from ergmsym.sampling.chains.diagnostics import Estimate
from ergmsym.sampling.chains.law import WALLED
from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.chains.state import BlockModel, GraphStart, Start
from ergmsym.sampling.chains.target import Target
from ergmsym.sampling.draws import Draws, fill_plans
from ergmsym.sampling.result import Basin, Graphs, Sample, Trace
from ergmsym.sampling.subgraphs import subgraph_means
from ergmsym.sampling.summaries import NEGLIGIBLE_WEIGHT, Summaries, phase_seen
from ergmsym.sampling.windows.leads import mean_field_optima
from ergmsym.sampling.windows.reweighting import Reweighting
from ergmsym.sampling.windows.scouts import explore
from ergmsym.sampling.windows.weighing import weigh, weigh_parts
from ergmsym.support.errors import InputError, UnresolvedError
from ergmsym.support.parallel import workers
from ergmsym.support.result import Phase

# Convergence cannot be judged on fewer draws a chain, so more are made where they are cheap.
_FEWEST_DRAWS, _CHECKED_DRAWS, _CHECK_SECONDS = 8, 50, 3
# The seconds that a new spacing of the draws may take: beside ladders, and where they are alone.
_PATIENCE, _PATIENCE_ALONE = 1, 120
# A run that is shorter than this would not repay the start of a pool of processes.
_PARALLEL_SECONDS = 1
# The chains whose graphs describe a part from which nothing is drawn.
_SPECIMENS = 3

_START_NAMES = ("uniform", "hub", "clique", "empty", "full")


@dataclass(frozen=True)
class Request:
    measure: Measure
    draws: int
    chains: int | None
    seed: int
    start: object


def run_sampler(request: Request, jobs: int, executor: Executor | None) -> Sample:
    measure, target = request.measure, Target.of(request.measure)
    check_vertices(target)
    start = None if request.start is None else given_start(target, request.start)
    density = _likely_density(target) if start is None else start.density
    chains = request.chains or cheap_chains(target, density)
    check_cost(target, density, chains, request.draws, request.draws)
    random, effort = np.random.default_rng(request.seed), chains * request.draws

    with workers(jobs, executor) as pool:
        weighed, runs = _find_runs(target, start, chains, effort, random, pool)
        summaries = Summaries(target, weighed, runs)
        picks = random.choice(len(runs), (chains, request.draws), p=summaries.shares)
        drawn = sorted({*picks.ravel().tolist(), *np.flatnonzero(summaries.heavy).tolist()})
        patience = _PATIENCE if weighed else _PATIENCE_ALONE
        plans = [_plan(runs[k], picks == k, patience * summaries.heavy[k]) for k in drawn]
        long = request.draws * sweep_seconds(target, density, chains) > _PARALLEL_SECONDS
        interrupted = False
        try:
            fill_plans(plans, pool if long or executor else None)
        except KeyboardInterrupt:
            if not all(plan.done for plan in plans):
                raise
            interrupted = True
        unconditioned = None
        if measure.event and start is None and measure.model.expression != ZERO and not interrupted:
            unconditioned = weigh(
                measure.unconditioned, seed=request.seed + 1, effort=effort, executor=pool
            )

    sample = _assemble(request, summaries, picks, dict(zip(drawn, plans, strict=True)))
    if start is not None:
        sample = _from_start(sample, target, start, request.start)
    elif weighed and measure.event and not interrupted:
        sample = _with_probability(sample, weighed, unconditioned)
    return replace(sample, interrupted=interrupted)


def given_start(target: Target, start: object) -> Start:
    """One of `_START_NAMES`, or a graph on n vertices in any form that `as_graph` takes."""
    n, p, k = target.n, target.measure.p, target.uniformity
    if isinstance(start, str):
        name = start.lower()
        if name in ("hub", "clique"):
            optima = (each for each in mean_field_optima(target.measure) if each.phase == name)
            # A model whose mean field has none gets a hub with b = 1, or a clique with a = 1.
            scales, hub = target.measure.scales or Scales(p, degree=2), name == "hub"
            size = min(
                max(round(n * (scales.hub if hub else scales.clique)), 1 if hub else k), n - 1
            )
            return next(map(BlockModel.at, optima), None) or BlockModel.planted(
                n, p, size, k, hub=hub
            )
        if name in _START_NAMES:
            return BlockModel.constant(n, {"empty": 0, "full": 1}.get(name, p), k)
        if not os.path.exists(start):  # noqa: PTH110 (Path.exists raises on a long name)
            raise InputError(
                f"start {start!r:.80} is neither a file nor one of {', '.join(_START_NAMES)}"
            )
    require_graphs(target.measure.motifs, "a start other than a name")
    return GraphStart(as_graph(start, n))


def _likely_density(target: Target) -> float:
    optima = mean_field_optima(target.measure)
    return BlockModel.at(optima[0]).density if optima else target.measure.p


def _find_runs(
    target: Target,
    start: Start | None,
    chains: int,
    effort: int,
    random: np.random.Generator,
    pool: Executor | None,
) -> tuple[Reweighting | None, list[Run]]:
    """Chains in each part of the measure, and their weights unless a start leads to just one."""
    scout = None
    if start is not None:
        if (scout := explore((target, start, _PATIENCE_ALONE / 4, random))) is None:
            raise UnresolvedError("no graph of positive weight was reached; try another start")
        if not scout.sizes:
            run = replace(scout.run, weights=WALLED[None])
            return None, [run.branch(run.chains.cycled(chains))]
    weighed, parts = weigh_parts(target, random, effort, math.inf, pool, scout)
    shares = np.bincount(weighed.basin + 1, weighed.sampled.weights)[1:]
    # No draw is ever picked from a part that is this light.
    numbers = np.where(shares > 1e-18, chains, _SPECIMENS).tolist()
    pairs = zip(parts, numbers, strict=True)
    return weighed, [part.run(number, *random.spawn(1)) for part, number in pairs]


def _plan(run: Run, picked: Integers, patience: float) -> Draws:
    """Enough draws from a part for the places that `picked` it, and for its diagnostics."""
    n, rows = run.law.target.n, run.law.target.tuples // run.law.target.n
    affordable = _CHECK_SECONDS / run.seconds() * picked.mean() if patience else 0
    checked = int(np.clip(affordable, _FEWEST_DRAWS, _CHECKED_DRAWS))
    stride = math.ceil(picked.size * rows * (8 * math.ceil(n / 64) + 1) / GRAPH_BYTES)
    return Draws.plan(run, max(int(picked.sum(axis=1).max()), checked), stride, patience)


def _assemble(
    request: Request, summaries: Summaries, picks: Integers, plans: dict[int, Draws]
) -> Sample:
    # Each draw takes the next unused one of its chain in its part.
    turns, made = np.zeros_like(picks), np.zeros(picks.shape, bool)
    for k, plan in plans.items():
        turns += (picks == k) * ((picks == k).cumsum(axis=1) - 1)
        made |= (picks == k) & (turns < plan.done)
    draws = int(made.all(axis=0).cumprod().sum())
    picks, turns = picks[:, :draws], turns[:, :draws]
    target = summaries.target
    counts = np.empty((*picks.shape, len(target.counters)))
    for k, plan in plans.items():
        counts[picks == k] = plan.counts[np.nonzero(picks == k)[0], turns[picks == k]]
        summaries.add_draws(k, plan)

    basins, basin_of = summaries.basins()
    whole, mean_counts = summaries.whole()
    stride = next(iter(plans.values())).stride
    kept = turns % stride == 0
    sources = np.column_stack([picks[kept], turns[kept] // stride])
    stores = {k: plan.snapshots() for k, plan in plans.items()}
    graphs = Graphs(np.argwhere(kept), sources, stores, request.seed)
    copies, transitivity = subgraph_means(target, mean_counts, graphs, picks, summaries.errors)
    return Sample(
        measure=request.measure,
        phase=max(basins, key=lambda basin: _phase_weight(basins, basin.phase)).phase,
        x=whole.x,
        edges=whole.edges,
        subgraph_counts=copies,
        transitivity=transitivity,
        log_partition=whole.log_partition,
        event=request.measure.event,
        log_probability=None,
        basins=basins,
        degenerate=sum(basin.weight for basin in basins if basin.extreme) >= NEGLIGIBLE_WEIGHT,
        converged=whole.converged,
        frozen=whole.frozen,
        interrupted=False,
        chains=len(picks),
        draws=draws,
        seed=request.seed,
        start=None,
        start_columns=None,
        left_start=None,
        trace=Trace(
            target.x(counts), np.rint(target.edges(counts)).astype(np.int64), basin_of[picks]
        ),
        graphs=graphs,
        reweighting=summaries.weighed,
    )


def _phase_weight(basins: tuple[Basin, ...], phase: Phase) -> float:
    return sum(basin.weight for basin in basins if basin.phase == phase)


def _from_start(sample: Sample, target: Target, start: Start, given: object) -> Sample:
    """Chains have left their start if its phase has changed, or its density has changed sides."""
    begun = phase_seen(start.chains(target, _SPECIMENS, np.random.default_rng(0)))
    if isinstance(given, str) and given.lower() in ("hub", "clique"):
        begun = Phase(given.lower())
    high = (1 + target.measure.p) / 2
    crossed = (start.density > high) != (sample.edges.mean > high * target.possible_edges)
    named = isinstance(given, str) or hasattr(given, "__fspath__")
    sample = replace(
        sample,
        log_partition=None,
        start=str(given) if named else "a graph",
        left_start=bool(begun != sample.phase or crossed),
    )
    if isinstance(start, GraphStart):
        graphs = replace(sample.graphs, labels=start.graph.labels)
        return replace(sample, graphs=graphs, start_columns=start.graph.columns)
    return sample


def _with_probability(sample: Sample, given: Reweighting, free: Reweighting | None) -> Sample:
    """The event's share of the model without it. If h = 0 that model is G(n,p), of mass 1."""
    part = given.sampled.log_partition
    whole = Estimate(0, 0) if free is None else free.sampled.log_partition
    estimate = Estimate(min(part.mean - whole.mean, 0.0), math.hypot(part.stderr, whole.stderr))
    converged = sample.converged and (free is None or free.converged)
    return replace(sample, log_probability=estimate, converged=converged)
