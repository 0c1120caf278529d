"""The optimiser solves a fixed-point equation, and typical graphs lead back to its solution."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

import ergmsym as es
from ergmsym.claims import runs
from ergmsym.claims.checks import (
    Allowance,
    check,
    converged,
    estimated,
    extrapolates,
    range_caveat,
    sampled,
    theorem,
)
from ergmsym.claims.evidence import Claim, Evidence, NamedFormula, Series, Trend
from ergmsym.claims.float_search import edge_cost, vectorised
from ergmsym.model.models import Model
from ergmsym.sampling.result import Sample
from ergmsym.support.arrays import Floats
from ergmsym.support.errors import UnresolvedError

N, P = 100, 0.04
_DAMPING, _STEPS, _STEADY = 0.5, 2000, 1e-10


class BestMatrix(NamedTuple):
    """Ψ/r, and the matrix's entries in increasing order, which no relabelling changes."""

    value: float
    entries: Floats


class TriangleEquation:
    """The equation of a model of K3 alone, written out by hand."""

    def __init__(self, model: Model, n: int, p: float) -> None:
        self.h, self.slope = vectorised([es.x], model.h), vectorised([es.x], model.h.diff(es.x))
        self.p, self.r, self.unit = p, (n * p) ** 2 * math.log(1 / p), (n * p) ** 3

    def image(self, q: Floats) -> Floats:
        """logistic(logit p + r·∂h/∂Q_ij), where ∂x/∂Q_ij is 6·(Q²)_ij/(n·p)³."""
        paths = q @ q / self.unit
        force = 6 * self.r * max(float(self.slope((paths * q).sum())), 0) * paths
        return np.asarray(expit(logit(self.p) + force) * (1 - np.eye(len(q))))

    def solve(self, q: Floats) -> BestMatrix | None:
        """The fixed point that damped iteration reaches from `q`, or None if it reaches none."""
        for _ in range(_STEPS):
            step = self.image(q) - q
            q = q + _DAMPING * step
            if abs(step).max() < _STEADY:
                entries = np.sort(q[np.triu_indices(len(q), 1)])
                cost = edge_cost(entries, self.p).sum()
                return BestMatrix(self.h((q @ q * q).sum() / self.unit) - cost / self.r, entries)
        return None


def predict() -> tuple[BestMatrix, float]:
    """The optimum in a clique phase, and the density of one in a uniform phase as n → ∞."""
    best = es.meanfield(runs.CLIQUE_MODEL, n=N, p=P)
    block = np.repeat(range(len(best.sizes)), np.array(best.sizes, dtype=int))
    matrix = np.array(best.densities)[np.ix_(block, block)]
    density = es.meanfield(runs.UNIFORM_MODEL, p=runs.UNIFORM_P).densities[-1][-1]
    return BestMatrix(best.value, np.sort(matrix[np.triu_indices(N, 1)])), density


def measure(seed: int) -> tuple[BestMatrix, list[Sample]]:
    """The best solution of the equation from cliques of many sizes, and the uniform draws."""
    equation, solutions = TriangleEquation(runs.CLIQUE_MODEL, N, P), []
    for size in range(N // 20, N // 5):
        start = np.full((N, N), P)
        start[:size, :size] = 1
        solutions.append(equation.solve(start * (1 - np.eye(N))))
    if not any(solutions):
        raise UnresolvedError("the iteration of the Eldan–Gross equation converged from no start")
    return max(filter(None, solutions), key=lambda found: found.value), runs.uniform_runs(seed)


def _distances(run: Sample, n: int, density: float) -> list[float]:
    """For each graph, the mean distance of its image's entries from the constant `density`."""
    equation, pairs = TriangleEquation(runs.UNIFORM_MODEL, n, runs.UNIFORM_P), np.triu_indices(n, 1)
    images = (equation.image(graph.to_numpy().astype(float)) for graph in run.graphs)
    return [float(abs(image[pairs] - density).mean()) for image in images]


def compare(
    predicted: tuple[BestMatrix, float], measured: tuple[BestMatrix, list[Sample]]
) -> Evidence:
    (optimum, density), (fixed, draws) = predicted, measured
    yield NamedFormula("h of K3", runs.TAMED_TRIANGLES.h)
    where = f"β = {runs.CLIQUE_MODEL.values['beta']}, n = {N}, p = {P}"
    value = estimated(fixed.value)
    yield check(f"Ψ/r at {where}", estimated(optimum.value), value, converged(value.value))
    flat_top = Allowance(converged(1).amount ** 0.5, "the root of the optimiser's accuracy")
    worst = estimated(abs(fixed.entries - optimum.entries).max())
    yield check("largest difference in an entry of Q", theorem(0), worst, flat_top)
    sizes = runs.UNIFORM_SIZES
    pairs = list(zip(draws, sizes, strict=True))
    edges = tuple(sampled(run.edges, per=math.comb(n, 2)) for run, n in pairs)
    distances = tuple(runs.over_graphs(run, _distances(run, n, density)) for run, n in pairs)
    every = (
        Series("edge density", edges, estimated(density)),
        Series("mean distance of a graph's image from Q", distances, theorem(0)),
    )
    yield extrapolates(every[0], [1 / n for n in sizes], "1/n")
    yield extrapolates(every[1], [n**-0.5 for n in sizes], "1/√n")
    caveat = range_caveat([(n, runs.UNIFORM_P) for n in sizes], 2)
    title = f"Draws at β = {runs.UNIFORM_MODEL.values['beta']}, p = {runs.UNIFORM_P}"
    yield Trend(title, "n", sizes, every, caveat)
    yield from runs.unconverged(draws)


CLAIM = Claim(
    "The best Q solves logit Q_ij = logit p + r·∂h/∂Q_ij. At a typical graph, the right side gives"
    " nearly that Q, so the model is near a mixture of such block models.",
    "Eldan and Gross, arXiv:1707.01227",
    "The equation iterated on full matrices, and applied to graphs from `sample`.",
    predict,
    measure,
    compare,
)
