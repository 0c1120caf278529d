"""What is known of each hypothesis of the limit theorem."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ergmsym.support.errors import HypothesisError
from ergmsym.support.result import PYTHON_ONLY
from ergmsym.support.words import Word


class Verdict(Word):
    HOLDS = "holds"
    FAILS = "fails"
    UNDECIDED = "undecided"


class Finding(NamedTuple):
    verdict: Verdict
    reason: str


@dataclass(frozen=True)
class Hypotheses:
    """A verdict on each hypothesis, and under the same name in `reasons`, why."""

    continuous: Verdict
    monotone: Verdict
    growth: Verdict
    same_degree: Verdict
    reasons: dict[str, str] = field(metadata=PYTHON_ONLY)

    @classmethod
    def of(cls, **findings: Finding) -> "Hypotheses":
        verdicts = {name: finding.verdict for name, finding in findings.items()}
        return cls(**verdicts, reasons={name: found.reason for name, found in findings.items()})

    def __getitem__(self, name: str) -> Verdict:
        verdict: Verdict = getattr(self, name)
        return verdict

    def named(self, verdict: Verdict) -> list[str]:
        return [name for name in self.reasons if self[name] is verdict]

    @property
    def hold(self) -> bool:
        return len(self.named(Verdict.HOLDS)) == len(self.reasons)

    def refuse_failure(self) -> None:
        if failed := self.named(Verdict.FAILS):
            raise failure({name: self.reasons[name] for name in failed})


def failure(reasons: dict[str, str]) -> HypothesisError:
    """The error for the hypotheses that fail, given why each does."""
    causes = "; ".join(f"{name} fails: {reason}" for name, reason in reasons.items())
    return HypothesisError(
        f"{causes}. The supremum is then not the free energy; --outside-theorem computes it anyway"
    )
