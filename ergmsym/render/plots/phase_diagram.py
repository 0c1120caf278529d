"""The phases in a plane: solid lines for jumps, dashed for continuous transitions."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray
from scipy import ndimage

from ergmsym.boundaries.results import Exclusion, Kind, PhaseDiagram, as_float
from ergmsym.render.plots.phase_parts import LINES, blank_style, lay_out
from ergmsym.render.style import PHASE_COLOURS, panels, plain_label
from ergmsym.support.phase import Phase

# How much of a phase's colour fills its region, so that lines and names show on it.
TINT = 0.45
# A region is named in place if it has this much room, as a fraction of each side.
ROOM = 0.05

_JUNCTION: dict[str, Any] = {"marker": "o", "markersize": 6, "mec": "black", "mfc": "white"}


def draw(result: PhaseDiagram, ax: Axes | None) -> Figure:
    figure, (panel,) = panels(ax, size=(6.2, 4.4))
    for axis, direction in zip(result.problem.axes, "xy", strict=True):
        lay_out(panel, axis, direction)
    legend = [*_fill_phases(result, panel), *_hatch_blanks(result, panel)]
    _name_regions(result, panel)
    for kind in Kind:
        line: dict[str, Any] = {"color": "black", "linewidth": 1.3, "linestyle": LINES[kind]}
        curves = [boundary.points for boundary in result.boundaries if boundary.kind == kind]
        for points in curves:
            panel.plot(*points.T, **line)
        legend += [Line2D([], [], label=kind, **line)] if curves else []
    if result.junctions:
        points = np.array([list(map(as_float, j.at.values())) for j in result.junctions])
        legend += panel.plot(*points.T, linestyle="none", label="junction", **_JUNCTION)
    beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}
    panel.legend(handles=legend, fontsize="small", **(beside if ax is None else {"frameon": True}))
    return figure


def _fill_phases(result: PhaseDiagram, ax: Axes) -> list[Artist]:
    grid = result.grid
    image, legend = np.ones((*grid.phase.shape, 3)), []
    for phase in Phase:
        if (inside := grid.phase == phase).any():
            colour = 1 - TINT * (1 - np.array(to_rgb(PHASE_COLOURS[phase])))
            image[inside] = colour
            legend.append(Patch(facecolor=tuple(colour), label=phase))
    ax.pcolormesh(*grid.axes.values(), image.swapaxes(0, 1), shading="gouraud", rasterized=True)
    return [*legend]


def _hatch_blanks(result: PhaseDiagram, ax: Axes) -> list[Artist]:
    legend: list[Artist] = []
    for reason in Exclusion:
        if (inside := result.grid.phase == reason).any():
            style = blank_style(reason)
            legend.append(Patch(**style))
            fill: dict[str, Any] = {
                "levels": [0.5, 1.5],
                "colors": "w",
                "hatches": [style["hatch"]],
            }
            region = ax.contourf(*result.grid.axes.values(), 1.0 * inside.T, **fill)
            region.set(edgecolor=style["edgecolor"], linewidth=0)
    return legend


def _name_regions(result: PhaseDiagram, ax: Axes) -> None:
    grid = result.grid
    for index, piece in enumerate(result.problem.pieces):
        if spot := _roomiest(grid.piece == index):
            x, y = (line[k] for line, k in zip(grid.axes.values(), spot, strict=True))
            name = plain_label(str(piece)).replace(" (", "\n(", 1)
            ax.text(
                x, y, name, ha="center", va="center", fontsize="small" if piece.detail else None
            )


def _roomiest(inside: NDArray[np.bool_]) -> tuple[int, ...] | None:
    """The node farthest from the region's edge, unless no name would fit there."""
    steps = [1 / count for count in inside.shape]
    room = np.asarray(ndimage.distance_transform_edt(np.pad(inside, 1), steps))[1:-1, 1:-1]
    if room.max() < ROOM:
        return None
    widest = np.argwhere(room > 0.98 * room.max())
    return tuple(widest[len(widest) // 2])
