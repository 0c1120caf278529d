"""What `bounds` returns."""

import math
from dataclasses import dataclass, field
from typing import Literal

from flint import arb

from ergmsym.certified.precision import working_precision
from ergmsym.expressions.nodes import Expr
from ergmsym.model.models import Model
from ergmsym.model.verdicts import Hypotheses
from ergmsym.support.errors import UnresolvedError
from ergmsym.support.result import PYTHON_ONLY, Result
from ergmsym.variational.convex.boxes import BITS, Bracket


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
    model: Model = field(metadata=PYTHON_ONLY)
    excess: tuple[Expr, ...] | None = field(metadata=PYTHON_ONLY)

    @classmethod
    def of(
        cls,
        found: Bracket,
        model: Model,
        *,
        hypotheses: Hypotheses | None = None,
        excess: tuple[Expr, ...] | None = None,
    ) -> "Bounds":
        with working_precision(BITS):
            lower, upper = _rounded(found.lower, -1), _rounded(found.upper, 1)
        quantity: Literal["psi", "phi"] = "psi" if excess is None else "phi"
        return cls(quantity, lower, upper, *found.point, found.programs, hypotheses, model, excess)


def _rounded(number: arb, direction: int) -> float:
    """The nearest float on one side of a ball."""
    nearest = float(number)
    if not math.isfinite(nearest):
        raise UnresolvedError("no bound: the value is past the range of floats; use solve or tail")
    while not direction * (nearest - number) >= 0:
        nearest = math.nextafter(nearest, direction * math.inf)
    return nearest + 0.0
