"""Which pairs a sweep visits.

Each edge and each non-edge is *selected* independently, at a rate that depends on its state and its
blocks: in a sparse graph all the edges, but only a share of about p of the non-edges. Given the
selection, those pairs follow the chain's law times the odds of being selected, so any update that
keeps this law, and is planned from the selection alone, is exact.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains.bit_rows import Integers
from ergmsym.sampling.chains.state import Chains
from ergmsym.support.arrays import Floats

# Selecting every pair at density 1/2 would flip them all at each sweep, and never mix.
_HIGHEST_RATE = 0.7
# The share of a chain's vertices that a matching should touch, where colours can be merged.
_FILL = 0.25


class Selection(NamedTuple):
    """Sweeps expect these `densities` between blocks of these `sizes`.

    A round has about as many pairs as 2^`pace` well filled matchings.
    """

    densities: Floats
    sizes: Floats
    pace: float

    @property
    def ordered_edges(self) -> float:
        """The edges that it expects, each counted in every order of its vertices."""
        return self._total(self.densities)

    @property
    def selected(self) -> float:
        """The share of all pairs that a full sweep visits."""
        visits = 2 * np.minimum(self.densities, _HIGHEST_RATE * (1 - self.densities))
        return self._total(visits) / float(self.sizes.sum()) ** visits.ndim

    @property
    def filling(self) -> int:
        """The colours that it takes to fill a matching."""
        return max(int(_FILL / self.selected), 1) if self.densities.ndim == 2 else 1

    @property
    def share(self) -> float:
        """The share of a full sweep that is made. A round of less than one colour thins it."""
        return float(min(self.filling * 2**self.pace, 1))

    def rates(self) -> tuple[Floats, Floats]:
        """The chances that a non-edge and an edge are selected, between each two blocks."""
        odds = self.densities / (1 - self.densities)
        absent = np.minimum(odds, _HIGHEST_RATE) * self.share
        return absent, absent / odds

    def _total(self, table: Floats) -> float:
        return float(reduce(np.matmul, [self.sizes] * table.ndim, table))


class Pairs(NamedTuple):
    """Pairs of vertices in some chains. Those that are not `wanted` are to be left out."""

    chain: Integers
    low: Integers
    high: Integers
    wanted: NDArray[np.bool_]


def edges(chains: Chains, rates: Floats, random: np.random.Generator) -> Pairs:
    """All the edges. Each is wanted with its blocks' rate."""
    n = chains.rows.shape[1]
    place, high = (each.astype(np.uint32) for each in bits.edge_list(chains.rows))
    chain, wanted = place // n, np.ones(len(place), bool)
    if rates.min() < 1:
        rate = between_blocks(rates[None], chains.labels, 0, (place, chain * n + high))
        wanted = random.random(len(place)) < rate
    return Pairs(chain, place - chain * n, high, wanted)


def hits(chains: Chains, rates: Floats, random: np.random.Generator) -> Iterator[Pairs]:
    """Poisson points. Each pair has one or more wanted ones with its blocks' rate."""
    n, blocks = chains.rows.shape[1], len(rates)
    sizes = [n]
    if blocks > 1:
        sizes = chains.sizes(blocks).max(axis=0).tolist()
        # The vertices of each block in each chain, and then n to fill the row.
        lists = np.sort(np.where(chains.members(blocks), np.arange(n, dtype=np.uint32), n))
    for a, b in combinations_with_replacement(range(blocks), 2):
        cells = len(chains) * sizes[a] * sizes[b]
        intensity = -math.log1p(-rates[a, b]) / (2 if a == b else 1)
        if number := random.poisson(intensity * cells):
            cell = random.integers(cells, size=number, dtype=np.uint32)
            row = cell // sizes[b]
            chain = row // sizes[a]
            u, v = row - chain * sizes[a], cell - row * sizes[b]
            if blocks > 1:
                u, v = lists[:, a].take(chain * n + u), lists[:, b].take(chain * n + v)
            low, high = np.minimum(u, v), np.maximum(u, v)
            yield Pairs(chain, low, high, (low < high) & (high < n))


def between_blocks(
    tables: Floats, labels: Integers, chain: Integers | int, ends: Iterable[Integers]
) -> Floats:
    """Each pair's entry in its chain's table, which has an axis of blocks for each end."""
    if (blocks := tables.shape[-1]) > 1:
        for places in ends:
            chain = chain * blocks + labels.take(places)
    return np.asarray(tables.take(chain))
