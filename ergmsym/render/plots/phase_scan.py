"""The optimum and the optimiser along one parameter, with the losing branches dashed."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ergmsym.engine.tracer.results import PhaseScan, as_float
from ergmsym.render.plots.phase_parts import (
    LINES,
    SPINODAL,
    blank_style,
    lay_out,
    quantity_label,
    tint,
)
from ergmsym.render.style import PHASE_COLOURS, panels
from ergmsym.support.result import Phase

# A quantity that grows this far past its median is drawn on a logarithmic scale, up to a ceiling.
STEEP = 1e3
HIGHEST = 1e8


def draw(result: PhaseScan, ax: Axes | None) -> Figure:
    problem = result.problem
    names = (problem.optimum, *problem.coordinates)
    figure, axes = panels(ax, len(names), size=(5.5, 0.9 + 1.75 * len(names)))
    for panel, name in zip(axes, names, strict=False):
        _draw_quantity(result, name, panel)
        if ax is None:
            panel.label_outer()
    handles, labels = axes[0].get_legend_handles_labels()
    legend = dict(zip(labels, handles, strict=True))
    legend["local optimum"] = Line2D([], [], color="0.4", linewidth=1, linestyle="dashed")
    entries = list(legend.values()), list(legend)
    if ax is None:
        figure.legend(
            *entries, loc="outside upper center", ncols=5, fontsize="small", columnspacing=1
        )
    else:
        ax.legend(*entries, fontsize="small")
    return figure


def _draw_quantity(result: PhaseScan, name: str, ax: Axes) -> None:
    (axis,) = result.problem.axes
    for track in result.tracks:
        colour = PHASE_COLOURS[track.phase]
        if not track.wins:
            ax.plot(track.at, track.arrays[name], color=colour, linewidth=1, linestyle="dashed")
        elif track.phase == Phase.BROKEN:
            ax.axvspan(*track.at[[0, -1]], color=tint(track.phase), lw=0, label=track.phase)
        else:
            ax.plot(track.at, track.arrays[name], color=colour, linewidth=2, label=track.phase)
    for end in np.ravel(result.spinodals):
        ax.axvline(end, **SPINODAL)
    for transition in result.transitions:
        position = as_float(transition.at[axis.name])
        ax.axvline(position, color="black", linewidth=0.6, linestyle=LINES[transition.kind])
    for part in result.excluded:
        ax.axvspan(part.low, part.high, **blank_style(part.reason))
    values = np.concatenate([[], *(track.arrays[name] for track in result.tracks)])
    sizes = values[np.isfinite(values) & (values > 0)]
    if len(sizes) and sizes.max() > STEEP * max(1, np.median(sizes)):
        ax.set_yscale("symlog", linthresh=1)
        ax.set_ylim(min(np.nanmin(values), 0) - 0.2, min(2 * sizes.max(), HIGHEST))
    lay_out(ax, axis, "x")
    ax.set_ylabel(quantity_label(name, result.problem))
