"""The density of the classical model jumps across a curve that ends at a critical point."""

import math
from typing import NamedTuple

import ergmsym as es
from ergmsym.claims.checks import check, estimated, extrapolates, observed, proved, theorem
from ergmsym.claims.evidence import Claim, Evidence, NamedFormula, Series, Trend
from ergmsym.claims.float_search import kind_of_change
from ergmsym.claims.runs import whole_sample
from ergmsym.dense.free_energy import dense_free_energy

MODEL = es.DenseModel(["K3"], "beta*x")
# These approach the critical α = 0.807 from above, and the last is past it.
ALPHAS = (2.0, 0.9, 0.85, 0.82, 0.75)
HALVINGS = 30
# Well to each side of the curve at the first α, since a finite n moves it by about 3β/n.
N, BETAS = 40, (0.8, 1.4)


class Predicted(NamedTuple):
    """The critical point, and the limiting density at each of the BETAS."""

    alpha: float
    beta: float
    densities: list[float]


class Rise(NamedTuple):
    """The steepest rise of the density along β."""

    alpha: float
    beta: float
    jump: float
    kind: str


def predict() -> Predicted:
    k = len(MODEL.motifs[0].edges)
    alpha, beta = k / (k - 1) - math.log(k - 1), k ** (k - 1) / (2 * (k - 1) ** k)
    return Predicted(alpha, beta, [_density(ALPHAS[0], each) for each in BETAS])


def measure(seed: int) -> tuple[list[Rise], list[float]]:
    """The steepest rise at each α, and the sampled density at each of the BETAS."""
    models = (MODEL.at(alpha=ALPHAS[0], beta=beta) for beta in BETAS)
    edges = [whole_sample(model, n=N, chains=8, seed=seed).edges.mean for model in models]
    return list(map(_steepest, ALPHAS)), [count / math.comb(N, 2) for count in edges]


def _density(alpha: float, beta: float) -> float:
    return float(dense_free_energy(MODEL.at(alpha=alpha, beta=beta)).optimizers[0].density)


def _steepest(alpha: float) -> Rise:
    """Halve the range of β, keeping the half across which the density rises more."""
    low, high = ((beta, _density(alpha, beta)) for beta in (0.0, 2.0))
    jumps = []
    for _ in range(HALVINGS):
        beta = (low[0] + high[0]) / 2
        middle = beta, _density(alpha, beta)
        low, high = (low, middle) if 2 * middle[1] > low[1] + high[1] else (middle, high)
        jumps.append(high[1] - low[1])
    return Rise(alpha, low[0], jumps[-1], kind_of_change(jumps[-1], jumps[-5]))


def _branch(density: float) -> str:
    return "nearly complete" if density > 1 / 2 else "thin"


def compare(predicted: Predicted, measured: tuple[list[Rise], list[float]]) -> Evidence:
    rises, densities = measured
    yield NamedFormula("h of K3", MODEL.h)
    jumps = [rise for rise in rises if rise.kind == "first-order"]
    # Near a critical point the jump closes like a square root.
    squares = tuple(rise.jump**2 for rise in jumps)
    every = (
        Series("critical α", tuple(estimated(j.alpha) for j in jumps), theorem(predicted.alpha)),
        Series("critical β", tuple(estimated(j.beta) for j in jumps), theorem(predicted.beta)),
    )
    if jumps:
        yield from (extrapolates(series, squares, "the jump's square") for series in every)
        yield Trend("The curve, as the jump closes", "jump²", squares, every)
    for rise in rises:
        kind = theorem("first-order" if rise.alpha > predicted.alpha else "continuous")
        yield check(f"rise at α = {rise.alpha:g}", kind, estimated(rise.kind))
    for beta, limit, density in zip(BETAS, predicted.densities, densities, strict=True):
        name = f"graphs at α = {ALPHAS[0]:g}, β = {beta}, n = {N}"
        yield check(name, proved(_branch(limit)), observed(_branch(density)))


CLAIM = Claim(
    "With one motif of k edges, the density jumps across a curve that ends at"
    " α = k/(k−1) − log(k−1), β = k^(k−1)/(2(k−1)^k).",
    "Radin and Yin, arXiv:1108.0649",
    "Bisection on `solve` follows the jump until it closes; and `sample` runs on each side.",
    predict,
    measure,
    compare,
)
