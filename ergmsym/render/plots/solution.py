"""The landscape of the objective over (a, b), with its maxima marked."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ergmsym.render.plots.quadrant import Quadrant
from ergmsym.render.style import panels
from ergmsym.sparse.free_energy import Solution
from ergmsym.sparse.planted_problem import PlantedProblem


def draw(result: Solution, ax: Axes | None) -> Figure:
    figure, (ax,) = panels(ax)
    losers = result.local_maxima or []
    quadrant = Quadrant(ax, [*result.optimizers, *losers], margin=1.6)
    heights = quadrant.values(PlantedProblem.of_model(result.model).objective, in_units=True)
    # Levels crowd towards the top, where the competing maxima differ.
    floor, top = np.nanquantile(heights, [0.05, 1])
    levels = top - (top - floor or 1) * np.linspace(1, 0, 17) ** 2
    shaded = ax.contourf(quadrant.a, quadrant.b, heights, levels, cmap="bone", extend="min")
    ax.contour(shaded, levels=levels[:-1], colors="0.3", linewidths=0.3, linestyles="solid")
    name = quadrant.label("(h(T) - a/2 - b)") if quadrant.power else "h(T) - a/2 - b"
    figure.colorbar(shaded, ax=ax, label=f"${name}$", format="%.4g")
    for optimizer in result.optimizers:
        quadrant.mark(optimizer, "optimiser")
    for loser in losers:
        quadrant.mark(loser, "local maximum", filled=False)
    if result.optimizers:
        ax.legend(loc="upper right", frameon=True)
    if result.is_free_energy is False:
        ax.set_title(
            "unbounded" if result.psi is None else "outside the theorem: not the free energy"
        )
    return figure
