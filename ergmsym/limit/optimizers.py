"""A certified maximum over (a, b), as the Numbers that users see."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ergmsym.certified.boxes import Box
from ergmsym.certified.maximum import Maximum
from ergmsym.certified.number import Number
from ergmsym.certified.problem import Peak
from ergmsym.expressions.nodes import Expr
from ergmsym.limit.exact.values import ImplicitValue, exact_value, proved_equal
from ergmsym.limit.objective import SIZES
from ergmsym.support.phase import Phase


@dataclass(frozen=True)
class Optimizer:
    """The size `a` of the clique and `b` of the hub. A wide one has its far corner's phase."""

    phase: Phase
    a: Number
    b: Number


def implicit(expression: Expr, peak: Peak) -> ImplicitValue:
    reduced = peak.reduced(expression)
    if not reduced.symbols:
        return ImplicitValue(reduced)
    system = peak.root.system
    return ImplicitValue(reduced, system.equations, system.variables, peak.root.at)


def equal_at_peaks(first: Expr, one: Peak, second: Expr, other: Peak) -> bool:
    """The `equal` of `certified.maximum.maximize`, decided by algebra."""
    return proved_equal(implicit(first, one), implicit(second, other))


def maximum_value(maximum: Maximum, digits: int, sign: int = 1) -> Number:
    """The maximum, or with a `sign` of −1 its negative."""
    low, high = maximum.value
    if sign < 0:
        low, high = high.neg(exact=True), low.neg(exact=True)
    derive = None
    if maximum.isolated:
        peak = min(
            maximum.peaks, key=lambda peak: (peak.rationals is None, len(peak.root.enclosure))
        )
        derive = partial(exact_at, sign * peak.stratum.objective, peak)
    return Number.enclosing(low, high, digits=digits, derive=derive)


def optimizers_of(maximum: Maximum, digits: int) -> list[Optimizer]:
    found = [
        optimizer_at(box, digits, peak)
        for peak, box in zip(maximum.peaks, maximum.boxes, strict=True)
    ]
    found += [optimizer_at(region, digits) for region in maximum.regions]
    return sorted(found, key=lambda optimizer: (optimizer.a.lower, optimizer.b.lower))


def optimizer_at(box: Box, digits: int, peak: Peak | None = None) -> Optimizer:
    derivations = [partial(exact_at, size, peak) if peak else None for size in SIZES]
    a, b = (
        Number.enclosing(*side, digits=digits, derive=derive)
        for side, derive in zip(box, derivations, strict=True)
    )
    return Optimizer(Phase.of(clique=a.upper > 0, hub=b.upper > 0), a, b)


def optimum_latex(name: str, value: Number, optimizers: Sequence[Optimizer]) -> str:
    def stated(symbol: str, number: Number) -> str:
        return " ".join((symbol, *number.latex_relation()))

    places = (rf"{stated('a', best.a)},\ {stated('b', best.b)}" for best in optimizers)
    return rf"{stated(name, value)} \quad\text{{at}}\quad " + r" \quad\text{or}\quad ".join(places)


def exact_at(expression: Expr, peak: Peak) -> object:
    return exact_value(implicit(expression, peak))
