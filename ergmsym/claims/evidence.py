"""A claim, and the evidence that trying it gives: checks and trends, gathered claim by claim.

A claim is a prediction, a measurement that knows nothing of it, and their comparison.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, TypeAlias, TypeVar

from ergmsym.support.result import PYTHON_ONLY, Result, Word

if TYPE_CHECKING:
    from ergmsym.model.models import BaseModel

# A float; an mpmath number if it is past the range of floats; or a word, such as a phase.
Value: TypeAlias = Any
Comparison: TypeAlias = Literal["=", "≤", "≥"]


class Basis(Word):
    """Where a figure comes from. One of the `theorem` is what the published result states."""

    THEOREM = "theorem"
    PROVED = "proved"
    ESTIMATED = "estimated"
    SAMPLED = "sampled"


@dataclass(frozen=True)
class Reading:
    """A figure and its basis. Only a sampled one has a standard error."""

    value: Value
    basis: Basis
    stderr: float = 0.0


@dataclass(frozen=True)
class Check:
    """Whether `measured` stands in the `relation` to `predicted`, within `tolerance`."""

    quantity: str
    predicted: Value
    predicted_by: Basis
    measured: Value
    measured_by: Basis
    relation: Comparison
    tolerance: Value
    reason: str
    passed: bool = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "passed", bool(self.miss <= self.tolerance < math.inf))

    @property
    def miss(self) -> Value:
        """How far the measurement is on the wrong side. Unequal words are infinitely far."""
        if isinstance(self.predicted, str) or isinstance(self.measured, str):
            return 0.0 if self.predicted == self.measured else math.inf
        excess = self.measured - self.predicted
        miss = {"=": abs(excess), "≤": excess, "≥": -excess}[self.relation]
        return 0.0 if miss < 0 else miss


@dataclass(frozen=True)
class Series:
    """One quantity at each size of a trend, and the limit that is predicted for it, if any."""

    name: str
    readings: tuple[Reading, ...]
    limit: Reading | None = None


@dataclass(frozen=True)
class Trend:
    """Quantities as `variable` runs through `sizes`. The `caveat` says where the theorem stops."""

    title: str
    variable: str
    sizes: tuple[float, ...]
    series: tuple[Series, ...]
    caveat: str = ""


@dataclass(frozen=True)
class NamedFormula:
    """A sympy expression that a claim rests on, or a tuple of them with signs between."""

    name: str
    expression: Any

    def __json__(self) -> dict[str, str]:
        parts = self.expression if isinstance(self.expression, tuple) else [self.expression]
        return {"name": self.name, "expression": "".join(map(str, parts))}


@dataclass(frozen=True)
class Statement:
    """A claim before it is tried. `route` says how it is measured."""

    name: str
    statement: str
    route: str
    source: str


@dataclass(frozen=True)
class Outcome(Statement):
    """A claim and its verdict. It has `passed` if it has checks and all of them passed.

    `predicted`, `measured` and `tolerance` repeat those of the first check that failed, or of the
    first check if none did. They are None if an `error` kept the claim from being measured.
    """

    predicted: Value
    measured: Value
    tolerance: Value
    passed: bool
    checks: tuple[Check, ...]
    trends: tuple[Trend, ...]
    formulas: tuple[NamedFormula, ...]
    notes: tuple[str, ...]
    error: str | None
    pictures: tuple[Result, ...] = field(metadata=PYTHON_ONLY, repr=False, compare=False)


@dataclass(frozen=True)
class Skipped:
    """A rung that does not apply to the model, and whatever it could still show."""

    name: str
    reason: str
    trends: tuple[Trend, ...] = ()


@dataclass(frozen=True)
class Verification(Result):
    """The `claims` that were tried: those of the theory, or the rungs of a `model`'s ladder."""

    view: ClassVar[str] = "ergmsym.claims.report"

    entries: tuple[Outcome | Skipped, ...] = field(metadata=PYTHON_ONLY, repr=False)
    seed: int
    versions: dict[str, str]
    model: BaseModel | None = field(default=None, metadata=PYTHON_ONLY, compare=False)
    n: int | None = None
    p: float | None = None

    @property
    def claims(self) -> tuple[Outcome, ...]:
        return tuple(entry for entry in self.entries if isinstance(entry, Outcome))

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        return tuple(entry for entry in self.entries if isinstance(entry, Skipped))

    @property
    def passed(self) -> bool:
        return bool(self.claims) and all(claim.passed for claim in self.claims)

    @property
    def succeeded(self) -> bool:
        return self.passed

    def __json__(self) -> dict[str, Any]:
        keys = "claims", "skipped", "passed", "model", "n", "p", "seed", "versions"
        return {key: getattr(self, key) for key in keys}


@dataclass(frozen=True)
class Catalogue(Result):
    """The claims that `verify` knows."""

    view: ClassVar[str] = "ergmsym.claims.report"

    claims: tuple[Statement, ...]


Prediction = TypeVar("Prediction")
Measurement = TypeVar("Measurement")

# What a comparison yields. Text is a note, and a verb's result is drawn in the report.
Evidence: TypeAlias = Iterable[Check | Trend | NamedFormula | Result | str]


@dataclass(frozen=True)
class Claim(Generic[Prediction, Measurement]):
    """A theorem's `statement` and `source`, and the three steps by which it is tried.

    `measure` takes the seed and never sees the prediction; `route` tells a reader what it does.
    """

    statement: str
    source: str
    route: str
    predict: Callable[[], Prediction]
    measure: Callable[[int], Measurement]
    compare: Callable[[Prediction, Measurement], Evidence]

    def stated(self, name: str) -> Statement:
        return Statement(name, self.statement, self.route, self.source)


def judge(statement: Statement, evidence: Evidence, error: str | None = None) -> Outcome:
    """Sort the evidence by kind, and give the verdict. With no check at all, the claim fails."""
    found = list(evidence)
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
        formulas=tuple(each for each in found if isinstance(each, NamedFormula)),
        notes=tuple(each for each in found if isinstance(each, str)),
        error=error,
        pictures=tuple(each for each in found if isinstance(each, Result)),
    )
