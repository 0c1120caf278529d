"""The classical dense model with positive coefficients looks like G(n,u)."""

import math
from typing import NamedTuple

import ergmsym as es
from ergmsym.claims.checks import extrapolates, proved, sampled, theorem
from ergmsym.claims.evidence import Claim, Evidence, NamedFormula, Reading, Series, Trend
from ergmsym.claims.runs import unconverged, whole_sample
from ergmsym.dense.free_energy import dense_free_energy
from ergmsym.sampling.chains.diagnostics import summarise
from ergmsym.sampling.result import Sample

ALPHA = 0.9
MODEL = es.DenseModel(["K3"], "x/5").at(alpha=ALPHA)
SIZES = (12, 24, 48)


class Predicted(NamedTuple):
    psi: Reading
    density: Reading
    transitivity: Reading


def predict() -> Predicted:
    solution = dense_free_energy(MODEL)
    return Predicted(proved(solution.psi), proved(solution.optimizers[0].density), theorem(1))


def measure(seed: int) -> list[Sample]:
    return [whole_sample(MODEL, n=n, seed=seed) for n in SIZES]


def _read(run: Sample, n: int) -> Predicted:
    pairs = math.comb(n, 2)
    triangles = run.trace.x[..., 0] * n**3 / math.perm(n, 3)
    return Predicted(
        sampled(run.log_partition, per=n**2),
        sampled(run.edges, per=pairs),
        sampled(summarise(triangles / (run.trace.edges / pairs) ** 3)),
    )


def compare(limit: Predicted, runs: list[Sample]) -> Evidence:
    yield NamedFormula("h of K3", MODEL.h)
    names = "log Z/n²", "edge density", "triangle density over edge density³"
    columns = zip(*map(_read, runs, SIZES), strict=True)
    every = tuple(map(Series, names, columns, limit))
    yield from (extrapolates(series, [1 / n for n in SIZES], "1/n") for series in every)
    yield Trend(f"The dense model at α = {ALPHA}", "n", SIZES, every)
    yield from unconverged(runs)


CLAIM = Claim(
    "For a linear h with no negative coefficient, n⁻² log Z tends to the best value of a constant"
    " density u, and graphs look like G(n,u): they have no excess of triangles.",
    "Chatterjee and Diaconis, arXiv:1102.2650",
    "`sample`, set against `solve`.",
    predict,
    measure,
    compare,
)
