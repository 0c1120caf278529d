"""ψ is the Legendre-type transform of the tail rate φ."""

from itertools import product

import numpy as np
from scipy import optimize

import ergmsym as es
from ergmsym.claims.checks import check, estimated
from ergmsym.claims.evidence import Claim, Evidence, NamedFormula
from ergmsym.claims.float_search import Peak, best_planting, variables, vectorised
from ergmsym.model.models import Model
from ergmsym.support.arrays import Floats

MODELS = {
    "K3, hub": es.Model(["K3"], "pos(x-1)^(1/3)"),
    "K3, clique": es.Model(["K3"], "3*pos(x-1)^(1/3)"),
    "C5": es.Model(["C5"], "2*log(x)"),
    "P3, K3": es.Model(["P3", "K3"], "pos(x1-1)^(1/2) + 6*pos(x2-1)^(1/3)"),
}
# The search over s starts from the best point of this grid in log s.
_LOG_EXCESSES = range(-3, 8)


def predict() -> list[float]:
    return [_transform(model) for model in MODELS.values()]


def _transform(model: Model) -> float:
    """sup h(1 + s) − φ(s), with φ from `tail`."""
    h = vectorised(variables(model), model.h)

    def loss(log_excess: Floats) -> float:
        excess = np.exp(log_excess)
        tail = es.tail(model.motifs, excess=excess.tolist())
        return float(tail.phi) - float(h(*(1 + excess)))

    start = min(map(np.array, product(_LOG_EXCESSES, repeat=len(model.motifs))), key=loss)
    corners = start + np.eye(len(model.motifs) + 1, len(model.motifs)) / 2
    best = optimize.minimize(
        loss,
        corners[0],
        method="Nelder-Mead",
        options={"initial_simplex": corners, "fatol": 1e-12, "xatol": 1e-5},
    )
    return -float(best.fun)


def measure(seed: int) -> list[Peak]:
    return [best_planting(model) for model in MODELS.values()]


def compare(transforms: list[float], peaks: list[Peak]) -> Evidence:
    for name, transform, peak in zip(MODELS, transforms, peaks, strict=True):
        yield NamedFormula(f"h of {name}", MODELS[name].h)
        yield check(f"ψ of {name}", estimated(transform), estimated(peak.value), peak.accuracy)


CLAIM = Claim(
    "The free energy follows from the rate of the joint upper tail: ψ = sup h(1+s) − φ(s).",
    "Cook and Dembo, arXiv:2208.06397",
    "ψ from scipy over (a, b), set against the supremum over s with φ from `tail`.",
    predict,
    measure,
    compare,
)
