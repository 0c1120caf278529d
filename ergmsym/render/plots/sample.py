"""The traces, and one draw's adjacency matrix in an order that shows its blocks."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from ergmsym.render.style import math_label, panels, plain_label
from ergmsym.sampling.result import Sample

_MOST_CHAINS, _MOST_MOTIFS, _PIXELS = 4, 3, 500


def draw(result: Sample, ax: Axes | None) -> Figure:
    """On the caller's axes, only the matrix is drawn."""
    model = result.measure.model
    traces = [
        (f"{math_label(variable.name)} ({plain_label(motif.name)})", result.trace.x[..., k])
        for k, (variable, motif) in enumerate(zip(model.variables, model.motifs, strict=True))
    ][:_MOST_MOTIFS]
    traces.append(("edges", result.trace.edges.astype(float)))
    figure, axes = panels(ax, len(traces), 2, size=(9.5, 4.4))
    if ax is None:
        for panel, (label, values) in zip(axes[::2], traces, strict=True):
            panel.plot(values[:_MOST_CHAINS].T, linewidth=0.7)
            panel.set(ylabel=label, xlabel="draw")
            panel.label_outer()
        axes[0].set_title(f"{min(result.chains, _MOST_CHAINS)} of {result.chains} chains")
        for unused in axes[1::2]:
            unused.remove()
        ax = figure.add_subplot(axes[0].get_gridspec()[:, 1])  # type: ignore[index]
    _draw_matrix(result, ax)
    return figure


def _draw_matrix(result: Sample, ax: Axes) -> None:
    graphs = result.graphs
    basins = result.trace.basin[tuple(graphs.positions.T)]
    index = int(np.flatnonzero(basins == basins.min())[-1])
    graph = graphs[index]
    n, side = graph.vertices, min(graph.vertices, _PIXELS)
    blocks = graphs.blocks(index)
    order = np.lexsort((graph.degrees, blocks))[::-1]
    pixel = np.argsort(order) * side // n
    u, v = pixel[graph.pairs.T]
    image = np.bincount(u * side + v, minlength=side**2).reshape(side, side)
    widths = np.bincount(pixel)
    # A hub of a few vertices would be a hairline, so its row and column are widened.
    extra = side // 60 if (blocks == blocks.max()).mean() < 0.01 else 0
    ax.imshow(
        np.pad((image + image.T) / np.outer(widths, widths), (extra, 0), mode="edge"),
        cmap="Greys",
        norm=PowerNorm(0.7, 0, 1),
        extent=(-extra * n / side, n, n, -extra * n / side),
        interpolation="nearest" if n <= _PIXELS // 2 else "antialiased",
    )
    # A margin keeps a thin hub clear of the frame.
    ax.set(xlim=(-0.03 * n, 1.03 * n), ylim=(1.03 * n, -0.03 * n))
    phase = result.basins[basins.min()].phase
    ax.set(title=f"One draw: {phase}", xlabel="vertices, by block and degree")
    if extra:
        ax.set_ylabel(f"first block ({(blocks == blocks.max()).sum()} of {n}) widened")
