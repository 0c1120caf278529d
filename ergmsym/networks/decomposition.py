"""A − p as a few cut matrices and a residual that is small in the B* norm."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np

from ergmsym.networks.blocks import Blocks, find_blocks
from ergmsym.networks.norms import (
    ENUMERATED,
    NormBracket,
    climb,
    enumerate_cuts,
    find_witness,
    upper_bound,
)
from ergmsym.networks.residuals import Rectangle, Residual
from ergmsym.networks.scales import Scales
from ergmsym.networks.spectra import Floats, top_singular
from ergmsym.support.errors import InputError
from ergmsym.support.graphs import Folded, Graph
from ergmsym.support.limits import Limit
from ergmsym.support.progress import progress
from ergmsym.support.result import PYTHON_ONLY, Result

VERTICES = Limit("vertices to decompose", 10_000, "take a part of the graph, or use `structure`")
CUTS = Limit("cuts", 500, "ask for fewer, with a larger epsilon")

# A cut that holds less of the operator norm than this is fitted to noise.
_WORTHWHILE = 0.7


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
    VERTICES.check(graph.vertices)
    CUTS.check(most_cuts)
    adjacency = graph.to_sparse()
    blocks = find_blocks(adjacency, p)
    if p is None and not blocks.background:
        raise InputError("the background has no edges, so p cannot be estimated; give it with --p")
    scales = Scales(graph.vertices, p or blocks.background, degree)
    target = epsilon * scales.p
    remainder, bracket = _remove_cuts(
        Residual(adjacency, scales.p), blocks, scales.cut, target, most_cuts
    )
    budget = sum(
        max(int(rows.sum()), scales.cut) * max(int(columns.sum()), scales.cut)
        for rows, columns in remainder.cuts
    )
    lower, upper, witness = bracket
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
        residual=NormBracket(lower, upper, *map(graph.labels_of, witness)),
        folded=graph.folded,
        graph=graph,
        remainder=remainder,
    )


def _remove_cuts(
    residual: Residual, blocks: Blocks, floor: float, target: float, most_cuts: int
) -> tuple[Residual, tuple[float, float, Rectangle]]:
    """Add cuts until the target is met, or no cut is called for, or there is no room for one."""
    small = residual.shape[0] <= ENUMERATED
    offered = list(_block_cuts(blocks))
    with progress("Removing cuts", None) as advance:
        while True:
            norm, vector = top_singular(residual)
            lower, witness = (
                enumerate_cuts(residual.dense(), floor)
                if small
                else find_witness(residual, floor, vector)
            )
            refuted = lower > target
            if not refuted and (small or norm * 1.001 <= target * floor):
                break
            strength, cut = _next_cut(residual, offered, [witness[1], vector > 0, vector < 0], norm)
            larger = residual.subtracting(*cut, 0.0)
            if len(larger.cuts) > most_cuts or not (refuted or strength > _WORTHWHILE * norm):
                break
            residual = larger.refitted()
            advance(1)
    upper = lower if small else upper_bound(residual.dense(), floor, norm)
    return residual, (min(lower, upper), upper, witness)


def _block_cuts(blocks: Blocks) -> Iterator[Rectangle]:
    if blocks.clique.any():
        yield blocks.clique, blocks.clique
    if blocks.hub.any():
        yield from ((blocks.hub, ~blocks.hub), (blocks.hub, blocks.hub))


def _next_cut(
    residual: Residual, offered: list[Rectangle], starts: list[Any], norm: float
) -> tuple[float, Rectangle]:
    """A cut, and its strength |1_Sᵀ M 1_T|/√(|S||T|); the clique and the hub come first."""
    strengths = [
        (
            abs(rows @ (residual @ columns.astype(float))) / np.sqrt(rows.sum() * columns.sum()),
            (rows, columns),
        )
        for rows, columns in offered
    ]
    if not any(strength > norm / 4 for strength, _ in strengths):
        strengths = [climb(residual, start, np.sqrt) for start in starts]
    return max(strengths, key=lambda pair: pair[0])
