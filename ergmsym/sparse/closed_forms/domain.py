"""The positive parameters on which a closed form is claimed: all hypotheses are proved there."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from ergmsym.engine.expressions.nodes import Expr, Symbol
from ergmsym.engine.formulas.parameter_box import POSITIVE, ParameterBox
from ergmsym.engine.formulas.shape import Shape
from ergmsym.model.hypotheses.checker import NOT_DEFINED, Checker, check_hypotheses, same_degree
from ergmsym.model.hypotheses.narrowing import narrowed
from ergmsym.model.hypotheses.verdicts import Verdict, failure
from ergmsym.model.models import Model
from ergmsym.sparse.closed_forms.region import Region
from ergmsym.sparse.limit_density import LimitDensity, limit_density
from ergmsym.support.errors import InputError, UnresolvedError


def proved_domain(model: Model, outside_theorem: bool) -> tuple[Checker, tuple[Expr, ...]]:
    """The checker that proved the hypotheses, and the expressions that are positive where it did.

    Outside the theorem, what is proved is that h is defined and that the supremum is finite.
    Raises UnresolvedError if there is no proof, or HypothesisError if every point tried fails.
    """
    box = ParameterBox(dict.fromkeys(model.unset, POSITIVE))

    def may_be_infinite(checker: Checker) -> str | None:
        if not checker.is_defined:
            return NOT_DEFINED
        densities = (limit_density(motif, model.degree) for motif in model.motifs)
        reach = dict(zip(model.variables, map(_degree, densities), strict=True))
        return None if checker.is_sublinear(reach) else "h was not shown to fall behind the cost"

    degrees = same_degree(model)
    if degrees.verdict is Verdict.FAILS and not outside_theorem:
        raise failure({"same_degree": degrees.reason})
    try:
        checker = narrowed(
            model, box.chart(), may_be_infinite if outside_theorem else Checker.doubt
        )
        return checker, _bounds(checker.shape)
    except UnresolvedError as doubt:
        if outside_theorem:
            raise
        hypotheses = check_hypotheses(model, box)
        if not (failed := hypotheses.named(Verdict.FAILS)):
            raise
        if _fails_wherever_tried(model, box):
            hypotheses.refuse_failure()
        raise UnresolvedError(f"{doubt}, and {hypotheses.reasons[failed[0]]}") from None


def _degree(density: LimitDensity) -> Fraction:
    """T_F is O(t^degree) for a and b up to t."""
    degrees = (max(2 * len(f.hub) - 2, f.clique or 0) for f in density.factors)
    return Fraction(sum(degrees), 2)


def _bounds(shape: Shape) -> tuple[Expr, ...]:
    """The chart's conditions, without their positive denominators."""
    region, bounds = Region(), []
    everywhere = Shape((), replace(shape.chart, positive=tuple(shape.chart.coordinates)))
    for condition in shape.chart.positive:
        if not isinstance(condition, Symbol):
            above, below = region.algebra.quotient(condition)
            bounds.append(above if everywhere.is_positive(below) else condition)
    return tuple(bounds)


def _fails_wherever_tried(model: Model, box: ParameterBox) -> bool:
    """Points at which h is undefined do not count, since no supremum is offered there."""
    tried = False
    for point in box.probes():
        with suppress(InputError):
            if not check_hypotheses(model.at(point)).named(Verdict.FAILS):
                return False
            tried = True
    return tried
