"""A graph's cuts, and what is known of its residual."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ergmsym.graphs.observed.decomposition import Decomposition
from ergmsym.render.document import Block, Cell, Facts, Note, Table
from ergmsym.render.style import PIXELS, panels, pooling
from ergmsym.render.subject import describe_graph, label_list

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_VERDICTS = {
    "proved": "The residual's B* norm is at most εp.",
    "not refuted": "No pair of sets was found above εp, but the upper bound does not show that "
    "there is none. A larger ε may be proved.",
    "not reached": "A pair of sets shows that the residual's B* norm is above εp. "
    "Raise --epsilon or --max-cuts.",
}


def describe(result: Decomposition) -> Iterator[Block]:
    yield describe_graph(result)
    if result.cuts:
        cuts = [(cut.weight, _side(cut.rows), _side(cut.columns)) for cut in result.cuts]
        yield Table(["weight", "rows", "columns"], cuts, "Cuts of A − p")
    residual = result.residual
    witness = f" (a pair of {len(residual.rows)} × {len(residual.columns)} vertices)"
    rows: list[tuple[str, Cell]] = [
        ("cuts", len(result.cuts)),
        ("sum of B norms", (result.budget, " = K·n²·p^(Δ−2)/ε², with K = ", result.K)),
        ("residual at least", (residual.lower, witness)),
        ("residual at most", residual.upper),
        ("εp", (result.target, " (ε = ", result.epsilon, ")")),
        ("status", result.status),
    ]
    yield Facts(rows, "Decomposition")
    yield Note(_VERDICTS[result.status])
    size = result.vertices * result.p ** (result.degree + 1)
    if result.status != "proved" and size < math.log(result.vertices):
        yield Note(("The theorem needs n·p^(Δ+1) well above log n, and here it is ", size, "."))


def _side(labels: Sequence[object]) -> str:
    return f"{len(labels)}: {label_list(labels, 3)}"


def draw(result: Decomposition, ax: Axes | None) -> Figure:
    """A, its structured part and its residual; on the caller's `ax`, the structured part alone."""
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
