"""Triangles and cliques of a sparse graph, each found once, from its vertex of least degree."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ergmsym.graphs.graph import Graph, Indices
from ergmsym.graphs.observed.batches import batches
from ergmsym.graphs.observed.spectra import Floats


class Arcs:
    """A graph renumbered by rising degree, with each edge as an arc from `tails` to `heads`.

    No vertex has more than √(2m) arcs out of it, so a hub costs no more than its edges.
    """

    def __init__(self, graph: Graph) -> None:
        self.n = graph.vertices
        rank = np.argsort(np.argsort(graph.degrees, kind="stable"))
        ranked = Graph.of(rank[graph.pairs[:, 0]], rank[graph.pairs[:, 1]], range(self.n))
        self.tails, self.heads = ranked.pairs.T
        self.out_degrees = np.bincount(self.tails, minlength=self.n)
        self.costs = self.out_degrees[self.tails] + self.out_degrees[self.heads]

    def matrix(self, values: Any) -> csr_array[Any]:
        """The upper triangular matrix with one of the `values` on each arc."""
        starts = np.concatenate([[0], np.cumsum(self.out_degrees)]).astype(np.int32)
        return csr_array((values, self.heads.astype(np.int32), starts), shape=(self.n, self.n))

    @cached_property
    def pattern(self) -> csr_array[Any]:
        return self.matrix(np.ones(len(self.tails), dtype=bool))

    def triangles(self) -> Iterator[tuple[Indices, Indices, Indices]]:
        """Batches of the numbers of the arcs uv, uw and vw, over all triangles u < v < w."""
        numbers = self.matrix(np.arange(1, len(self.tails) + 1))
        shifted = numbers * 2**32
        for batch in batches(self.costs):
            # One sum of two rows holds both numbers wherever the rows share a column.
            both = (shifted[self.tails[batch]] + numbers[self.heads[batch]]).tocoo()
            uw, vw = both.data >> 32, both.data & (2**32 - 1)
            closed = (uw > 0) & (vw > 0)
            yield both.row[closed] + np.int64(batch.start), uw[closed] - 1, vw[closed] - 1

    def extensions(self, shared: csr_array[Any], more: int, spend: Callable[[float], None]) -> int:
        """The ways to add `more` vertices to cliques, whose common out-neighbours are the rows."""
        if more == 1:
            return shared.nnz
        sizes = np.diff(shared.indptr)
        rows = np.repeat(np.arange(len(sizes)), sizes)
        useful = sizes[rows] >= more
        rows, added = rows[useful], shared.indices[useful]
        costs = sizes[rows] + self.out_degrees[added]
        spend(float(costs.sum()))
        return sum(
            self.extensions(
                (shared[rows[batch]] * self.pattern[added[batch]]).tocsr(), more - 1, spend
            )
            for batch in batches(costs)
        )


@dataclass(frozen=True)
class EdgeMatrix:
    """A matrix that is zero off a graph's edges, and whose products are kept on the edges alone.

    That is all that a contraction needs of a motif whose cycles are filled with triangles.
    `up` holds the entries (tail, head) of the arcs, and `down` the entries (head, tail).
    """

    arcs: Arcs
    up: Floats
    down: Floats

    dtype = np.dtype(np.float64)

    @property
    def shape(self) -> tuple[int, int]:
        return self.arcs.n, self.arcs.n

    @property
    def T(self) -> EdgeMatrix:
        return replace(self, up=self.down, down=self.up)

    def __mul__(self, other: EdgeMatrix | Floats) -> EdgeMatrix:
        """Entry by entry, with another such matrix or with a row."""
        if isinstance(other, EdgeMatrix):
            return replace(self, up=self.up * other.up, down=self.down * other.down)
        heads, tails = other[0, self.arcs.heads], other[0, self.arcs.tails]
        return replace(self, up=self.up * heads, down=self.down * tails)

    def __matmul__(self, other: EdgeMatrix | Floats) -> EdgeMatrix | Floats:
        if not isinstance(other, EdgeMatrix):
            upper, lower = self.arcs.matrix(self.up), self.arcs.matrix(self.down).T
            return np.asarray(upper @ other + lower @ other)
        up, down = np.zeros_like(self.up), np.zeros_like(self.up)
        for uv, uw, vw in self.arcs.triangles():
            for total, left, right in ((up, self, other), (down, other.T, self.T)):
                np.add.at(total, uv, left.up[uw] * right.down[vw])
                np.add.at(total, uw, left.up[uv] * right.up[vw])
                np.add.at(total, vw, left.down[uv] * right.up[uw])
        return replace(self, up=up, down=down)
