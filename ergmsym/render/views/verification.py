"""Claims one by one, with their trends and checks, and then the verdicts together."""

from collections.abc import Iterator

import mpmath

from ergmsym.claims.evidence import Check, Outcome, Reading, Skipped, Trend, Value, Verification
from ergmsym.render.document import Block, Cell, Facts, Note, Table
from ergmsym.render.views.model import describe_model

NOT_APPLICABLE = "does not apply"
_MOST_DIGITS, _FEWEST_DIGITS = 15, 4


def describe(result: Verification) -> Iterator[Block]:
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
