"""ψ against the one free parameter."""

import sympy
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ergmsym.engine.certified.number import Number
from ergmsym.render.plots.pieces import draw_pieces, place_of
from ergmsym.sparse.closed_forms.derivation import ClosedForm
from ergmsym.sparse.free_energy import free_energy
from ergmsym.support.errors import InputError
from ergmsym.support.result import Phase


def draw(result: ClosedForm, ax: Axes | None) -> Figure:
    parameter, *others = result.model.parameters
    if others:
        raise InputError("a picture needs one free parameter; --set the others, or use phases")

    def optimum(value: float) -> tuple[Phase, Number] | None:
        exact = sympy.Rational(f"{value:.9g}")
        if not result.domain.subs(parameter, exact):
            return None
        model = result.model.at({parameter.name: exact})
        solution = free_energy(model, digits=6, outside_theorem=True)
        return None if solution.psi is None else (solution.optimizers[0].phase, solution.psi)

    changes = [boundary.at for boundary in result.boundaries or () if boundary.at]
    floors = [
        bound.rhs for bound in result.domain.atoms(sympy.StrictGreaterThan) if bound.rhs.is_number
    ]
    end = 2 * place_of(changes[-1]) if changes else 4 + 2 * float(max(floors, default=0))
    ceilings = [
        bound.rhs for bound in result.domain.atoms(sympy.StrictLessThan) if bound.rhs.is_number
    ]
    # ψ blows up at the edge of the growth condition.
    end = min([end, *(0.9 * float(ceiling) for ceiling in ceilings)])
    return draw_pieces(optimum, changes, end, (parameter.name, "psi"), ax)
