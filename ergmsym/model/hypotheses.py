"""Deciding the hypotheses of the limit theorem. Both `holds` and `fails` are proved."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations

from flint import arb

from ergmsym.certified.balls import ZERO
from ergmsym.certified.boxes import Box
from ergmsym.certified.envelopes import CONSTANT, LINEAR, UNIT, Envelope, Scale, Term
from ergmsym.certified.growth import diverges, envelope, like
from ergmsym.certified.intervals import interval_function
from ergmsym.certified.precision import BASE_BITS, working_precision
from ergmsym.certified.signs import unsettled
from ergmsym.expressions.fractions import numerator
from ergmsym.expressions.nodes import Expr, Symbol
from ergmsym.expressions.transform import derivative, substitute, terms_of
from ergmsym.model.domain import check_defined, in_excess, place, positive_above_one
from ergmsym.model.models import Model
from ergmsym.model.verdicts import Finding, Hypotheses, Verdict

HOLDS, FAILS, UNDECIDED = Verdict
_STEP = Fraction(1, 2**32)


def check_hypotheses(model: Model) -> Hypotheses:
    """Raises InputError if a parameter is unset, or if h is undefined somewhere on x ≥ 1."""
    model.require_values()
    h, variables = model.expression, model.variables
    with working_precision(BASE_BITS):
        defined = check_defined(model.formula, variables)
        monotone = check_monotone(h, variables)
        return Hypotheses.of(
            continuous=_continuous(model, defined),
            monotone=monotone,
            growth=_growth(model, monotone.verdict is HOLDS),
            same_degree=_same_degree(model),
        )


def check_monotone(h: Expr, variables: Sequence[Symbol]) -> Finding:
    """Whether h is non-decreasing in each variable on x ≥ 1."""
    shifted = in_excess(h, variables)
    unknown = []
    for variable in variables:
        slope = derivative(shifted, variable)
        sign = positive_above_one(slope, variables, strictly=False, budget=8)
        if not sign.proved and sign.witness is None:
            # Over one denominator, the slope of x/(1 + x) is plainly positive.
            sign = positive_above_one(numerator(slope), variables, strictly=False, budget=8)
            if not sign.proved:
                # Where pos(y)^(1/3) is flat its slope has no value, so only a step shows a fall.
                stepped = substitute(shifted, {variable: variable + (variable + 1) * _STEP})
                sign = positive_above_one(slope, variables, strictly=False, probe=stepped - shifted)
        if sign.witness is not None:
            return Finding(FAILS, f"h decreases in {variable} at {place(sign.witness, variables)}")
        if not sign.proved:
            unknown.append(variable.name)
    if unknown:
        return Finding(UNDECIDED, f"the sign of h's slope in {', '.join(unknown)} was not decided")
    return Finding(HOLDS, "h is non-decreasing on x ≥ 1")


def _continuous(model: Model, defined: bool) -> Finding:
    """h is built from continuous functions, so it is enough that it is defined and has no pole."""
    h, variables = model.expression, model.variables
    bases = [r.base for r in model.formula.restrictions if r.needs_sign and not r.base.nonnegative]
    terms = (term * weight for term, weight in terms_of(h))
    if _bounded_near_zero(h, bases, variables) or all(
        _bounded_near_zero(term, bases, variables) for term in terms
    ):
        if defined:
            return Finding(HOLDS, "h is continuous on x ≥ 1, and bounded above as x falls to 0")
        return Finding(UNDECIDED, "h was not shown to be defined on all of x ≥ 1")
    for falling in _rays(variables):
        inputs = {x: like(-1) if x in falling else like(0, arb(2)) for x in variables}
        lowest = (envelope(base, inputs)[0] for base in bases)
        if diverges(h, inputs) and all(low and low.coefficient >= ZERO for low in lowest):
            names = " and ".join(map(str, falling))
            return Finding(FAILS, f"h → +∞ as {names} → 0, so the partition function is infinite")
    return Finding(UNDECIDED, "h was not shown to be bounded above as x falls to 0")


def _bounded_near_zero(part: Expr, bases: Sequence[Expr], variables: Sequence[Symbol]) -> bool:
    """Whether a part of h is bounded above for moderate x ≥ 0, wherever no base is negative."""
    bounds = interval_function([part, *bases], variables)

    def settled(box: Box) -> bool:
        (_, highest), *others = bounds(box)
        if highest.is_finite() or any(high < ZERO for _, high in others):
            return True
        # Intervals cannot weigh x against log(x)², but growth rates in t = 1/x can.
        sides = {x: (Term(low), Term(high)) for x, (low, high) in zip(variables, box, strict=True)}
        uppers = (
            envelope(part, {**sides, x: like(-1)}, 2)[1]
            for x, (_, high) in zip(variables, box, strict=True)
            if 4 * high <= 1
        )
        return any(
            upper and upper.coefficient.is_finite() and upper.scale <= CONSTANT for upper in uppers
        )

    parts = unsettled(((ZERO, arb(2) ** 32),) * len(variables), settled, 64)
    return not any(abandoned for _, abandoned in parts)


def _growth(model: Model, monotone: bool) -> Finding:
    """With x_k ≤ t^(e_k/Δ), h must be o(t). A monotone h is largest where all are equal."""
    h, variables = model.expression, model.variables
    reach = {
        x: Fraction(len(motif.edges), model.degree)
        for x, motif in zip(variables, model.motifs, strict=True)
    }
    limit = " + ".join(str(x ** (1 / power)) for x, power in reach.items() if power)

    def along(leading: Sequence[Symbol], *, others_free: bool) -> Envelope:
        resting = {x: (UNIT, like(power if others_free else 0)[1]) for x, power in reach.items()}
        return envelope(h, {**resting, **{x: like(reach[x]) for x in leading}})

    covers = [variables] if monotone else [[x] for x in variables]
    uppers = (along(leading, others_free=True)[1] for leading in covers)
    if all(upper and (upper.scale < LINEAR or upper.coefficient <= ZERO) for upper in uppers):
        return Finding(HOLDS, f"h {'=' if monotone else '≤'} o({limit})")
    for leading in _rays(variables):
        lower, _ = along(leading, others_free=False)
        if lower and lower.scale >= LINEAR and lower.coefficient > ZERO:
            return Finding(FAILS, f"h must be o({limit}), but {_rate(lower.scale, leading, reach)}")
    return Finding(UNDECIDED, f"h was not shown to be o({limit})")


def _rate(scale: Scale, leading: Sequence[Symbol], reach: dict[Symbol, Fraction]) -> str:
    power = scale[0] / reach[leading[0]] if len(leading) == 1 else scale[0]
    base = leading[0].name if len(leading) == 1 else "t"
    shown = power if power.denominator < 10**4 else f"{float(power):.4g}"
    rate = (
        f"it grows at least like {base}^({shown})"
        if power != 1
        else f"it grows at least like {base}"
    )
    if scale[0] > 100:
        rate = f"it grows faster than {base}^{int(power) - 1}"
    if len(leading) == 1:
        return f"{rate}, and the limiting exponent is {1 / reach[leading[0]]}"
    curve = ", ".join(f"{x} = t^({reach[x]})" for x in leading)
    return f"along {curve} {rate}, and the limiting exponent is 1"


def _same_degree(model: Model) -> Finding:
    for motif in model.motifs:
        if motif.max_degree < model.degree:
            reason = f"{motif.name} has maximum degree {motif.max_degree}, not Δ = {model.degree}"
            return Finding(FAILS, reason)
    return Finding(HOLDS, f"every motif has maximum degree {model.degree}")


def _rays(variables: Sequence[Symbol]) -> list[Sequence[Symbol]]:
    """Each variable alone, each pair, and all together."""
    return [*combinations(variables, 1), *combinations(variables, 2), variables]
