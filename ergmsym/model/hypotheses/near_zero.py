"""Whether h stays bounded above as densities fall to 0, which keeps the partition function finite.

The claim is that h, wherever it is defined, is bounded above on [0, M]^m for every M.
"""

from collections.abc import Sequence

from ergmsym.engine.certified import balls
from ergmsym.engine.certified.boxes import Box, power_of_two
from ergmsym.engine.certified.growth import CONSTANT, Envelope, Term, diverges, envelope, like
from ergmsym.engine.certified.intervals import interval_function
from ergmsym.engine.certified.ranges import unproved_parts
from ergmsym.engine.expressions.algebra import ONE, ZERO, Expr, Symbol
from ergmsym.engine.expressions.transform import factors_of, terms_of
from ergmsym.engine.formulas.formula import Formula
from ergmsym.engine.formulas.parameter_box import Chart
from ergmsym.engine.formulas.shape import Shape
from ergmsym.model.hypotheses.orders import Orders, Rate

_MOST_CUTS = 64
# The powers of 2 at which the other densities rest while some fall.
_RESTING = (1, -1, 0, -8, 8, 64, 1024, 2**14, 2**32)


def is_bounded_above(h: Formula, shape: Shape) -> bool:
    """True only if the claim is proved, given that h is continuous on x ≥ 1."""

    def bounded(part: Expr) -> bool:
        if shape.is_continuous(part) or _is_bounded_below_one(part, (), shape, cuts=0):
            return True
        if len(terms := terms_of(part)) > 1:
            by_parts = all(bounded(term * weight) for term, weight in terms)
        elif len(factors := _factors_by_variables(terms[0][0], shape)) > 1:
            by_parts = _has_bounded_order(part, shape) or all(
                bounded(factor) and bounded(-factor) for factor in factors
            )
        else:
            by_parts = _has_bounded_order(part, shape)
        return by_parts or _is_bounded_below_one(part, _signed_bases(h), shape, _MOST_CUTS)

    return bounded(h.expression)


def diverges_as_falling(h: Formula, falling: Sequence[Symbol], variables: Sequence[Symbol]) -> bool:
    """True only if h is defined and tends to +∞ as these densities fall to 0, with others fixed."""
    for level in _RESTING if len(falling) < len(variables) else _RESTING[:1]:
        inputs = {x: like(-1) if x in falling else like(0, power_of_two(level)) for x in variables}
        if diverges(h.expression, inputs) and all(
            _keeps_sign(restriction.base, restriction.needs_sign, inputs)
            for restriction in h.restrictions
        ):
            return True
    return False


def _keeps_sign(base: Expr, needs_sign: bool, inputs: dict[Symbol, Envelope]) -> bool:
    """Whether the base of a logarithm or a power is allowed all the way along a ray."""
    low, high = envelope(base, inputs)
    if needs_sign:
        return low is not None and low.coefficient >= balls.ZERO
    if (low and low.coefficient > balls.ZERO) or (high and high.coefficient < balls.ZERO):
        return True
    open_orthant = Chart({x: x for x in inputs}, positive=tuple(inputs))
    return 0 not in Shape((), open_orthant).signs(base)


def _factors_by_variables(term: Expr, shape: Shape) -> list[Expr]:
    groups: dict[frozenset[Symbol], Expr] = {}
    for base, exponent in factors_of(term):
        used = base.symbols.intersection(shape.variables)
        groups[used] = groups.get(used, ONE) * base**exponent
    return list(groups.values())


def _has_bounded_order(part: Expr, shape: Shape) -> bool:
    """True only if the part is O(1) while its least density is M/t and the others are up to M."""
    used = [x for x in shape.variables if x in part.symbols]
    for least in used:
        rates = {x: Rate(-ONE, -ONE if x is least else ZERO) for x in used}
        orders = Orders(shape, rates, aim=ZERO)
        if not orders.is_bounded(bound := orders.bound(part)):
            for order in bound or ():
                shape.wish(-order.power)
            return False
    return True


def _signed_bases(h: Formula) -> list[Expr]:
    """What cannot be negative where h is defined. An exponent that can change may be whole."""
    return [r.base for r in h.restrictions if r.needs_sign and not r.exponent.symbols]


def _is_bounded_below_one(part: Expr, bases: Sequence[Expr], shape: Shape, cuts: int) -> bool:
    """True only if cutting up 0 ≤ x ≤ 1 bounds a part that has only one density."""
    x, *others = [x for x in shape.variables if x in part.symbols]
    coordinates = [u for u in shape.chart.coordinates if u in part.symbols]
    if others or not shape.chart.bounded.issuperset(coordinates) or not shape.suits_intervals(part):
        return False
    inputs = [x, *coordinates]
    bases = [base for base in bases if base.symbols <= {*inputs} and shape.suits_intervals(base)]
    bounds = interval_function([part, *bases], inputs)

    def is_bounded(box: Box) -> bool:
        (_, highest), *of_bases = bounds(box)
        if highest.is_finite() or any(high < balls.ZERO for _, high in of_bases):
            return True
        if 4 * box[0][1] > 1:
            return False
        # Intervals cannot weigh x against log(x)², but growth rates in t = 1/x ≥ 4 can.
        sides = {u: (Term(low), Term(high)) for u, (low, high) in zip(inputs, box, strict=True)}
        _, upper = envelope(part, {**sides, x: like(-1)}, 2)
        return upper is not None and upper.coefficient.is_finite() and upper.scale <= CONSTANT

    parts = unproved_parts(((balls.ZERO, balls.ONE),) * len(inputs), is_bounded, cuts)
    return not any(abandoned for _, abandoned in parts)
