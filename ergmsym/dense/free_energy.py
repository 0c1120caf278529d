"""The free energy of a dense model: a sharp number where symmetry is shown, else a bracket.

Theorem (Chatterjee and Diaconis, arXiv:1102.2650). For continuous h, n⁻² log Z tends to

    ψ = max over graphons W of h(t(F_1, W), …, t(F_m, W)) + ∫ (S(W) − αW)/2,

where S is the binary entropy. The model is *symmetric* if a constant attains ψ. That is shown by
a theorem on the form of h, or else by an upper bound on ψ that a constant meets. It is refuted by
a block matrix that beats every constant.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from flint import arb

from ergmsym.dense.constants import BestConstants, Density, best_constants, search_halves
from ergmsym.dense.mixing import FixedPoint, Mixing, fixed_points, regime
from ergmsym.dense.symmetry import ferromagnetic, symmetry_theorem
from ergmsym.engine.certified.balls import ONE, bits_for, constant_ball, working_precision
from ergmsym.engine.certified.intervals import Interval
from ergmsym.engine.certified.number import Number
from ergmsym.model.models import DenseModel
from ergmsym.support.errors import UnresolvedError
from ergmsym.support.result import PYTHON_ONLY, Symmetry
from ergmsym.variational.solution import GraphonSolution
from ergmsym.variational.witness import Witness

_BRACKET_TOLERANCE = 1e-13


@dataclass(frozen=True)
class DenseSolution(GraphonSolution[Density]):
    """`psi` is the limit of n⁻² log Z.

    `mixing` is None, and there are no `fixed_points`, unless h is linear with no negative
    coefficient.
    """

    view = "dense_solution"

    mixing: Mixing | None
    fixed_points: tuple[FixedPoint, ...]
    model: DenseModel = field(metadata=PYTHON_ONLY, repr=False)


class _Verdict(NamedTuple):
    symmetry: Symmetry
    reason: str
    psi: Interval
    witness: Witness | None = None


def dense_free_energy(model: DenseModel, *, digits: int = 15) -> DenseSolution:
    """ψ to `digits` digits if the model is shown to be symmetric, and otherwise a bracket."""
    model.require_values()
    if model.formula.restrictions:
        _check_domain(model)
    classical = ferromagnetic(model)
    halves = search_halves(model, digits, prune=not classical)
    constants = best_constants(halves, digits)
    if theorem := symmetry_theorem(model):
        verdict = _Verdict(Symmetry.SYMMETRIC, theorem, constants.value)
    else:
        verdict = _by_bounds(model, constants, digits)
    points = fixed_points(halves, digits) if classical else ()
    certified = constants.isolated and verdict.symmetry is Symmetry.SYMMETRIC
    return DenseSolution(
        psi=Number.enclosing(*verdict.psi, digits=digits),
        symmetry=verdict.symmetry,
        reason=verdict.reason,
        optimizers=constants.maximizers,
        status="certified" if certified else "enclosed",
        best_constant=Number.enclosing(*constants.value, digits=digits),
        witness=verdict.witness,
        mixing=regime(points) if classical else None,
        fixed_points=points,
        model=model,
    )


def _check_domain(model: DenseModel) -> None:
    """Refuse an h that has no value on some graph."""
    import numpy as np

    from ergmsym.model.measure import check_finite_domain

    check_finite_domain(model, np.zeros(len(model.motifs)))


def _by_bounds(model: DenseModel, constants: BestConstants, digits: int) -> _Verdict:
    """Bound ψ from above by Finner's inequality and the variance, and from below by blocks.

    Only this route loads numpy.
    """
    from ergmsym.dense.lubetzky_zhao.finner import FinnerBound, bits_for_finner
    from ergmsym.dense.lubetzky_zhao.witness import block_free_energy, find_witness
    from ergmsym.model.measure import Measure
    from ergmsym.variational.variance_bound import BERNOULLI, VarianceBound

    low, high = constants.value
    with working_precision(
        bits_for(digits) + bits_for_finner(model.motifs, Measure.of(model).logit)
    ):
        finner = FinnerBound(model, -model.alpha)
        # At a large alpha, the gap is below the last digit of `low`. W = p is known more sharply.
        at_p = block_free_energy(model, [ONE], [[-constant_ball(model.alpha)]]).lower()
        low = at_p if at_p > low else low
        upper = finner.supremum(arb(_BRACKET_TOLERANCE), constants=low)
        if upper < low:
            # Wherever the bound is not itself the value of a constant, it is below one.
            reason = "closed gap: Finner's upper bound is attained by a constant"
            return _Verdict(Symmetry.SYMMETRIC, reason, constants.value)
        # The variance bound adds to Finner's only where h may fall.
        if not all(finner.rising):
            upper = min(upper, VarianceBound(model, BERNOULLI, -model.alpha / 2).past(low))
            if upper < low:
                reason = "closed gap: the variance bound is attained by a constant"
                return _Verdict(Symmetry.SYMMETRIC, reason, constants.value)
        if not upper.is_finite():
            raise UnresolvedError("h was not shown to be bounded above on [0, 1]; simplify h")
        upper = max(upper, high)
        if witness := find_witness(model, constants, finner.contacts, digits):
            reason = "a block matrix beats every constant"
            return _Verdict(Symmetry.BROKEN, reason, (witness.value.ball, upper), witness)
    reason = "no theorem applies, the gap stays open, and no block matrix found beats the constants"
    return _Verdict(Symmetry.UNDECIDED, reason, (low, upper))
