"""A block model as a picture of its matrix."""

import numpy as np
from matplotlib.axes import Axes

from ergmsym.variational.blocks import BlockOptimum

# The least share of the side that a block is given, so that it can be seen and labelled.
_LEGIBLE = 0.2


def draw_blocks(axes: Axes, optimum: BlockOptimum) -> None:
    shares = np.array(optimum.sizes) / sum(optimum.sizes)
    widths = np.maximum(shares, _LEGIBLE)
    edges = np.append(0, np.cumsum(widths))
    middles = (edges[:-1] + edges[1:]) / 2
    axes.pcolormesh(edges, edges, optimum.densities, cmap="Blues", vmin=0, vmax=1, edgecolor="grey")
    size = min(11, 36 / len(shares))
    for (row, column), density in np.ndenumerate(optimum.densities):
        colour = "white" if density > 0.6 else "black"
        place = middles[column], middles[row]
        axes.text(*place, f"{density:.3g}", ha="center", va="center", color=colour, size=size)
    sizes = [f"{s:,}" if isinstance(s, int) and s < 1e7 else f"{s:.3g}" for s in optimum.sizes]
    axes.set_xticks(middles, optimum.roles, size=size)
    axes.set_yticks(middles, sizes, size=size)
    axes.tick_params(length=0)
    axes.set(aspect="equal", ylim=(edges[-1], 0))
    axes.set_ylabel("vertices" if isinstance(optimum.sizes[0], int) else "fraction of the vertices")
    if (shares < _LEGIBLE).any():
        axes.set_xlabel("small blocks are drawn enlarged", style="italic")
