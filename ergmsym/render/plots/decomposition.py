"""A, its structured part and its residual, side by side."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ergmsym.graphs.observed.decomposition import Decomposition
from ergmsym.render.plots.pixels import PIXELS, pooling
from ergmsym.render.style import panels


def draw(result: Decomposition, ax: Axes | None) -> Figure:
    """On the caller's `ax`, the structured part alone."""
    figure, axes = panels(ax, 1, 3, size=(11, 3.8))
    n, remainder = result.vertices, result.remainder
    # The rows of the first cut come first, then those of the second, and so on.
    order = np.lexsort([np.arange(n), *(~rows for rows, _ in reversed(remainder.cuts))])
    pool = pooling(np.array_split(order, min(n, PIXELS)))
    whole = np.asarray((pool @ remainder.adjacency @ pool.T).toarray())
    residual = np.asarray(pool @ (remainder @ pool.T.toarray()))
    cuts = "1 cut" if len(result.cuts) == 1 else f"{len(result.cuts)} cuts"
    parts = [
        ("adjacency matrix $A$", whole),
        (f"structured part: $p$ and {cuts}", whole - residual),
        (rf"residual: $\|\cdot\|_{{B^*}}\leq\varepsilon p$ {result.status}", residual),
    ]
    for panel, (title, means) in zip(axes, parts if ax is None else parts[1:2], strict=True):
        image = panel.imshow(
            means, cmap="RdGy", vmin=-1, vmax=1, extent=(0, n, n, 0), interpolation="nearest"
        )
        panel.set_title(title)
    figure.colorbar(image, ax=axes, label="mean entry", shrink=0.85)
    return figure
