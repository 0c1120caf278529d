"""The draws from each part of the measure, spaced more widely until they pass their checks."""

from __future__ import annotations

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace

import numpy as np

from ergmsym.sampling.chains.costs import batch_size
from ergmsym.sampling.chains.diagnostics import summarise
from ergmsym.sampling.chains.law import EXACT, WALLED
from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.chains.state import Chains
from ergmsym.sampling.result import Snapshot
from ergmsym.support.arrays import Floats
from ergmsym.support.errors import UnresolvedError
from ergmsym.support.parallel import parallel_map, progress

_SEGMENT_SECONDS = 0.5
# Chains that have not met cannot show how long they need, so no larger shortfall is believed.
_LARGEST_SHORTFALL = 16
_RHAT, _ESS = 1.05, 100
# The sweeps of tuning and of burn-in: the fewest, the most, and the seconds that decide.
_SETTLING = (2, 12, 0.1)
# The first spacing of draws is at most this many seconds for all of them.
_FIRST_SECONDS = 1
# Draws that take longer than this are made in two batches at least, for two processes to share.
_SHARED_SECONDS = 3


@dataclass(eq=False)
class Batch:
    """Chains that one worker advances, and what they have drawn."""

    run: Run
    counts: list[Floats] = field(default_factory=list)
    snapshots: list[Snapshot] = field(default_factory=list)


@dataclass(eq=False)
class Draws:
    """`wanted` draws a chain, `spacing` sweeps apart; every `stride`-th keeps its graph.

    Draws that fail their checks are made again, if that should take under `patience` seconds.
    """

    batches: list[Batch]
    wanted: int
    spacing: int
    stride: int
    burn_in: int
    patience: float

    @classmethod
    def plan(cls, run: Run, wanted: int, stride: int, patience: float) -> Draws:
        """Tune a run whose chains are near ν, and share them out."""
        fewest, most, seconds = _SETTLING
        sweeps = int(np.clip(seconds / run.seconds(), fewest, most))
        for _ in range(most):
            pace = run.selection.pace
            # A wall leads chains into the bounds, but it could also let them out.
            run.weights = (EXACT if run.revive(EXACT) else WALLED)[None]
            run.tune(sweeps)
            if run.revive(EXACT) and run.selection.pace > pace - 1:
                break
        if not run.revive(EXACT):
            raise UnresolvedError("no chain reached a graph of positive weight; try another seed")
        run.weights = EXACT[None]
        chains, seconds = np.arange(len(run.chains)), wanted * run.seconds()
        number = max(len(chains) / batch_size(run.law.target), 1 + (seconds > _SHARED_SECONDS))
        parts = np.array_split(chains, min(math.ceil(number), len(chains)))
        renewed = run.acceptance * run.selection.share
        affordable = _FIRST_SECONDS / seconds
        spacing = max(int(min(0.7 / (renewed + 1e-3), affordable)), 1)
        batches = [Batch(run.branch(run.chains[part])) for part in parts]
        return cls(batches, wanted, spacing, stride, sweeps, patience)

    @property
    def chains(self) -> Chains:
        return Chains.join([batch.run.chains for batch in self.batches])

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
        if frozen(counts) or draws < 4 or not run.law.labelling.holds(run.chains):
            return math.inf
        # R-hat is noisy on short chains.
        bound, enough = max(_RHAT, 1 + 2.5 / draws), min(_ESS, chains * draws / 8)
        summaries = map(summarise, np.moveaxis(counts, -1, 0))
        ratios = [((each.rhat**2 - 1) / (bound**2 - 1), enough / each.ess) for each in summaries]
        return float(np.fmax.reduce(ratios, axis=None, initial=0))

    @property
    def worth_respacing(self) -> bool:
        if (shortfall := self.shortfall) <= 1 or frozen(self.counts):
            return False
        return min(max(shortfall, 2), _LARGEST_SHORTFALL) * self.seconds < self.patience


def fill_plans(plans: list[Draws], executor: Executor | None) -> None:
    """Fill the plans. An interruption leaves in the list the draws that were made."""
    _fill(plans, executor)
    for k in range(len(plans)):
        while plans[k].patience and plans[k].worth_respacing:
            again = plans[k].respaced()
            _fill([again], executor)
            plans[k] = again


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
    """Whether no chain ever changed its counts."""
    return counts.shape[1] > 1 and not np.ptp(counts, axis=1).any()
