"""The best block matrix, and each branch of Ψ/r against p, beside the limit ψ."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ergmsym.model.models import Model
from ergmsym.render.plots.blocks import draw_blocks
from ergmsym.render.style import PHASE_COLOURS, panels
from ergmsym.sparse.free_energy import free_energy
from ergmsym.support.errors import ErgmsymError
from ergmsym.variational.mean_field import MeanField, branches

_POINTS = 28


def draw(result: MeanField, ax: Axes | None) -> Figure:
    model = result.measure.model
    if isinstance(model, Model):
        figure, (matrix, *rest) = panels(ax, 1, 2, size=(11, 4.2))
        for axes in rest:
            _draw_branches(axes, model, result)
    else:
        figure, (matrix,) = panels(ax, size=(4.6, 4.4))
    best = result.candidates[0]
    draw_blocks(matrix, best)
    label = result.measure.scaling.mean_field_name
    matrix.set_title(f"{best.phase}, {label} = {best.value:.6g}")
    return figure


def _draw_branches(axes: Axes, model: Model, result: MeanField) -> None:
    # The branches cross at large p, so the points lie closest there.
    depths = np.geomspace(-np.log(min(1e-5, result.p / 10)), -np.log(max(0.3, result.p)), _POINTS)
    ps = np.exp(-depths)
    curves = branches(model, ps.tolist(), result.blocks)
    best = np.fmax.reduce([np.full(_POINTS, np.nan), *curves.values()])
    for phase, values in curves.items():
        # A branch far below the winner, such as an empty graph's, would flatten the rest.
        shown = np.where(values > best - 1.01 * np.maximum(abs(best), 1), values, np.nan)
        if np.isfinite(shown).any():
            axes.plot(ps, shown, ".-", color=PHASE_COLOURS[phase], markersize=4, label=phase)
    if (psi := _limit(model)) is not None:
        axes.axhline(psi, color="black", linestyle="--", linewidth=1, label=r"limit $\psi$")
    here = "this result" if result.n is None else f"this result, $n$ = {result.n:,}"
    axes.plot(result.p, result.value, "*", color="black", markersize=11, label=here)
    if max(map(abs, axes.get_ylim())) > 100 * max(abs(result.value), abs(psi or 0), 1):
        axes.set_yscale("asinh")
    axes.set(xscale="log", xlabel="$p$", ylabel=r"$\Psi/r$", title=r"Local optima at $n = \infty$")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def _limit(model: Model) -> float | None:
    """ψ, where the theorem gives one that is a float."""
    try:
        psi = free_energy(model, digits=6).psi
        return None if psi is None else float(psi)
    except (ErgmsymError, ValueError, OverflowError):
        return None
