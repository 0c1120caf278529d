"""The almost-clique of a graph, grown from the edges whose ends share the most neighbours."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array
from scipy.special import kl_div

from ergmsym.graphs.graph import Indices
from ergmsym.graphs.observed.batches import batches
from ergmsym.graphs.observed.evidence import evidence, links_needed, smoothed

# Paths of two edges that are examined for seeds, from the vertices of highest degree.
_PATHS = 40_000_000
_SEEDS = 24
_ROUNDS = 10


def find_clique(adjacency: csr_array[np.float64]) -> Indices:
    """The almost-clique with the most evidence among those found, or nothing."""
    n = adjacency.shape[0]
    best, found = 0.0, np.zeros(0, dtype=np.int64)
    explored = np.zeros(n, dtype=bool)
    tried = 0
    for u, v in _seeds(adjacency):
        if explored[u] and explored[v]:
            continue
        shared = np.intersect1d(_neighbours(adjacency, u), _neighbours(adjacency, v))
        members = _settle(adjacency, np.union1d(shared, [u, v]))
        explored[members] = explored[u] = explored[v] = True
        size, edges = len(members), adjacency[members][:, members].nnz / 2
        strength = evidence(n, size, edges, math.comb(size, 2), adjacency.nnz / (n * (n - 1)))
        if strength > best:
            best, found = strength, members
        if (tried := tried + 1) == _SEEDS:
            break
    return found


def _neighbours(adjacency: csr_array[np.float64], vertex: int) -> Indices:
    return adjacency.indices[adjacency.indptr[vertex] : adjacency.indptr[vertex + 1]].astype(int)


def _seeds(adjacency: csr_array[np.float64]) -> Iterator[tuple[int, int]]:
    """Each vertex's edge in the most triangles beyond what degrees explain, the best first."""
    degrees = np.diff(adjacency.indptr).astype(float)
    order = np.argsort(-degrees, kind="stable")
    paths = (adjacency @ degrees)[order]
    order = order[: np.searchsorted(np.cumsum(paths), _PATHS) + 1]
    seeds: list[tuple[float, int, int]] = []
    for batch in batches(paths[: len(order)]):
        rows = adjacency[order[batch]]
        shared = (rows * (rows @ adjacency)).tocsr()
        u = np.repeat(order[batch], np.diff(shared.indptr))
        expected = degrees[u] * degrees[shared.indices] / len(degrees)
        shared.data = kl_div(shared.data, expected) * (shared.data > expected)
        top = np.lexsort((shared.data, u))
        top = top[np.diff(u[top], append=-1) != 0]
        seeds += zip(
            (-shared.data[top]).tolist(), u[top].tolist(), shared.indices[top].tolist(), strict=True
        )
    return ((u, v) for _, u, v in sorted(seeds))


def _settle(adjacency: csr_array[np.float64], members: Indices) -> Indices:
    """Drop the vertices that do not belong and add those that do, until nothing changes."""
    members = _peel(adjacency, members)
    for _ in range(_ROUNDS):
        if len(members) < 3:
            break
        links = np.bincount(adjacency[members].indices, minlength=adjacency.shape[0])
        needed = _needed(adjacency, len(members), len(members), links[members].sum() / 2)
        grown = _peel(adjacency, np.union1d(members, np.flatnonzero(links > needed)))
        if np.array_equal(grown, members):
            break
        members = grown
    return members


def _peel(adjacency: csr_array[np.float64], members: Indices) -> Indices:
    """Drop the least linked members, a few at a time, until every one has enough links."""
    block = adjacency[members][:, members]
    kept = np.arange(len(members))
    links = np.diff(block.indptr).astype(np.int64)
    while len(kept) >= 3:
        needed = _needed(adjacency, len(kept), len(kept) - 1, links[kept].sum() / 2)
        if not (short := int((links[kept] <= needed).sum())):
            return members[np.sort(kept)]
        kept = kept[np.argsort(links[kept], kind="stable")]
        dropped, kept = np.split(kept, [1 + short // 10])
        links -= np.bincount(block[dropped].indices, minlength=len(members))
    return members[:0]


def _needed(adjacency: csr_array[np.float64], size: int, slots: int, edges: float) -> float:
    n, pairs = adjacency.shape[0], math.comb(size, 2)
    background = smoothed(adjacency.nnz / 2 - edges, math.comb(n, 2) - pairs)
    return links_needed(slots, smoothed(edges, pairs), background, size, n)
