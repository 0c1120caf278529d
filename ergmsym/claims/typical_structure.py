"""A typical graph holds an almost-clique of the size that an optimiser gives."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ergmsym.claims.checks import check, extrapolates, observed, proved, range_caveat, theorem
from ergmsym.claims.evidence import Claim, Evidence, NamedFormula, Series, Trend
from ergmsym.claims.runs import (
    CLIQUE_MODEL,
    CLIQUE_ROUTE,
    CLIQUE_SIZES,
    OPEN_SIZE,
    clique_runs,
    over_graphs,
    ranked_clique,
    unconverged,
)
from ergmsym.graphs.graph import Graph
from ergmsym.sampling.result import Sample
from ergmsym.sparse.free_energy import free_energy


class Core(NamedTuple):
    """A graph's own clique has `size` vertices, and its k likeliest members span `edges[k]`."""

    size: int
    edges: NDArray[np.int64]


class Predicted(NamedTuple):
    root_a: float
    phase: str


def predict() -> Predicted:
    (optimizer,) = free_energy(CLIQUE_MODEL).optimizers
    return Predicted(math.sqrt(float(optimizer.a)), optimizer.phase)


def measure(seed: int) -> list[tuple[Sample, list[Core]]]:
    return [(run, [_core(g, run.measure.p) for g in run.graphs]) for run in clique_runs(seed)]


def _core(graph: Graph, p: float) -> Core:
    order, size = ranked_clique(graph.to_sparse(), p)
    joins_at = np.argsort(order)[graph.pairs].max(axis=1) + 1
    return Core(size, np.bincount(joins_at, minlength=graph.vertices + 1).cumsum())


def compare(predicted: Predicted, measured: list[tuple[Sample, list[Core]]]) -> Evidence:
    yield NamedFormula("h of K3", CLIQUE_MODEL.h)
    root_a, sizes, shortfalls = predicted.root_a, [], []
    for (n, p), (run, cores) in zip(CLIQUE_SIZES, measured, strict=True):
        # A size that is whole must not be rounded down by one.
        k = math.floor(root_a * n * p * (1 + 1e-12))
        sizes.append(over_graphs(run, [core.size / (n * p) for core in cores]))
        shortfalls.append(over_graphs(run, [1 - 2 * core.edges[k] / k**2 for core in cores]))
    every = (
        Series("clique's size over n·p", tuple(sizes), proved(root_a)),
        Series("ε of ⌊√a·n·p⌋ vertices", tuple(shortfalls), theorem(0)),
    )
    for series in every:
        yield extrapolates(series, [1 / (n * p) for n, p in CLIQUE_SIZES], "1/(n·p)")
    (free,) = (run for run, _ in measured if run.measure.n == OPEN_SIZE)
    yield check(f"heaviest basin, n = {OPEN_SIZE}", proved(predicted.phase), observed(free.phase))
    caveat = range_caveat(CLIQUE_SIZES, CLIQUE_MODEL.degree)
    yield Trend("Draws with p = 0.4/√n", "n", tuple(n for n, _ in CLIQUE_SIZES), every, caveat)
    yield from unconverged(run for run, _ in measured)


CLAIM = Claim(
    "A typical graph has ⌊√a·p^(Δ/2)·n⌋ vertices that span all but a share ε → 0 of their pairs,"
    " where (a, b) attains ψ.",
    "Cook and Dembo, arXiv:2208.06397",
    f"{CLIQUE_ROUTE} Vertices are ranked by the top eigenvector.",
    predict,
    measure,
    compare,
)
