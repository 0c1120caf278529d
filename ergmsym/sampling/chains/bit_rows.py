"""Batches of graphs as bit-packed rows, of shape (chains, n, words).

A vertex of the batch is known by its *place*, chain · n + vertex. The functions up to
`degrees_within` also serve 3-graphs, whose rows have one more axis (see `triples`).
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.uint64]
# Of any width.
Integers = NDArray[Any]

_BITS_AT_ONCE = 2**22


def empty_rows(chains: int, n: int) -> Rows:
    return np.zeros((chains, n, -(-n // 64)), "<u8")


def pack(bits: NDArray[np.bool_]) -> Rows:
    """Pack the last axis into words."""
    n = bits.shape[-1]
    octets = np.zeros((*bits.shape[:-1], 8 * -(-n // 64)), np.uint8)
    octets[..., : -(-n // 8)] = np.packbits(bits, axis=-1, bitorder="little")
    return octets.view("<u8")


def unpack(words: Rows, n: int | None = None) -> NDArray[np.bool_]:
    return np.unpackbits(words.view(np.uint8), axis=-1, count=n, bitorder="little").view(bool)


def by_place(rows: Rows) -> Rows:
    """A view with one row a place."""
    return rows.reshape(-1, rows.shape[-1])


def ones(words: Rows) -> NDArray[np.float32]:
    """The number of set bits along the last axis."""
    if words.shape[-1] == 1:
        return np.bitwise_count(words[..., 0]).astype(np.float32)
    # A product with BLAS is three times as fast as a sum along a short axis.
    return np.bitwise_count(words).astype(np.float32) @ _unit_vector(words.shape[-1])


def degrees(rows: Rows) -> Integers:
    """The edges at each vertex. A 3-graph holds each of them in two of the vertex's rows."""
    counts = ones(rows).astype(np.intp)
    return counts if counts.ndim == 2 else counts.sum(axis=-1) // 2


def degrees_within(rows: Rows, masks: Rows) -> NDArray[np.float32]:
    """The bits of each row that lie in its chain's mask."""
    masks = masks[:, *[None] * (rows.ndim - 2)]
    step = max(_BITS_AT_ONCE // rows[0].size, 1)
    parts = (slice(low, low + step) for low in range(0, len(rows), step))
    return np.concatenate([ones(rows[part] & masks[part]) for part in parts])


def set_bits(words: Rows) -> tuple[Integers, Integers]:
    """The row and the column of each set bit of a matrix of words."""
    if (width := words.shape[1]) > 1:
        (occupied,) = (words.ravel() != 0).nonzero()
        word, bit = set_bits(words.take(occupied)[:, None])
        row = occupied // width
        return row.take(word), ((occupied - row * width) << 6).take(word) | bit
    # `nonzero` is fastest where over a tenth is true, as it is among the bits of occupied bytes.
    octets = words.ravel().view(np.uint8)
    (occupied,) = (octets != 0).nonzero()
    (found,) = np.unpackbits(octets.take(occupied), bitorder="little").view(bool).nonzero()
    index = occupied.take(found >> 3) << 3 | found & 7
    return index >> 6, index & 63


def pick(weights: NDArray[Any], random: np.random.Generator) -> Integers:
    """A column for each row, drawn in proportion to its weights; the first if they are all 0."""
    return np.asarray((weights / random.standard_exponential(weights.shape)).argmax(axis=1))


def edge_list(rows: Rows) -> tuple[Integers, Integers]:
    """For each edge, the place of its lower end, and the vertex at its upper end."""
    return set_bits(by_place(rows & above_diagonal(rows.shape[1])))


def locate(rows: Rows, ends: Integers, vertices: Integers) -> tuple[Integers, Rows]:
    """The two words that hold each pair, and its bit in each, given its places and vertices."""
    across = vertices[::-1].astype(np.int64, copy=False)
    if rows.shape[-1] == 1:
        return ends, (1 << across).view(np.uint64)
    return ends * rows.shape[-1] + (across >> 6), (1 << (across & 63)).view(np.uint64)


def holds(rows: Rows, places: Integers, vertices: Integers) -> NDArray[np.bool_]:
    """Whether the row at each place holds that vertex."""
    octets = rows.view(np.uint8).take(places * (8 * rows.shape[-1]) + (vertices >> 3))
    return np.asarray(octets >> (vertices & 7) & 1 != 0)


def from_edges(n: int, pairs: Integers) -> Rows:
    rows = empty_rows(1, n)
    np.bitwise_or.at(rows.reshape(-1), *locate(rows, pairs.T, pairs.T))
    return rows


def renumber(graph: Rows, order: Integers) -> None:
    """Put one graph's vertices in that order, in place."""
    graph[...] = graph[order]
    for strip in np.array_split(graph, 1 + len(order) ** 2 // _BITS_AT_ONCE):
        strip[...] = pack(unpack(strip)[:, order])


def block_graphs(labels: Integers, densities: NDArray[Any], random: np.random.Generator) -> Rows:
    """One graph for each row of `labels`, with independent edges at the blocks' densities."""
    chains, n = labels.shape
    rows = empty_rows(chains, n)
    strip = 64 * max(1, _BITS_AT_ONCE // (64 * chains * n))
    for low in range(0, n, strip):
        chance = densities[labels[:, low : low + strip, None], labels[:, None, low:]]
        upper = np.triu(random.random(chance.shape) < chance, 1)
        rows[:, low : low + strip, low // 64 :] |= pack(upper)
        rows[:, low:, low // 64 : (low + strip) // 64] |= pack(upper.mT)
    return rows


@lru_cache(maxsize=2)
def above_diagonal(n: int) -> Rows:
    skipped = np.clip(np.arange(1, n + 1)[:, None] - np.arange(0, n, 64), 0, 64)
    mask: Rows = ~np.uint64(0) << skipped.astype(np.uint64)
    return mask


@lru_cache(maxsize=8)
def _unit_vector(length: int) -> NDArray[np.float32]:
    return np.ones(length, np.float32)
