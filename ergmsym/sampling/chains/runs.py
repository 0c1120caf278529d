"""The one driver, which applies the kernels to chains, and what a run will cost.

Costs are in nominal seconds, from a formula and not from a clock, so that the decisions which they
steer are repeatable.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ergmsym.sampling.chains.bit_rows import Integers
from ergmsym.sampling.chains.kernels import (
    colour_bits,
    force_vertex,
    move_vertex,
    relabel,
    sweep_edges,
)
from ergmsym.sampling.chains.state import Chains, ChainTuning, Law
from ergmsym.sampling.chains.target import EDGE, Target
from ergmsym.support.arrays import Floats
from ergmsym.support.limits import Limit

# Below this pace, half of the sweeps try other slopes than the mean.
_SHORT_ROUND = 2
_CHEAP_SWEEPS, _CHEAP_SECONDS = 32, 0.4

VERTICES = Limit("vertices in a sample", 2**15, "use `meanfield` for larger graphs")
MEMORY = Limit("estimated megabytes", 8_000, "use a smaller n or p, or fewer chains or draws")
WORK = Limit("estimated CPU seconds", 50_000, "use a smaller n or motif, or fewer chains or draws")
# Past this many bytes of graphs, only every k-th draw keeps its graph.
GRAPH_BYTES = 2**28

_ROWS_IN_A_BATCH = 2**13
_CHAINS_ON_A_PATH = 9
_TYPICAL_TESTS = 16
_SEARCH_SWEEPS = 200


@dataclass(eq=False)
class Run:
    """A batch of chains, with their law, their tuning and their random numbers."""

    law: Law
    tuning: ChainTuning
    chains: Chains
    random: np.random.Generator

    @classmethod
    def of(cls, law: Law, chains: Chains, random: np.random.Generator) -> Run:
        return cls(law, ChainTuning.of(law, chains), chains, random)

    def branch(self, chains: Chains) -> Run:
        """Other chains under the same law and tuning, with random numbers of their own."""
        return replace(self, chains=chains, random=self.random.spawn(1)[0])

    def fork(self) -> Run:
        """A copy for a task, which then changes nothing here, wherever it runs."""
        return self.branch(self.chains.cycled(len(self.chains)))

    def with_sizes(self, sizes: Integers) -> Chains:
        """Copies of the chains, forced to have blocks of these sizes, in order."""
        chains = self.chains.cycled(len(self.chains))
        for k in range(len(chains)):
            one = chains[k : k + 1]
            while (excess := one.sizes(len(sizes))[0] - sizes).any():
                move = int(excess.argmax()), int(excess.argmin())
                force_vertex(self.law, self.tuning, one, move, self.random)
        chains.sort_vertices()
        return chains

    @property
    def density(self) -> float:
        return float(self.chains.counts[:, EDGE].mean()) / self.law.target.n**2

    def seconds(self, chains: int | None = None) -> float:
        """The nominal cost of a sweep, of these chains or of that many."""
        tests = colour_bits(self.tuning, self.law.target.n).rounds
        return sweep_seconds(self.law.target, self.density, chains or len(self.chains), tests)

    @property
    def cheap_sweeps(self) -> int:
        """A slow drift is hard to see, so burn-in waits this long, which costs little."""
        return min(int(_CHEAP_SECONDS / self.seconds()), _CHEAP_SWEEPS)

    def sweep(self) -> float:
        """Apply every kernel; return the share of the edge rounds that were accepted."""
        law, number = self.law, len(self.chains)
        size = math.ceil(number / math.ceil(number / batch_size(law.target.n)))
        vertex_moves = min(1 + law.target.n // 64, 32 if law.target.additive else 8)
        slopes, accepted = self.tuning.slopes, []
        if self.tuning.pace < _SHORT_ROUND and self.random.random() < 0.5:
            # Beside a kink the mean slope suits neither side. And on a root of h, a slope that
            # promises more than a step gains has every step uphill refused.
            slopes = self.random.choice(self.tuning.seen_slopes) * min(3 * self.random.random(), 1)
        slopes = np.broadcast_to(slopes, self.chains.counts.shape)
        for first in range(0, number, size):
            batch = self.chains[first : first + size]
            tuning = replace(self.tuning, slopes=slopes[first : first + size])
            accepted.append(sweep_edges(law, tuning, batch, self.random))
            if len(law.open_blocks):
                relabel(law, batch, self.random)
                for _ in range(vertex_moves):
                    move_vertex(law, tuning, batch, self.random)
        # On a path, the chains at high powers are those that stick.
        return float(np.average(np.concatenate(accepted), weights=self.chains.power**2))

    def revive(self) -> bool:
        """Replace chains of weight zero by copies of the others; False if there are no others."""
        alive = self.law.energy(self.chains) > -np.inf
        if alive.any() and not alive.all():
            donors = np.where(
                alive, np.arange(len(alive)), self.random.choice(np.flatnonzero(alive), len(alive))
            )
            self.chains = replace(self.chains[donors], power=self.chains.power)
        return bool(alive.any())

    def record(self, observe: Callable[[Run], Floats], draws: int, spacing: int = 1) -> Floats:
        """What `observe` sees at each draw, with chains on the first axis and draws on the next."""
        seen = []
        for _ in range(draws):
            for _ in range(spacing):
                self.sweep()
            seen.append(np.array(observe(self)))
        return np.stack(seen, axis=1)


def batch_size(n: int) -> int:
    """The chains that one array operation serves; more would fall out of the cache."""
    return min(max(_ROWS_IN_A_BATCH >> (n - 1).bit_length(), 1), 256)


def _chain_seconds(target: Target, density: float, tests: int = _TYPICAL_TESTS) -> float:
    """One chain's share of a sweep."""
    n = target.n
    costs = [each.work(n, n * density) for each in target.counters]
    per_pair, per_test = map(sum, zip(*costs, strict=True))
    per_entry = 0.1 + 15 * density + min(density, 1 - density) * (80 + per_pair)
    return 1e-9 * (n * n * per_entry + tests * per_test)


def sweep_seconds(
    target: Target, density: float, chains: int, tests: int = _TYPICAL_TESTS
) -> float:
    overhead = (4e-4 * (1 + tests) + 1.5e-5 * target.n) * math.ceil(chains / batch_size(target.n))
    return overhead + chains * _chain_seconds(target, density, tests)


def cheap_chains(target: Target, density: float) -> int:
    """As many chains as add little to the cost of running any, and at least four."""
    affordable = 2 ** math.floor(math.log2(0.03 / _chain_seconds(target, density)))
    return int(max(min(batch_size(target.n), affordable), 4))


def check_cost(target: Target, densities: list[float], chains: int, draws: int) -> float:
    """A run's seconds, if it is within the limits; its starts have `densities`, likeliest first."""
    n = target.n
    matrices = max(each.matrices for each in target.counters)
    working = batch_size(n) * n * n * (0.5 + 45 * max(densities) + 8 * matrices)
    states = (2 * chains + 2 * _CHAINS_ON_A_PATH + 4 * len(densities)) * n * (n / 8 + 16)
    traces = 200 * chains * draws * len(target.counters)
    MEMORY.check((working + states + traces + GRAPH_BYTES) / 1e6)
    search = sum(sweep_seconds(target, density, 2) for density in densities) * _SEARCH_SWEEPS / 2
    seconds = search + draws * sweep_seconds(target, densities[0], chains)
    WORK.check(seconds)
    return seconds
