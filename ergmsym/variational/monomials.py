"""A connected motif's density in a block model, expanded once into monomials.

Every term is positive, so the density can be summed in logarithms, and one matrix product gives
its first and second derivatives at many points. With n vertices and a zero diagonal, the part
of the motif that lands in a block of m vertices must be properly coloured by them: m^v gives way
to that part's chromatic polynomial at m. So the cost does not depend on n.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from ergmsym.graphs.motifs.motif import Motif
from ergmsym.support.limits import Limit
from ergmsym.variational.blocks import Array, Integers, block_pairs

PLACEMENTS = Limit(
    "ways to place a motif's vertices in the blocks", 3**15, "use fewer blocks or a smaller motif"
)
MOMENTS = Limit("numbers in a motif's block polynomial", 40_000_000, "use fewer blocks")


@dataclass(frozen=True)
class Monomials:
    """`powers` has a row for each monomial, and a column for each variable."""

    powers: Array

    @cached_property
    def moments(self) -> Array:
        """The powers, followed by their products two at a time."""
        terms, variables = self.powers.shape
        MOMENTS.check(terms * variables**2)
        products = self.powers[:, :, None] * self.powers[:, None, :]
        return np.hstack([self.powers, products.reshape(terms, -1)])


@dataclass(frozen=True)
class InFractions(Monomials):
    """For n = ∞. The variables are the blocks' sizes, then their densities."""

    log_counts: Array


@dataclass(frozen=True)
class InCounts(Monomials):
    """For n vertices. The variables are the densities, and the sizes go into the coefficients.

    Each term has a monomial (whose terms begin at `starts`), a count, and in each block a kind
    of part. `partitions[kind, j]` counts the ways to split that part into j independent sets.
    """

    starts: Integers
    log_counts: Array
    kinds: Integers
    partitions: Array
    vertices: int

    def log_coefficients(self, counts: Integers, n: int) -> Array:
        """A row for each row of block sizes; −∞ where a block is too small to hold its part."""
        steps = np.maximum(counts[..., None] - np.arange(-1, self.vertices), 0.0)
        steps[..., 0] = 1
        with np.errstate(divide="ignore"):
            log_colourings = np.log(np.cumprod(steps, axis=-1) @ self.partitions.T)
        terms = self.log_counts - self.vertices * np.log(n)
        for block, kinds in enumerate(self.kinds.T):
            terms = terms + log_colourings[:, block, kinds]
        return np.logaddexp.reduceat(terms, self.starts, axis=1)

    def log_share(self, n: int) -> float:
        """The log of the density in the complete graph, accurate when it is near 0."""
        whole = self.partitions[self.kinds.max()]
        maps, falling = 0, 1
        for colours, ways in enumerate(whole):
            maps, falling = maps + int(ways) * falling, falling * (n - colours)
        share, loss = maps / n**self.vertices, (maps - n**self.vertices) / n**self.vertices
        return float(np.log1p(loss) if share > 0.5 else np.log(share))


@lru_cache(maxsize=64)
def in_fractions(motif: Motif, blocks: int) -> InFractions:
    PLACEMENTS.check(blocks**motif.vertices)
    sizes = np.bitwise_count(np.arange(2**motif.vertices)) if blocks > 1 else None
    edges, kinds, counts = _placements(motif, blocks, sizes)
    return InFractions(np.hstack([kinds, edges]).astype(np.float64), np.log(counts))


@lru_cache(maxsize=64)
def in_counts(motif: Motif, blocks: int) -> InCounts:
    PLACEMENTS.check(max(blocks, 3) ** motif.vertices)
    # In this order the whole motif, which has the most partitions of the most parts, comes last.
    table, kind_of = np.unique(_partitions(motif)[:, ::-1], axis=0, return_inverse=True)
    edges, kinds, counts = _placements(motif, blocks, kind_of)
    starts = np.flatnonzero(np.diff(edges, axis=0, prepend=-1).any(axis=1))
    powers = edges[starts].astype(np.float64)
    return InCounts(powers, starts, np.log(counts), kinds, table[:, ::-1], motif.vertices)


def _placements(
    motif: Motif, blocks: int, kind_of: NDArray[np.integer] | None
) -> tuple[Integers, Integers, Integers]:
    """Maps of the vertices to the blocks, counted by the edges between blocks and by their parts.

    `kind_of` labels each vertex set. The rows come sorted by their edges.
    """
    if kind_of is None:
        return np.array([[len(motif.edges)]]), np.array([[motif.vertices]]), np.array([1])
    inside = _edges_inside(motif)
    parts = np.zeros((blocks, 1), dtype=np.int32)
    for vertex in range(motif.vertices):
        choices = np.eye(blocks, dtype=np.int32) << vertex
        parts = (parts[:, None, :] + choices[:, :, None]).reshape(blocks, -1)
    columns = [
        inside[parts[i]]
        if i == j
        else inside[parts[i] | parts[j]] - inside[parts[i]] - inside[parts[j]]
        for i, j in zip(*block_pairs(blocks), strict=True)
    ]
    columns += [kind_of.astype(np.int16)[part] for part in parts]
    first, counts = _distinct_rows(columns)
    table = np.array([column[first] for column in columns], dtype=np.int64).T
    return table[:, :-blocks], table[:, -blocks:], counts


def _distinct_rows(columns: list[NDArray[np.int16]]) -> tuple[Integers, Integers]:
    """Where each distinct row first occurs, and how often; far faster than `unique(axis=0)`."""
    key = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        if key.max() > 2**45:
            key = np.unique(key, return_inverse=True)[1]
        key *= int(column.max()) + 1
        key += column
    return np.unique(key, return_index=True, return_counts=True)[1:]


def _edges_inside(motif: Motif) -> NDArray[np.int16]:
    """The number of edges in each vertex set."""
    inside = np.zeros(1, dtype=np.int16)
    for neighbours in motif.neighbours:
        added = np.bitwise_count(np.arange(len(inside)) & neighbours)
        inside = np.append(inside, inside + added)
    return inside


@lru_cache(maxsize=64)
def _partitions(motif: Motif) -> Array:
    """For each vertex set, the number of ways to split it into j independent sets."""
    sets = np.arange(2**motif.vertices)
    ways = np.zeros((len(sets), motif.vertices + 1))
    ways[0, 0] = 1
    independent = np.flatnonzero(_edges_inside(motif) == 0)[1:]
    # The class of a set's highest vertex is split off, which leaves a set that is already done.
    for first in independent:
        below = sets[: 1 << (int(first).bit_length() - 1)]
        others = below[below & first == 0]
        ways[others | first, 1:] += ways[others, :-1]
    return ways
