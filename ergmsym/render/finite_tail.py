"""An upper tail at finite p: its cheapest block matrix, and Lubetzky and Zhao's criterion."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ergmsym.dense.lubetzky_zhao.minorant import contact_logits, critical_logit, logistic
from ergmsym.dense.lubetzky_zhao.tails import RegularTail, TailSymmetry
from ergmsym.dense.symmetry import Symmetry
from ergmsym.render.document import Block, Cell, Facts, Note
from ergmsym.render.meanfield import (
    block_table,
    draw_blocks,
    optimum_facts,
    other_optima,
    precise,
    size_settings,
)
from ergmsym.render.style import PHASE_COLOURS, panels, plain_label
from ergmsym.render.subject import describe_tail
from ergmsym.support.result import Phase
from ergmsym.variational.constrained import FiniteTail

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def describe(result: FiniteTail | TailSymmetry) -> Iterator[Block]:
    if isinstance(result, TailSymmetry):
        return _describe_symmetry(result)
    if isinstance(result, RegularTail):
        return _describe_regular(result)
    return _describe_blocks(result)


def draw(result: FiniteTail | TailSymmetry, ax: Axes | None) -> Figure:
    if isinstance(result, TailSymmetry):
        return _draw_symmetry(result, ax)
    if isinstance(result, RegularTail):
        return _draw_regular(result, ax)
    return _draw_cheapest(result, ax)


def _describe_blocks(result: FiniteTail) -> Iterator[Block]:
    ensemble, (best, *others) = result.ensemble, result.candidates
    yield describe_tail(result.event, *size_settings(ensemble))
    rows = [("φ", precise(result.phi)), *optimum_facts(ensemble, best)]
    yield Facts(rows, "Mean field (a numerical estimate, not certified)")
    yield block_table(best)
    if others:
        yield other_optima("cost", others)


def _describe_symmetry(result: TailSymmetry) -> Iterator[Block]:
    motif = result.motif
    shape = f"{motif.vertices} vertices, {len(motif.edges)} edges, {motif.max_degree}-regular"
    yield Facts([("x", f"{motif.name} ({shape})"), ("n", "∞"), ("p", result.p)], "Upper tail")
    yield criterion_facts(result)


def criterion_facts(result: TailSymmetry) -> Facts:
    somewhere = result.density is None and result.contact_points
    rows: list[tuple[str, Cell]] = [
        ("symmetry", (result.symmetry, " for some excesses" * bool(somewhere)))
    ]
    if result.density is not None:
        rows.append(("density u", result.density))
    if result.contact_points:
        (low, high), (least, most) = result.contact_points, result.contact_excesses
        rows.append(("contact points", (low, " and ", high)))
        rows.append(("broken for", (least, " < excess < ", most)))
    rows.append(("never broken for", ("p ≥ ", result.critical_p)))
    return Facts(rows, "Lubetzky–Zhao criterion (proved)")


def _describe_regular(result: RegularTail) -> Iterator[Block]:
    yield from _describe_blocks(result)
    yield criterion_facts(result.criterion)
    if result.symmetry is Symmetry.BROKEN and result.optimizers[0].phase is Phase.UNIFORM:
        yield Note("So some matrix is cheaper than this uniform one, but the search found none.")


def _draw_cheapest(result: FiniteTail, ax: Axes | None) -> Figure:
    figure, (axes,) = panels(ax, size=(4.6, 4.4))
    best = result.optimizers[0]
    draw_blocks(axes, best)
    axes.set_title(rf"{best.phase}, $\varphi$ = {result.phi:.6g} at $p$ = {result.p:.3g}")
    return figure


def _draw_symmetry(result: TailSymmetry, ax: Axes | None) -> Figure:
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


def _draw_regular(result: RegularTail, ax: Axes | None) -> Figure:
    figure, (main, *others) = panels(ax, columns=2, size=(10, 4.6))
    _draw_symmetry(result.criterion, main)
    for axes in others:
        _draw_cheapest(result, axes)
    return figure
