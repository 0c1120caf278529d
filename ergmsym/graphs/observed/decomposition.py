"""A − p as a few cut matrices, and a residual that is small in the B* norm.

Theorem (Cook, Dembo and Pham, arXiv:2102.09100). Fix a degree Δ, a tolerance ε and a budget K, and
let n·p^(Δ+1) ≫ log n. For a constant c, outside a set of G(n,p)-measure p^(cK·n²·p^Δ), an adjacency
matrix is A = p + A_struct + A_rand, where
- ‖A_rand‖_B* ≤ εp;
- A_struct is a combination of O(K·ε⁻²·p^−Δ) cut matrices 1_S 1_Tᵀ, whose B norms sum to at most
  K·ε⁻²·n²·p^(Δ−2).

`decompose_graph` builds such a split greedily: it subtracts the cut that takes most from the sum
of squares, refits the weights, and repeats. It reports the K that it needed. The bound on A_rand
does not rest on the theorem or on that search: `cut_norms.py` brackets the norm of what is left.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from scipy.sparse import csr_array

from ergmsym.graphs.graph import Columns, Folded, Graph
from ergmsym.graphs.observed.clique_and_hub import Blocks, find_blocks
from ergmsym.graphs.observed.cut_norms import (
    ENUMERATED,
    NormBracket,
    Rectangle,
    climb,
    enumerate_cuts,
    find_heavy_cut,
    top_singular,
    upper_bound,
)
from ergmsym.graphs.scales import graph_scales
from ergmsym.support.arrays import Floats, Mask
from ergmsym.support.errors import InputError
from ergmsym.support.limits import Limit
from ergmsym.support.parallel import progress
from ergmsym.support.result import PYTHON_ONLY, Result

VERTICES = Limit("vertices to decompose", 10_000, "take a part of the graph, or use `structure`")
CUTS = Limit("cuts", 500, "ask for fewer, with a larger epsilon")

# Cuts can bring the operator norm down to about this multiple of that of pure noise.
_ABOVE_NOISE = 1.05
# The proved bound lies a little above the estimated norm.
_MARGIN = 1.001


@dataclass(frozen=True)
class Cut:
    """`weight` times the matrix that is 1 on `rows` × `columns`, which are lists of labels."""

    rows: list[Any]
    columns: list[Any]
    weight: float


@dataclass(frozen=True)
class Decomposition(Result):
    """A − p = Σ `cuts` + a residual, whose B* norm is bracketed by `residual`.

    `status` compares the bracket with `target`, which is εp. `budget` is the sum of the cuts'
    B norms, and `K` is that sum over ε⁻² n² p^(Δ−2).
    """

    view: ClassVar[str] = "decomposition"

    vertices: int
    edges: int
    p: float
    p_estimated: bool
    degree: int
    epsilon: float
    target: float
    status: Literal["proved", "not refuted", "not reached"]
    cuts: list[Cut]
    budget: float
    K: float
    residual: NormBracket
    folded: Folded
    columns: Columns | None
    graph: Graph = field(metadata=PYTHON_ONLY, repr=False, compare=False)
    remainder: Residual = field(metadata=PYTHON_ONLY, repr=False, compare=False)

    @property
    def succeeded(self) -> bool:
        return self.status != "not reached"

    def residual_matrix(self) -> Floats:
        """The residual, in the order of `graph.labels`."""
        return self.remainder.dense()


def decompose_graph(
    graph: Graph, epsilon: float, p: float | None, degree: int, most_cuts: int
) -> Decomposition:
    """Split the graph with at most `most_cuts` cuts; p is estimated if it is None."""
    VERTICES.check(graph.vertices)
    CUTS.check(most_cuts)
    adjacency = graph.to_sparse()
    blocks = find_blocks(adjacency, p)
    if p is None and not blocks.background:
        raise InputError("the background has no edges, so p cannot be estimated; give it with --p")
    scales = graph_scales(graph.vertices, p or blocks.background, degree)
    target = epsilon * scales.p
    remainder, lower, upper, worst_cut = _remove_cuts(
        Residual(adjacency, scales.p), blocks, scales.cut, target, most_cuts
    )
    budget = sum(
        max(int(rows.sum()), scales.cut) * max(int(columns.sum()), scales.cut)
        for rows, columns in remainder.cuts
    )
    return Decomposition(
        vertices=graph.vertices,
        edges=graph.edges,
        p=scales.p,
        p_estimated=p is None,
        degree=degree,
        epsilon=epsilon,
        target=target,
        status="proved" if upper <= target else "not refuted" if lower <= target else "not reached",
        cuts=[
            Cut(graph.labels_of(rows), graph.labels_of(columns), weight)
            for (rows, columns), weight in zip(remainder.cuts, remainder.weights, strict=True)
        ],
        budget=float(budget),
        K=budget * epsilon * epsilon / (graph.vertices**2 * scales.p ** (degree - 2)),
        residual=NormBracket(lower, upper, *map(graph.labels_of, worst_cut)),
        folded=graph.folded,
        columns=graph.columns,
        graph=graph,
        remainder=remainder,
    )


def _remove_cuts(
    residual: Residual, blocks: Blocks, floor: float, target: float, most_cuts: int
) -> tuple[Residual, float, float, Rectangle]:
    """Add cuts while a pair of sets refutes the target, or while they may lead to a proof.

    Returns the residual, a lower and an upper bound on its B* norm, and the sets that attain the
    lower one. `floor` is n₀.
    """
    small = residual.shape[0] <= ENUMERATED
    with progress("Removing cuts", None) as advance:
        while True:
            norm, vector = top_singular(residual)
            if small:
                lower, worst_cut = enumerate_cuts(residual.dense(), floor)
            else:
                lower, worst_cut = find_heavy_cut(residual, floor, vector, enough=target)
            more_cuts_may_prove = _ABOVE_NOISE * residual.noise() < target * floor < _MARGIN * norm
            if lower <= target and (small or not more_cuts_may_prove):
                break
            cut = _block_cut(residual, blocks, norm) or _strongest_cut(residual, worst_cut, vector)
            larger = residual.subtracting(*cut, 0.0)
            if len(larger.cuts) > most_cuts:
                break
            residual = larger.refitted()
            advance(1)
    if lower > target and not small:  # The search for it stopped early.
        lower, worst_cut = find_heavy_cut(residual, floor, vector)
    upper = lower if small else upper_bound(residual.dense(), floor, norm)
    return residual, min(lower, upper), upper, worst_cut


def _block_cut(residual: Residual, blocks: Blocks, norm: float) -> Rectangle | None:
    """The cut from the clique or the hub that holds most of the `norm`, if one holds much."""
    best, found = norm / 4, None
    clique, hub = blocks.clique, blocks.hub
    for rows, columns in ((clique, clique), (hub, ~hub), (hub, hub)):
        total = abs(rows @ (residual @ columns.astype(float)))
        if total and (strength := total / np.sqrt(rows.sum() * columns.sum())) > best:
            best, found = strength, (rows, columns)
    return found


def _strongest_cut(residual: Residual, worst_cut: Rectangle, vector: Floats) -> Rectangle:
    """The cut that takes most from the sum of squares: |1_Sᵀ M 1_T|²/(|S||T|) is what it takes."""
    _, columns = worst_cut
    found = (climb(residual, start, np.sqrt) for start in (columns, vector > 0, vector < 0))
    return max(found, key=lambda pair: pair[0])[1]


@dataclass(frozen=True)
class Residual:
    """A − p − Σ w·1_S 1_Tᵀ, over `cuts` (S, T) that hold the mirror image of each one."""

    adjacency: csr_array[np.float64]
    p: float
    cuts: tuple[Rectangle, ...] = ()
    weights: tuple[float, ...] = ()

    @property
    def shape(self) -> tuple[int, int]:
        return self.adjacency.shape[0], self.adjacency.shape[0]

    @property
    def T(self) -> Residual:
        return self

    def __matmul__(self, other: Floats) -> Floats:
        left, right = self._factors
        return np.asarray(self.adjacency @ other - left @ (right.T @ other))

    def dense(self) -> Floats:
        left, right = self._factors
        matrix = -left @ right.T
        matrix[self.adjacency.nonzero()] += 1
        return matrix

    def noise(self) -> float:
        """The operator norm that independent entries of this size would have."""
        left, right = self._factors
        crossed = (left * (self.adjacency @ right)).sum()
        squares = self.adjacency.nnz - 2 * crossed + ((left.T @ left) * (right.T @ right)).sum()
        return 2 * math.sqrt(max(squares, 0) / self.shape[0])

    def subtracting(self, rows: Mask, columns: Mask, weight: float) -> Residual:
        """The residual less one more cut, and its mirror image."""
        cuts = [(rows, columns), (columns, rows)][: 1 if np.array_equal(rows, columns) else 2]
        return replace(self, cuts=(*self.cuts, *cuts), weights=self.weights + (weight,) * len(cuts))

    def refitted(self) -> Residual:
        """The same cuts, with the weights that leave the least sum of squares."""
        rows, columns = (np.array(side, dtype=float).T for side in zip(*self.cuts, strict=True))
        overlaps = (rows.T @ rows) * (columns.T @ columns)
        sums = (rows * (Residual(self.adjacency, self.p) @ columns)).sum(axis=0)
        weights = np.linalg.lstsq(overlaps, sums, rcond=1e-10)[0]
        position = {(s.tobytes(), t.tobytes()): k for k, (s, t) in enumerate(self.cuts)}
        mirrors = [position[t.tobytes(), s.tobytes()] for s, t in self.cuts]
        return replace(self, weights=tuple(((weights + weights[mirrors]) / 2).tolist()))

    @cached_property
    def _factors(self) -> tuple[Floats, Floats]:
        """L and R with a column for p and for each cut, such that the residual is A − L·Rᵀ."""
        everyone = np.ones(self.shape[0])
        rows, columns = (
            np.column_stack([everyone, *(cut[k] for cut in self.cuts)]) for k in (0, 1)
        )
        return rows * [self.p, *self.weights], columns
