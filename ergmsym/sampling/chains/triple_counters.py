"""Counts of connected 3-graphs, and the gains of triples, in the sense of `counters`.

Here a matching is a set of triples of which no two share a pair, and `ends` has three rows.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ergmsym.graphs.motifs.motif import Motif
from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains import triples
from ergmsym.sampling.chains.bit_rows import Integers, Rows
from ergmsym.sampling.chains.counters import MotifCounter, Work
from ergmsym.support.arrays import Floats
from ergmsym.support.limits import Limit

TABLE = Limit("numbers in a table that counts a 3-graph", 2**26, "use a smaller n or motif")

_NUMBERS_AT_ONCE = 2**18


def triple_counter(motif: Motif) -> MotifCounter:
    """The fastest counter for a connected 3-graph."""
    if len(motif.edges) == 1:
        return TripleCounter(motif)
    if motif.vertices == len(motif.edges) == 4:
        return TetrahedronCounter(motif)
    return TensorCounter(motif)


class TripleCounter(MotifCounter):
    """One edge."""

    additive = local = True
    matrices = 0

    def count(self, rows: Rows) -> Floats:
        return np.asarray(np.bitwise_count(rows).sum(axis=(1, 2, 3), dtype=np.float64))

    def gains(self, rows: Rows, ends: Integers, present: NDArray[np.bool_]) -> NDArray[Any]:
        return np.full(len(present), 6.0)

    def work(self, n: int, degree: float) -> Work:
        return Work()


class TetrahedronCounter(MotifCounter):
    """K4^3. Any two of its edges share a pair, so the gains of a matching add."""

    additive = local = needs_matchings = True
    matrices = 0

    def count(self, rows: Rows) -> Floats:
        """Each copy is met at each of its 4 edges, and is the image of 24 maps."""
        u, v, w = triples.all_triples(rows.shape[1])
        counts = []
        for part in _batches(len(rows), len(u)):
            own = rows[part]
            apexes = bits.ones(own[:, u, v] & own[:, u, w] & own[:, v, w])
            counts.append(apexes.sum(axis=1, dtype=float, where=bits.unpack(own)[:, u, v, w]))
        return np.asarray(6 * np.concatenate(counts))

    def gains(self, rows: Rows, ends: Integers, present: NDArray[np.bool_]) -> NDArray[Any]:
        n, flat, (u, v, w) = rows.shape[1], bits.by_place(rows), ends
        # The pair of places (u, v) is in the row u·n + v, less the first place of their chain.
        first = u // n * n
        at_u, at_v = u * n - first, v * n - first
        shared = flat.take(at_u + v, axis=0)
        shared &= flat.take(at_u + w, axis=0)
        shared &= flat.take(at_v + w, axis=0)
        return 24 * bits.ones(shared)

    def work(self, n: int, degree: float) -> Work:
        return Work(5 + n / 40, step=10_000)


class TensorCounter(MotifCounter):
    """Any 3-graph, by contracting a copy of the adjacency tensor for each edge, two at a time."""

    def count(self, rows: Rows) -> Floats:
        n, plan = rows.shape[1], _plan(self.motif)
        parts = _batches(len(rows), plan.largest_table(n))
        tensors = (bits.unpack(rows[part], n).astype(np.float64) for part in parts)
        return np.concatenate([plan.tables(tensor)[-1] for tensor in tensors])

    def gains(self, rows: Rows, ends: Integers, present: NDArray[np.bool_]) -> NDArray[Any]:
        """The gradient with the triples half on, which is a midpoint rule for their gains."""
        n, plan = rows.shape[1], _plan(self.motif)
        owner, gains = ends[0] // n, np.zeros(len(present))
        for part in _batches(len(rows), plan.largest_table(n)):
            (own,) = np.nonzero((part.start <= owner) & (owner < part.stop))
            chains, orders = owner[own] - part.start, (ends[:, own] % n)[triples.ORDERS]
            tensor = bits.unpack(rows[part], n).astype(np.float64)
            tensor[chains, *orders] = 0.5
            gains[own] = plan.gradient(tensor)[chains, *orders].sum(axis=0)
        return gains

    def work(self, n: int, degree: float) -> Work:
        plan = _plan(self.motif)
        widths = (len({*plan.axes[left], *plan.axes[right]}) for left, right in plan.steps)
        entries = sum(float(n) ** len(axes) for axes in plan.axes)
        graph = sum(float(n) ** width for width in widths) / 2 + 10 * entries + 10 * n**3
        return Work(60, graph, test=50_000 * len(plan.axes))


class _Plan(NamedTuple):
    """A table for each of that many `edges`, and one for each of the `steps`, which multiplies two.

    The `axes` of a table are the chain, 0, and then its vertices that some other table has too,
    numbered from 1. All its other vertices have been summed over.
    """

    edges: int
    axes: list[list[int]]
    steps: list[tuple[int, int]]

    def largest_table(self, n: int) -> int:
        entries: int = n ** max(3, *(len(axes) - 1 for axes in self.axes))
        TABLE.check(entries)
        return entries

    def tables(self, tensor: Floats) -> list[Floats]:
        """The last is the count."""
        # The tensor is symmetric, so it matters only how many of an edge's vertices are summed.
        sums = {4: tensor, 3: (pairs := tensor.sum(axis=-1)), 2: pairs.sum(axis=-1)}
        tables = [sums[len(axes)] for axes in self.axes[: self.edges]]
        for left, right in self.steps:
            tables.append(self._product(tables[left], left, tables[right], right, len(tables)))
        return tables

    def gradient(self, tensor: Floats) -> Floats:
        """The count's derivatives, by the chain rule from the last table back to the edges.

        They are right once each has been summed over the orders of its triple.
        """
        tables = self.tables(tensor)
        slopes = {len(tables) - 1: np.ones(len(tensor))}
        for made, (left, right) in reversed(list(enumerate(self.steps, self.edges))):
            slope = slopes.pop(made)
            slopes[left] = self._product(slope, made, tables[right], right, left)
            slopes[right] = self._product(slope, made, tables[left], left, right)
        total = np.zeros_like(tensor)
        for slope in slopes.values():
            total += slope[..., *[None] * (4 - slope.ndim)]
        return total

    def _product(self, first: Floats, left: int, second: Floats, right: int, made: int) -> Floats:
        operands: Any = first, self.axes[left], second, self.axes[right], self.axes[made]
        return np.asarray(np.einsum(*operands, optimize=first.size + second.size > 2**14))


@lru_cache(maxsize=256)
def _plan(motif: Motif) -> _Plan:
    """Each step takes the two tables whose product grows least."""
    axes = [[0, *(v + 1 for v in edge if motif.degrees[v] > 1)] for edge in motif.edges]
    live, steps = set(range(len(axes))), []
    while len(live) > 1:
        uses = Counter(chain.from_iterable(axes[table] for table in live))
        options = []
        for left, right in combinations(sorted(live), 2):
            both = Counter(axes[left][1:] + axes[right][1:])
            kept = [0, *sorted(v for v in both if uses[v] > both[v])]
            growth = len(kept) - max(len(axes[left]), len(axes[right]))
            options.append((growth, len(both), left, right, kept))
        *_, left, right, kept = min(options)
        live ^= {left, right, len(axes)}
        steps.append((left, right))
        axes.append(kept)
    return _Plan(len(motif.edges), axes, steps)


def _batches(chains: int, numbers: int) -> Iterator[slice]:
    """The chains in parts that stay in the cache, if each needs that many numbers."""
    step = max(_NUMBERS_AT_ONCE // numbers, 1)
    return (slice(low, low + step) for low in range(0, chains, step))
