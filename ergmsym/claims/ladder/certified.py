"""The certified value, against the objective at the certified optimisers."""

from collections.abc import Sequence
from itertools import product

import mpmath
import sympy

import ergmsym as es
from ergmsym.claims.checks import Allowance, check, digits, enclosure, estimated, proved
from ergmsym.claims.claim import Findings
from ergmsym.claims.evidence import Check, Formula
from ergmsym.claims.ladder.rung import Rung, Subject
from ergmsym.claims.routes.search import constant_objective, objective
from ergmsym.dense.free_energy import DenseSolution
from ergmsym.engine.certified.number import Number
from ergmsym.support.errors import UnresolvedError


def findings(subject: Subject) -> Findings:
    if isinstance(subject.answer, UnresolvedError):
        raise subject.answer
    if isinstance(subject.answer, DenseSolution):
        return _dense(subject.answer)
    return _sparse(subject)


def _sparse(subject: Subject) -> Findings:
    solution, psi = subject.sparse("")
    gain = objective(solution.model)
    yield Formula("objective", gain)
    for best in solution.optimizers:
        yield _attained(
            f"value at the {best.phase} optimiser", psi, gain, {es.a: best.a, es.b: best.b}
        )
        yield f"Optimiser: {best.phase}, a = {best.a}, b = {best.b}."
    yield f"Status: {solution.status}."
    if solution.is_free_energy is False:
        yield "A hypothesis fails: this supremum is NOT the free energy of the model."
    yield solution


def _dense(solution: DenseSolution) -> Findings:
    u, gain = constant_objective(solution.model)
    yield Formula("objective of a constant u", gain)
    for best in solution.optimizers:
        # Near 1, only the complement has the digits.
        low = best.density.upper < best.complement.upper
        at = (gain, {u: best.density}) if low else (gain.subs(u, 1 - u), {u: best.complement})
        yield _attained(f"value at u = {best.density:.6g}", solution.best_constant, *at)
    yield f"ψ = {solution.psi}. Symmetry: {solution.symmetry} ({solution.reason})."
    yield solution


def _attained(name: str, value: Number, gain: sympy.Expr, box: dict[sympy.Symbol, Number]) -> Check:
    """A wide box holds an optimiser somewhere, so its corners need only not beat the value."""
    heights = _at_corners(gain, box)
    with mpmath.workdps(_precision(list(box.values()))):
        spread = Allowance(
            max(heights) - min(heights), "the objective's range on the optimiser's box"
        )
    predicted, measured = proved(value), estimated(max(heights))
    accuracy = [digits(predicted.value), enclosure(value)]
    if all(size.sharp for size in box.values()):
        return check(name, predicted, measured, spread, *accuracy)
    return check(name, predicted, measured, *accuracy, relation="≤")


def _at_corners(gain: sympy.Expr, box: dict[sympy.Symbol, Number]) -> list[mpmath.mpf]:
    function = sympy.lambdify(list(box), gain, "mpmath")
    with mpmath.workdps(_precision(list(box.values()))):
        corners = product(*((size.lower, size.upper) for size in box.values()))
        return [mpmath.mpf(mpmath.re(function(*corner))) for corner in corners]


def _precision(sizes: Sequence[Number]) -> int:
    """Digits enough that a power of the smallest size still shows in 1 + that power."""
    return 60 + 10 * max(int(abs(mpmath.log10(size.upper or 1))) for size in sizes)


RUNG = Rung(
    "certified",
    "The certified optimisers attain the certified value.",
    "The objective is evaluated afresh in mpmath, at the corners of each optimiser's box.",
    findings,
)
