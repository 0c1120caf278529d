"""The draws from each mode that matters, spaced more widely until they pass their checks."""

from __future__ import annotations

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace

import numpy as np

from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains.adaptation import labels_hold
from ergmsym.sampling.chains.diagnostics import summarise
from ergmsym.sampling.chains.runs import Run, batch_size
from ergmsym.sampling.chains.state import Chains, ordered_pairs
from ergmsym.sampling.chains.target import edges_in
from ergmsym.sampling.result import Snapshot
from ergmsym.sampling.weights.modes import Mode
from ergmsym.support.arrays import Floats
from ergmsym.support.parallel import parallel_map, progress

_SEGMENT_SECONDS, _PATIENCE_SECONDS = 0.5, 240
_FEWEST_ATTEMPTS = 3
# Chains that have not met cannot show how long they need, so no larger shortfall is believed.
_LARGEST_SHORTFALL = 16
_RHAT, _ESS = 1.05, 100

# Perfect draws may well all be the same if fewer than this many are expected to differ.
_UNSEEN = 5


@dataclass(eq=False)
class Batch:
    """Chains that one worker advances, and what they have drawn."""

    run: Run
    counts: list[Floats] = field(default_factory=list)
    snapshots: list[Snapshot] = field(default_factory=list)


@dataclass(eq=False)
class Draws:
    """`wanted` draws a chain, `spacing` sweeps apart; every `stride`-th keeps its graph.

    Only draws that `matter` to the result are made again if they fail their checks.
    """

    batches: list[Batch]
    wanted: int
    spacing: int
    stride: int
    burn_in: int
    matter: bool

    @classmethod
    def plan(cls, mode: Mode, chains: int, wanted: int, stride: int, *, matter: bool) -> Draws:
        source, size = mode.run, batch_size(mode.run.law.target.n)
        source.revive()
        every = np.arange(chains) % len(source.chains)
        parts = np.array_split(every, math.ceil(chains / size))
        batches = [Batch(source.branch(source.chains[part])) for part in parts]
        # Copies of one chain must drift apart first.
        burn_in = mode.stage if chains > len(source.chains) else 0
        return cls(batches, wanted, mode.spacing, stride, burn_in, matter)

    def respaced(self) -> Draws:
        """A fresh start from where the chains are, with twice the spacing."""
        batches = [Batch(batch.run) for batch in self.batches]
        return replace(self, batches=batches, spacing=2 * self.spacing, burn_in=0)

    @property
    def done(self) -> int:
        return min(len(batch.counts) for batch in self.batches)

    @property
    def seconds(self) -> float:
        return self.wanted * self.spacing * sum(batch.run.seconds() for batch in self.batches)

    @property
    def counts(self) -> Floats:
        return np.vstack([np.stack(batch.counts[: self.done], axis=1) for batch in self.batches])

    def snapshots(self) -> list[tuple[list[Snapshot], int]]:
        """For each chain, its batch's graphs at draws 0, stride, …, and its place in the batch."""
        return [(b.snapshots, k) for b in self.batches for k in range(len(b.run.chains))]

    @property
    def converged(self) -> bool:
        return self.shortfall <= 1

    @property
    def shortfall(self) -> float:
        """About how many times longer the chains must run to pass their checks."""
        counts, run = self.counts, self.batches[0].run
        chains, draws = counts.shape[:2]
        if frozen(counts) or draws < 4 or not labels_hold(run.law, run.chains):
            return math.inf
        # R-hat is noisy on short chains.
        bound, enough = max(_RHAT, 1 + 2.5 / draws), min(_ESS, chains * draws / 8)
        summaries = map(summarise, np.moveaxis(counts, -1, 0))
        ratios = [((each.rhat**2 - 1) / (bound**2 - 1), enough / each.ess) for each in summaries]
        return float(np.fmax.reduce(ratios, axis=None, initial=0))

    @property
    def worth_respacing(self) -> bool:
        return min(max(self.shortfall, 2), _LARGEST_SHORTFALL) * self.seconds < _PATIENCE_SECONDS


def fill_plans(plans: list[Draws], executor: Executor | None) -> None:
    """Fill the plans. An interruption leaves in the list the draws that were made."""
    _fill(plans, executor)
    for k in [k for k, plan in enumerate(plans) if plan.matter]:
        attempts = 1
        while not (plans[k].converged or frozen(plans[k].counts)) and (
            attempts < _FEWEST_ATTEMPTS or plans[k].worth_respacing
        ):
            again = plans[k].respaced()
            _fill([again], executor)
            plans[k], attempts = again, attempts + 1


def _fill(plans: Sequence[Draws], executor: Executor | None) -> None:
    """Advance all the plans together, a short segment at a time."""
    batches = sum(len(plan.batches) for plan in plans)
    segments = math.ceil(sum(plan.seconds for plan in plans) / (_SEGMENT_SECONDS * batches))
    with progress("Drawing", segments) as advance:
        for segment in range(1, segments + 1):
            owners, tasks = [], []
            for plan in plans:
                numbers = range(plan.done, math.ceil(plan.wanted * segment / segments))
                for batch in plan.batches if numbers else ():
                    owners.append(batch)
                    tasks.append((batch.run, numbers, plan.spacing, plan.stride, plan.burn_in))
            results = parallel_map(_advance, tasks, executor if len(tasks) > 1 else None)
            for batch, more in zip(owners, results, strict=True):
                batch.run = more.run
                batch.snapshots += more.snapshots
                batch.counts += more.counts
            advance(1)


def _advance(task: tuple[Run, range, int, int, int]) -> Batch:
    run, numbers, spacing, stride, burn_in = task
    batch = Batch(run)
    for number in numbers:
        for _ in range(spacing if number else spacing + burn_in):
            run.sweep()
        batch.counts.append(run.chains.counts.copy())
        if number % stride == 0:
            batch.snapshots.append((run.chains.rows.copy(), run.chains.labels.astype(np.uint8)))
    return batch


def frozen(counts: Floats) -> bool:
    """Whether no chain ever changed its number of edges."""
    return counts.shape[1] > 1 and not np.ptp(edges_in(counts), axis=1).any()


def on_one_graph(run: Run, counts: Floats) -> bool:
    """Whether draws that never changed are what the exact law predicts, and not merely stuck.

    All must be one graph, whose blocks are complete or empty, as mean field would find it. The
    graphs one flip away are then weighed exactly, a pair of blocks at a time.
    """
    law, chain = run.law, run.chains[:1]
    pairs, edges = ordered_pairs(chain.sizes(law.blocks))[0], chain.block_edges(law.blocks)[0]
    if (counts != chain.counts).any() or ((edges > 0) & (edges < pairs)).any():
        return False
    members = [np.flatnonzero(each) for each in chain.members(law.blocks)[0]]
    logs = [
        np.log(pairs[a, b] / 2) + _flip_gain(run, chain, members[a][0], members[b][-1])
        for a, b in np.argwhere(pairs)
    ]
    return bool(np.logaddexp.reduce(logs) <= np.log(_UNSEEN / edges_in(counts).size))


def _flip_gain(run: Run, chain: Chains, u: int, v: int) -> float:
    """The change in log weight when one pair flips."""
    target, rows, ends = run.law.target, chain.rows.copy(), np.array([u, v])
    words, masks = bits.locate(rows, ends, ends)
    rows.reshape(-1)[words] ^= masks
    counts = np.vstack([chain.counts, target.count(rows)])
    before, after = target.exponent(counts) + target.measure.logit * edges_in(counts)
    return float(after - before)
