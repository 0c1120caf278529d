"""The observed x of a motif, by whichever route keeps a sparse graph sparse."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array

from ergmsym.graphs.graph import Graph
from ergmsym.graphs.motifs.contraction import contract, operations, plan
from ergmsym.graphs.motifs.densities import density
from ergmsym.graphs.motifs.motif import Motif
from ergmsym.graphs.observed.batches import batches
from ergmsym.graphs.observed.triangles import Arcs, EdgeMatrix
from ergmsym.support.errors import UnresolvedError
from ergmsym.support.limits import Limit

# A step is one entry of a sparse product, and the other costs are stated in such steps.
WORK = Limit("steps to count a motif", 10**10, "use a smaller motif, or a part of the graph")
_DENSE_PRODUCTS_A_STEP = 200
_STEPS_A_BRANCH = 30_000
_DENSE_SIDE = 6_000
# A vertex with more triangles above it than this has them counted in a dense matrix.
_CROWDED = 1_500


@dataclass
class _Meter:
    spent: float = 0.0

    def __call__(self, steps: float) -> None:
        self.spent += steps
        WORK.check(self.spent)


def observed_x(motif: Motif, graph: Graph, p: float) -> float:
    """t(F, G)/p^e(F). Raises LimitError if that would take too long."""
    with np.errstate(over="ignore", invalid="ignore"):
        x = math.prod(_connected_x(part, graph, p) for part in motif.components())
    if not math.isfinite(x):
        raise UnresolvedError(f"x of {motif.name} is past the range of floats; use a smaller motif")
    return x


def _connected_x(motif: Motif, graph: Graph, p: float) -> float:
    if not motif.edges or not graph.edges:
        return float(not motif.edges)
    steps, route = min(_routes(motif, graph, p), key=lambda pair: pair[0])
    WORK.check(steps)
    return route()


def _routes(motif: Motif, graph: Graph, p: float) -> Iterator[tuple[float, Callable[[], float]]]:
    """The ways to find x of a connected motif, each with an estimate of its steps."""
    n, v, e = graph.vertices, motif.vertices, len(motif.edges)
    arcs = Arcs(graph)
    listing = float(arcs.costs.sum())

    def x(total: float, maps: int = 0) -> float:
        """From a density, or from a count over n^`maps`, without overflow on the way."""
        return float(np.exp(np.log(total) - maps * math.log(n) - e * math.log(p))) if total else 0.0

    if v > 3 and e == math.comb(v, 2):
        yield listing, lambda: x(_cliques(arcs, v) * math.factorial(v), v)
        return
    if v == e == 3:
        yield listing / 2, lambda: x(6.0 * arcs.extensions(arcs.pattern, 2, _Meter()), v)
    if v == e == 4 and motif.regular:
        paths = float(graph.degrees[graph.pairs].min(axis=1).sum())
        yield paths, lambda: x(_closed_walks_of_four(arcs), v)
    if _fills_nothing(motif):
        matrix = EdgeMatrix(arcs, *np.full((2, graph.edges), 1 / p))
        steps = v * graph.edges + 2 * (e - v + 1) * listing
        yield steps, lambda: float(contract(motif, matrix, np.full(n, 1 / n))[0, 0])
    else:
        yield _sparse_steps(motif, graph), lambda: x(density(motif, graph.to_sparse()))
    if n <= _DENSE_SIDE and e >= v:
        yield _dense_steps(motif, n), lambda: x(density(motif, graph.to_numpy()))


def _fills_nothing(motif: Motif) -> bool:
    """Whether each product in the plan is wanted on the edges of the graph alone."""
    return all(len(step.neighbours) < 2 or step.neighbours in motif.edges for step in plan(motif))


def _dense_steps(motif: Motif, side: int) -> float:
    branches = side ** sum(step.pinned for step in plan(motif))
    return min(
        operations(motif, side) // _DENSE_PRODUCTS_A_STEP + branches * _STEPS_A_BRANCH, 10**99
    )


def _sparse_steps(motif: Motif, graph: Graph) -> float:
    n, pinned = graph.vertices, [step for step in plan(motif) if step.pinned]
    if pinned and len(pinned[0].neighbours) < motif.vertices - 1:
        return _dense_steps(motif, n) * _DENSE_PRODUCTS_A_STEP
    if pinned:
        # A vertex that is joined to all the others confines them to its image's neighbours.
        sides = Counter(graph.degrees[graph.degrees > 0].tolist())
        inside = sum(_dense_steps(motif, side) / side * copies for side, copies in sides.items())
        return inside + n * n * motif.vertices / 2
    adjacency, walks, steps = graph.to_sparse(), graph.degrees.astype(float), 0.0
    for _ in range(motif.vertices - 2):
        walks = np.minimum(adjacency @ walks, 2 * graph.edges)
        steps += walks.sum()
    return float(steps + np.minimum(adjacency @ walks, n).sum())


def _cliques(arcs: Arcs, size: int) -> float:
    """Cliques are listed, but for those above a crowded vertex, which a dense product counts."""
    spend = _Meter()
    spend(float(arcs.costs.sum()))
    above = np.zeros(arcs.n)
    ones = arcs.matrix(np.ones(len(arcs.tails), dtype=np.float32))
    for batch in batches(ones @ arcs.out_degrees):
        above[batch] = (ones[batch] * (ones[batch] @ ones)).sum(axis=1)
    crowded = np.flatnonzero(above > _CROWDED)
    smaller = Motif.from_edges("", combinations(range(size - 1), 2))
    spend(sum(_dense_steps(smaller, side) for side in arcs.out_degrees[crowded].tolist()))
    listed = np.flatnonzero((above >= math.comb(size - 1, 2)) & (above <= _CROWDED))
    total = float(arcs.extensions(arcs.pattern[listed], size - 1, spend))
    for vertex in crowded:
        heads = ones.indices[ones.indptr[vertex] : ones.indptr[vertex + 1]]
        block = ones[heads][:, heads].toarray()
        total += (
            density(smaller, block + block.T) * len(heads) ** (size - 1) / math.factorial(size - 1)
        )
    return total


def _closed_walks_of_four(arcs: Arcs) -> float:
    """Each 4-cycle is counted at its vertex of highest degree (Chiba and Nishizeki)."""
    upward = arcs.matrix(np.ones(len(arcs.tails)))
    downward = csr_array(upward.T)
    adjacency = csr_array(upward + downward)
    degrees = np.diff(adjacency.indptr).astype(float)
    cycles = 0.0
    for batch in batches(downward @ degrees):
        paths = (downward[batch] @ adjacency).tocoo()
        below = paths.data[paths.col < paths.row + batch.start]
        cycles += below @ (below - 1) / 2
    return float(8 * cycles + 2 * degrees @ degrees - degrees.sum())
