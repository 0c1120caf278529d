"""The part of a box of parameters on which the hypotheses can be proved.

Guesswork only proposes the conditions. What is returned has been proved afresh under them.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from itertools import islice, product

from ergmsym.engine.certified.precision import BASE_BITS, working_precision
from ergmsym.engine.certified.signs import positive_on
from ergmsym.engine.expressions.algebra import call
from ergmsym.engine.expressions.nodes import Call, Expr, Product
from ergmsym.engine.expressions.transform import postorder
from ergmsym.engine.formulas.parameter_box import Chart
from ergmsym.engine.formulas.shape import ANY, Shape
from ergmsym.model.hypotheses.checker import Checker
from ergmsym.model.models import Model
from ergmsym.support.errors import UnresolvedError

_MOST_CHOICES, _MOST_WISHES = 8, 8
_MOST_CUTS = 400


@working_precision(BASE_BITS)
def narrowed(
    model: Model, chart: Chart, doubt: Callable[[Checker], str | None] = Checker.doubt
) -> Checker:
    """A checker that is left in no `doubt`, on the chart with such further conditions as it needs.

    Raises UnresolvedError, with the doubt, if no conditions were found to lift it.
    """
    whole, reasons = Checker(model, chart), []
    unsigned = _unsigned_constants(whole.excess, whole.shape)
    for signs in islice(product((1, -1), repeat=len(unsigned)), _MOST_CHOICES):
        checker: Checker | None = whole
        for constant, sign in zip(unsigned, signs, strict=True):
            checker = checker and _assuming(model, checker, sign * constant)
        reason = None
        for _ in range(_MOST_WISHES):
            if checker is None:
                break
            if (reason := doubt(checker)) is None:
                return checker
            checker = _granting_a_wish(model, checker)
        reasons.append(reason)
    raise UnresolvedError(next(filter(None, reasons), "the hypotheses were not proved"))


def _granting_a_wish(model: Model, checker: Checker) -> Checker | None:
    """The latest wish comes from the proof that stopped, so it is tried first."""
    wishes = list(dict.fromkeys(reversed(checker.shape.wishes)))[:_MOST_WISHES]
    return next(filter(None, (_assuming(model, checker, wish) for wish in wishes)), None)


def _assuming(model: Model, checker: Checker, condition: Expr) -> Checker | None:
    """The checker for where the condition is positive too; None unless such a point is found.

    Without one, the conditions might contradict each other, and prove anything.
    """
    shape = checker.shape
    if shape.is_positive(condition):
        return checker
    positive = (*shape.chart.positive, condition)
    least = reduce(partial(call, "min"), positive)
    found = positive_on(-least, shape.inputs, shape.box, strictly=False, budget=_MOST_CUTS)
    if found.witness is None:
        return None
    return Checker(model, replace(shape.chart, positive=positive))


def _unsigned_constants(h: Expr, shape: Shape) -> list[Expr]:
    """The coefficients and exponents in h that have either sign, which turns a rise into a fall."""
    found: list[Expr] = []
    for node in filter(shape.varies, postorder([h])):
        match node:
            case Product(factors):
                found += [base for base, _ in factors]
            case Call("pow", (base, exponent)):
                found += [exponent, base - 1]
    return [
        constant
        for constant in dict.fromkeys(found)
        if constant.symbols and not shape.varies(constant) and shape.signs(constant) == ANY
    ]
