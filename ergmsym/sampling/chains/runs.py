"""The one driver: chains, their law, their tuning and their random numbers."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ergmsym.sampling.chains.edge_moves import sweep_edges
from ergmsym.sampling.chains.marks import layout
from ergmsym.sampling.chains.rows import Indices
from ergmsym.sampling.chains.state import Chains, Law, Tuning
from ergmsym.sampling.chains.vertex_moves import force_vertex, move_vertex, relabel
from ergmsym.sampling.exponent import Floats
from ergmsym.sampling.weights import effort

# Where a test is cheap, longer rounds than this only fall out of the cache.
_LONGEST_CHEAP_ROUND = 5
_SHORT_ROUND = 2
_CHEAP_SWEEPS, _CHEAP_SECONDS = 32, 0.4


@dataclass(eq=False)
class Run:
    law: Law
    tuning: Tuning
    chains: Chains
    random: np.random.Generator

    @classmethod
    def of(cls, law: Law, chains: Chains, random: np.random.Generator) -> Run:
        return cls(law, Tuning.of(law, chains), chains, random)

    def branch(self, chains: Chains) -> Run:
        """Other chains under the same law and tuning, with random numbers of their own."""
        return replace(self, chains=chains, random=self.random.spawn(1)[0])

    def fork(self) -> Run:
        """A copy for a task, which then changes nothing here, wherever it runs."""
        return self.branch(self.chains.cycled(len(self.chains)))

    def with_sizes(self, sizes: Indices) -> Chains:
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
        return float(self.chains.counts[:, 0].mean()) / self.law.target.n**2

    def seconds(self, chains: int | None = None) -> float:
        """The nominal cost of a sweep, of these chains or of that many."""
        width, _, span = layout(self.tuning, self.law.target.n)
        number, tests = chains or len(self.chains), 2 ** (width - span)
        return effort.sweep_seconds(self.law.target, self.density, number, tests)

    @property
    def cheap_sweeps(self) -> int:
        """A slow drift is hard to see, so burn-in waits this long, which costs little."""
        return min(int(_CHEAP_SECONDS / self.seconds()), _CHEAP_SWEEPS)

    def sweep(self) -> float:
        """Apply every kind of move; return the share of the edge rounds that were accepted."""
        law, number = self.law, len(self.chains)
        size = math.ceil(number / math.ceil(number / effort.batch_size(law.target.n)))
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

    def adapt(self, sweeps: int) -> None:
        """Sweep while retuning. This does not keep the law exactly, so nothing is recorded."""
        target = self.law.target
        width = (target.n - 1).bit_length()
        longest = _LONGEST_CHEAP_ROUND if target.additive else width
        slopes = []
        for _ in range(sweeps):
            accepted, pace = self.sweep(), self.tuning.pace
            # A refused round wastes its flips, which matters where they cost more than its test.
            # Below one matching the test is nearly all the cost, so bolder rounds pay.
            wanted = 0.25 if pace < 0 else 0.7 if target.additive and pace > 1 else 0.4
            pace += (accepted - wanted) * (3 if accepted < wanted else 1.5 / (1 - wanted))
            self.tuning = Tuning.of(self.law, self.chains, np.clip(pace, -width, longest))
            slopes.append(self.tuning.seen_slopes)
        seen = np.vstack(slopes[sweeps // 2 :])
        self.tuning = replace(self.tuning, slopes=seen.mean(axis=0), seen_slopes=seen)

    def settle(self, sweeps: int) -> None:
        """Retune, then sweep without retuning, so that the chains regain their exact law."""
        self.adapt(sweeps - sweeps // 2)
        for _ in range(sweeps // 2):
            self.sweep()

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
