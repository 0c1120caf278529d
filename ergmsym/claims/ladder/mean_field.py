"""The certified value, against the mean-field problem whose limit it is."""

import math
from itertools import pairwise

import sympy

import ergmsym as es
from ergmsym.claims.checks import (
    OBJECTIVE_TERMS,
    Allowance,
    converged,
    enclosure,
    estimated,
    proved,
    rounding,
)
from ergmsym.claims.claim import Findings
from ergmsym.claims.evidence import Reading, Series, Trend
from ergmsym.claims.ladder.rung import Inapplicable, Rung, Subject
from ergmsym.claims.routes.search import variables
from ergmsym.claims.trends import settles
from ergmsym.dense.free_energy import DenseSolution
from ergmsym.model.scaling import SPARSITY
from ergmsym.sparse.free_energy import Solution
from ergmsym.support.errors import InputError, LimitError
from ergmsym.support.result import Phase
from ergmsym.variational.mean_field import MeanField

# Squaring p squares the error, whatever power of p that is.
DECIMALS = (2, 4, 8, 16, 32)
SIZES = (10**4, 10**6, 10**8)
# The limit has arrived once the last step is this small, relatively; and a planted set fits
# once it takes this share of the vertices.
ARRIVED = 1e-3
# A value that is steady to 12 digits places a smooth optimum to 6.
ON_KINK = 1e-6


def findings(subject: Subject) -> Findings:
    solution = subject.solved()
    try:
        if isinstance(solution, DenseSolution):
            yield from _as_n_grows(solution, subject.seed)
        else:
            yield from _as_p_falls(subject)
    except InputError as error:
        raise Inapplicable(f"`meanfield` says: {error}.") from None


def _as_p_falls(subject: Subject) -> Findings:
    solution, psi = subject.sparse("")
    model = solution.model
    shrink = min(1, SPARSITY.most / model.degree / (DECIMALS[-1] + 1))
    densities = tuple(10.0 ** -max(round(places * shrink), 1) for places in DECIMALS)
    fields = [_mean_field(solution, p, subject.seed) for p in densities]
    series = Series("Ψ/r", _values(fields), proved(psi) if solution.is_free_energy else None)
    trend = Trend("Mean field as p falls, with n = ∞", "p", densities, (series,))
    if not solution.is_free_energy:
        doubt = "fails" if solution.is_free_energy is False else "is undecided"
        raise Inapplicable(f"A hypothesis {doubt}, so Ψ/r need not tend to the supremum.", trend)
    early, late, last = (field.value for field in fields[-3:])
    floor = rounding(1 + abs(last), OBJECTIVE_TERMS)
    steady = abs(last - late) <= ARRIVED * max(abs(last), abs(late - early)) + floor.amount
    if not (steady and _fits(solution, densities[-2])):
        reason = f"The limit has not arrived by p = {densities[-1]:.0e}, so nothing can be judged."
        raise Inapplicable(reason, trend)
    cost = (fields[-1].a or 0) / 2 + (fields[-1].b or 0)
    yield settles(series, _accuracy(fields[-1], abs(last) + cost), floor, enclosure(psi))
    yield trend
    yield f"Phases as p falls: {', '.join(field.phase for field in fields)}."


def _mean_field(solution: Solution, p: float, seed: int) -> MeanField:
    """A motif too large for three blocks gets two, which is enough unless the phase is mixed."""
    try:
        return es.meanfield(solution.model, p=f"{p:.0e}", seed=seed)
    except LimitError:
        if any(best.phase is Phase.MIXED for best in solution.optimizers):
            raise
        return es.meanfield(solution.model, p=f"{p:.0e}", seed=seed, blocks=2)


def _fits(solution: Solution, p: float) -> bool:
    unit = p**solution.model.degree
    shares = (
        max((best.a.upper * unit) ** 0.5, best.b.upper * unit) for best in solution.optimizers
    )
    return bool(min(shares) <= ARRIVED)


def _as_n_grows(solution: DenseSolution, seed: int) -> Findings:
    """Unless the model is symmetric, ψ is a bracket, and the check is that it holds the limit."""
    fields = [es.meanfield(solution.model, n=n, seed=seed) for n in SIZES]
    series = Series("free energy", _values(fields), proved(solution.psi))
    yield settles(series, _accuracy(fields[-1], 1 + abs(fields[-1].value)), enclosure(solution.psi))
    yield Trend("Mean field as n grows", "n", SIZES, (series,))


def _accuracy(field: MeanField, size: float) -> Allowance:
    """On a kink of h, a misplaced optimum costs value at first order, where it was second."""
    model = field.measure.model
    point = dict(zip(variables(model), field.x, strict=True))
    for kink in model.h.atoms(sympy.Min, sympy.Max):
        sides = sorted(float(side.subs(point)) for side in kink.args)
        if any(math.isclose(*pair, rel_tol=ON_KINK, abs_tol=ON_KINK) for pair in pairwise(sides)):
            return Allowance(ON_KINK * size, "the optimiser's accuracy on a kink of h, 6 digits")
    return converged(size)


def _values(fields: list[MeanField]) -> tuple[Reading, ...]:
    return tuple(estimated(field.value) for field in fields)


RUNG = Rung(
    "mean-field",
    "The mean-field value tends to the certified value.",
    "`meanfield`, over block matrices of free sizes and densities.",
    findings,
)
