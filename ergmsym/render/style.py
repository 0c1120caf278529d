"""The look that every picture shares."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ergmsym.support.result import Phase
from ergmsym.support.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which stays distinct under colour blindness.
PHASE_COLOURS: dict[str, str] = {
    Phase.UNIFORM: "#999999",
    Phase.HUB: "#0072B2",
    Phase.CLIQUE: "#D55E00",
    Phase.MIXED: "#009E73",
    Phase.BLOCKS: "#CC79A7",
    Phase.BROKEN: "#E69F00",
}

RC: dict[Any, Any] = {
    "font.family": "STIXGeneral",
    "font.size": 11,
    "mathtext.fontset": "stix",
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
}


def panels(
    ax: Axes | None, rows: int = 1, columns: int = 1, *, size: tuple[float, float] = (5.5, 4.2)
) -> tuple[Figure, list[Axes]]:
    """A new figure with a grid of panels, or just the caller's `ax` for the main panel."""
    import matplotlib.pyplot as plt

    if ax is not None:
        figure = ax.get_figure(root=True)
        assert figure is not None
        return figure, [ax]
    figure, grid = plt.subplots(rows, columns, figsize=size, layout="constrained", squeeze=False)
    return figure, list(grid.flat)


def math_label(name: str) -> str:
    """A parameter's name as a mathematical label: `beta1` becomes β₁."""
    import sympy

    return f"${sympy.latex(sympy.Symbol(name))}$"


def plain_label(text: str) -> str:
    """Users' text, kept from being read as mathematics."""
    return printable(text).replace("$", r"\$")
