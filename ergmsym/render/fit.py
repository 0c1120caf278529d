"""A fit: the estimates, what is wrong with the fitted model, and its goodness of fit."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from ergmsym.render.document import Block, Cell, Facts, Note, Table
from ergmsym.render.sample import with_error
from ergmsym.render.style import PHASE_COLOURS, math_label, panels, plain_label
from ergmsym.render.subject import describe_model, graph_rows
from ergmsym.sampling.chains.diagnostics import Estimate
from ergmsym.sampling.likelihood.goodness import Comparison, Goodness
from ergmsym.sampling.likelihood.result import Fit, Parameter
from ergmsym.sampling.likelihood.search import Summit
from ergmsym.support.errors import InputError
from ergmsym.support.result import Phase

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# A longer table of goodness shows only this many rows: those of the commonest values.
_ROWS = 8
_NODES = 61
_OBSERVED = PHASE_COLOURS[Phase.CLIQUE]


def describe(result: Fit) -> Iterator[Block]:
    family = result.family
    yield Facts(graph_rows(result.graph), "Graph")
    yield describe_model(family.model, *[("p", family.p)] * (family.p is not None))
    if not result.exists:
        verdict = "has no maximum" if result.identified else "does not identify the parameters"
        verdict = "has no maximum that was found" if result.exists is None else verdict
        yield Note(f"No estimate: the likelihood {verdict}. Here {result.reason}.")
        yield _likelihoods(result)
        yield from _optimality(result)
        return
    yield _estimates(result)
    yield _likelihoods(result)
    yield from _optimality(result)
    if len(result.basins) > 1:
        yield _basins(result)
    yield from map(Note, _notes(result))
    if (goodness := result.goodness) is not None:
        yield _goodness(goodness)
        if not goodness.converged:
            yield Note("The run that drew these graphs did not converge, so the table may mislead.")


def _estimates(result: Fit) -> Table:
    kind = "95% profile interval" if result.intervals == "profile" else "95% interval"
    columns = ["", "estimate", "std. error", "Monte Carlo error", kind]
    rows: list[list[Cell]] = [
        [name, each.estimate, f"{each.stderr:.3g}", f"{each.monte_carlo_error:.1g}", _range(each)]
        for name, each in result.parameters.items()
    ]
    if local := result.local_estimate:
        columns.append("ignoring other basins")
        rows = [[*row, f"{value:.4g}"] for row, value in zip(rows, local.values(), strict=True)]
    method = "from the census of all graphs" if result.exact else f"sampled, seed {result.seed}"
    return Table(columns, rows, f"Maximum likelihood ({method})")


def _range(parameter: Parameter) -> str:
    ends = ("not found" if math.isnan(end) else f"{end:.4g}" for end in parameter.interval)
    return " to ".join(ends).replace("inf", "∞")


def _likelihoods(result: Fit) -> Table:
    plain = result.erdos_renyi
    rows = [[f"G(n,p), p = {plain.p:.4g}", f"{plain.log_likelihood + 0:.3f}", f"{plain.aic:.2f}"]]
    if (value := result.log_likelihood) is not None:
        rows.insert(0, ["this model", _height(result, value), f"{result.aic:.2f}"])
    return Table(["", "log-likelihood", "AIC"], rows)


def _height(result: Fit, value: Estimate) -> str:
    return f"{value.mean:.6f}" if result.exact else with_error(value)


def _optimality(result: Fit) -> Iterator[Block]:
    """The peaks, unless the estimate is the only one, and what is known of any higher."""
    if len(result.peaks) > bool(result.exists):
        rows = [
            [
                "a maximum" if peak.attained else "not attained",
                *(f"{value:.4g}" for value in peak.parameters.values()),
                _height(result, peak.log_likelihood),
            ]
            for peak in result.peaks
        ]
        yield Table(["", *result.family.names, "log-likelihood"], rows, "The peaks that were found")
    if result.unexplored:
        where = ", ".join(f"{name} = {value:.4g}" for name, value in result.unexplored.items())
        yield Note(f"Not converged: the likelihood may be higher near {where}. Set a parameter.")
    elif result.optimality == "scanned":
        curved = ", ".join(compress(result.family.names, ~result.family.coefficients))
        yield Note(f"A scan over {curved} found no higher likelihood. That is evidence, not proof.")


def _basins(result: Fit) -> Table:
    rows = [
        [
            "the observed graph's" if basin.observed else basin.extreme or "another",
            f"{basin.weight:.3g}",
            f"{basin.variance_share:.0%}",
            f"{basin.edges:.1f}",
            ", ".join(f"{x:.4g}" for x in basin.x),
        ]
        for basin in result.basins
    ]
    return Table(["basin", "weight", "share of variance", "edges", "x"], rows, "The fitted model")


def _notes(result: Fit) -> Iterator[str]:
    if result.degenerate:
        far = max((b for b in result.basins if b.extreme), key=lambda b: b.variance_share)
        yield (
            f"Degenerate: the fitted model matches the graph only on average, by putting "
            f"{far.weight:.2g} of its weight on {far.extreme} graphs."
        )
    elif result.bimodal:
        yield "Bimodal: the fitted model matches the graph only on average over its basins."
    if result.bimodal or (result.intervals == "profile" and not result.exact):
        yield "The log-likelihood is far from a parabola, so trust the intervals, not the errors."
    if result.local_estimate:
        yield "Chains with local moves see one basin, and would return the last column."
    if not (result.converged or result.unexplored):
        yield "Not converged: the draws failed a test, or their errors are large."


def _panels(goodness: Goodness) -> dict[str, Sequence[Comparison]]:
    return {
        "degree": goodness.degrees,
        "shared partners": goodness.shared_partners,
        "distance": goodness.distances,
    }


def _goodness(goodness: Goodness) -> Table:
    named = [(str(row.of), row) for row in goodness.statistics]
    cut = False
    for name, rows in _panels(goodness).items():
        common = sorted(rows, key=lambda row: -max(row.observed, (row.low + row.high) / 2))[:_ROWS]
        named += [(f"{name} {row.of}", row) for row in rows if row in common]
        cut |= len(rows) > _ROWS
    cells = [
        [
            name,
            row.observed,
            f"{row.mean:.5g}",
            f"{row.low:.5g} to {row.high:.5g}",
            f"{row.p_value:.2f}",
        ]
        for name, row in named
    ]
    title = f"Goodness of fit, against {goodness.graphs} graphs from the fitted model"
    columns = ["", "observed", "mean", "central 95%", "p-value"]
    return Table(columns, cells, title + " (the commonest values; --json has all)" * cut)


def draw(result: Fit, ax: Axes | None) -> Figure:
    """The likelihood about the estimate, and beside it the goodness of fit."""
    if result.summit is None:
        raise InputError("there is no estimate, and so no picture")
    figure, (main, *others) = panels(ax, 2, 3, size=(11.5, 6.6))
    _draw_likelihood(result, result.summit, main)
    if others and (goodness := result.goodness) is not None:
        _draw_edges(result, result.summit, others[0])
        _draw_statistics(goodness.statistics, others[1])
        counted = "vertices", "edges", "pairs"
        for (name, rows), what, panel in zip(
            _panels(goodness).items(), counted, others[2:], strict=True
        ):
            _draw_comparison(rows, panel)
            panel.set(xlabel=name, ylabel=what)
        others[-1].legend()
    return figure


def _draw_likelihood(result: Fit, summit: Summit, ax: Axes) -> None:
    """The first two parameters, with any others at their estimates. Blank where no draws reach."""
    family, shown = result.family, list(result.parameters.items())[:2]
    grids = []
    for name, each in shown:
        ends = np.array(each.interval)
        ends = np.where(
            np.isfinite(ends), ends, each.estimate + 2 * each.stderr * np.array([-1, 1])
        )
        low, high = ends + np.ptp(ends) * np.array([-0.25, 0.25])
        low, high = (
            (max(low, ends[0] / 2), min(high, (1 + ends[1]) / 2)) if name == "p" else (low, high)
        )
        grids.append(np.linspace(low, high, _NODES))
    points = np.tile(family.values(summit.theta), (_NODES ** len(shown), 1))
    points[:, : len(shown)] = np.stack(np.meshgrid(*grids), axis=-1).reshape(len(points), -1)
    values = np.array([summit.surface.value(family.theta(each)) for each in points])
    drop = np.ma.masked_invalid(values - summit.value)
    labels = [
        math_label(name) if len(name) < 6 and name != "edges" else plain_label(name)
        for name, _ in shown
    ]
    estimate = [each.estimate for _, each in shown]
    if len(shown) == 1:
        ax.plot(grids[0], drop, "k")
        ax.axhline(-1.92, color="0.6", linestyle=":")
        ax.set(ylim=(-6, 0.4), ylabel="log-likelihood, below its maximum")
        estimate.append(0)
    else:
        levels = [-8, -6, -4, -3, -2, -1, -0.5, 0]
        filled = ax.contourf(*grids, drop.reshape(_NODES, -1), levels, cmap="Blues", extend="min")
        ax.figure.colorbar(filled, ax=ax, label="log-likelihood, below its maximum")
        ax.set_ylabel(labels[1])
    ax.plot(*estimate, "o", color=_OBSERVED, markeredgecolor="white")
    ax.set_xlabel(labels[0])


def _draw_edges(result: Fit, summit: Summit, ax: Axes) -> None:
    """The fitted law of the number of edges, on a scale that shows a light basin."""
    law, edges = summit.surface.law(summit.theta), summit.surface.graphs.edges
    floor = min(basin.weight for basin in result.basins) * 1e-3
    seen = edges[law > floor / len(law)]
    step = np.ptp(seen) // 80 + 1
    bins = np.arange(seen.min() - 0.5, seen.max() + step, step)
    ax.hist(edges, bins.tolist(), weights=law, color="0.7", log=True)
    ax.axvline(result.edges, color=_OBSERVED)
    ax.set(xlabel="edges", ylabel="probability in the fitted model", ylim=(floor, 1))


def _draw_statistics(rows: Sequence[Comparison], ax: Axes) -> None:
    """Each of the model's statistics, on the scale of its central 95%."""
    for place, row in enumerate(rows):
        width = (row.high - row.low) or abs(row.observed - row.low) or 1
        ax.plot([0, float(row.high > row.low)], [place] * 2, color="0.8", linewidth=10)
        ax.plot((row.observed - row.low) / width, place, "o", color=_OBSERVED)
    ax.set_yticks(range(len(rows)), [plain_label(str(row.of)) for row in rows])
    ax.set_xticks([0, 1], ["2.5%", "97.5%"])
    ax.set(ylim=(len(rows) - 0.4, -0.6), xlabel="the model's statistics")
    ax.margins(x=0.15)


def _draw_comparison(rows: Sequence[Comparison], ax: Axes) -> None:
    from matplotlib.ticker import MaxNLocator

    # Values that only a stray graph has would stretch the axis over nothing.
    finite = [row for row in rows if isinstance(row.of, int) and (row.observed or row.high)]
    by_value = {int(row.of): (row.observed, row.mean, row.low, row.high) for row in finite}
    places = np.arange(min(by_value, default=0), max(by_value, default=0) + 1)
    observed, mean, low, high = np.array([by_value.get(k, (0, 0, 0, 0)) for k in places.tolist()]).T
    ax.fill_between(places, low, high, color="0.85", linewidth=0, label="central 95% of draws")
    ax.plot(places, mean, color="0.4", linewidth=1, label="their mean")
    ax.plot(places, observed, ".-", color=_OBSERVED, label="observed")
    ax.xaxis.set_major_locator(MaxNLocator(7, integer=True))
