"""The `solve` verb."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ergmsym.model.models import DenseModel, Model
from ergmsym.support.errors import InputError

if TYPE_CHECKING:
    from ergmsym.dense.free_energy import DenseSolution
    from ergmsym.sparse.closed_forms.derivation import ClosedForm
    from ergmsym.sparse.free_energy import Solution


def solve(
    model: Model | DenseModel,
    *,
    digits: int = 15,
    outside_theorem: bool = False,
    local_maxima: bool = False,
) -> Solution | ClosedForm | DenseSolution:
    """The free energy ψ = sup h(T(a, b)) − a/2 − b, and every (a, b) that attains it.

    With every parameter set, the answer is proved to `digits` digits, and `local_maxima` adds
    the losing maxima and their gaps. With parameters left free, it is a formula, piece by piece.
    A DenseModel gives the limit of n⁻² log Z, with its `symmetry` and `mixing`: a sharp number if
    a constant density is shown to be optimal, and a bracket if not.

    Raises HypothesisError if a hypothesis of the theorem fails, unless `outside_theorem` asks for
    the supremum anyway; InputError if h is undefined somewhere on x ≥ 1; and UnresolvedError if
    the optimisers cannot be bounded or no formula can be derived.

    >>> import ergmsym as es
    >>> model = es.Model(["K3"], "beta*pos(x-1)^(1/3)")
    >>> solution = es.solve(model.at(beta=1))
    >>> solution.psi.exact, solution.optimizers[0].phase
    (2/3, 'hub')

    A usual model takes a few milliseconds. See Cook and Dembo, arXiv:2208.06397.
    """
    if isinstance(model, DenseModel):
        from ergmsym.dense.free_energy import dense_free_energy

        if local_maxima:
            raise InputError("local maxima are listed for sparse models only; leave the option out")
        return dense_free_energy(model, digits=digits)
    if not isinstance(model, Model):
        raise InputError('solve takes a model, as in Model(["K3"], "2*pos(x-1)^(1/3)")')
    if model.unset:
        from ergmsym.sparse.closed_forms.derivation import closed_form

        if local_maxima:
            model.require_values()
        return closed_form(model, digits=digits, outside_theorem=outside_theorem)
    from ergmsym.sparse.free_energy import free_energy

    return free_energy(
        model, digits=digits, outside_theorem=outside_theorem, local_maxima=local_maxima
    )
