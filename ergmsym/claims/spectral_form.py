"""A typical graph is near its clique–hub matrix in the spectral norm."""

import math
from collections.abc import Iterator

from ergmsym.claims.checks import extrapolates, proved, range_caveat, theorem
from ergmsym.claims.evidence import Claim, Evidence, NamedFormula, Reading, Series, Trend
from ergmsym.claims.runs import (
    CLIQUE_MODEL,
    CLIQUE_ROUTE,
    CLIQUE_SIZES,
    clique_runs,
    over_graphs,
    ranked_clique,
    top_eigenpair,
)
from ergmsym.sampling.result import Sample
from ergmsym.sparse.free_energy import free_energy

# Wigner's law: the noise of G(n,p) has this norm, in units of √(n·p).
SEMICIRCLE_EDGE = 2


def predict() -> float:
    """√a, the norm of the optimiser's clique in units of n·p."""
    (optimizer,) = free_energy(CLIQUE_MODEL).optimizers
    return math.sqrt(float(optimizer.a))


def measure(seed: int) -> list[tuple[Reading, ...]]:
    """At each size, the means of the two norms over the graphs drawn."""
    return [
        tuple(over_graphs(run, norms) for norms in zip(*_norms(run), strict=True))
        for run in clique_runs(seed)
    ]


def _norms(run: Sample) -> Iterator[tuple[float, float]]:
    """For each graph, the norm of A − p over n·p, and that of A − Q over √(n·p)."""
    p = run.measure.p
    for graph in run.graphs:
        adjacency, degree = graph.to_sparse(), graph.vertices * p
        order, size = ranked_clique(adjacency, p)
        whole, rest = (top_eigenpair(adjacency, p, order[:k].tolist())[0] for k in (0, size))
        yield whole / degree, rest / degree**0.5


def compare(root_a: float, measured: list[tuple[Reading, ...]]) -> Evidence:
    yield NamedFormula("h of K3", CLIQUE_MODEL.h)
    whole, rest = zip(*measured, strict=True)
    every = (
        Series("‖A − p‖/(n·p)", whole, proved(root_a)),
        Series("‖A − Q‖/√(n·p)", rest, theorem(SEMICIRCLE_EDGE)),
    )
    for series in every:
        yield extrapolates(series, [1 / (n * p) for n, p in CLIQUE_SIZES], "1/(n·p)")
    sizes, caveat = tuple(n for n, _ in CLIQUE_SIZES), range_caveat(CLIQUE_SIZES, 2)
    yield Trend("Draws with p = 0.4/√n", "n", sizes, every, caveat)
    yield "What the clique leaves is as small as the noise of G(n,p), of norm 2√(n·p) = o(n·p)."


CLAIM = Claim(
    "A typical graph is within o(n·p^(Δ/2)), in spectral norm, of a matrix Q that is 1 on its"
    " clique and p elsewhere; so ‖A − p‖ is √a·n·p^(Δ/2).",
    "Cook and Dembo, arXiv:2208.06397",
    f"{CLIQUE_ROUTE} Norms are found by Lanczos's method.",
    predict,
    measure,
    compare,
)
