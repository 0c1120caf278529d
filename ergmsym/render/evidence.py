"""What `verify` finds: checks, gathered into claims."""

from dataclasses import dataclass
from typing import ClassVar

from ergmsym.support.result import Result


@dataclass(frozen=True)
class Check:
    name: str
    predicted: float
    measured: float
    tolerance: float
    passed: bool


@dataclass(frozen=True)
class Verification(Result):
    view: ClassVar[str] = "verification"
    claims: tuple[Check, ...]

    @property
    def succeeded(self) -> bool:
        return all(claim.passed for claim in self.claims)
