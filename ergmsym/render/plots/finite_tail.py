"""The cheapest block matrix that has the tail's excess."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ergmsym.render.plots.blocks import draw_blocks
from ergmsym.render.style import panels
from ergmsym.variational.constrained import FiniteTail


def draw(result: FiniteTail, ax: Axes | None) -> Figure:
    figure, (axes,) = panels(ax, size=(4.6, 4.4))
    best = result.optimizers[0]
    draw_blocks(axes, best)
    axes.set_title(rf"{best.phase}, $\varphi$ = {result.phi:.6g} at $p$ = {result.p:.3g}")
    return figure
