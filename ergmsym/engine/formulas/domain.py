"""Whether h is defined wherever every x_k ≥ 1."""

from collections.abc import Sequence

from flint import arb

from ergmsym.engine.certified.precision import BASE_BITS, working_precision
from ergmsym.engine.certified.signs import Sign
from ergmsym.engine.expressions.algebra import UndefinedError
from ergmsym.engine.expressions.nodes import Expr, Sum, Symbol
from ergmsym.engine.expressions.transform import factors_of, substitute
from ergmsym.engine.formulas.formula import Formula, Restriction
from ergmsym.engine.formulas.parameter_box import Chart
from ergmsym.engine.formulas.shape import Shape
from ergmsym.support.errors import InputError

# The parts into which the proof of one sign may cut its box: at a point, and with parameters.
_CUTS_AT_A_POINT, _CUTS_IN_A_BOX = 400, 30


def most_cuts(shape: Shape) -> int:
    return _CUTS_IN_A_BOX if shape.chart.values else _CUTS_AT_A_POINT


def in_excess(expression: Expr, variables: Sequence[Symbol]) -> Expr:
    """The expression with each variable standing for x − 1, so that x ≥ 1 is the orthant."""
    return substitute(expression, {variable: variable + 1 for variable in variables})


def place(witness: Sequence[arb], variables: Sequence[Symbol]) -> str:
    """A point in excess coordinates, as text in x."""
    texts = [_figure(excess) for excess in witness]
    return ", ".join(f"{x} = {text}" for x, text in zip(variables, texts, strict=True))


def check_defined(formula: Formula, variables: Sequence[Symbol]) -> bool:
    """`is_defined`, for a formula without parameters."""
    with working_precision(BASE_BITS):
        return is_defined(formula, Shape(variables, Chart()))


def is_defined(formula: Formula, shape: Shape) -> bool:
    """True only if the formula is proved to be defined on x ≥ 1. The shape is in the excesses.

    Without parameters, raises InputError, with the place, if it is proved not to be.
    """
    try:
        return all([_meets(restriction, shape) for restriction in formula.restrictions])  # noqa: C419
    except UndefinedError as error:
        raise InputError(f"h is undefined on x ≥ 1: {error}; change it") from None


def _meets(restriction: Restriction, shape: Shape) -> bool:
    variables, budget = shape.variables, most_cuts(shape)
    base, exponent = (
        in_excess(part, variables) for part in (restriction.base, restriction.exponent)
    )
    if restriction.kind == "log":
        need, fault = "positive", "the logarithm of {}, which is not positive"
    elif not restriction.needs_sign:
        need, fault = "nonzero", "a division by {}, which is zero"
    elif shape.is_positive(base):
        return True
    elif shape.search(exponent, strictly=True, budget=budget).proved:
        need, fault = "nonnegative", "a root of {}, which is negative"
    else:
        need, fault = "positive", "a power of {}, which is not positive"
    signs = (
        []
        if need == "nonzero"
        else [shape.search(base, strictly=need == "positive", budget=budget)]
    )
    if need != "nonnegative" and not (signs and (signs[0].proved or signs[0].witness is not None)):
        # A square touches zero at a point that no search would hit, but its root changes sign.
        zeros = [_nonzero(factor, shape) for factor, _ in factors_of(_unscaled(base))]
        signs += [zero for zero in zeros if need == "nonzero" or zero.witness is not None]
        fault = fault if need == "nonzero" else fault.replace("not positive", "zero")
        preposition = "at or before"
    else:
        preposition = "at"
    for sign in signs:
        # In a box, the witness may lie on an open end, or break a condition.
        if sign.witness is not None and not shape.chart.values:
            cause = f"it holds {fault.format(restriction.base)}"
            if not restriction.base.symbols:
                raise InputError(f"the formula is undefined: {cause}; change it")
            raise InputError(
                f"h must be defined wherever every x ≥ 1, but {cause} {preposition}"
                f" {place(sign.witness, variables)}; shift the argument"
                + ", or wrap it in pos(…)"
                * (need == "nonnegative")
            )
    return all(sign.proved for sign in signs)


def _nonzero(shifted: Expr, shape: Shape) -> Sign:
    """A continuous expression vanishes if it is ≤ 0 at one point and ≥ 0 at another."""
    if 0 not in shape.signs(shifted):
        return Sign(True)
    above = shape.search(shifted, strictly=True, budget=most_cuts(shape))
    if above.witness is None:
        return above
    below = shape.search(-shifted, strictly=True, budget=most_cuts(shape))
    if below.witness is None:
        return below
    return Sign(False, tuple(map(max, above.witness, below.witness)))


def _unscaled(expression: Expr) -> Expr:
    is_multiple = (
        isinstance(expression, Sum) and not expression.offset and len(expression.terms) == 1
    )
    return expression.children[0] if is_multiple else expression


def _figure(excess: arb) -> str:
    from ergmsym.engine.certified.number import Number

    with working_precision(BASE_BITS):
        if 0 < excess < 1e-4:
            return f"1 + {Number.enclosing(excess, digits=6)}"
        return str(Number.enclosing(excess + 1, digits=6))
