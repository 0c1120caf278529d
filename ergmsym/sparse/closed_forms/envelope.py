"""The succession of optimisers as one parameter grows, where the branches have no closed form.

If h is β·g(x) + r(x) for one density x, with g increasing, a larger β never favours a smaller x.
So each arc overtakes each earlier one at most once, and the winners are found as a convex hull is.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from flint import arb

from ergmsym.engine.certified.balls import ZERO, ball_function
from ergmsym.engine.certified.newton import System
from ergmsym.engine.certified.number import Number
from ergmsym.engine.certified.precision import working_precision
from ergmsym.engine.exact.numbers import number_of
from ergmsym.engine.exact.values import ImplicitValue
from ergmsym.engine.expressions.algebra import ZERO as NOTHING
from ergmsym.engine.expressions.nodes import Expr, Symbol
from ergmsym.engine.expressions.transform import substitute
from ergmsym.sparse.closed_forms.arcs import BITS, Arc, Stretch, arcs_of, stationary_parameter
from ergmsym.sparse.closed_forms.branches import Branch
from ergmsym.sparse.closed_forms.comparison import Outcome
from ergmsym.sparse.closed_forms.inequalities import Clause, Inequality
from ergmsym.sparse.closed_forms.region import INFINITY, Region
from ergmsym.sparse.closed_forms.roots import crossing
from ergmsym.sparse.closed_forms.switch import hub_to_clique
from ergmsym.sparse.limit_density import A, B, Factor
from ergmsym.support.errors import UnresolvedError


class _Reign(NamedTuple):
    arc: Arc
    start: arb


def envelope(
    branches: Sequence[Branch], factor: Factor, parameter: Symbol, region: Region, digits: int
) -> Outcome:
    """Each winner with its interval of the parameter. Raises `UnresolvedError` if not proved."""
    strata = list(dict.fromkeys(branch.stratum for branch in branches))
    with working_precision(3 * BITS):
        reigns = _hull(arcs_of(strata, _stretches(factor), parameter, region), region)
        conditions: list[list[Clause]] = [[] for _ in reigns]
        thresholds: dict[Expr, Number] = {}
        for index, (arc, start) in enumerate(reigns[1:]):
            before, name = reigns[index].arc, Symbol(f"#threshold{index}", True)
            smooth = _meet(before, arc)
            value = _junction(before, arc, region) if smooth else _tie(before, arc, start)
            thresholds[name] = number_of(value, digits)
            # Where an arc runs into a point, the point alone holds.
            conditions[index].append((Inequality(parameter, -1, name, smooth and arc.is_point),))
            conditions[index + 1].append(
                (Inequality(parameter, 1, name, smooth and before.is_point),)
            )
    winners = [_described(arc, branches) for arc, _ in reigns]
    return Outcome(dict(zip(winners, conditions, strict=True)), thresholds=thresholds)


def _stretches(factor: Factor) -> dict[Symbol, Stretch]:
    """Where each structure is the cheapest way to its density, in the order of the densities."""
    if not factor.clique:
        return {B: (ZERO, None)}
    (size,) = hub_to_clique(factor).at(3 * BITS)
    return {B: (ZERO, size * size / 2), A: (size * size, None)}


def _hull(arcs: Sequence[Arc], region: Region) -> list[_Reign]:
    reigns: list[_Reign] = []
    for arc in arcs:
        start = ZERO
        while reigns:
            start = _overtaking(reigns[-1].arc, arc, region)
            if start > reigns[-1].start:
                break
            if not start <= reigns[-1].start:
                raise UnresolvedError("three branches may tie")
            reigns.pop()
            start = ZERO
        reigns.append(_Reign(arc, start))
    return reigns


def _meet(first: Arc, second: Arc) -> bool:
    return first.high is second.low and first.is_point != second.is_point


def _overtaking(first: Arc, second: Arc, region: Region) -> arb:
    """The value of the parameter from which the second arc is the better."""
    if not _meet(first, second):
        return crossing(lambda value: second.best(value) - first.best(value), ZERO, None, BITS // 2)
    expression, _, variables, _ = _junction(first, second, region)
    return ball_function([expression], variables)([second.low] * len(variables))[0]


def _junction(first: Arc, second: Arc, region: Region) -> ImplicitValue:
    """The parameter at which an arc leaves or reaches a point."""
    point, arc = (first, second) if first.is_point else (second, first)
    (slope,), (t,) = arc.stratum.equations, arc.stratum.variables
    if point.stratum.crests:
        crest = System(point.stratum.crests, (t,))
        root = crest.root_near([point.low])
        if root and point.surrounds(root.enclosure[0]):
            value = stationary_parameter(slope, arc.parameter)
            return ImplicitValue(value, crest.equations, crest.variables, root.at)
    elif initial := region.at_zero(slope, t):
        steep = initial is INFINITY
        return ImplicitValue(NOTHING if steep else stationary_parameter(initial, arc.parameter))
    raise UnresolvedError("the start of a branch was not found")


def _tie(first: Arc, second: Arc, near: arb) -> ImplicitValue:
    """The parameter at which two arcs have equal peaks."""
    moving = [arc for arc in (first, second) if arc.stratum.variables]
    own = {first: Symbol("#first", True), second: Symbol("#second", True)}

    def renamed(arc: Arc, expression: Expr) -> Expr:
        return substitute(expression, dict.fromkeys(arc.stratum.variables, own[arc]))

    gap = renamed(first, first.stratum.objective) - renamed(second, second.stratum.objective)
    slopes = [renamed(arc, arc.stratum.equations[0]) for arc in moving]
    system = System((gap, *slopes), (first.parameter, *(own[arc] for arc in moving)))
    root = system.root_near([near, *(arc.peak(near.mid()) for arc in moving)])
    if root is None or not all(map(Arc.surrounds, moving, root.enclosure[1:])):
        raise UnresolvedError("a tie between two branches was not isolated")
    return ImplicitValue(first.parameter, system.equations, system.variables, root.at)


def _described(arc: Arc, branches: Sequence[Branch]) -> Branch:
    own = [branch for branch in branches if branch.stratum == arc.stratum]
    return replace(own[0]) if len(own) == 1 else Branch.unsolved(arc.stratum)
