"""Without the growth condition ψ can be finite, and yet not the free energy."""

import math
from typing import NamedTuple

import ergmsym as es
from ergmsym.claims.checks import approaches, check, converged, estimated, proved, theorem
from ergmsym.claims.evidence import Claim, Evidence, NamedFormula, Reading, Series, Trend
from ergmsym.sparse.free_energy import free_energy
from ergmsym.variational.mean_field import MeanField

MODEL = es.Model(["P4"], "x^gamma")
# The condition is γ < 2/3, and ψ is finite for γ < 1.
TAME, WILD = 0.5, 0.8
DENSITIES = (1e-2, 1e-4, 1e-6, 1e-8)


class Predicted(NamedTuple):
    """`exponent` is that of 1/p in Ψ/r for the wild h, and `density` is its optimiser's."""

    tame_psi: Reading
    wild_psi: Reading
    growth: list[Reading]
    exponent: float
    density: float


def predict() -> Predicted:
    tame, wild = (
        free_energy(MODEL.at(gamma=gamma), outside_theorem=True) for gamma in (TAME, WILD)
    )
    growth = [proved(solution.hypotheses.growth) for solution in (tame, wild)]
    # The complete graph has x = p^−e(F), and costs only p^−Δ/2.
    return Predicted(
        proved(tame.psi), proved(wild.psi), growth, WILD * len(MODEL.motifs[0].edges), 1
    )


def measure(seed: int) -> list[list[MeanField]]:
    """Mean field at each p, for the tame h and then for the wild."""
    models = (MODEL.at(gamma=gamma) for gamma in (TAME, WILD))
    return [[es.meanfield(model, p=p, seed=seed) for p in DENSITIES] for model in models]


def compare(predicted: Predicted, measured: list[list[MeanField]]) -> Evidence:
    yield NamedFormula("h of P4", MODEL.h)
    tame, wild = (tuple(estimated(field.value) for field in fields) for fields in measured)
    powers = tuple(estimated(math.log(f.value) / -math.log(f.p)) for f in measured[1])
    every = (
        Series(f"power of 1/p in Ψ/r, γ = {WILD}", powers, theorem(predicted.exponent)),
        Series(f"Ψ/r, γ = {TAME}", tame, predicted.tame_psi),
    )
    yield from (approaches(series, converged(series.readings[-1].value)) for series in every)
    density = estimated(measured[1][-1].densities[-1][-1])
    yield check(f"density, γ = {WILD}", theorem(predicted.density), density, converged(1))
    for gamma, growth, fields in zip((TAME, WILD), predicted.growth, measured, strict=True):
        collapsed = fields[-1].densities[-1][-1] > 1 / 2
        verdict = estimated("fails" if collapsed else "holds")
        yield check(f"growth condition, by whether γ = {gamma} collapses", growth, verdict)
    yield Trend("Mean field as p falls", "p", DENSITIES, (*every, Series(f"Ψ/r, γ = {WILD}", wild)))
    supremum = predicted.wild_psi.value
    yield f"For γ = {WILD} the supremum over (a, b) is {supremum:.6g} (proved), yet Ψ/r diverges."


CLAIM = Claim(
    f"P4 with h = x^{WILD} has a finite supremum but breaks the growth condition: the model"
    f" collapses to the complete graph, and Ψ/r diverges. With x^{TAME}, Ψ/r tends to ψ.",
    "Cook and Dembo, arXiv:2208.06397",
    "`meanfield` as p falls.",
    predict,
    measure,
    compare,
)
