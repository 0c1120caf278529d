"""The free energy of a dense model, its symmetry and its mixing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ergmsym.dense.constants import LOGIT, Density, field, objective
from ergmsym.dense.free_energy import DenseSolution
from ergmsym.render.document import Block, Table
from ergmsym.render.graphon_solution import describe_solution, draw_solution
from ergmsym.render.style import PHASE_COLOURS, panels
from ergmsym.render.subject import describe_model
from ergmsym.support.result import Phase, Symmetry

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MIXING = {
    "fast": "fast: Glauber dynamics mixes in about n² log n steps",
    "slow": "slow: Glauber dynamics takes exponential time",
    "critical": "critical: a slope is 1, or cannot be told from 1",
    None: "unknown: the theorem needs a linear h with no negative coefficient",
}


def describe(result: DenseSolution) -> Iterator[Block]:
    yield describe_model(result.model)
    yield from describe_solution(
        result,
        limit_of="log Z / n²",
        constants=(["density u", "1 − u"], [[u.density, u.complement] for u in result.optimizers]),
        witness_title="A block matrix that gives",
        facts=[("mixing", _MIXING[result.mixing])],
    )
    if result.fixed_points:
        points = [[point.density, point.complement, point.slope] for point in result.fixed_points]
        yield Table(["density u", "1 − u", "slope"], points, "Fixed points of the dynamics")


def draw(result: DenseSolution, ax: Axes | None) -> Figure:
    """The free energy of each constant density against ψ, and the map that decides mixing."""
    import numpy as np

    from ergmsym.engine.expressions.floats import float_function
    from ergmsym.support.arrays import logistic

    logits = np.sinh(np.linspace(-3.5, 3.5, 1201))
    columns = 2 if result.fixed_points else 1
    figure, (main, *others) = panels(ax, columns=columns, size=(1 + 4.2 * columns, 4))
    values, odds = float_function([objective(result.model), field(result.model)], [LOGIT])([logits])
    u = logistic(logits)
    main.plot(u, values, color="black", label="constant density")
    symmetric, high = result.symmetry is Symmetry.SYMMETRIC, float(result.psi.upper)
    draw_solution(result, main, "$u$", _places(result.optimizers), sharp=symmetric)
    # A logarithm in h would otherwise flatten everything but its pole.
    depth = 2 * (high - np.nanpercentile(np.interp(np.linspace(0, 1, 101), u, values), 25))
    if np.nanmin(values) < high - depth:
        main.set_ylim(high - depth, high + depth / 15)
    for axes in others:
        axes.plot([0, 1], [0, 1], color=PHASE_COLOURS[Phase.UNIFORM], linewidth=1)
        axes.plot(u, logistic(np.broadcast_to(odds, u.shape)), color="black")
        for point, place in zip(result.fixed_points, _places(result.fixed_points), strict=True):
            face = "black" if point.slope.upper < 1 else "white"
            axes.plot(place, place, "ko", markerfacecolor=face, clip_on=False)
        axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="$u$", ylabel="chance of an edge, $f(u)$")
        axes.set_title(f"Mixing: {result.mixing}")
    return figure


def _places(points: Sequence[Density]) -> list[float]:
    return [float(point.density.lower + point.density.upper) / 2 for point in points]
