"""With h = 0 the model is G(n,p)."""

import math
from typing import NamedTuple

import numpy as np
from scipy.stats import binom

import ergmsym as es
from ergmsym.claims.checks import check, estimated, rounding, sampled, theorem
from ergmsym.claims.evidence import Claim, Evidence
from ergmsym.claims.runs import whole_sample
from ergmsym.sampling.census import Census
from ergmsym.sampling.chains.diagnostics import summarise
from ergmsym.sampling.result import Sample

MODEL = es.Model(["K3"], "0")
P, SMALL, LARGE = 0.2, 6, 40


class Predicted(NamedTuple):
    """The law of the edges on SMALL vertices, and moments on LARGE vertices."""

    edges_distribution: list[float]
    edges: float
    edges_variance: float
    x: float


def predict() -> Predicted:
    few, many = math.comb(SMALL, 2), math.comb(LARGE, 2)
    # Only an injective map of a triangle avoids the zero diagonal.
    x = math.perm(LARGE, 3) / LARGE**3
    return Predicted([*binom.pmf(np.arange(few + 1), few, P)], many * P, many * P * (1 - P), x)


def measure(seed: int) -> tuple[Census, Sample]:
    return es.census(MODEL, n=SMALL, p=P), whole_sample(MODEL, n=LARGE, p=P, seed=seed)


def compare(law: Predicted, measured: tuple[Census, Sample]) -> Evidence:
    census, run = measured
    yield check(f"mean edges, n = {LARGE}", theorem(law.edges), sampled(run.edges))
    squares = summarise((run.trace.edges - run.edges.mean) ** 2)
    yield check(f"variance of edges, n = {LARGE}", theorem(law.edges_variance), sampled(squares))
    yield check(f"mean x of K3, n = {LARGE}", theorem(law.x), sampled(run.x[0]))
    over_graphs = rounding(1, terms=2 ** math.comb(SMALL, 2))
    yield check(f"Λ, n = {SMALL}", theorem(0), estimated(census.log_partition), over_graphs)
    distance = abs(np.subtract(census.edges_distribution, law.edges_distribution)).sum() / 2
    name = f"distance of the edges' law from the binomial, n = {SMALL}"
    yield check(name, theorem(0), estimated(distance), over_graphs)


CLAIM = Claim(
    "With h = 0 the model is the Erdős–Rényi graph G(n,p).",
    "The definition of the model",
    f"`sample` on {LARGE} vertices, and `census` on {SMALL}, at p = {P}.",
    predict,
    measure,
    compare,
)
