"""Whether h is defined wherever every x_k ≥ 1."""

from collections.abc import Sequence

from flint import arb

from ergmsym.certified.balls import NAN, ZERO
from ergmsym.certified.precision import BASE_BITS, working_precision
from ergmsym.certified.signs import Sign, positive_on
from ergmsym.expressions.algebra import UndefinedError
from ergmsym.expressions.nodes import Call, Constant, Expr, Product, Sum, Symbol
from ergmsym.expressions.transform import factors_of, substitute
from ergmsym.model.formula import Formula, Restriction
from ergmsym.support.errors import InputError


def in_excess(expression: Expr, variables: Sequence[Symbol]) -> Expr:
    """The expression with each variable standing for x − 1, so that x ≥ 1 is the orthant."""
    return substitute(expression, {variable: variable + 1 for variable in variables})


def positive_above_one(
    shifted: Expr,
    variables: Sequence[Symbol],
    *,
    strictly: bool,
    budget: int = 400,
    probe: Expr | None = None,
) -> Sign:
    """The sign over x ≥ 1 of an expression from `in_excess`."""
    if _plainly_positive(shifted):
        return Sign(True)
    orthant = ((ZERO, NAN),) * len(variables)
    with working_precision(BASE_BITS):
        return positive_on(
            shifted, variables, orthant, strictly=strictly, budget=budget, probe=probe
        )


def place(witness: Sequence[arb], variables: Sequence[Symbol]) -> str:
    """A point in excess coordinates, as text in x."""
    texts = [_figure(excess) for excess in witness]
    return ", ".join(f"{x} = {text}" for x, text in zip(variables, texts, strict=True))


def check_defined(formula: Formula, variables: Sequence[Symbol]) -> bool:
    """True if the formula is proved to be defined on x ≥ 1, False if that is undecided.

    Raises InputError, with the place, if it is proved not to be.
    """
    try:
        return all([_meets(restriction, variables) for restriction in formula.restrictions])  # noqa: C419
    except UndefinedError as error:
        raise InputError(f"h is undefined on x ≥ 1: {error}; change it") from None


def _meets(restriction: Restriction, variables: Sequence[Symbol]) -> bool:
    base, exponent = (
        in_excess(part, variables) for part in (restriction.base, restriction.exponent)
    )
    if restriction.kind == "log":
        need, fault = "positive", "the logarithm of {}, which is not positive"
    elif not restriction.needs_sign:
        need, fault = "nonzero", "a division by {}, which is zero"
    elif positive_above_one(exponent, variables, strictly=True).proved:
        need, fault = "nonnegative", "a root of {}, which is negative"
    else:
        need, fault = "positive", "a power of {}, which is not positive"
    signs = (
        []
        if need == "nonzero"
        else [positive_above_one(base, variables, strictly=need == "positive")]
    )
    if need != "nonnegative" and not (signs and (signs[0].proved or signs[0].witness is not None)):
        # A square touches zero at a point that no search would hit, but its root changes sign.
        zeros = [_nonzero(factor, variables) for factor, _ in factors_of(_unscaled(base))]
        signs += [zero for zero in zeros if need == "nonzero" or zero.witness is not None]
        fault = fault if need == "nonzero" else fault.replace("not positive", "zero")
        preposition = "at or before"
    else:
        preposition = "at"
    for sign in signs:
        if sign.witness is not None:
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


def _nonzero(shifted: Expr, variables: Sequence[Symbol]) -> Sign:
    """A continuous expression vanishes if it is ≤ 0 at one point and ≥ 0 at another."""
    above = positive_above_one(shifted, variables, strictly=True)
    if above.witness is None:
        return above
    below = positive_above_one(-shifted, variables, strictly=True)
    if below.witness is None:
        return below
    return Sign(False, tuple(map(max, above.witness, below.witness)))


def _unscaled(expression: Expr) -> Expr:
    is_multiple = (
        isinstance(expression, Sum) and not expression.offset and len(expression.terms) == 1
    )
    return expression.children[0] if is_multiple else expression


def _plainly_positive(expression: Expr) -> bool:
    """By its form alone, which also sees that x1/x2 is positive though it has no lower bound."""
    match expression:
        case Constant(value):
            return value > 0
        case Sum(offset, _):
            some = offset > 0 or any(map(_plainly_positive, expression.children))
            return expression.nonnegative and some
        case Product() | Call("min" | "tanh"):
            return all(map(_plainly_positive, expression.children))
        case Call("max" | "pow" as name, children):
            return any(map(_plainly_positive, children if name == "max" else children[:1]))
        case Call("log", (Sum(offset, _),)):
            return expression.nonnegative and offset > 1
    return isinstance(expression, Call) and expression.name in ("exp", "pi")


def _figure(excess: arb) -> str:
    from ergmsym.certified.number import Number

    with working_precision(BASE_BITS):
        if 0 < excess < 1e-4:
            return f"1 + {Number.enclosing(excess, digits=6)}"
        return str(Number.enclosing(excess + 1, digits=6))
