"""Where a tail lies in the (p, u) plane, beside its cheapest block matrix."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ergmsym.dense.lubetzky_zhao.tails import RegularTail
from ergmsym.render.plots import finite_tail, tail_symmetry
from ergmsym.render.style import panels


def draw(result: RegularTail, ax: Axes | None) -> Figure:
    figure, (main, *others) = panels(ax, columns=2, size=(10, 4.6))
    tail_symmetry.draw(result.criterion, main)
    for axes in others:
        finite_tail.draw(result, axes)
    return figure
