"""The almost-hub of a graph: vertices that are joined to nearly all the others."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ergmsym.graphs.observed.evidence import evidence, links_needed, smoothed

Mask = NDArray[np.bool_]

_ROUNDS = 20


def find_hub(adjacency: csr_array[np.float64], clique: Mask) -> Mask:
    """The hub, judged by its links to the vertices outside it and outside the `clique`."""
    n = len(clique)
    hub = _top_degrees(adjacency) & ~clique
    for _ in range(_ROUNDS):
        rest = ~hub & ~clique
        size, others = int(hub.sum()), int(rest.sum())
        if not size or others < 2:
            break
        links = adjacency @ rest
        inside = smoothed(links[hub].sum(), size * others)
        background = smoothed(links[rest].sum() / 2, math.comb(others, 2))
        settled = ~clique & (links > links_needed(others, inside, background, size, n))
        if np.array_equal(settled, hub):
            break
        hub = settled
    size = int(hub.sum())
    leaving = (adjacency @ ~hub)[hub].sum()
    return hub & (evidence(n, size, leaving, size * (n - size), adjacency.nnz / (n * (n - 1))) > 0)


def _top_degrees(adjacency: csr_array[np.float64]) -> Mask:
    """The run of highest degrees with the most evidence, among those dense enough for a hub."""
    n = adjacency.shape[0]
    degrees = np.diff(adjacency.indptr)
    order = np.argsort(-degrees, kind="stable")
    # A hub joined to half of the rest cannot outnumber the edges by this much.
    most = min(n // 2, 2 * adjacency.nnz // n + 1)
    among = adjacency[order[:most]][:, order[:most]].tocoo()
    inner = np.cumsum(np.bincount(np.maximum(among.row, among.col), minlength=most))
    leaving = np.cumsum(degrees[order[:most]]) - inner
    best, size = -math.inf, 0
    for k, (within, out) in enumerate(zip(inner.tolist(), leaving.tolist(), strict=True), 1):
        background = smoothed((adjacency.nnz - within) / 2 - out, math.comb(n - k, 2))
        if out > k * (n - k) * (1 + background) / 2:
            strength = evidence(n, k, out, k * (n - k), adjacency.nnz / (n * (n - 1)))
            best, size = max((best, size), (strength, k * (strength > best)))
    hub = np.zeros(n, dtype=bool)
    hub[order[:size]] = True
    return hub
