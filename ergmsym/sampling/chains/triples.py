"""Batches of 3-graphs as bits, of shape (chains, n, n, words).

The row of a pair (u, v) holds the vertices that complete it to an edge, so each triple is stored
once for each of its six orders.
"""

from functools import lru_cache
from itertools import chain, combinations, permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains.bit_rows import Integers, Rows

# The six orders of a triple, a column each.
ORDERS = np.array(list(permutations(range(3)))).T


@lru_cache(maxsize=2)
def all_triples(n: int) -> Integers:
    """The triples u < v < w, a column each."""
    return np.fromiter(chain.from_iterable(combinations(range(n), 3)), np.intp).reshape(-1, 3).T


@lru_cache(maxsize=2)
def by_colour(n: int) -> tuple[Integers, NDArray[np.bool_]]:
    """The triples by their sum modulo n, in the shape (3, n, slots), and which slots hold one.

    A pair and a colour fix the third vertex, so no two triples of one colour share a pair.
    """
    triples = all_triples(n)
    colours = triples.sum(axis=0) % n
    numbers = np.bincount(colours, minlength=n)
    filled = np.arange(numbers.max()) < numbers[:, None]
    table = np.zeros((3, *filled.shape), np.intp)
    table[:, filled] = triples[:, np.argsort(colours, kind="stable")]
    return table, filled


def locate(rows: Rows, ends: Integers, vertices: Integers) -> tuple[Integers, Rows]:
    """The six words that hold each triple, and its bit in each, given its places and vertices."""
    (first, second, third), (_, n, _, words) = ORDERS, rows.shape
    places = (ends * n)[first]
    places += vertices[second]
    if words > 1:
        places = places * words + (vertices >> 6)[third]
    return places, (np.uint64(1) << (vertices & 63).astype(np.uint64))[third]


def holds(rows: Rows, colours: Integers) -> NDArray[np.bool_]:
    """Whether each slot is an edge, given a row of `colours` for each turn, with one a chain."""
    n, (used, index) = rows.shape[1], np.unique(colours, return_inverse=True)
    u, v, w = by_colour(n)[0][:, used]
    octets = rows.view(np.uint8).reshape(len(rows), -1)
    found = octets.take((u * n + v) * (8 * rows.shape[-1]) + (w >> 3), axis=1)
    found &= (1 << (w & 7)).astype(np.uint8)
    return np.asarray((found != 0)[np.arange(len(rows)), index.reshape(colours.shape)])


def random_clique(rows: Rows, random: np.random.Generator) -> Integers:
    """The vertices of a uniform K4^3 in each 3-graph; any vertices if it has none."""
    u, v, w = triples = all_triples(rows.shape[1])
    apexes = (rows[:, u, v] & rows[:, u, w] & rows[:, v, w]) * bits.unpack(rows)[:, u, v, w, None]
    base = bits.pick(bits.ones(apexes), random)
    apex = bits.pick(bits.unpack(apexes[np.arange(len(rows)), base]), random)
    return np.column_stack([*triples[:, base], apex])


def edge_list(rows: Rows) -> Integers:
    """The edges of one 3-graph, a column each."""
    triples = all_triples(len(rows))
    return triples[:, bits.unpack(rows)[*triples]]


def from_presence(n: int, present: NDArray[np.bool_]) -> Rows:
    """The 3-graphs that have these rows of `all_triples`."""
    tensors = np.zeros((len(present), n, n, n), bool)
    for order in ORDERS.T:
        tensors[:, *all_triples(n)[order]] = present
    return bits.pack(tensors)


def block_graphs(labels: Integers, densities: NDArray[Any], random: np.random.Generator) -> Rows:
    """One 3-graph for each row of `labels`, with independent edges at the blocks' densities."""
    n = labels.shape[1]
    chances = densities[*labels[:, all_triples(n)].swapaxes(0, 1)]
    return from_presence(n, random.random(chances.shape) < chances)
