"""The measure summed over all graphs on a few vertices.

The sum runs over representatives, each of which stands for many labelled graphs.
"""

from dataclasses import dataclass, field
from functools import cache
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from ergmsym.graphs.motifs.homomorphisms import density
from ergmsym.model.measure import Measure
from ergmsym.sampling.chains.target import check_normalisers, exponent
from ergmsym.support.arrays import Floats
from ergmsym.support.errors import InputError
from ergmsym.support.limits import Limit
from ergmsym.support.result import PYTHON_ONLY, Result

VERTICES = Limit("vertices in a census", 8, "use `sample` for larger graphs")

Matrices = NDArray[np.uint8]
Copies = Floats

# Past this, trying every relabelling costs more than the repeats that it would remove.
_LARGEST_RELABELLED = 7


@dataclass(frozen=True)
class Census(Result):
    """Sums over all graphs, exact but for rounding.

    `log_partition` is Λ, or log Z if the model is dense. `x` and `edges` are means, and
    `edges_distribution[k]` is the probability of k edges.
    """

    view = "census"

    measure: Measure = field(metadata=PYTHON_ONLY)
    log_partition: float
    x: tuple[float, ...]
    x_covariance: tuple[tuple[float, ...], ...]
    edges: float
    edges_variance: float
    edges_distribution: tuple[float, ...]


def take_census(measure: Measure) -> Census:
    assert measure.n is not None
    VERTICES.check(measure.n)
    check_normalisers(measure)
    graphs, copies = weighted_graphs(measure.n)
    edges = graphs.sum(axis=(1, 2), dtype=np.int64) // 2
    x = np.column_stack([density(motif, graphs) for motif in measure.motifs])
    x /= measure.normalisers
    log_weights = np.log(copies) + measure.logit * edges + exponent(measure, x)
    largest = log_weights.max()
    if largest == -np.inf:
        raise InputError("h is −∞ for every graph, so there is no measure; change h")
    weights = np.exp(log_weights - largest)
    law = weights / weights.sum()
    # The weights so far take a non-edge as 1, and not as 1 − p.
    per_pair = measure.log_not_p + measure.scaling.log_pair_weight(measure.log_not_p)
    log_partition = largest + np.log(weights.sum()) + edges.max() * per_pair
    return Census(
        measure=measure,
        log_partition=float(log_partition),
        x=tuple((law @ x).tolist()),
        x_covariance=tuple(map(tuple, _covariance(x, law).tolist())),
        edges=float(law @ edges),
        edges_variance=_covariance(edges[:, None].astype(float), law).item(),
        edges_distribution=tuple(np.bincount(edges, law).tolist()),
    )


def _covariance(values: Floats, law: Floats) -> Floats:
    centred = values - law @ values
    return (centred.T * law) @ centred


@cache
def weighted_graphs(n: int) -> tuple[Matrices, Copies]:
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


def _with_one_more_vertex(graphs: Matrices, copies: Copies) -> tuple[Matrices, Copies]:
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


def _merge_isomorphic(graphs: Matrices, copies: Copies) -> tuple[Matrices, Copies]:
    """Two graphs are isomorphic when their least edge codes, over all relabellings, agree."""
    n = graphs.shape[-1]
    u, v = np.triu_indices(n, 1)
    place = np.zeros((n, n), np.float32)
    place[u, v] = place[v, u] = 2.0 ** np.arange(len(u))
    orders = np.array(list(permutations(range(n))))
    codes = (graphs[:, u, v].astype(np.float32) @ place[orders[:, u], orders[:, v]].T).min(axis=1)
    _, first, classes = np.unique(codes, return_index=True, return_inverse=True)
    return graphs[first], np.bincount(classes, copies).astype(float)
