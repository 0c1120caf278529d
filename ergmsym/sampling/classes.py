"""All graphs on a few vertices, as representatives that each stand for many labelled graphs."""

from functools import cache
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

Graphs = NDArray[np.uint8]
Copies = NDArray[np.float64]

# Past this, trying every relabelling costs more than the repeats that it would remove.
_LARGEST_RELABELLED = 7


@cache
def weighted_graphs(n: int) -> tuple[Graphs, Copies]:
    """Adjacency matrices, and the number of labelled graphs that each stands for.

    Up to n = 7 there is one matrix for each isomorphism class; at n = 8 some classes repeat.

    >>> graphs, copies = weighted_graphs(4)
    >>> len(graphs), round(copies.sum())
    (11, 64)
    """
    if n == 1:
        return np.zeros((1, 1, 1), np.uint8), np.ones(1)
    graphs, copies = _with_one_more_vertex(*weighted_graphs(n - 1))
    return _merge_isomorphic(graphs, copies) if n <= _LARGEST_RELABELLED else (graphs, copies)


def _with_one_more_vertex(graphs: Graphs, copies: Copies) -> tuple[Graphs, Copies]:
    """Join a new vertex in every way that gives it the largest degree."""
    old = graphs.shape[-1]
    rows = (np.arange(2**old)[:, None] >> np.arange(old)) & 1
    grown = np.zeros((len(graphs), len(rows), old + 1, old + 1), np.uint8)
    grown[..., :old, :old] = graphs[:, None]
    grown[..., old, :old] = grown[..., :old, old] = rows
    degrees = grown.sum(axis=-1)
    largest = degrees == degrees.max(axis=-1, keepdims=True)
    # By symmetry, the last vertex has the largest degree in this share of a class's labellings.
    share = largest.mean(axis=-1)
    kept = largest[..., old]
    return grown[kept], (copies[:, None] / share)[kept]


def _merge_isomorphic(graphs: Graphs, copies: Copies) -> tuple[Graphs, Copies]:
    """Two graphs are isomorphic when their least edge codes, over all relabellings, agree."""
    n = graphs.shape[-1]
    u, v = np.triu_indices(n, 1)
    place = np.zeros((n, n), np.float32)
    place[u, v] = place[v, u] = 2.0 ** np.arange(len(u))
    orders = np.array(list(permutations(range(n))))
    codes = (graphs[:, u, v].astype(np.float32) @ place[orders[:, u], orders[:, v]].T).min(axis=1)
    _, first, classes = np.unique(codes, return_index=True, return_inverse=True)
    return graphs[first], np.bincount(classes, copies).astype(float)
