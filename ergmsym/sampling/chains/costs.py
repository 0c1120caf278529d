"""What a run will cost.

Costs are in nominal seconds, from a formula and not from a clock, so that the decisions which they
steer are repeatable.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ergmsym.sampling.chains.counters import CliqueCounter, Work
from ergmsym.sampling.chains.schedule import Schedule
from ergmsym.sampling.chains.selection import Selection
from ergmsym.sampling.chains.target import Target
from ergmsym.support.limits import Limit
from ergmsym.support.parallel import expect

VERTICES = Limit("vertices in a sample", 2**15, "use `meanfield` for larger graphs")
TRIPLE_VERTICES = Limit("vertices in a sample of 3-graphs", 256, VERTICES.remedy)
# Past this many bytes of graphs, only every k-th draw keeps its graph.
GRAPH_BYTES = 2**28

_ROWS_IN_A_BATCH = 2**13
_TYPICAL_ROUNDS = 8
_BURN_IN_SWEEPS = 200


def check_vertices(target: Target) -> None:
    (VERTICES if target.uniformity == 2 else TRIPLE_VERTICES).check(target.n)


def batch_size(target: Target) -> int:
    """The chains that one array operation serves; more would fall out of the cache."""
    rows = target.n if target.uniformity == 2 else max(target.n**2 // 8, target.n)
    return min(max(_ROWS_IN_A_BATCH >> (rows - 1).bit_length(), 1), 512)


class Cost(NamedTuple):
    """The seconds of a sweep: those that a batch takes whatever its size, and those of a chain."""

    batch: float
    chain: float

    @classmethod
    def of(cls, target: Target, selection: Selection, density: float) -> Cost:
        """The constants are nanoseconds, fitted to the times that `benchmarks/sweeps.py` prints."""
        n, k, schedule = target.n, target.uniformity, Schedule.of(target, selection)
        words = n ** (k - 1) * math.ceil(n / 64)
        works = [each.work(n, n * density) for each in schedule.counters]
        work, labelled = Work(*map(sum, zip(*works, strict=True))), len(selection.sizes) > 1
        batch = 200_000 + schedule.rounds * (45_000 + work.test)
        batch += schedule.steps * (6000 + work.step)
        a_pair = 15 * k + 10 * labelled + 10 * schedule.thinned
        # Graphs are searched for their edges, and 3-graphs have a coin for every triple.
        search = 2 * words + target.possible_edges * (8 * density if k == 2 else 5)
        visits = target.possible_edges * selection.selected * selection.share
        a_round = 40 + work.graph + labelled * (2 * n + words)
        chain = search + visits * (a_pair + work.pair) + schedule.rounds * a_round
        return cls(1e-9 * batch, 1e-9 * chain)

    def seconds(self, target: Target, chains: int) -> float:
        return self.batch * batches(target, chains) + self.chain * chains


def batches(target: Target, chains: int) -> int:
    """One batch that is somewhat too large costs less than two small ones."""
    return math.ceil(chains / batch_size(target) / 1.5)


def chain_seconds(target: Target, density: float) -> float:
    """One chain's share of a sweep, if there are many."""
    return Cost.of(target, _typical(target, density), density).chain


def sweep_seconds(target: Target, density: float, chains: int) -> float:
    return Cost.of(target, _typical(target, density), density).seconds(target, chains)


def cheap_chains(target: Target, density: float) -> int:
    """As many chains as add little to the cost of running any, and at least four."""
    # Chains take longer to mix where cliques are counted, so fewer of them are run.
    seconds = 0.0025 if any(isinstance(each, CliqueCounter) for each in target.counters) else 0.01
    affordable = 2 ** math.floor(math.log2(seconds / chain_seconds(target, density)))
    return int(max(min(batch_size(target), affordable, 256), 4))


def check_cost(target: Target, density: float, chains: int, sweeps: int, draws: int = 0) -> None:
    """Refuse that many sweeps of that many chains, if they are past the limits."""
    n = target.n
    counters = Schedule.of(target, _typical(target, density)).counters
    matrices = max(each.matrices for each in counters)
    working = min(batch_size(target), chains) * target.tuples * (0.5 + 45 * density + 8 * matrices)
    states = 3 * chains * target.tuples / n * (n / 8 + 16)
    traces = 200 * chains * draws * len(target.counters)
    expect(
        seconds=(sweeps + _BURN_IN_SWEEPS / chains) * sweep_seconds(target, density, chains),
        megabytes=(working + states + traces + GRAPH_BYTES) / 1e6,
        remedy="use a smaller n, p or motif, or fewer chains or draws",
    )


def _typical(target: Target, density: float) -> Selection:
    """The selection that is expected before any tuning, in uniform graphs."""
    inside = np.clip(density, 1 / target.tuples, 1 - 1 / target.tuples)
    selection = Selection(np.full((1,) * target.uniformity, inside), np.array([target.n]), 0)
    matchings = target.n / selection.filling
    return selection._replace(pace=math.log2(max(matchings / _TYPICAL_ROUNDS, 1)))
