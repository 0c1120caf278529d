"""What `bounds` returns."""

import math
from dataclasses import dataclass, field
from typing import Literal

from flint import arb

from ergmsym.engine.certified.precision import working_precision
from ergmsym.model.constraint import Event
from ergmsym.model.hypotheses.verdicts import Hypotheses
from ergmsym.model.models import Model
from ergmsym.sparse.bounds.boxes import BITS, Bracket
from ergmsym.support.errors import UnresolvedError
from ergmsym.support.result import PYTHON_ONLY, Result


@dataclass(frozen=True)
class Bounds(Result):
    """ψ or φ, the `quantity`, lies in [`lower`, `upper`].

    The sizes `a` and `b` attain the lower bound of ψ, or the upper bound of φ. `programs` counts
    the convex programs that were solved.
    """

    view = "bounds"

    quantity: Literal["psi", "phi"]
    lower: float
    upper: float
    a: float
    b: float
    programs: int
    hypotheses: Hypotheses | None
    subject: Model | Event = field(metadata=PYTHON_ONLY)

    @classmethod
    def of(
        cls, found: Bracket, subject: Model | Event, hypotheses: Hypotheses | None = None
    ) -> "Bounds":
        with working_precision(BITS):
            lower, upper = _rounded(found.lower, -1), _rounded(found.upper, 1)
        quantity: Literal["psi", "phi"] = "phi" if isinstance(subject, Event) else "psi"
        return cls(quantity, lower, upper, *found.point, found.programs, hypotheses, subject)


def _rounded(number: arb, direction: int) -> float:
    """The nearest float on one side of a ball."""
    nearest = float(number)
    if not math.isfinite(nearest):
        raise UnresolvedError("no bound: the value is past the range of floats; use solve or tail")
    while not direction * (nearest - number) >= 0:
        nearest = math.nextafter(nearest, direction * math.inf)
    return nearest + 0.0
