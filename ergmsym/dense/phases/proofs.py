"""A dense model's transitions and critical points, as Numbers."""

from __future__ import annotations

import heapq
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from flint import arb
from scipy.special import expit

from ergmsym.dense.constants import DENSITY, LOGIT, energy, entropy
from ergmsym.dense.free_energy import dense_free_energy
from ergmsym.dense.phases.jumps import U, constant_jumps
from ergmsym.dense.symmetry import Symmetry, symmetry_theorem
from ergmsym.engine.certified.balls import ball_function, working_precision
from ergmsym.engine.certified.newton import System
from ergmsym.engine.expressions.algebra import ZERO, Expr, Symbol, call
from ergmsym.engine.expressions.transform import derivative, substitute
from ergmsym.engine.tracer.axes import Axis
from ergmsym.engine.tracer.mesh import Crossings, places
from ergmsym.engine.tracer.programs.junctions import AGREEMENT, BITS, root_beside
from ergmsym.engine.tracer.programs.meetings import number_at
from ergmsym.engine.tracer.programs.transitions import DOUBT
from ergmsym.engine.tracer.proofs import estimated_transition
from ergmsym.engine.tracer.results import Findings, Location, Transition, as_float
from ergmsym.support.result import Phase

if TYPE_CHECKING:
    from ergmsym.dense.phases.problem import DenseProblem

# `solve` must confirm the symmetry this fraction of the range to each side of its breaking.
_ASIDE = 1e-6
_FAR_END = Symbol("(far end)", False)


def settle(problem: DenseProblem, found: Crossings, span: Axis, digits: int) -> Findings:
    """A jump is proved where a theorem gives symmetry, and the list where one does throughout."""
    throughout = problem.is_symmetric([span])
    jumps = Findings([], [span.ends])
    if throughout or found["jump"].any():
        jumps = constant_jumps(problem, span, digits)

    def place(transition: Transition) -> float:
        return as_float(transition.at[span.name])

    proved = [t for t in jumps.transitions if symmetry_theorem(problem.at([place(t)]))]
    doubt = DOUBT * (span.ends[1] - span.ends[0])
    unproved = jumps.unproved if throughout else [span.ends]
    others = [
        _breaking(problem, crossing, digits)
        for crossing, (at,) in zip(found, places(problem, found), strict=True)
        if all(abs(at - place(transition)) > doubt for transition in proved)
        and any(low - doubt <= at <= high + doubt for low, high in unproved)
    ]
    # Merging keeps the proved jumps in their exact order, which floats may not tell.
    return Findings(list(heapq.merge(proved, others, key=place)), unproved)


def critical_point(problem: DenseProblem, ends: Crossings, digits: int) -> Location | None:
    """Where a jump ends, the objective's first three derivatives in the density vanish."""
    if len(ends) > 1 or ends["sides"]["piece"].any():
        return None
    gain = energy(problem.model, U)
    pull = 2 * derivative(gain, U) - call("log", U / (1 - U))
    bend = 2 * derivative(derivative(gain, U), U) - 1 / (U * (1 - U))
    system = System((pull, bend, derivative(bend, U)), (U, *problem.parameters))
    with working_precision(BITS):
        root = root_beside(problem, ends, system, [expit(ends["sides"]["state"][..., 1].mean())])
        if root is None:
            return None
        (value,) = ball_function([gain + entropy(U) / 2], system.variables)(root.enclosure)
        best = problem.branches(np.array([[float(ball) for ball in root.enclosure[1:]]]))[0, 0]
        if not np.isclose(best["value"], float(value), rtol=AGREEMENT, atol=0):
            return None
        return {axis.name: number_at(axis.symbol, root, digits) for axis in problem.axes}


def _breaking(problem: DenseProblem, crossing: Crossings, digits: int) -> Transition:
    """Symmetry breaks as the best constant passes an end of the chord; else just an estimate."""
    estimate, (axis,) = estimated_transition(problem, crossing), problem.axes
    if crossing["jump"]:
        return estimate
    point, logit = places(problem, crossing), crossing["sides"]["state"][0, 1]
    far_end = max(problem.chord.contacts(point[None])[:, 0], key=lambda end: abs(end - logit))
    mismatch = (f - substitute(f, {LOGIT: _FAR_END}) for f in _tangent(problem))
    system = System((problem.pull, *mismatch), (LOGIT, _FAR_END, axis.symbol))
    with working_precision(BITS):
        root = system.root_near([arb(float(x)) for x in (logit, far_end, *point)], iterations=30)
    width = axis.ends[1] - axis.ends[0]
    if root is None or abs(float(root.enclosure[-1]) - point[0]) > DOUBT * width:
        return estimate
    for side, phase in ((-1, estimate.below), (1, estimate.above)):
        beside = dense_free_energy(problem.at((point + side * _ASIDE * width).tolist()))
        if beside.symmetry != (Symmetry.BROKEN if phase == Phase.BROKEN else Symmetry.SYMMETRIC):
            return estimate
    at, density, step = (number_at(f, root, digits) for f in (axis.symbol, DENSITY, ZERO))
    sides: Location = {"density": density}
    return replace(estimate, at={axis.name: at}, before=sides, after=sides, jump={"density": step})


def _tangent(problem: DenseProblem) -> tuple[Expr, Expr]:
    """The slope and the intercept of a tangent to y ↦ I_p(y^(1/Δ)), up to constants."""
    tilt, degree = LOGIT + problem.chord.alpha, problem.chord.degree
    intercept = degree * call("log", 1 + call("exp", LOGIT)) - (degree - 1) * tilt * DENSITY
    return tilt / DENSITY ** (degree - 1), intercept
