"""An adjacency matrix is a few cut matrices and a residual that is small in the B* norm."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import svds

import ergmsym as es
from ergmsym.claims.checks import check, estimated, range_caveat, theorem
from ergmsym.claims.evidence import Claim, Evidence, Series, Trend

P, DEGREE, EPSILON, A, B = 0.3, 2, 0.5, 1, 0.5
SIZES = (600, 1000, 1600)


class Audit(NamedTuple):
    """The residual's B* norm over p, the number of cuts, and the sum of their B norms over n²."""

    residual: float
    cuts: float
    budget: float


def predict() -> Audit:
    # The exceptional set has measure p^(cK·n²p^Δ), and the planting costs p^((a/2 + b)·n²p^Δ).
    k = A / 2 + B
    return Audit(EPSILON, k / EPSILON**2 / P**DEGREE, k / EPSILON**2 * P ** (DEGREE - 2))


def measure(seed: int) -> list[tuple[Audit, float]]:
    return [_audit(n, np.random.default_rng([seed, n])) for n in SIZES]


def _audit(n: int, rng: np.random.Generator) -> tuple[Audit, float]:
    """The sizes, from the list of cuts alone; and the B* norm over p with no cut, from below."""
    graph = es.planted_graph(n, P, a=A, b=B, seed=rng)
    floor = n * P ** (DEGREE - 1)
    residual = graph.to_numpy() - P
    uncut = residual[np.ix_(graph.clique, graph.clique)].sum() / max(len(graph.clique), floor) ** 2
    cuts = es.decompose(graph, epsilon=EPSILON, p=P, degree=DEGREE).cuts
    for cut in cuts:
        residual[np.ix_(cut.rows, cut.columns)] -= cut.weight
    _, (norm,), _ = svds(residual, k=1, tol=1e-4, rng=rng)
    budget = sum(max(len(cut.rows), floor) * max(len(cut.columns), floor) for cut in cuts)
    return Audit(float(norm) / floor / P, len(cuts), budget / n**2), uncut / P


def compare(most: Audit, measured: list[tuple[Audit, float]]) -> Evidence:
    names = "bound on the residual's B* norm, over p", "cuts", "sum of their B norms, over n²"
    columns = zip(*(sizes for sizes, _ in measured), strict=True)
    every = []
    for name, bound, values in zip(names, most, columns, strict=True):
        yield check(f"{name}, at most", theorem(bound), estimated(max(values)), relation="≤")
        every.append(Series(name, tuple(map(estimated, values))))
    uncut = estimated(min(norm for _, norm in measured))
    yield check("B* norm over p with no cut, at least", theorem(most.residual), uncut, relation="≥")
    caveat = range_caveat([(n, P) for n in SIZES], DEGREE)
    title = f"Planted graphs with a = {A}, b = {B}, p = {P}, ε = {EPSILON}"
    yield Trend(title, "n", SIZES, tuple(every), caveat)
    yield "The theorem leaves its constants open. They are taken as 1, with K = a/2 + b."


CLAIM = Claim(
    "A − p is a sum of O(K·ε⁻²·p^−Δ) cut matrices, whose B norms sum to at most K·ε⁻²·n²·p^(Δ−2),"
    " and a residual of B* norm at most ε·p.",
    "Cook, Dembo and Pham, arXiv:2102.09100",
    "The cuts from `decompose` are subtracted afresh, and the residual's operator norm is taken.",
    predict,
    measure,
    compare,
)
