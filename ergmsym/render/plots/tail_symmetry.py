"""The region of broken symmetry in the (p, u) plane."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ergmsym.dense.lubetzky_zhao.minorant import contact_logits, critical_logit, logistic
from ergmsym.dense.lubetzky_zhao.tails import TailSymmetry
from ergmsym.render.style import PHASE_COLOURS, panels, plain_label
from ergmsym.support.result import Phase


def draw(result: TailSymmetry, ax: Axes | None) -> Figure:
    figure, (axes,) = panels(ax)
    degree = result.motif.max_degree
    logits = critical_logit(degree) - np.geomspace(1e-6, 12, 400)
    p, (low, high) = logistic(logits), map(logistic, contact_logits(logits, degree))
    right = min(1.25 * max(float(result.critical_p), result.p), 1)
    uniform, broken = PHASE_COLOURS[Phase.UNIFORM], PHASE_COLOURS[Phase.BROKEN]
    axes.fill_between([0, 1], [0, 1], 1, color=uniform, alpha=0.2, linewidth=0, label="symmetric")
    axes.fill_between(p, low, high, facecolor=broken, edgecolor="black", label="broken")
    axes.axvline(result.p, color="black", linestyle=":", linewidth=1)
    if contacts := [float(q) for q in result.contact_points]:
        axes.plot([result.p] * 2, contacts, "o", color="black", mfc="white", label="contact points")
    if result.density is not None:
        axes.plot(result.p, float(result.density), "*", color="black", ms=11, label="this tail")
    axes.set(xlim=(0, right), ylim=(0, 1), xlabel="$p$", ylabel="$u$")
    axes.set_title(f"The tail $t(F) \\geq u^{{e(F)}}$ of {plain_label(result.motif.name)}")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.13), ncols=4, columnspacing=1)
    return figure
