"""The one plan for homomorphism sums, Σ_φ Π_v w[φ(v)] Π_uv M[φ(u), φ(v)], and its execution.

Vertices are summed out one at a time. One with at most two neighbours left costs a matrix
product. One with more is *pinned*: its images are tried in turn. Memory so stays at a few
matrices, and only `*`, `+` and `@` are used, so any ring of entries will do.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ergmsym.graphs.motifs.motif import Motif

# A numpy array, whose leading axes are a batch, or a scipy CSR array.
Matrix = Any

_DENSE_SIDE = 256


class Step(NamedTuple):
    vertex: int
    neighbours: tuple[int, ...]

    @property
    def pinned(self) -> bool:
        return len(self.neighbours) > 2


@cache
def plan(motif: Motif, roots: tuple[int, ...] = ()) -> tuple[Step, ...]:
    """The order in which to sum out every vertex but the `roots`."""
    around: dict[int, set[int]] = {vertex: set() for vertex in range(motif.vertices)}
    for u, v in motif.edges:
        around[u].add(v)
        around[v].add(u)
    steps = []
    while free := [vertex for vertex in around if vertex not in roots]:
        vertex = min(free, key=lambda v: (len(around[v]), around[v].isdisjoint(roots)))
        if len(around[vertex]) > 2:
            vertex = max(free, key=lambda v: len(around[v]))
        step = Step(vertex, tuple(sorted(around.pop(vertex))))
        for neighbour in step.neighbours:
            around[neighbour].remove(vertex)
            if not step.pinned:
                around[neighbour] |= set(step.neighbours) - {neighbour}
        steps.append(step)
    return tuple(steps)


def operations(motif: Motif, side: int, roots: tuple[int, ...] = ()) -> int:
    """About how many multiplications `contract` does on a dense matrix of that side."""
    total, branches = 0, 1
    for step in plan(motif, roots):
        total += branches * side ** (3 if len(step.neighbours) == 2 else 2)
        branches *= side if step.pinned else 1
    return total


def contract(
    motif: Motif, matrix: Matrix, weights: Any = None, roots: tuple[int, ...] = ()
) -> Matrix:
    """The homomorphism sum in a symmetric `matrix`, as an array whose last two axes are 1 × 1.

    Each of up to two `roots` keeps an axis instead of being summed. The roots' own weights, and
    an edge between them, are left out, which is what a derivative needs.
    """
    return _start(motif, matrix, weights, roots).run(plan(motif, roots))


def contract_rows(motif: Motif, matrix: Matrix, root: int, rows: Any) -> Matrix:
    """The unweighted sums with `root` at each of `rows` alone, which bounds a product's fill."""
    state = _start(motif, matrix, None, (root,))
    state.restrict({root: rows})
    return state.run(plan(motif, (root,)))


def _start(motif: Motif, matrix: Matrix, weights: Any, roots: tuple[int, ...]) -> _State:
    ones = np.ones((matrix.shape[-1], 1), dtype=matrix.dtype)
    load = ones if weights is None else weights[..., None]
    loads = {vertex: ones if vertex in roots else load for vertex in range(motif.vertices)}
    edges = [edge for edge in motif.edges if set(edge) != set(roots)]
    links = {pair: matrix for edge in edges for pair in (edge, edge[::-1])}
    return _State(loads, links, roots, ones)


@dataclass
class _State:
    """A column of `loads` on each vertex that is left, and a matrix on each of their `links`."""

    loads: dict[int, Matrix]
    links: dict[tuple[int, int], Matrix]
    roots: tuple[int, ...]
    ones: Matrix
    factor: Matrix = 1

    def run(self, steps: Sequence[Step]) -> Matrix:
        for done, step in enumerate(steps, 1):
            if step.pinned:
                return self.factor * self._pin(step, steps[done:])
            self._eliminate(step)
        result = self.factor
        for axis, root in enumerate(self.roots):
            result = result * (_transposed(self.loads[root]) if axis else self.loads[root])
        return result * self.links[self.roots] if self.roots in self.links else result

    def restrict(self, images: dict[int, Any]) -> None:
        """Keep only the given images of some vertices."""
        cut: dict[tuple[int, ...], Matrix] = {}
        for (u, v), link in self.links.items():
            rows, columns = images.get(u), images.get(v)
            key = id(link), id(rows), id(columns)
            if key not in cut:
                cut[key] = _submatrix(link, rows, columns)
        self.links = {
            (u, v): cut[id(link), id(images.get(u)), id(images.get(v))]
            for (u, v), link in self.links.items()
        }
        self.loads |= {vertex: self.loads[vertex][kept] for vertex, kept in images.items()}

    def _detach(self, step: Step) -> tuple[Matrix, list[Matrix]]:
        """Remove a vertex; return its load, and its links with its own images as columns."""
        for neighbour in step.neighbours:
            del self.links[step.vertex, neighbour]
        arms = [self.links.pop((neighbour, step.vertex)) for neighbour in step.neighbours]
        return self.loads.pop(step.vertex), arms

    def _eliminate(self, step: Step) -> None:
        load, arms = self._detach(step)
        match step.neighbours:
            case ():
                self.factor = self.factor * load.sum(axis=-2, keepdims=True)
            case (u,):
                self.loads[u] = self.loads[u] * (arms[0] @ load)
            case (u, v):
                # Unweighted, A @ Aᵀ takes the symmetric product, which is twice as fast.
                left = arms[0] if load is self.ones else arms[0] * _transposed(load)
                path = left @ _transposed(arms[1])
                link = self.links[u, v] * path if (u, v) in self.links else path
                self.links[u, v], self.links[v, u] = link, _transposed(link)

    def _pin(self, step: Step, rest: Sequence[Step]) -> Matrix:
        arms = [_by_rows(self.links[step.vertex, neighbour]) for neighbour in step.neighbours]
        load, _ = self._detach(step)
        total = 0
        for image in range(load.shape[-2]):
            at = np.s_[..., image : image + 1, :]
            branch = _State(dict(self.loads), dict(self.links), self.roots, self.ones, load[at])
            for neighbour, arm in zip(step.neighbours, arms, strict=True):
                branch.loads[neighbour] = branch.loads[neighbour] * _transposed(_dense(arm[at]))
            branch._drop_unreached(step.neighbours)
            total = total + branch.run(rest)
        return total

    def _drop_unreached(self, vertices: Sequence[int]) -> None:
        """In a graph, a pinned vertex confines its neighbours to the neighbours of its image."""
        images: dict[int, Any] = {}
        shared: dict[bytes, Any] = {}
        for vertex in vertices:
            load = self.loads[vertex]
            if vertex not in self.roots and load.ndim == 2 and load.dtype != object:
                kept = np.flatnonzero(load)
                if 2 * len(kept) < len(load):
                    # One image stays, so that every branch has a result of the same shape.
                    kept = kept if len(kept) else np.zeros(1, dtype=int)
                    images[vertex] = shared.setdefault(kept.tobytes(), kept)
        if images:
            self.restrict(images)


def _transposed(matrix: Matrix) -> Matrix:
    return matrix.mT if isinstance(matrix, np.ndarray) else matrix.T


def _dense(matrix: Matrix) -> Matrix:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def _by_rows(matrix: Matrix) -> Matrix:
    return matrix if isinstance(matrix, np.ndarray) else matrix.tocsr()


def _submatrix(matrix: Matrix, rows: Any, columns: Any) -> Matrix:
    if rows is not None:
        matrix = _by_rows(matrix)[..., rows, :]
    if columns is not None:
        matrix = _by_rows(matrix)[..., columns]
    return _dense(matrix) if max(matrix.shape) <= _DENSE_SIDE else matrix
