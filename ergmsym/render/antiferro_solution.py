"""The free energy of an antiferro model, its symmetry, and the block matrix that breaks it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ergmsym.model.hypotheses.checker import Verdict
from ergmsym.render.document import Block, Note
from ergmsym.render.graphon_solution import describe_solution, draw_solution
from ergmsym.render.lower_tail import MEAN_FIELD_ONLY, RANGE_OF_THEOREM
from ergmsym.render.style import panels
from ergmsym.render.subject import describe_model
from ergmsym.render.witness import draw_witness
from ergmsym.sparse.lower_tails.free_energy import AntiferroSolution, gain_of_constant
from ergmsym.variational.variance_bound import POISSON, Y

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_DOUBTS = {
    Verdict.FAILS: "h increases somewhere, so this supremum is NOT the free energy of the model.",
    Verdict.UNDECIDED: "This is the free energy only if h is continuous and never increases.",
}


def describe(result: AntiferroSolution) -> Iterator[Block]:
    yield describe_model(result.model)
    yield from describe_solution(
        result,
        limit_of=f"Λ/({result.speed})",
        constants=(["q, in G(n, qp)"], [[point.density] for point in result.optimizers]),
        witness_title="A block matrix, in units of p, that gives",
    )
    if result.monotone in _DOUBTS:
        yield Note(_DOUBTS[result.monotone])
    if result.is_free_energy is not False:
        yield Note(RANGE_OF_THEOREM if len(result.model.motifs) == 1 else MEAN_FIELD_ONLY)


def draw(result: AntiferroSolution, ax: Axes | None) -> Figure:
    """The value of each constant against ψ, and the witness if there is one."""
    import numpy as np

    from ergmsym.engine.expressions.floats import float_function

    columns = 2 if result.witness else 1
    figure, (main, *others) = panels(ax, columns=columns, size=(1 + 4.2 * columns, 4))
    q = np.linspace(1e-9, 1, 1000)
    (values,) = float_function([gain_of_constant(result.model, Y) - POISSON.value / 2], [Y])([q])
    main.plot(q, values, color="black", label="constant")
    best, high = [float(each.density.lower) for each in result.optimizers], float(result.psi.upper)
    draw_solution(result, main, "$q$", best, sharp=result.psi.sharp)
    # No constant costs more than 1/2, so what lies much lower is of no interest.
    main.set_ylim(max(np.nanmin(values), high - 0.7), high + 0.03)
    for axes in others:
        assert result.witness
        draw_witness(result.witness, axes)
    return figure
