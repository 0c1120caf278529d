"""Counts of connected motifs in graphs that are held as rows of bits.

A *count* is a number of homomorphisms. A *gain* is what a pair adds to a count when it is switched
on. It must not depend on the state of the pairs that are updated with it. It only steers a
proposal, so it may be approximate, unless the counter is `additive`: then the gains of a matching
sum to the true change, and nothing is recounted.

`ends` has the places of some pairs, in the shape (2, pairs).
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ergmsym.graphs.motifs.homomorphisms import contract, edge_orbits, operations, plan
from ergmsym.graphs.motifs.motif import Motif
from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains.bit_rows import Integers, Rows
from ergmsym.sampling.chains.listing import (
    Plan,
    clique_change,
    evaluate,
    ordered_cliques,
    pair_plan,
    whole_plan,
)
from ergmsym.support.arrays import Floats

# The most steps in a round, where gains are listed and a step need not be a matching.
LISTED_STEPS = 8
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
    """A counter for a connected motif. See also `MotifCounter.suited`."""
    if motif.vertices == 2:
        return EdgeCounter(motif)
    if motif.max_degree == len(motif.edges):
        return StarCounter(motif)
    if motif.vertices == 3:
        return TriangleCounter(motif)
    of_pair, conditioned = pair_plan(motif), any(step.conditioned for step in plan(motif))
    if of_pair is None or (of_pair.depth > 1 and not conditioned):
        return MotifCounter(motif)
    complete = len(motif.edges) == math.comb(motif.vertices, 2)
    return (CliqueCounter if complete else ListCounter)(motif, of_pair)


@lru_cache(maxsize=256)
def _cheaper_gains(motif: Motif, n: int, degree: int, rounds: int) -> MotifCounter:
    """By lists or by matrices, whichever should be faster."""

    def nanoseconds(own: MotifCounter) -> float:
        pair, graph, step, test = own.work(n, degree)
        calls = min(n, LISTED_STEPS * rounds) * step + rounds * test
        # Some ten thousand rows share each call.
        return n * degree * pair + rounds * graph + calls * n / 10_000

    of_pair = pair_plan(motif)
    lists = [] if of_pair is None else [ListCounter(motif, of_pair)]
    return min([MotifCounter(motif), *lists], key=nanoseconds)


@lru_cache(maxsize=256)
def _matrix_work(motif: Motif, n: int) -> float:
    """Rough nanoseconds for one contraction."""
    entries = _branches(motif, n) * (0.7 * n * n + 80 * len(plan(motif)))
    return operations(motif, n) // 70 + entries


def _branches(motif: Motif, n: int) -> int:
    """A contraction is repeated for each image of the vertices that it conditions on."""
    return int(n ** sum(step.conditioned for step in plan(motif)))


@lru_cache(maxsize=256)
def _cheapest_edge(motif: Motif, n: int) -> tuple[int, ...]:
    return min(motif.edges, key=lambda edge: operations(motif, n, edge))


@dataclass(frozen=True)
class MotifCounter:
    """Any motif. Gains come from the whole matrix: once in a round, as that is costly."""

    motif: Motif
    additive: ClassVar[bool] = False
    # Whether gains are cheap enough to be taken afresh for each step.
    local: ClassVar[bool] = False
    # Whether the pairs whose gains are taken together must be a matching in each chain.
    needs_matchings: ClassVar[bool] = False
    # Dense n × n matrices of doubles that are held at once, for each chain.
    matrices: ClassVar[int] = 8

    def suited(self, n: int, degree: int, rounds: int) -> MotifCounter:
        """The counter whose gains are to steer that many rounds, in graphs of that mean degree."""
        general = type(self) in (MotifCounter, ListCounter)
        return _cheaper_gains(self.motif, n, degree, rounds) if general else self

    def count(self, rows: Rows) -> Floats:
        """By listing or by products of matrices, whichever should be faster. Both are exact."""
        n, degrees = rows.shape[1], bits.ones(rows)
        if whole_plan(self.motif).work(n, float(degrees.mean()) / n) < _matrix_work(self.motif, n):
            return self._listed(rows)
        # No partial sum passes the largest degree, to the power of the vertices summed over.
        exact = int(degrees.max()) ** (self.motif.vertices - 2) <= _SINGLE_EXACT
        return self._by_matrices(bits.unpack(rows, n).astype(np.float32 if exact else np.float64))

    def recount(self, rows: Rows, before: Rows, counts: Floats) -> Floats:
        """The count, given the `counts` of the graphs `before` a move."""
        return self.count(rows)

    def around(self, rows: Rows, places: Integers) -> Floats:
        """The count, up to a term that the row at each chain's place does not change."""
        return self.count(rows)

    def gains(self, rows: Rows, ends: Integers, present: NDArray[np.bool_]) -> NDArray[Any]:
        """The gradient with the pairs half on, which is a midpoint rule for their gains."""
        n = rows.shape[1]
        cells = ends * n + (ends - ends[0] // n * n)[::-1]
        finite = n**self.motif.vertices <= _SINGLE_FINITE
        matrix = bits.unpack(rows, n).astype(np.float32 if finite else np.float64)
        matrix.reshape(-1)[cells] = 0.5
        gains = np.zeros(cells.shape[1])
        for copies, sums in self._edge_sums(matrix):
            one_way, other_way = sums.take(cells)
            gains += copies * (one_way + other_way)
        return gains

    def work(self, n: int, degree: float) -> Work:
        gradients = len(edge_orbits(self.motif))
        graph = self._count_work(n, degree) + _matrix_work(self.motif, n) * gradients
        test = (1 + gradients) * 50_000 * _branches(self.motif, n)
        return Work(15 + 5 * gradients, graph, test=test)

    def _listed(self, rows: Rows) -> Floats:
        chains, n, _ = rows.shape
        return evaluate(whole_plan(self.motif), rows, n * np.arange(chains), {})

    def _edge_sums(self, matrix: NDArray[Any]) -> list[tuple[int, NDArray[Any]]]:
        """The edges of each kind, and the sums without one of them, with its ends held."""
        edges = len(self.motif.edges)
        if self._is_cycle:
            return [(edges, np.linalg.matrix_power(matrix, edges - 1))]
        if self._shared:
            return [(edges, reduce(np.multiply, [matrix @ matrix] * (self._shared - 1)) @ matrix)]
        orbits = edge_orbits(self.motif).items()
        return [(copies, contract(self.motif, matrix, roots=edge)) for edge, copies in orbits]

    def _by_matrices(self, matrix: NDArray[Any]) -> Floats:
        # The ends of one edge, or of K2,k's short side, are summed last, in double precision.
        if self._shared:
            codegrees = matrix @ matrix
            factors = reduce(np.multiply, [codegrees] * (self._shared - 1)), codegrees
        elif self._is_cycle:
            half = np.linalg.matrix_power(matrix, self.motif.vertices // 2)
            factors = half, half @ matrix if self.motif.vertices % 2 else half
        else:
            roots = _cheapest_edge(self.motif, matrix.shape[-1])
            factors = contract(self.motif, matrix, roots=roots), matrix
        first, second = (each.reshape(len(matrix), -1) for each in factors)
        return np.asarray(np.vecdot(first, second, dtype=np.float64))

    @cached_property
    def _is_cycle(self) -> bool:
        return set(self.motif.degrees) == {2}

    @cached_property
    def _shared(self) -> int:
        """k if the motif is K2,k, which counts the k-th powers of the codegrees, and else 0."""
        sides = sorted(map(int.bit_count, set(self.motif.neighbours)))
        return sides[1] if sides == [2, self.motif.vertices - 2] else 0

    def _count_work(self, n: int, degree: float) -> float:
        return min(whole_plan(self.motif).work(n, degree / n), _matrix_work(self.motif, n))


@dataclass(frozen=True)
class ListCounter(MotifCounter):
    """A motif whose gain is found near the pair, by its plan `of_pair`."""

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


class CliqueCounter(ListCounter):
    """A complete graph, whose exact change is as quick to list as its gains."""

    def recount(self, rows: Rows, before: Rows, counts: Floats) -> Floats:
        """From the pairs that changed, if that should be faster and no sum is rounded."""
        size, changed = self.motif.vertices, bits.ones(rows ^ before).sum()
        if changed * (size - 2) < bits.ones(rows).sum() and rows.shape[1] ** size < 2**53:
            return counts + math.factorial(size) * clique_change(before, rows, size)
        return self.count(rows)

    def work(self, n: int, degree: float) -> Work:
        pair, _, step, test = super().work(n, degree)
        return Work(1.6 * pair, n * (8 + n / 10), step, 1.5 * test)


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
