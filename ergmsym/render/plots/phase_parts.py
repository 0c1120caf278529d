"""What the pictures of a scan and of a diagram share."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from ergmsym.engine.tracer.axes import Axis
from ergmsym.engine.tracer.family import BranchFamily
from ergmsym.engine.tracer.results import Exclusion, Kind
from ergmsym.render.style import PHASE_COLOURS, math_label

LINES = {Kind.FIRST_ORDER: "solid", Kind.CONTINUOUS: (0, (4, 2.5))}
SPINODAL: dict[str, Any] = {"color": "black", "lw": 1, "ls": "dotted", "label": "spinodal"}
# How much of a phase's colour fills its region, so that lines and names show on it.
TINT = 0.45

# A hatch and a legend's label for each reason to leave a region blank.
_BLANKS = {
    Exclusion.OUTSIDE: ("///", "hypotheses fail"),
    Exclusion.UNBOUNDED: ("xxx", r"$\psi = \infty$"),
    Exclusion.UNDEFINED: ("...", "$h$ undefined"),
    Exclusion.UNDECIDED: ("\\\\\\", "undecided"),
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


def tint(phase: str) -> tuple[float, float, float]:
    red, green, blue = (1 - TINT * (1 - part) for part in to_rgb(PHASE_COLOURS[phase]))
    return red, green, blue


def quantity_label(name: str, problem: BranchFamily) -> str:
    if name == "psi" and "a" in problem.coordinates and not problem.exhaustive:
        return r"$\Psi/r$"
    return {"phi": r"$\varphi$", "density": "density"}.get(name) or math_label(name)


def lay_out(ax: Axes, axis: Axis, direction: str) -> None:
    """Give the "x" or the "y" direction to a parameter."""
    scale = "log" if axis.log else "linear"
    settings = {"scale": scale, "lim": axis.ends, "label": math_label(axis.name)}
    for key, value in settings.items():
        ax.set(**{direction + key: value})
