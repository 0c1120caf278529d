"""A claim: a prediction, a measurement that knows nothing of it, and their comparison."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeAlias, TypeVar

from ergmsym.claims.evidence import Check, Formula, Outcome, Statement, Trend
from ergmsym.support.result import Result

Prediction = TypeVar("Prediction")
Measurement = TypeVar("Measurement")

# Text is a note, and a verb's result is drawn in the report.
Finding: TypeAlias = Check | Trend | Formula | Result | str
Findings: TypeAlias = Iterable[Finding]


@dataclass(frozen=True)
class Claim(Generic[Prediction, Measurement]):
    """`measure` takes the seed. `route` tells a reader what it does."""

    statement: str
    source: str
    route: str
    predict: Callable[[], Prediction]
    measure: Callable[[int], Measurement]
    compare: Callable[[Prediction, Measurement], Findings]

    def stated(self, name: str) -> Statement:
        return Statement(name, self.statement, self.route, self.source)


def judge(statement: Statement, findings: Findings, error: str | None = None) -> Outcome:
    found = list(findings)
    checks = tuple(each for each in found if isinstance(each, Check))
    lead = min(checks, key=lambda check: check.passed, default=None)
    return Outcome(
        **vars(statement),
        predicted=lead and lead.predicted,
        measured=lead and lead.measured,
        tolerance=lead and lead.tolerance,
        passed=lead is not None and lead.passed,
        checks=checks,
        trends=tuple(each for each in found if isinstance(each, Trend)),
        formulas=tuple(each for each in found if isinstance(each, Formula)),
        notes=tuple(each for each in found if isinstance(each, str)),
        error=error,
        pictures=tuple(each for each in found if isinstance(each, Result)),
    )
