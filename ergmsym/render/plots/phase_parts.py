"""What the pictures of a scan and of a diagram share."""

from typing import Any

from matplotlib.axes import Axes

from ergmsym.boundaries.axes import Axis
from ergmsym.boundaries.results import Exclusion, Kind
from ergmsym.render.style import math_label

LINES = {Kind.FIRST_ORDER: "solid", Kind.CONTINUOUS: (0, (4, 2.5))}

# A hatch and a legend's label for each reason to leave a region blank.
_BLANKS = {
    Exclusion.OUTSIDE: ("///", "hypotheses fail"),
    Exclusion.UNBOUNDED: ("xxx", r"$\psi = \infty$"),
    Exclusion.UNDEFINED: ("...", "$h$ undefined"),
    Exclusion.UNRESOLVED: ("ooo", "unresolved"),
}


def blank_style(reason: Exclusion) -> dict[str, Any]:
    hatch, label = _BLANKS[reason]
    return {
        "hatch": hatch,
        "label": label,
        "facecolor": "white",
        "edgecolor": "0.7",
        "linewidth": 0,
    }


def quantity_label(name: str) -> str:
    return r"$\varphi$" if name == "phi" else math_label(name)


def lay_out(ax: Axes, axis: Axis, direction: str) -> None:
    """Give the "x" or the "y" direction to a parameter."""
    scale = "log" if axis.log else "linear"
    settings = {"scale": scale, "lim": axis.ends, "label": math_label(axis.name)}
    for key, value in settings.items():
        ax.set(**{direction + key: value})
