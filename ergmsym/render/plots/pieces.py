"""An optimum along one parameter, in the colours of its phases."""

from collections.abc import Callable, Sequence
from itertools import groupby

import mpmath
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ergmsym.engine.certified.number import Number
from ergmsym.render.style import PHASE_COLOURS, math_label, panels
from ergmsym.support.errors import InputError
from ergmsym.support.result import Phase

POINTS = 80
# Past this, the logarithm is drawn: an optimum can exceed the range of floats.
STEEP = 10**6
_FARTHEST = 1e300


def place_of(change: Number) -> float:
    if not 1 / _FARTHEST < change.lower < _FARTHEST:
        raise InputError(f"the phase changes at {change}, which no axis reaches; leave out --plot")
    return float(change)


def draw_pieces(
    optimum: Callable[[float], tuple[Phase, Number] | None],
    changes: Sequence[Number],
    end: float,
    names: tuple[str, str],
    ax: Axes | None,
) -> Figure:
    """Draw `optimum` from 0 to `end`, wherever it is not None, and mark the `changes` of phase."""
    figure, (ax,) = panels(ax)
    marks = [place_of(change) for change in changes]
    beside = [mark * (1 + side) for mark in marks for side in (-1e-6, 1e-6)]
    places = sorted([*np.linspace(0, end, POINTS + 1)[1:].tolist(), *beside, end / 1000])
    found = [(place, *result) for place in places if (result := optimum(place))]
    steep = any(value.lower > STEEP for *_, value in found)
    scaled = (lambda value: mpmath.log10(1 + max(value, 0))) if steep else float
    for phase, run in groupby(found, key=lambda point: point[1]):
        points = np.array([(place, scaled(value.lower)) for place, _, value in run], dtype=float)
        label = None if phase in ax.get_legend_handles_labels()[1] else phase
        ax.plot(*points.T, color=PHASE_COLOURS[phase], linewidth=2, label=label)
    for mark in marks:
        ax.axvline(mark, color="black", linewidth=0.6)
    height = rf"$\log_{{10}}(1 + \{names[1]})$" if steep else math_label(names[1])
    ax.set(xlabel=math_label(names[0]), ylabel=height, xlim=(0, end))
    ax.legend()
    return figure
