"""The phases in a plane: solid lines for jumps, dashed for continuous transitions."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray

from ergmsym.engine.tracer.axes import Floats
from ergmsym.engine.tracer.results import Exclusion, Kind, PhaseDiagram, as_float
from ergmsym.render.plots.phase_parts import LINES, SPINODAL, blank_style, lay_out, tint
from ergmsym.render.plots.phase_regions import boundary_pixels, nodes_of_pixels, roomiest
from ergmsym.render.style import panels, plain_label
from ergmsym.support.result import Phase

# A region is named in place if it has this much room, as a fraction of the height.
ROOM = 0.03

_JUNCTION: dict[str, Any] = {"marker": "o", "markersize": 6, "mec": "black", "mfc": "white"}
_UNCONFIRMED: dict[str, Any] = {"color": "0.45", "lw": 1.3, "ls": "-.", "label": "unconfirmed"}
_DENSITIES = LinearSegmentedColormap.from_list("density", ["#F7F7F7", "#999999"])


def draw(result: PhaseDiagram, ax: Axes | None) -> Figure:
    figure, (panel,) = panels(ax, size=(6.2, 4.4))
    owners = nodes_of_pixels(result)
    legend = [*_fill_phases(result, owners, panel), *_hatch_blanks(result, panel)]
    _name_regions(result, owners, panel)
    doubtful = [b for b in result.boundaries if result.problem.exhaustive and not b.confirmed]
    for kind in Kind:
        curves = [b.points for b in result.boundaries if b.kind == kind and b not in doubtful]
        legend += _draw_curves(curves, panel, color="black", lw=1.3, ls=LINES[kind], label=kind)
    legend += _draw_curves([boundary.points for boundary in doubtful], panel, **_UNCONFIRMED)
    legend += _draw_curves(result.spinodals, panel, **SPINODAL)
    if result.junctions:
        points = np.array([list(map(as_float, j.at.values())) for j in result.junctions])
        kinds = {junction.kind for junction in result.junctions}
        label = kinds.pop().replace(" point", "\npoint") if len(kinds) == 1 else "junction"
        legend += panel.plot(*points.T, linestyle="none", label=label, **_JUNCTION)
    for axis, direction in zip(result.problem.axes, "xy", strict=True):
        lay_out(panel, axis, direction)
    beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}
    panel.legend(handles=legend, fontsize="small", **(beside if ax is None else {"frameon": True}))
    return figure


def _draw_curves(curves: list[Floats], ax: Axes, **style: Any) -> list[Artist]:
    for points in curves:
        ax.plot(*points.T, **style)
    return [Line2D([], [], **style)] if curves else []


def _fill_phases(result: PhaseDiagram, owners: NDArray[np.intp], ax: Axes) -> list[Artist]:
    """A dense model's uniform phase is shaded by its density."""
    mesh = result.mesh
    colours = np.ones((*mesh.phase.shape, 3))
    legend: list[Artist] = []
    for phase in Phase:
        if not (inside := mesh.phase == phase).any():
            continue
        if phase == Phase.UNIFORM and "a" not in mesh.arrays:
            colours[inside] = _DENSITIES(mesh.density[inside])[:, :3]
            shades = ScalarMappable(Normalize(0, 1), _DENSITIES)
            bar = ax.inset_axes((1.04, 0, 0.035, 0.45))
            ax.figure.colorbar(shades, cax=bar, label="density, where uniform")
        else:
            colours[inside] = tint(phase)
            legend.append(Patch(facecolor=tint(phase), label=phase))
    image = colours.reshape(-1, 3)[owners.T]
    ax.imshow(image, origin="lower", extent=(0, 1, 0, 1), transform=ax.transAxes, aspect="auto")
    return legend


def _hatch_blanks(result: PhaseDiagram, ax: Axes) -> list[Artist]:
    legend: list[Artist] = []
    for reason in Exclusion:
        if (inside := result.mesh.phase == reason).any():
            style = blank_style(reason)
            legend.append(Patch(**style))
            fill: dict[str, Any] = {"colors": "white", "hatches": [style["hatch"]]}
            region = ax.contourf(*result.mesh.axes.values(), 1.0 * inside.T, [0.5, 1.5], **fill)
            region.set(edgecolor=style["edgecolor"], linewidth=0)
    return legend


def _name_regions(result: PhaseDiagram, owners: NDArray[np.intp], ax: Axes) -> None:
    mesh, clear = result.mesh, ~boundary_pixels(result)
    regions = [(str(piece), mesh.piece == k) for k, piece in enumerate(result.problem.pieces)]
    if "mixing" in mesh.arrays and (mesh.mixing == "slow").any():
        regions = [(f"{speed} mixing", mesh.mixing == speed) for speed in ("fast", "slow")]
    for name, inside in regions:
        text = plain_label(name).replace(" (", "\n(", 1)
        if spot := roomiest(inside.flat[owners] & clear, ROOM * (1 + text.count("\n"))):
            size = "small" if "\n" in text else None
            ax.text(*spot, text, ha="center", va="center", size=size, transform=ax.transAxes)
