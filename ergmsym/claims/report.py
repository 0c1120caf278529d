"""The report of `verify`: claims one by one with their trends and checks, then the verdicts."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import mpmath

from ergmsym.claims.evidence import (
    Catalogue,
    Check,
    Outcome,
    Reading,
    Skipped,
    Trend,
    Value,
    Verification,
)
from ergmsym.render.document import Block, Cell, Facts, Note, Table
from ergmsym.render.style import panels, plain_label
from ergmsym.render.subject import describe_model
from ergmsym.support.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

NOT_APPLICABLE = "does not apply"
_MOST_DIGITS, _FEWEST_DIGITS = 15, 4
PASSED, FAILED = "#0072B2", "#D55E00"
# A worse miss is drawn here.
_EDGE = 1.5


def describe(result: Verification | Catalogue) -> Iterator[Block]:
    if isinstance(result, Catalogue):
        yield Facts([(claim.name, claim.statement) for claim in result.claims])
        return
    yield from describe_subject(result)
    for entry in result.entries:
        yield Note(f"── {entry.name}: {verdict(entry)} ".ljust(72, "─"))
        yield from describe_entry(entry)
    yield Table(("", "verdict"), [(e.name, verdict(e)) for e in result.entries], "Verdicts")
    yield Note(summary(result))


def describe_subject(result: Verification) -> Iterator[Block]:
    if result.model is not None:
        sizes = [(name, size) for name, size in (("n", result.n), ("p", result.p)) if size]
        yield describe_model(result.model, *sizes)


def describe_entry(entry: Outcome | Skipped) -> Iterator[Block]:
    if isinstance(entry, Skipped):
        yield Note(entry.reason)
    else:
        yield Note(entry.statement)
        rows: list[tuple[str, Cell]] = [("source", entry.source)] * bool(entry.source)
        rows += [
            ("route", entry.route),
            *((f.name, f.expression) for f in entry.formulas),
        ]
        yield Facts(rows)
    for trend in entry.trends:
        yield from _describe_trend(trend)
    if isinstance(entry, Outcome):
        yield from _describe_checks(entry.checks)
        yield from map(Note, entry.notes)
        if entry.error:
            yield Note(f"No answer could be established: {entry.error}")


def verdict(entry: Outcome | Skipped | Check) -> str:
    if isinstance(entry, Skipped):
        return NOT_APPLICABLE
    return "passed" if entry.passed else "FAILED"


def summary(result: Verification) -> str:
    passed = sum(claim.passed for claim in result.claims)
    counts = [f"{passed} passed", f"{len(result.claims) - passed} failed"]
    if result.skipped:
        counts.append(f"{len(result.skipped)} not applicable")
    return f"{', '.join(counts)}; seed {result.seed}."


def _describe_trend(trend: Trend) -> Iterator[Block]:
    with_limits = any(series.limit for series in trend.series)
    rows = [
        [series.name, series.readings[-1].basis, *map(_reading, series.readings)]
        + [_reading(series.limit) if series.limit else "–"] * with_limits
        for series in trend.series
    ]
    columns = ["", trend.variable + " =", *(f"{size:.4g}" for size in trend.sizes)]
    yield Table(columns + ["limit"] * with_limits, rows, trend.title)
    if trend.caveat:
        yield Note(trend.caveat)


def _describe_checks(checks: tuple[Check, ...]) -> Iterator[Block]:
    reasons = list(dict.fromkeys(check.reason for check in checks if check.tolerance))
    rows = [
        (
            check.quantity,
            f"{check.relation.strip('=')} {_figure(check.predicted, check.tolerance)}".strip()
            + f" ({check.predicted_by})",
            f"{_figure(check.measured, check.tolerance)} ({check.measured_by})",
            f"{_digits(check.tolerance, 2)} [{reasons.index(check.reason) + 1}]"
            if check.tolerance
            else "none",
            verdict(check),
        )
        for check in checks
    ]
    if rows:
        yield Table(("", "predicted", "measured", "tolerance", ""), rows, "Checks")
    if reasons:
        yield Facts([(f"[{k}]", reason) for k, reason in enumerate(reasons, 1)], "Tolerances")


def _reading(reading: Reading) -> str:
    if not reading.stderr:
        return _digits(reading.value, 9)
    return f"{_figure(reading.value, 10 * reading.stderr)} ± {reading.stderr:.2g}"


def _figure(value: Value, tolerance: Value) -> str:
    """A value with one more digit than its tolerance resolves."""
    if isinstance(value, str):
        return value
    if not (value and tolerance and mpmath.isfinite(value / tolerance)):
        return _digits(value, 6)
    resolved = int(mpmath.log10(abs(value / tolerance))) + 3
    return _digits(value, min(max(resolved, _FEWEST_DIGITS), _MOST_DIGITS))


def _digits(value: Value, count: int) -> str:
    return f"{value:.{count}g}" if isinstance(value, float) else str(mpmath.nstr(value, count))


def draw(result: Verification | Catalogue, ax: Axes | None) -> Figure:
    """How much of its tolerance each check uses; or, for a single claim, its trend."""
    if isinstance(result, Catalogue):
        raise InputError("a Catalogue result has no picture")
    first, *others = result.entries
    if first.trends and not others:
        figure, (main,) = panels(ax)
        draw_trend(first.trends[0], main)
        return figure
    figure, (main,) = panels(ax, size=(6, 1.1 + 0.24 * len(result.claims)))
    for row, claim in enumerate(result.claims):
        shares = [_share(check) for check in claim.checks] or [_EDGE]
        for failed, colour, marker in ((False, PASSED, "o"), (True, FAILED, "X")):
            shown = [share for share in shares if (share > 1) == failed]
            main.plot(shown, [row] * len(shown), marker, color=colour, alpha=0.7, markersize=5)
    main.axvspan(1, _EDGE + 0.05, color=FAILED, alpha=0.08, linewidth=0)
    main.set_yticks(range(len(result.claims)), [claim.name for claim in result.claims])
    main.set_xticks([0, 0.5, 1, _EDGE], ["0", "0.5", "1", f"≥ {_EDGE}"])
    main.set(xlim=(-0.05, _EDGE + 0.05), ylim=(len(result.claims) - 0.4, -0.6))
    main.set_xlabel("each check's miss over its tolerance; past 1 it fails")
    main.grid(axis="y", color="0.92")
    return figure


def _share(check: Check) -> float:
    if check.miss < _EDGE * check.tolerance:
        return float(check.miss / check.tolerance)
    return 0.0 if check.passed else _EDGE


def draw_trend(trend: Trend, ax: Axes) -> None:
    """How far each quantity is from its limit; where none is predicted, the quantity itself."""
    import numpy as np
    from matplotlib.ticker import NullLocator

    limited = [series for series in trend.series if series.limit is not None]
    drawn = []
    for series, marker in zip(limited or trend.series, "osD^v<>" * len(trend.series), strict=False):
        values = np.array([float(reading.value) for reading in series.readings])
        if series.limit is not None:
            values = abs(values - float(series.limit.value))
            # A logarithmic axis has no place for an error of exactly 0.
            values[values == 0] = np.nan
        errors = [r.stderr for r in series.readings] if series.readings[-1].stderr else None
        label = plain_label(series.name)
        ax.errorbar(trend.sizes, values, errors, marker=marker, markersize=4, label=label)
        drawn += values[np.isfinite(values)].tolist()
    ax.set_xscale("log")
    if drawn and min(drawn) > 0 and (limited or max(drawn) > 10 * min(drawn)):
        ax.set_yscale("log")
    ax.set_xticks(trend.sizes, [f"{size:.4g}" for size in trend.sizes], rotation=_tilt(trend))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.xaxis.set_inverted(trend.sizes[0] > trend.sizes[-1])
    ax.set(xlabel=trend.variable, ylabel="distance from the limit" if limited else "")
    ax.set_title(plain_label(trend.title), fontsize=11)
    ax.legend(fontsize=9)


def _tilt(trend: Trend) -> int:
    """Labels stand on end if two sizes are too near for them to lie flat."""
    import numpy as np

    steps = abs(np.diff(np.log(trend.sizes)))
    return 90 if steps.min() < steps.sum() / 8 else 0
