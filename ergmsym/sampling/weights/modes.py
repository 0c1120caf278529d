"""The modes of the measure: the parts that one run can explore, found by burning runs in.

A mode is a whole basin or, where the size of a block is too slow to change, one size within a
basin. Modes that chains would cross between only rarely are parted by a *cutoff* on the number of
edges, and each side is sampled and weighed by itself. The tail of a basin beyond its cutoff is
counted only if the chains on that side reach it, so a cutoff stands only where it is needed.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, permutations
from typing import Any, Protocol, TypeVar

import numpy as np
from scipy.special import gammaln

from ergmsym.graphs.graph import Graph
from ergmsym.graphs.observed.clique_and_hub import find_blocks
from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains.adaptation import fit_law, labels_hold, outgrown, tune
from ergmsym.sampling.chains.bit_rows import Integers, Rows
from ergmsym.sampling.chains.diagnostics import Estimate, plain_rhat
from ergmsym.sampling.chains.kernels import force_vertex
from ergmsym.sampling.chains.runs import Run, cheap_chains
from ergmsym.sampling.chains.state import BlockStart, Chains, ChainTuning, Start
from ergmsym.sampling.chains.target import Target, edges_in
from ergmsym.support.arrays import Floats
from ergmsym.support.errors import UnresolvedError
from ergmsym.support.result import Phase
from ergmsym.variational.blocks import block_roles, phase_of

_FIRST_STAGE = 8
# After the first stage, the second, and any later one: the seconds that one more is worth.
_PATIENCE_SECONDS = (math.inf, 8, 1.5)
# The same, for a mode that still drifts and may matter.
_PROLONGED_SECONDS = (20,)
# A short record makes R-hat noisy; the draws themselves face a stricter test.
_RHAT = 1.3
# A block whose size changes in fewer sweeps than this is held, and its sizes are compared instead.
_LIVELY = 0.2
_GRAPHS_SEARCHED = 3
# A valley shallower than this, in log weight, is no obstacle.
_BARRIER = 1.0
_GRID = 200

Value = TypeVar("Value")


class Map(Protocol):
    def __call__(self, function: Callable[[Any], Value], tasks: Sequence[Any]) -> Iterable[Value]:
        """Apply a function to tasks that are independent, perhaps in parallel."""


@dataclass(eq=False)
class Mode:
    """A run, and what it saw in the last stage of burn-in, with axes (chains, sweeps, values).

    `sizes` are those of the blocks, and `degree_squares` is a sum over the vertices. Modes of one
    `family` label their vertices by one rule, and so are disjoint.
    """

    run: Run
    counts: Floats
    degree_squares: Floats
    largest_degree: Floats
    sizes: Integers
    stationary: bool
    family: int = 0
    log_partition: Estimate | None = None

    @property
    def stage(self) -> int:
        """The sweeps that the chains took to forget where they were."""
        return int(self.counts.shape[1])

    @property
    def spacing(self) -> int:
        """The sweeps between draws, at first."""
        return max(self.stage // 16, 1)

    @property
    def features(self) -> Floats:
        """All that was seen of the graphs, apart from their labels."""
        return np.concatenate([self.counts, self.degree_squares, self.largest_degree], axis=-1)

    @property
    def edge_range(self) -> tuple[float, float]:
        return self.run.law.target.edge_range

    @property
    def held(self) -> bool:
        return bool(self.run.law.held.any())

    @property
    def usual_sizes(self) -> Integers:
        return _commonest(self.sizes.reshape(-1, self.run.law.blocks))

    def usual_densities(self) -> Floats:
        chains, blocks = self.run.chains, self.run.law.blocks
        usual = np.flatnonzero((chains.sizes(blocks) == self.usual_sizes).all(axis=1))
        return (chains[usual] if len(usual) else chains).densities(blocks)

    @cached_property
    def phase(self) -> Phase:
        kept = np.flatnonzero(self.usual_sizes)
        if len(kept) == 1:
            return hidden_phase(self.run.chains.rows)
        sizes, densities = self.usual_sizes[kept], self.usual_densities()[np.ix_(kept, kept)]
        roles = block_roles(sizes, densities, self.run.law.target.measure.p)
        return phase_of(roles, np.flatnonzero(sizes == 1))

    def mirrors(self) -> list[Integers]:
        """The orders of the blocks that give the same graphs; just one if labels follow degrees."""
        orders = [np.array(order) for order in permutations(range(self.run.law.blocks))]
        if self.run.law.labelled_by_degree:
            return orders[:1]
        densities = self.usual_densities()
        tolerance = np.ptp(densities) / 2
        return [o for o in orders if abs(densities[np.ix_(o, o)] - densities).max() <= tolerance]

    def transfers(self) -> list[tuple[int, int]]:
        """The moves of one vertex, as (from, to), that lead to the neighbouring modes."""
        held, sizes = self.run.law.held, self.usual_sizes
        pool = int(np.argmax(sizes + sizes.sum() * ~held))
        moves = [(int(block), pool) for block in np.flatnonzero(held) if block != pool]
        fewest = 0 if self.run.law.labelled_by_degree else 1
        return [(a, b) for a, b in moves + [move[::-1] for move in moves] if sizes[a] > fewest]


def find_modes(
    target: Target, starts: Sequence[Start], random: np.random.Generator, apply: Map
) -> list[Mode]:
    """Burn in from each start, and keep one mode for each place where chains come to rest."""
    tasks = [(*pair, *random.spawn(1)) for pair in _starts_with_cutoffs(target, starts)]
    found = [mode for mode in apply(_explore, tasks) if mode is not None]
    if not found:
        raise UnresolvedError(
            "h is −∞ at every graph that was tried; start from one where it is not"
        )
    return distinct(sorted(found, key=_edge_spread, reverse=True))


def distinct(found: list[Mode]) -> list[Mode]:
    """The first of each set of runs that repeat each other, parted by cutoffs from the rest."""
    modes: list[Mode] = []
    for mode in found:
        if not any(_repeats(mode, other) for other in modes):
            mode.family = len(modes)
            modes.append(mode)
    _add_cutoffs([mode for mode in modes if not mode.held])
    return modes


def share_graphs(first: Mode, second: Mode) -> bool:
    """Whether neither a cutoff nor any feature tells their graphs apart."""
    (low, high), (other_low, other_high) = first.edge_range, second.edge_range
    if high <= other_low or other_high <= low:
        return False
    scale = np.maximum(first.features.max(axis=(0, 1)), 1)
    one, other = (each.features / scale for each in (first, second))
    distance = abs(one.mean(axis=(0, 1)) - other.mean(axis=(0, 1)))
    return bool((distance <= 2 * (one.std(axis=(0, 1)) + other.std(axis=(0, 1))) + 1e-12).all())


def _repeats(first: Mode, second: Mode) -> bool:
    """Runs that see the same graphs through different blocks are left to be weighed."""
    if first.held or second.held:
        sizes, other_sizes = sorted(first.usual_sizes), sorted(second.usual_sizes)
        alike = first.held == second.held and sizes == other_sizes
    else:
        alike = (
            first.run.law.blocks == second.run.law.blocks and _cutoff_between(first, second) is None
        )
    return alike and share_graphs(first, second)


def _edge_spread(mode: Mode) -> float:
    """Of runs that repeat each other, trust the one that has seen most."""
    return float(edges_in(mode.counts).std())


def hidden_phase(graphs: Rows) -> Phase:
    """The phase of graphs that degrees leave in one block, where a loose clique can still show."""
    seen: list[Phase] = []
    for rows in graphs[:_GRAPHS_SEARCHED]:
        graph = Graph.of(*bits.edge_list(rows[None]), range(len(rows)))
        blocks = find_blocks(graph.to_sparse(), None)
        seen.append(Phase.of(clique=bool(blocks.clique.any()), hub=bool(blocks.hub.any())))
        if 2 * seen.count(seen[-1]) > min(len(graphs), _GRAPHS_SEARCHED):
            return seen[-1]
    return Phase.UNIFORM


def _explore(task: tuple[Target, Start, np.random.Generator]) -> Mode | None:
    """Burn in from a start; None if the chains find no graph of positive weight."""
    target, start, random = task
    chains = start.chains(target, max(cheap_chains(target, start.density) // 4, 2), random)
    return _burn_in(Run.of(fit_law(target, chains), chains, random))


def prolong(task: tuple[Run, int]) -> Mode | None:
    """Go on with a burn-in that was cut short after a stage of that length."""
    run, stage = task
    if outgrown(run.law, run.chains):
        run = Run.of(fit_law(run.law.target, run.chains), run.chains, run.random)
    return _burn_in(run, stage=stage, seconds=_PROLONGED_SECONDS)


def resized(task: tuple[Run, tuple[int, int]]) -> Mode | None:
    """Burn in after forcing one vertex into another block."""
    run, move = task
    run.chains = run.chains[np.flatnonzero(run.chains.sizes(run.law.blocks)[:, move[0]])]
    if not len(run.chains):
        return None
    force_vertex(run.law, run.tuning, run.chains, move, run.random)
    mode = _burn_in(run, refit=False)
    return mode if labels_hold(run.law, run.chains) else None


def observe_sizes(run: Run) -> Floats:
    return run.chains.sizes(run.law.blocks)


def _burn_in(
    run: Run,
    *,
    refit: bool = True,
    stage: int = _FIRST_STAGE,
    seconds: Sequence[float] = _PATIENCE_SECONDS,
) -> Mode | None:
    """Tune, then watch, in stages of doubling length until nothing drifts."""
    patience = iter(seconds)
    if run.cheap_sweeps:
        tune(run, run.cheap_sweeps)
    while True:
        last = 4 * stage * run.seconds() > next(patience, seconds[-1])
        tune(run, stage // 2)
        if refit and not (run.law.labelled_by_degree and run.law.held.any()):
            run.law = fit_law(run.law.target, run.chains)
            run.tuning = ChainTuning.of(run.law, run.chains, run.tuning.pace)
        tune(run, stage // 2)
        if run.revive():
            mode = _watch(run, stage)
            if not (refit and _hold_slow_blocks(run, mode.sizes)) and (mode.stationary or last):
                return mode
            if last:
                continue
        elif last:
            return None
        stage *= 2


def _watch(run: Run, sweeps: int) -> Mode:
    """Record that many sweeps, and judge by R-hat whether they still drift."""

    def observe(run: Run) -> Floats:
        degrees = bits.degrees(run.chains.rows)
        spread = [(degrees**2).sum(axis=1), degrees.max(axis=1)]
        return np.column_stack([run.chains.counts, *spread, observe_sizes(run)])

    starts = len(run.law.target.counters) + np.arange(3)
    counts, squares, largest, sizes = np.split(run.record(observe, sweeps), starts, axis=-1)
    stationary = _is_stationary(np.concatenate([counts, squares], axis=-1))
    return Mode(run, counts, squares, largest, sizes.astype(np.intp), stationary)


def _is_stationary(features: Floats) -> bool:
    scaled = features / np.maximum(features.max(axis=(0, 1)), 1)
    return not any(plain_rhat(each) > _RHAT for each in np.moveaxis(scaled, -1, 0))


def _hold_slow_blocks(run: Run, sizes: Integers) -> bool:
    """Hold blocks that seldom change size at their commonest; True if that voids the record."""
    slow = (np.diff(sizes, axis=1) != 0).mean(axis=(0, 1)) < _LIVELY
    if run.law.blocks == 1 or not (slow & ~run.law.held).any():
        return False
    held = slow | run.law.held
    held |= held.sum() == len(held) - 1
    run.law = replace(run.law, held=held)
    final = sizes[:, -1, held]
    usual = _commonest(final)
    run.chains = _copies_of(run.chains, np.flatnonzero((final == usual).all(axis=1)))
    return bool((sizes[..., held] != usual).any())


def _copies_of(chains: Chains, kept: Integers) -> Chains:
    return chains[kept].cycled(len(chains))


def _commonest(rows: Integers) -> Integers:
    values, frequencies = np.unique(rows, axis=0, return_counts=True)
    return values[frequencies.argmax()]  # type: ignore[no-any-return]


def _starts_with_cutoffs(target: Target, starts: Sequence[Start]) -> list[tuple[Target, Start]]:
    """Each start with a target of its own, cut off at the valleys between uniform starts."""
    pairs = math.comb(target.n, 2)
    uniform = {s.density for s in starts if isinstance(s, BlockStart) and len(s.sizes) == 1}
    valleys = (
        _valley(target, low * pairs, high * pairs) for low, high in pairwise(sorted(uniform))
    )
    cutoffs = [-math.inf, *(valley for valley in valleys if valley is not None), math.inf]
    bounded = []
    for start in starts:
        # A basin with blocks may straddle a cutoff, and is then started on both sides.
        reach = 0 if start.density in uniform else target.n
        for low, high in pairwise(cutoffs):
            if low - reach <= start.density * pairs < high + reach:
                bounded.append((replace(target, edge_range=(low, high)), start))
    return bounded


def _add_cutoffs(modes: list[Mode]) -> None:
    """Add cutoffs between modes that lie at plainly different numbers of edges."""
    medians = {mode: np.median(edges_in(mode.counts)) for mode in modes}
    neighbours = pairwise(sorted(modes, key=medians.__getitem__))
    cuts = [_cutoff_between(a, b) for a, b in neighbours if a.edge_range == b.edge_range]
    for mode, median in medians.items():
        cutoffs = sorted([*mode.edge_range, *(cut for cut in cuts if cut is not None)])
        at = int(np.searchsorted(cutoffs, median, side="right"))
        _set_cutoffs(mode, cutoffs[at - 1], cutoffs[at])


def remove_idle_cutoffs(rivals: list[Mode]) -> None:
    """Remove each cutoff with no rival behind it, where it would only cut off a mode's tail."""
    ranges = [each.edge_range for each in rivals]
    for mode, (low, high) in zip(rivals, ranges, strict=True):
        below, above = any(top <= low for _, top in ranges), any(high <= foot for foot, _ in ranges)
        _set_cutoffs(mode, low if below else -math.inf, high if above else math.inf)


def _cutoff_between(first: Mode, second: Mode) -> float | None:
    """A number of edges that parts the bulk of the two, even if a few chains have crossed."""
    (low, low_spread), (high, high_spread) = sorted(map(_median_and_spread, (first, second)))
    gap, spreads = high - low, low_spread + high_spread
    if gap <= 1.5 * spreads:
        return None
    return low + gap * (low_spread + gap / 4) / (spreads + gap / 2)


def _median_and_spread(mode: Mode) -> tuple[float, float]:
    lower, median, upper = np.quantile(edges_in(mode.counts), [0.2, 0.5, 0.8]).tolist()
    return median, max(upper - lower, 1)


def _set_cutoffs(mode: Mode, low: float, high: float) -> None:
    law = mode.run.law
    mode.run.law = replace(law, target=replace(law.target, edge_range=(low, high)))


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
