"""The rate of the joint upper tail, φ(s) = min {a/2 + b : T_k(a, b) ≥ 1 + s_k}, certified."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import ClassVar

from ergmsym.certified.balls import ONE, constant_ball
from ergmsym.certified.boxes import log2, power_of_two
from ergmsym.certified.maximum import maximize
from ergmsym.certified.number import Number
from ergmsym.certified.precision import BASE_BITS, bits_for, working_precision
from ergmsym.certified.problem import Problem
from ergmsym.certified.strata import Stratum, faces
from ergmsym.expressions.nodes import Expr
from ergmsym.limit.free_energy import Status
from ergmsym.limit.objective import COST, SIZES, planted_density
from ergmsym.limit.optimizers import (
    Optimizer,
    equal_at_peaks,
    maximum_value,
    optimizers_of,
    optimum_latex,
)
from ergmsym.motifs.family import sparse_degree
from ergmsym.motifs.limit_density import Factor, limit_density
from ergmsym.motifs.motif import Motif
from ergmsym.support.errors import HypothesisError
from ergmsym.support.result import PYTHON_ONLY, Result


@dataclass(frozen=True)
class Tail(Result):
    """P(x_k ≥ 1 + s_k for all k) = exp(−(phi + o(1))·n² p^Δ log(1/p))."""

    view: ClassVar[str] = "tail"

    phi: Number
    optimizers: list[Optimizer]
    status: Status
    motifs: tuple[Motif, ...] = field(metadata=PYTHON_ONLY)
    excess: tuple[Expr, ...] = field(metadata=PYTHON_ONLY)

    def latex(self) -> str:
        return optimum_latex(r"\varphi", self.phi, self.optimizers)


def tail_degree(motifs: Sequence[Motif]) -> int:
    """The family's Δ, which every motif must reach."""
    degree = sparse_degree(motifs)
    for motif in motifs:
        if motif.max_degree < degree:
            raise HypothesisError(
                f"same_degree fails: {motif.name} has maximum degree {motif.max_degree}, not"
                f" Δ = {degree}, so its tail is far costlier than the others'; take it separately"
            )
    return degree


def tail_problem(motifs: Sequence[Motif], excess: Sequence[Expr]) -> Problem:
    """Minus the cost, under the tail's constraints; the excesses may hold parameters."""
    degree = tail_degree(motifs)
    slacks = (
        planted_density(motif, degree) - 1 - s for motif, s in zip(motifs, excess, strict=True)
    )
    return Problem(-COST, SIZES, tuple(slacks))


def joint_tail(motifs: Sequence[Motif], excess: Sequence[Expr], *, digits: int = 15) -> Tail:
    bits = bits_for(digits)
    problem = tail_problem(motifs, excess)
    with working_precision(BASE_BITS):
        # T_k ≥ 1 + b, so a hub of the largest excess is feasible, and no optimiser costs more.
        largest = max(ONE, *(constant_ball(s).upper() for s in excess))
        radius = power_of_two(math.ceil(log2(largest)) + 2)
    strata = list(_active_sets(motifs, problem))
    maximum = maximize(problem, radius, bits, strata=strata, equal=equal_at_peaks)
    phi, optimizers = maximum_value(maximum, digits, -1), optimizers_of(maximum, digits)
    return Tail(phi, optimizers, Status.of(maximum), tuple(motifs), tuple(excess))


def _active_sets(motifs: Sequence[Motif], problem: Problem) -> Iterator[Stratum]:
    """Where an optimiser can lie: at the origin, or on a level curve.

    Along the level curve of one factor of T, or of several that ignore a, the cost has no local
    minimum, so it is enough to look where that curve meets an axis or another.
    """
    degree = tail_degree(motifs)
    shapes: dict[Expr, frozenset[Factor]] = {}
    for motif, slack in zip(motifs, problem.constraints, strict=True):
        factors = limit_density(motif, degree).factors
        shapes[slack] = frozenset(factors if any(factor.clique for factor in factors) else ())
    for face in faces(problem.objective, SIZES, problem.constraints):
        actives = list(combinations(face.pending, len(face.variables)))
        if not face.pinned:
            actives = [(g, h) for g, h in actives if shapes[g] != shapes[h] or len(shapes[g]) > 1]
            actives += [(g,) for g in face.pending if len(shapes[g]) > 1]
        for crests in actives:
            others = tuple(slack for slack in face.pending if slack not in crests)
            yield replace(face, crests=crests, constraints=others, pending=())
