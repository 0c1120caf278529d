"""ψ and an optimiser as formulas in a model's free parameters."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any

import sympy

from ergmsym.certified.precision import bits_for
from ergmsym.expressions.algebra import ZERO
from ergmsym.limit.closed_forms.boundaries import Boundary, boundaries_of
from ergmsym.limit.closed_forms.branches import branches_of
from ergmsym.limit.closed_forms.comparison import Outcome, compare, phase_of
from ergmsym.limit.closed_forms.envelope import envelope
from ergmsym.limit.closed_forms.formulas import Formulas
from ergmsym.limit.closed_forms.inequalities import Inequality, clause, exceeds, simplified
from ergmsym.limit.closed_forms.problem import Problem
from ergmsym.limit.closed_forms.region import Region
from ergmsym.model.models import Model
from ergmsym.support.errors import LimitError, UnresolvedError
from ergmsym.support.phase import Phase
from ergmsym.support.result import PYTHON_ONLY, Result

MOST_STRATA, MOST_BRANCHES = 40, 12


@dataclass(frozen=True)
class Piece:
    """Wherever `when` holds, (`a`, `b`) is an optimiser and ψ is `psi`.

    A size without a closed form stays a symbol, and is the positive solution of `equations`; if
    they have several, it is the one with the largest `psi`.
    """

    when: Any
    phase: Phase
    psi: sympy.Expr
    a: sympy.Expr
    b: sympy.Expr
    equations: tuple[Any, ...]


@dataclass(frozen=True)
class ClosedForm(Result):
    """`pieces` cover `domain`, the positive parameters for which the hypotheses were proved.

    `boundaries` lists every change of phase, or is None if the conditions could not be solved.
    """

    view = "closed_form"

    model: Model = field(metadata=PYTHON_ONLY, compare=False)
    domain: Any
    pieces: tuple[Piece, ...]
    boundaries: tuple[Boundary, ...] | None


def closed_form(model: Model, *, digits: int = 15, outside_theorem: bool = False) -> ClosedForm:
    """Derive the pieces. Raises `HypothesisError` or `UnresolvedError` if there are none."""
    bits_for(digits)
    try:
        return ClosedForm(model, *_derived(Problem.of(model, outside_theorem), digits))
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
        Piece(
            formulas.condition(simplified([*bounds, *condition], region) or [*bounds, *condition]),
            phase_of(branch),
            formulas.of(branch.value, branch),
            *formulas.sizes(branch),
            formulas.definition(branch),
        )
        for branch, condition in outcome.conditions.items()
    )
    positive = [(Inequality(symbol, 1, ZERO, True),) for symbol in problem.parameters]
    domain = formulas.condition([*positive, *bounds])
    return domain, pieces, boundaries_of(outcome, formulas, region, digits)


def _outcome(problem: Problem, region: Region, digits: int) -> Outcome:
    leaves = (leaf for face in problem.faces for leaf in face.leaves())
    strata = list(islice(leaves, MOST_STRATA + 1))
    if len(strata) > MOST_STRATA or len(branches := branches_of(strata, region)) > MOST_BRANCHES:
        raise UnresolvedError("its mins and maxes make too many cases")
    outcome = compare(branches, region)
    if problem.driver and len(problem.factors) == 1 and not outcome.is_solved:
        (factor,) = problem.factors
        with suppress(UnresolvedError):
            return envelope(list(outcome.conditions), factor, problem.driver, region, digits)
    return outcome
