"""Homomorphism densities, and their gradients, in graphs, weight matrices and block models."""

from collections import Counter
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ergmsym.graphs.motifs.contraction import Matrix, contract, contract_rows, plan
from ergmsym.graphs.motifs.motif import Motif

# The most entries that one product of sparse matrices should fill.
_FILL = 5_000_000


def density(motif: Motif, matrix: Matrix) -> Any:
    """t(F, G) for a symmetric matrix: dense, with any leading batch axes, or scipy sparse.

    `contraction.operations` gives the cost on a dense matrix. A sparse one costs less.
    """
    side = float(matrix.shape[-1])
    if isinstance(matrix, np.ndarray):
        matrix = matrix.astype(np.float64, copy=False)
        count = _dense_count
    else:
        from scipy.sparse import csr_array

        matrix = csr_array(matrix, dtype=np.float64)
        count = _sparse_count
    result: Any = 1.0
    for part in motif.components():
        result = result * count(part, matrix) / side**part.vertices
    return result


def density_gradient(motif: Motif, matrix: NDArray[Any]) -> tuple[Any, NDArray[np.float64]]:
    """t(F, Q) and ∂t/∂Q_ij in a dense matrix, where Q_ij and Q_ji are one variable.

    It takes one contraction for each kind of edge: one matrix product for a triangle.
    """
    matrix = matrix.astype(np.float64, copy=False)
    gradient = _edge_sums(motif, matrix, None)
    gradient *= float(matrix.shape[-1]) ** -motif.vertices
    # Euler's identity: t is homogeneous of degree e(F).
    value = np.einsum("...ij,...ij->...", gradient, matrix) / (2 * len(motif.edges))
    _halve_diagonal(gradient)
    return value, gradient


def block_density(motif: Motif, sizes: ArrayLike, densities: ArrayLike) -> Any:
    """t(F, W) for blocks of the given fractional `sizes`, with any leading batch axes.

    The entries may be floats, or anything else that adds and multiplies: Fractions, Arb balls,
    polynomials. The result is of the same kind.

    >>> from fractions import Fraction
    >>> from ergmsym.graphs.motifs.family import as_motif
    >>> block_density(as_motif("C4"), [Fraction(1, 2)] * 2, [[0, 1], [1, 0]])
    Fraction(1, 8)
    """
    weights, matrix = _common_kind(sizes, densities)
    result: Any = 1
    for part in motif.components():
        result = result * contract(part, matrix, weights)
    return result[..., 0, 0][()]


def block_gradient(
    motif: Motif, sizes: ArrayLike, densities: ArrayLike
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The derivatives of `block_density` in each size, and in each density W_ij = W_ji."""
    weights, matrix = _common_kind(sizes, densities)
    by_size = sum(contract(motif, matrix, weights, (v,)) for v in range(motif.vertices))
    by_density = _edge_sums(motif, matrix, weights) * weights[..., :, None] * weights[..., None, :]
    _halve_diagonal(by_density)
    return np.asarray(by_size)[..., 0], by_density


def _common_kind(*values: ArrayLike) -> list[NDArray[Any]]:
    arrays = [np.asarray(value) for value in values]
    exact = any(array.dtype == object for array in arrays)
    return [array.astype(object if exact else np.float64, copy=False) for array in arrays]


def _dense_count(motif: Motif, matrix: NDArray[np.float64]) -> Any:
    return contract(motif, matrix)[..., 0, 0][()]


def _sparse_count(motif: Motif, matrix: Matrix) -> float:
    """A hub makes A² dense, so the rows are taken a batch at a time."""
    steps = plan(motif)
    if any(step.pinned for step in steps) or all(len(step.neighbours) < 2 for step in steps):
        return float(contract(motif, matrix)[0, 0])
    side = matrix.shape[0]
    walks = np.ones(side)
    for _ in range(motif.vertices - 1):
        walks = np.minimum(matrix @ walks, side)
    batch = np.cumsum(walks) // _FILL
    batches = np.split(np.arange(side), np.flatnonzero(np.diff(batch)) + 1)
    root = steps[-1].vertex
    return float(sum(contract_rows(motif, matrix, root, rows).sum() for rows in batches))


def _edge_sums(motif: Motif, matrix: NDArray[Any], weights: Any) -> NDArray[Any]:
    """The sums with one edge of the motif removed and its ends held, over all oriented edges."""
    total: Any = np.zeros_like(matrix)
    for edge, copies in _edge_orbits(motif).items():
        total = total + copies * contract(motif, matrix, weights, edge)
    return np.asarray(total + total.mT)


def _halve_diagonal(matrix: NDArray[Any]) -> None:
    diagonal = np.arange(matrix.shape[-1])
    matrix[..., diagonal, diagonal] /= 2


@cache
def _edge_orbits(motif: Motif) -> Counter[tuple[int, int]]:
    """One edge of each kind under the motif's symmetries, and how many there are like it."""
    import networkx as nx

    def marked(edge: tuple[int, int]) -> Any:
        graph: Any = nx.Graph(motif.edges)
        nx.set_node_attributes(graph, {vertex: vertex in edge for vertex in graph}, "end")
        return graph

    orbits: Counter[tuple[int, int]] = Counter()
    for edge in motif.edges:
        alike = (e for e in orbits if nx.vf2pp_is_isomorphic(marked(e), marked(edge), "end"))
        orbits[next(alike, edge)] += 1
    return orbits
