"""The tamed edge-triangle model jumps from a hub to a clique."""

from functools import partial
from typing import NamedTuple

import sympy

import ergmsym as es
from ergmsym.claims.checks import approaches, check, digits, estimated, proved, theorem
from ergmsym.claims.evidence import Claim, Evidence, NamedFormula, Series, Trend
from ergmsym.claims.float_search import Change, Peak, best_planting, find_changes, succession
from ergmsym.engine.tracer.results import PhaseScan

MODEL = es.Model(["K3"], "beta*pos(x-1)^(gamma/3)")
BETA, GAMMA = MODEL.parameters
GAMMAS = (sympy.Integer(1), sympy.Rational(1, 2), sympy.Rational(3, 2))
RANGE = (0.25, 8.0)
# One β on each side of the transition at γ = 1.
SIDES = (1.5, 2.0)
DENSITIES = (1e-3, 1e-5, 1e-7)


class Theorem(NamedTuple):
    critical: sympy.Expr
    hub_psi: sympy.Expr
    clique_psi: sympy.Expr


class Measured(NamedTuple):
    searched: list[list[Change]]
    scan: PhaseScan
    sides: list[Peak]
    finite: list[Change]


def predict() -> Theorem:
    g, strength = GAMMA, GAMMA * BETA
    return Theorem(
        critical=((6 - 2 * g) / (6 - 3 * g)) ** ((2 - g) * (3 - g) / g) / g,
        hub_psi=(3 - g) / (3 * g) * strength ** (3 / (3 - g)),
        clique_psi=(2 - g) / (2 * g) * strength ** (2 / (2 - g)),
    )


def measure(seed: int) -> Measured:
    tamed = MODEL.at(gamma=1)
    scan = es.phases(tamed, vary={"beta": RANGE})
    assert isinstance(scan, PhaseScan)
    return Measured(
        [find_changes(partial(_searched_phase, gamma), RANGE, 1e-6) for gamma in GAMMAS],
        scan,
        [best_planting(tamed.at(beta=beta)) for beta in SIDES],
        [s for p in DENSITIES for s in find_changes(partial(_block_phase, p), SIDES, 1e-6)],
    )


def _searched_phase(gamma: sympy.Expr, beta: float) -> str:
    return best_planting(MODEL.at(beta=beta, gamma=gamma)).phase


def _block_phase(p: float, beta: float) -> str:
    return es.meanfield(MODEL.at(beta=beta, gamma=1), p=p, blocks=2).phase


def compare(stated: Theorem, measured: Measured) -> Evidence:
    yield NamedFormula("h of K3", MODEL.h)
    yield from map(NamedFormula, ("critical β", "ψ with a hub", "ψ with a clique"), stated)
    for gamma, changes in zip(GAMMAS, measured.searched, strict=True):
        critical = theorem(stated.critical.subs(GAMMA, gamma))
        for change in changes:
            yield check(f"critical β, γ = {gamma}", critical, change.place, change.bracket)
        phases = estimated(succession([(s.below, s.above) for s in changes]))
        yield check(f"phases, γ = {gamma}", theorem("hub → clique"), phases)
    for beta, formula, peak in zip(SIDES, stated[1:], measured.sides, strict=True):
        psi = theorem(formula.subs({BETA: beta, GAMMA: 1}))
        yield check(f"ψ at β = {beta:g}, γ = 1", psi, estimated(peak.value), peak.accuracy)
    critical = theorem(stated.critical.subs(GAMMA, 1))
    for transition in measured.scan.transitions:
        place = proved(transition.at["beta"])
        yield check("critical β from `phases`, γ = 1", critical, place, digits(place.value))
    kinds = proved(", ".join(transition.kind for transition in measured.scan.transitions))
    yield check("transitions from `phases`, γ = 1", theorem("first-order"), kinds)
    yield measured.scan
    yield check("mean-field transitions", theorem(len(DENSITIES)), estimated(len(measured.finite)))
    if len(measured.finite) == len(DENSITIES):
        series = Series(
            "critical β in mean field", tuple(s.place for s in measured.finite), critical
        )
        yield approaches(series, measured.finite[-1].bracket)
        yield Trend("The transition at finite p, γ = 1", "p", DENSITIES, (series,))


CLAIM = Claim(
    "K3 with h = β·pos(x−1)^(γ/3) jumps from a hub to a clique at a critical β, 16/9 if γ = 1.",
    "Cook and Dembo, arXiv:2208.06397",
    "Bisection on the phase that scipy finds, and on that of `meanfield`; and `phases`.",
    predict,
    measure,
    compare,
)
