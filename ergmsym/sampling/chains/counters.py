"""Counts of connected motifs in graphs that are held as rows of bits.

A *count* is a number of homomorphisms. A *gain* is what a pair adds to a count when it is switched
on. It must not depend on the state of the pairs that are updated with it. It only steers a
proposal, so it may be approximate, unless the counter is `additive`: then the gains of a matching
sum to the true change, and nothing is recounted.

`ends` has the places of some pairs, in the shape (2, pairs).
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ergmsym.graphs.motifs.homomorphisms import contract, edge_orbits, operations, plan
from ergmsym.graphs.motifs.motif import Motif
from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains.bit_rows import Integers, Rows
from ergmsym.sampling.chains.listing import Plan, evaluate, ordered_cliques, pair_plan, whole_plan
from ergmsym.support.arrays import Floats

# Single precision holds every whole number up to the first of these, and overflows past the second.
_SINGLE_EXACT, _SINGLE_FINITE = 2**24, 2**120


class Work(NamedTuple):
    """A counter's rough nanoseconds: for each `pair` that is visited, and each `graph` in a round.

    Whatever the size of the batch, it also takes some for each `step` and for each `test`.
    """

    pair: float = 0
    graph: float = 0
    step: float = 0
    test: float = 0


def counter(motif: Motif) -> MotifCounter:
    """The fastest counter for a connected motif."""
    if motif.vertices == 2:
        return EdgeCounter(motif)
    if motif.max_degree == len(motif.edges):
        return StarCounter(motif)
    if motif.vertices == 3:
        return TriangleCounter(motif)
    of_pair = pair_plan(motif)
    if of_pair is not None and _lists_pay(motif, of_pair):
        return ListCounter(motif, of_pair)
    return MotifCounter(motif)


def _lists_pay(motif: Motif, of_pair: Plan) -> bool:
    """Whether a list for every pair of a sweep costs less than a few gradients of the matrix.

    It does if only common neighbours of the pair are listed, as for a clique or the diamond. One
    list of an end's neighbours pays for C4, and where a gradient takes n⁴ steps. For P4 and K2,3
    it was measured not to.
    """
    if all(len(among) == 2 for among in of_pair.listed):
        return True
    conditioned = any(step.conditioned for step in plan(motif))
    return of_pair.depth == 1 and (conditioned or motif.degrees == (2, 2, 2, 2))


@dataclass(frozen=True)
class MotifCounter:
    """Any motif. Gains come from the whole matrix: once for many matchings, as that is costly."""

    motif: Motif
    additive: ClassVar[bool] = False
    # Whether gains are cheap enough to be taken afresh for each matching.
    local: ClassVar[bool] = False
    # Whether the pairs whose gains are taken together must be a matching in each chain.
    needs_matchings: ClassVar[bool] = False
    # Dense n × n matrices of doubles that are held at once, for each chain.
    matrices: ClassVar[int] = 8

    def count(self, rows: Rows) -> Floats:
        """By listing or by products of matrices, whichever should be faster. Both are exact."""
        n, degrees = rows.shape[1], bits.ones(rows)
        if whole_plan(self.motif).work(n, float(degrees.mean()) / n) < self._matrix_work(n):
            return self._listed(rows)
        # No partial sum passes the largest degree, to the power of the vertices summed over.
        exact = int(degrees.max()) ** (self.motif.vertices - 2) <= _SINGLE_EXACT
        return self._by_matrices(bits.unpack(rows, n).astype(np.float32 if exact else np.float64))

    def around(self, rows: Rows, places: Integers) -> Floats:
        """The count, up to a term that the row at each chain's place does not change."""
        return self.count(rows)

    def gains(self, rows: Rows, ends: Integers, present: NDArray[np.bool_]) -> NDArray[Any]:
        """The gradient with the pairs half on, which is a midpoint rule for their gains."""
        n = rows.shape[1]
        chain, (u, v) = ends[0] // n, ends % n
        finite = n**self.motif.vertices <= _SINGLE_FINITE
        matrix = bits.unpack(rows, n).astype(np.float32 if finite else np.float64)
        matrix[chain, u, v] = matrix[chain, v, u] = 0.5
        gains = np.zeros(len(chain))
        for edge, copies in edge_orbits(self.motif).items():
            sums = np.broadcast_to(contract(self.motif, matrix, roots=edge), matrix.shape)
            gains += copies * (sums[chain, u, v] + sums[chain, v, u])
        return gains

    def work(self, n: int, degree: float) -> Work:
        gradients = len(edge_orbits(self.motif))
        graph = self._count_work(n, degree) + self._matrix_work(n) * gradients
        return Work(15 + 5 * gradients, graph, test=(1 + gradients) * 60_000)

    def _listed(self, rows: Rows) -> Floats:
        chains, n, _ = rows.shape
        return evaluate(whole_plan(self.motif), rows, n * np.arange(chains), {})

    def _by_matrices(self, matrix: NDArray[Any]) -> Floats:
        sides = sorted(map(int.bit_count, set(self.motif.neighbours)))
        if sides == [2, self.motif.vertices - 2]:
            # K2,k, of which C4 is one, counts the k-th powers of the codegrees.
            codegrees = (matrix @ matrix).reshape(len(matrix), -1).astype(np.float64)
            powers = reduce(np.multiply, [codegrees] * (sides[1] - 1))
            return np.asarray(np.vecdot(powers, codegrees))
        # The ends of one edge stay out of the contraction, to be summed in double precision.
        n = matrix.shape[-1]
        roots = min(self.motif.edges, key=lambda edge: operations(self.motif, n, edge))
        sums = contract(self.motif, matrix, roots=roots) * matrix
        return np.asarray(sums.sum(axis=(1, 2), dtype=np.float64))

    def _matrix_work(self, n: int) -> float:
        branches = n ** sum(step.conditioned for step in plan(self.motif))
        return float(operations(self.motif, n) // 40 + branches * n * n)

    def _count_work(self, n: int, degree: float) -> float:
        return min(whole_plan(self.motif).work(n, degree / n), self._matrix_work(n))


@dataclass(frozen=True)
class ListCounter(MotifCounter):
    """A motif, such as a clique, whose gain is found near the pair, by its plan `of_pair`."""

    of_pair: Plan
    local = True
    matrices = 3

    def gains(self, rows: Rows, ends: Integers, present: NDArray[np.bool_]) -> NDArray[Any]:
        """The exact gains with all these pairs lifted out. One copy can hold two of them."""
        starts = ends[0] // rows.shape[1] * rows.shape[1]
        flat, (words, masks) = rows.reshape(-1), bits.locate(rows, ends, ends - starts)
        lifted = words.ravel(), (masks * present).ravel()
        np.subtract.at(flat, *lifted)
        placed = dict(enumerate(bits.by_place(rows).take(ends, axis=0)))
        gains = evaluate(self.of_pair, rows, starts, placed)
        np.add.at(flat, *lifted)
        return gains

    def work(self, n: int, degree: float) -> Work:
        pair, step = 10 + self.of_pair.work(n, degree / n), 15_000 + self.of_pair.overhead
        return Work(pair, self._count_work(n, degree), step, whole_plan(self.motif).overhead)


class StarCounter(MotifCounter):
    """The count is a sum of powers of the degrees. An edge is a star with one leaf."""

    local = needs_matchings = True
    matrices = 0

    def count(self, rows: Rows) -> Floats:
        return (bits.ones(rows).astype(np.float64) ** len(self.motif.edges)).sum(axis=1)  # type: ignore[no-any-return]

    def gains(self, rows: Rows, ends: Integers, present: NDArray[np.bool_]) -> NDArray[Any]:
        others = bits.ones(bits.by_place(rows).take(ends, axis=0)).astype(np.float64) - present
        leaves = len(self.motif.edges)
        first, second = (others + 1) ** leaves - others**leaves
        return first + second  # type: ignore[no-any-return]

    def work(self, n: int, degree: float) -> Work:
        return Work(10 + n / 50, n * (3 + n / 100), 8000, 10_000)


class EdgeCounter(StarCounter):
    additive, needs_matchings = True, False

    def work(self, n: int, degree: float) -> Work:
        return Work()


class TriangleCounter(MotifCounter):
    """No triangle holds two pairs of a matching, so their gains add."""

    additive = local = needs_matchings = True
    matrices = 0

    def count(self, rows: Rows) -> Floats:
        return self._listed(rows)

    def around(self, rows: Rows, places: Integers) -> Floats:
        starts = places - places % rows.shape[1]
        return 3 * ordered_cliques(rows, starts, bits.by_place(rows)[places], 2)

    def gains(self, rows: Rows, ends: Integers, present: NDArray[np.bool_]) -> NDArray[Any]:
        flat = bits.by_place(rows)
        shared = flat.take(ends[0], axis=0)
        shared &= flat.take(ends[1], axis=0)
        return 6 * bits.ones(shared)

    def work(self, n: int, degree: float) -> Work:
        return Work(n / 60, step=5000)
