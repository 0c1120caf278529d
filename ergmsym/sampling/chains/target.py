"""The measure as the chains see it: a function of the counts of connected motifs.

A *count* is a number of homomorphisms, and each connected motif has a counter that finds it on
bit rows. A *gain* is what a pair adds to a count when it is switched on. It must not depend on the
state of the pairs that are updated with it. It only steers a proposal, so it may be approximate,
unless the counter is `additive`: then the gains of a matching sum to the true change, and nothing
is recounted.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ergmsym.graphs.motifs.homomorphisms import density, density_gradient, operations
from ergmsym.graphs.motifs.motif import Motif, isomorphic
from ergmsym.model.measure import Measure
from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains.bit_rows import Integers, Rows
from ergmsym.support.arrays import Floats
from ergmsym.support.errors import InputError
from ergmsym.support.limits import Limit

_COUNT = Limit("digits in a motif's count", 300, "use a smaller motif or a smaller n")
# The first count is always that of K2, to which an edge adds one for each direction.
EDGE, EDGE_GAIN = 0, 2
BEYOND_EDGE = slice(EDGE + 1, None)
_K2 = Motif("K2", 2, ((0, 1),))

_WORDS_AT_ONCE = 2**17

_RARITY = Limit("decimal places of p^e(F)", 280, "use a larger p, or a motif with fewer edges")


@dataclass(frozen=True, eq=False)
class Target:
    """`counters` starts with the edge; `factors` lists, for each motif, those of its components.

    Graphs whose number of edges is outside `edge_range` have weight zero.
    """

    measure: Measure
    n: int
    counters: tuple[MotifCounter, ...]
    factors: tuple[list[int], ...]
    edge_range: tuple[float, float] = (-math.inf, math.inf)

    @classmethod
    def of(cls, measure: Measure) -> Target:
        assert measure.n is not None
        check_normalisers(measure)
        parts = [_K2]

        def position(part: Motif) -> int:
            _COUNT.check(part.vertices * math.log10(measure.n or 1))
            if not any(isomorphic(part, known) for known in parts):
                parts.append(part)
            return next(k for k, known in enumerate(parts) if isomorphic(part, known))

        factors = tuple(
            [position(part) for part in motif.components() if part.edges]
            for motif in measure.motifs
        )
        return cls(measure, measure.n, tuple(map(counter, parts)), factors)

    @property
    def additive(self) -> bool:
        return all(each.additive for each in self.counters)

    def count(self, rows: Rows) -> Floats:
        return np.column_stack([each.count(rows) for each in self.counters])

    def x(self, counts: Floats) -> Floats:
        """Each motif's x: a density is the product of those of its components."""
        densities = counts / self._maps
        x = np.empty((*counts.shape[:-1], len(self.factors)))
        for k, parts in enumerate(self.factors):
            x[..., k] = math.prod(densities[..., part] for part in parts)
        x /= self._normalisers
        return x

    @cached_property
    def _maps(self) -> Floats:
        return np.array([float(self.n) ** each.motif.vertices for each in self.counters])

    @cached_property
    def _normalisers(self) -> Floats:
        return self.measure.normalisers

    def exponent(self, counts: Floats) -> Floats:
        """The log of a graph's weight against G(n,p)."""
        low, high = self.edge_range
        edges = edges_in(counts)
        inside = (low <= edges) & (edges < high)
        return np.where(inside, exponent(self.measure, self.x(counts)), -np.inf)

    def slopes(self, counts: Floats) -> Floats:
        """Each chain's slope of the exponent in each count.

        A secant stays finite at a kink or a root, where the derivative does not. Chains keep within
        one edge's gain of a kink, so only a narrower secant has the right mean there.
        """
        motif_edges = np.array([len(each.motif.edges) for each in self.counters])
        gains = 2 * motif_edges * counts / np.maximum(counts[:, [EDGE]], 1)
        steps = np.maximum(gains / 8, 2 * motif_edges)
        shifts = steps[:, None] * np.eye(len(self.counters))
        above, below = counts[:, None] + shifts, np.maximum(counts[:, None] - shifts, 0)
        with np.errstate(all="ignore"):
            rise = self.measure.h(self.x(above)) - self.measure.h(self.x(below))
            slopes = self.measure.speed * rise / (above - below).sum(axis=-1)
        return np.where(np.isfinite(slopes), slopes, 0)


def edges_in(counts: Floats) -> Floats:
    """The number of edges, from an array whose last axis holds a target's counts."""
    return counts[..., EDGE] / EDGE_GAIN


def check_normalisers(measure: Measure) -> None:
    """Refuse a model whose x cannot be held in floating point."""
    _RARITY.check(-measure.log_normalisers.min() / np.log(10))


def exponent(measure: Measure, x: Floats) -> Floats:
    """speed · h at each row of `x`. It may be −∞, which is weight zero."""
    with np.errstate(over="ignore"):
        values = measure.speed * measure.h(x)
    if not (finite := values < np.inf).all():
        where = zip(measure.variables, x[~finite][0], strict=True)
        fault = "undefined" if np.isnan(values[~finite][0]) else "+∞, or beyond floating point,"
        raise InputError(
            f"h is {fault} at {', '.join(f'{name} = {value:.6g}' for name, value in where)}, "
            "which a graph can have; change h there, as with pos(…) or min(…)"
        )
    return values


def counter(motif: Motif) -> MotifCounter:
    """The fastest counter for a connected motif."""
    if motif.vertices == 2:
        return EdgeCounter(motif)
    if motif.max_degree == len(motif.edges):
        return StarCounter(motif)
    cycles = {(2, 2, 2): TriangleCounter, (2, 2, 2, 2): FourCycleCounter}
    return cycles.get(motif.degrees, MotifCounter)(motif)


@dataclass(frozen=True)
class MotifCounter:
    """Any motif, by contraction of the whole matrix: once for many matchings, as it is costly."""

    motif: Motif
    additive: ClassVar[bool] = False
    # Whether gains are cheap enough to be taken afresh for each matching.
    local: ClassVar[bool] = False
    # Dense n × n matrices of doubles that are held at once, for each chain.
    matrices: ClassVar[int] = 8

    def count(self, rows: Rows) -> Floats:
        n = rows.shape[1]
        return np.rint(density(self.motif, bits.unpack(rows, n)) * float(n) ** self.motif.vertices)  # type: ignore[no-any-return]

    def around(self, rows: Rows, places: Integers) -> Floats:
        """The count, up to a term that the row at each chain's place does not change."""
        return self.count(rows)

    def gains(self, rows: Rows, ends: Integers, present: NDArray[np.bool_]) -> NDArray[Any]:
        """The gradient with the pairs half on, which is a midpoint rule for their gains."""
        n = rows.shape[1]
        (first, second), (u, v) = ends, ends % n
        matrix = bits.unpack(bits.by_place(rows), n).astype(np.float64)
        matrix[first, v] = matrix[second, u] = 0.5
        _, gradient = density_gradient(self.motif, matrix.reshape(-1, n, n))
        gains: Floats = gradient.reshape(-1, n)[first, v] * float(n) ** self.motif.vertices
        return gains

    def work(self, n: int, degree: float) -> tuple[float, float]:
        """Rough nanoseconds for each pair that is updated, and for each Metropolis test."""
        return 0, 60 * n * n + operations(self.motif, n) * len(self.motif.edges) / 20


class StarCounter(MotifCounter):
    """The count is a sum of powers of the degrees. An edge is a star with one leaf."""

    local = True
    matrices = 0

    def count(self, rows: Rows) -> Floats:
        return (bits.ones(rows).astype(np.float64) ** len(self.motif.edges)).sum(axis=1)  # type: ignore[no-any-return]

    def gains(self, rows: Rows, ends: Integers, present: NDArray[np.bool_]) -> NDArray[Any]:
        others = bits.ones(bits.by_place(rows).take(ends, axis=0)).astype(np.float64) - present
        leaves = len(self.motif.edges)
        first, second = (others + 1) ** leaves - others**leaves
        return first + second  # type: ignore[no-any-return]

    def work(self, n: int, degree: float) -> tuple[float, float]:
        return 30 + n / 25, n * n / 50


class EdgeCounter(StarCounter):
    additive = True

    def work(self, n: int, degree: float) -> tuple[float, float]:
        return 0, 0


class TriangleCounter(MotifCounter):
    """No triangle holds two pairs of a matching, so their gains add."""

    additive = local = True
    matrices = 0

    def count(self, rows: Rows) -> Floats:
        chains, n, words = rows.shape
        first, vertex = bits.edge_list(rows)
        chain = first // n
        ends = np.stack([first, chain * n + vertex])
        parts = np.array_split(ends, 1 + len(first) * words // _WORDS_AT_ONCE, axis=1)
        shared = np.concatenate([_common_neighbours(rows, part) for part in parts])
        return 2 * np.bincount(chain, shared, chains).astype(np.float64)

    def around(self, rows: Rows, places: Integers) -> Floats:
        own = bits.by_place(rows)[places]
        return 3 * _links(rows, places, own, own)

    def gains(self, rows: Rows, ends: Integers, present: NDArray[np.bool_]) -> NDArray[Any]:
        return 6 * _common_neighbours(rows, ends)

    def work(self, n: int, degree: float) -> tuple[float, float]:
        return 10 + n / 30, 0


class FourCycleCounter(MotifCounter):
    """The count is 8 for each cycle, and the walks that retrace their steps."""

    local = True
    matrices = 2

    def count(self, rows: Rows) -> Floats:
        matrix = bits.unpack(rows, rows.shape[1]).astype(np.float32)
        paths = (matrix @ matrix).reshape(len(rows), -1).astype(np.float64)
        return np.vecdot(paths, paths)  # type: ignore[no-any-return]

    def gains(self, rows: Rows, ends: Integers, present: NDArray[np.bool_]) -> NDArray[Any]:
        # A cycle can hold two pairs of a matching, so all of it is lifted out meanwhile.
        words, masks = bits.locate(rows, ends[:, present], ends[:, present] % rows.shape[1])
        rows.reshape(-1)[words] ^= masks
        first, second = both = bits.by_place(rows).take(ends, axis=0)
        gains = 8 * _links(rows, ends[0], first, second) + 4 * bits.ones(both).sum(axis=0) + 2
        rows.reshape(-1)[words] ^= masks
        return gains  # type: ignore[no-any-return]

    def work(self, n: int, degree: float) -> tuple[float, float]:
        return 100 + degree * (25 + n / 25), n**3 / 40 + 3 * n * n


def _common_neighbours(rows: Rows, ends: Integers) -> NDArray[np.float32]:
    flat, (first, second) = bits.by_place(rows), ends
    shared = flat.take(first, axis=0)
    shared &= flat.take(second, axis=0)
    return bits.ones(shared)


def _links(rows: Rows, places: Integers, sources: Rows, targets: Rows) -> Floats:
    """The edges from each set of `sources` to its `targets`, in the chain that holds its place."""
    owner, vertex = bits.set_bits(sources)
    start = (places - places % rows.shape[1]).take(owner) + vertex
    total = np.zeros(len(places))
    step = _WORDS_AT_ONCE // rows.shape[-1]
    for low in range(0, len(owner), step):
        owners = owner[low : low + step]
        reached = bits.by_place(rows).take(start[low : low + step], axis=0)
        reached &= targets.take(owners, axis=0)
        total += np.bincount(owners, bits.ones(reached), len(places))
    return total
