"""T_F matches the counts in sampled planted graphs."""

import numpy as np
import sympy

import ergmsym as es
from ergmsym.claims.checks import averaged, extrapolates, proved, range_caveat
from ergmsym.claims.evidence import Claim, Evidence, NamedFormula, Reading, Series, Trend
from ergmsym.graphs.graph import Graph

MOTIFS = ("K3", "P3", "P4")
A, B = 4, 2
# With n·p² = 1 the planted sets have whole sizes, and 1/(n·p) is p as well.
SIZES = ((100, 1 / 10), (400, 1 / 20), (1600, 1 / 40), (3600, 1 / 60))
GRAPHS = 32


def predict() -> list[sympy.Expr]:
    return [es.formula(motif) for motif in MOTIFS]


def measure(seed: int) -> list[tuple[Reading, ...]]:
    """For each motif, its mean x at each size."""
    rng = np.random.default_rng(seed)
    counted = np.array(
        [
            [_count(es.planted_graph(n, p, a=A, b=B, seed=rng), p) for _ in range(GRAPHS)]
            for n, p in SIZES
        ]
    )
    return [tuple(map(averaged, counted[:, :, k])) for k in range(len(MOTIFS))]


def _count(graph: Graph, p: float) -> tuple[float, float, float]:
    """x of the three motifs, from common neighbours and from degrees."""
    n, (u, v), degrees = graph.vertices, graph.pairs.T, graph.degrees
    rows = np.packbits(np.pad(graph.to_numpy(), ((0, 0), (0, -n % 64))), axis=1).view(np.uint64)
    triangles = 2 * np.bitwise_count(rows[u] & rows[v]).sum(dtype=np.int64)
    stars, paths = int(degrees @ degrees), 2 * int(degrees[u] @ degrees[v])
    return triangles / (n * p) ** 3, stars / (n**3 * p**2), paths / (n**4 * p**3)


def compare(formulas: list[sympy.Expr], measured: list[tuple[Reading, ...]]) -> Evidence:
    every = []
    for motif, formula, readings in zip(MOTIFS, formulas, measured, strict=True):
        yield NamedFormula(f"T of {motif}", formula)
        every.append(Series(f"x of {motif}", readings, proved(formula.subs({es.a: A, es.b: B}))))
        yield extrapolates(every[-1], [p for _, p in SIZES], "p")
    title = f"Counts at a = {A}, b = {B}, with p = 1/√n"
    yield Trend(title, "n", tuple(n for n, _ in SIZES), tuple(every), range_caveat(SIZES, 2))


CLAIM = Claim(
    "In G(n,p) with a clique and a hub planted, the counts of F come to T_F(a,b) times the usual.",
    "Cook and Dembo, arXiv:2208.06397",
    f"Triangles and paths counted directly in {GRAPHS} random graphs of each size.",
    predict,
    measure,
    compare,
)
