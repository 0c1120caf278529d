"""Ψ/r → ψ as p → 0."""

import ergmsym as es
from ergmsym.claims.checks import approaches, check, converged, estimated, proved
from ergmsym.claims.evidence import Claim, Evidence, NamedFormula, Reading, Series, Trend
from ergmsym.sparse.free_energy import free_energy
from ergmsym.variational.mean_field import MeanField

MODELS = {
    "K3": es.Model(["K3"], "pos(x-1)^(1/3)"),
    "C4": es.Model(["C4"], "3*pos(x-1)^(1/4)"),
    "P3, K3": es.Model(["P3", "K3"], "pos(x1-1)^(1/2) + 6*pos(x2-1)^(1/3)"),
    "K4": es.Model(["K4"], "2*log(x)"),
}
DENSITIES = (1e-2, 1e-4, 1e-6, 1e-8, 1e-10)


def predict() -> list[tuple[Reading, Reading]]:
    """ψ and the phase of each model."""
    solutions = map(free_energy, MODELS.values())
    return [(proved(each.psi), proved(each.optimizers[0].phase)) for each in solutions]


def measure(seed: int) -> list[list[MeanField]]:
    return [[es.meanfield(model, p=p, seed=seed) for p in DENSITIES] for model in MODELS.values()]


def compare(predicted: list[tuple[Reading, Reading]], measured: list[list[MeanField]]) -> Evidence:
    every = []
    for name, (psi, phase), fields in zip(MODELS, predicted, measured, strict=True):
        yield NamedFormula(f"h of {name}", MODELS[name].h)
        every.append(Series(f"Ψ/r of {name}", tuple(estimated(f.value) for f in fields), psi))
        yield approaches(every[-1], converged(fields[-1].value))
        yield check(f"phase of {name}", phase, estimated(fields[-1].phase))
    yield Trend("Mean field as p falls, with n = ∞", "p", DENSITIES, tuple(every))


CLAIM = Claim(
    "As p → 0, the mean-field value Ψ/r tends to ψ = sup h(T(a,b)) − a/2 − b.",
    "Cook and Dembo, arXiv:2208.06397",
    "`meanfield`, which optimises block matrices and knows nothing of T_F, set against `solve`.",
    predict,
    measure,
    compare,
)
