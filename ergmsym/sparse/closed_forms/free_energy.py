"""ψ and an optimiser as formulas in a model's free parameters."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

from ergmsym.engine.certified.precision import bits_for
from ergmsym.engine.expressions.algebra import ZERO
from ergmsym.model.models import Model
from ergmsym.sparse.closed_forms.boundaries import Boundary, boundaries_of
from ergmsym.sparse.closed_forms.branches import branches_of
from ergmsym.sparse.closed_forms.comparison import Outcome, compare
from ergmsym.sparse.closed_forms.confirmation import DIGITS, Optimum, confirm, disagreement
from ergmsym.sparse.closed_forms.envelope import envelope
from ergmsym.sparse.closed_forms.formulas import Formulas
from ergmsym.sparse.closed_forms.inequalities import Inequality, clause, exceeds, simplified
from ergmsym.sparse.closed_forms.pieces import Piece
from ergmsym.sparse.closed_forms.problem import Problem
from ergmsym.sparse.closed_forms.region import Region
from ergmsym.sparse.closed_forms.smooth import smooth_strata
from ergmsym.sparse.closed_forms.statement import cases_latex
from ergmsym.sparse.free_energy import free_energy
from ergmsym.support.errors import HypothesisError, InputError, LimitError, UnresolvedError
from ergmsym.support.result import PYTHON_ONLY, Result

__all__ = ["ClosedForm", "Piece", "closed_form"]

MOST_BRANCHES = 64


@dataclass(frozen=True)
class ClosedForm(Result):
    """`pieces` cover `domain`, the positive parameters for which the hypotheses were proved.

    `boundaries` lists every change of phase, or is None if the conditions could not be solved.
    With `outside_theorem`, the domain is where the supremum was proved finite.
    """

    view = "closed_form"

    model: Model = field(metadata=PYTHON_ONLY, compare=False)
    domain: Any
    pieces: tuple[Piece, ...]
    boundaries: tuple[Boundary, ...] | None
    outside_theorem: bool

    def latex(self) -> str:
        """ψ as a `cases` environment of amsmath, valid on the `domain`."""
        return cases_latex(r"\psi", r"\max", self.pieces, self.domain)


def closed_form(model: Model, *, digits: int = 15, outside_theorem: bool = False) -> ClosedForm:
    """Derive the pieces. Raises `HypothesisError` or `UnresolvedError` if there are none."""
    bits_for(digits)
    try:
        derived = _derived(Problem.of(model, outside_theorem), digits)
        return ClosedForm(model, *derived, outside_theorem)
    except (UnresolvedError, ArithmeticError, LimitError) as error:
        name = model.unset[0].name
        raise UnresolvedError(
            f"no closed form in {', '.join(symbol.name for symbol in model.unset)}: {error};"
            f" give values with --set {name}=…, or map a range with phases --vary {name}=LO:HI"
        ) from None


@lru_cache(maxsize=256)
def _derived(
    problem: Problem, digits: int
) -> tuple[Any, tuple[Piece, ...], tuple[Boundary, ...] | None]:
    region = Region(problem.bounds)
    outcome = _outcome(problem, region, digits)
    formulas = Formulas(outcome, region)
    bounds = [c for b in problem.bounds for c in clause([exceeds(b, ZERO, Region(), strict=True)])]
    bounds = simplified(bounds, Region()) or bounds
    pieces = tuple(
        Piece(*formulas.piece(b, bounds), formulas.of(b.value, b)) for b in outcome.conditions
    )
    positive = [(Inequality(symbol, 1, ZERO, True),) for symbol in problem.parameters]
    domain = formulas.condition(simplified([*positive, *bounds], Region()) or [*positive, *bounds])
    names = [symbol.name for symbol in problem.parameters]
    confirm(pieces, domain, names, partial(_searched, problem), sense=1, digits=digits)
    return domain, pieces, boundaries_of(outcome, formulas, region, digits)


def _searched(problem: Problem, values: dict[str, Fraction]) -> Optimum:
    try:
        model = problem.model.at(values)
        found = free_energy(model, digits=DIGITS, outside_theorem=problem.outside_theorem)
    except LimitError:
        raise
    except (HypothesisError, InputError) as error:
        raise disagreement(values, f"no free energy ({error})") from None
    if found.psi is None:
        raise disagreement(values, "+∞")
    return Optimum(found.psi, found.optimizers)


def _outcome(problem: Problem, region: Region, digits: int) -> Outcome:
    branches = branches_of(smooth_strata(problem.faces, region), region)
    outcome = compare(branches, region) if len(branches) <= MOST_BRANCHES else None
    if problem.driver and len(problem.factors) == 1 and not (outcome and outcome.is_solved):
        (factor,) = problem.factors
        contenders = list(outcome.conditions) if outcome else branches
        with suppress(UnresolvedError):
            return envelope(contenders, factor, problem.driver, region, digits)
    if outcome is None:
        raise UnresolvedError("its mins and maxes make too many cases")
    return outcome
