"""How far from the origin an optimiser of a planted problem can lie, from the growth of h."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations

from flint import arb

from ergmsym.engine.certified.balls import ZERO
from ergmsym.engine.certified.growth import diverges, escape_radius, like, stays_below
from ergmsym.engine.expressions import algebra
from ergmsym.engine.expressions.fractions import expanded
from ergmsym.engine.expressions.moduli import cancelled_in_kinks
from ergmsym.engine.expressions.nodes import Expr, Symbol
from ergmsym.engine.expressions.transform import derivative, substitute
from ergmsym.sparse.planted_problem import PlantedProblem

_T = Symbol("t", True)


def radius_of_optimisers(problem: PlantedProblem, attained: arb, *, monotone: bool) -> arb | None:
    """A bound on every size, past which the objective is below a value that it attains."""
    objective, planting = cancelled_in_kinks(problem.objective), problem.planting
    if monotone:
        # If the largest size is t, the gain is at most that with every size t, and the cost is at
        # least t times the lowest price.
        gain = substitute(objective + planting.cost, dict.fromkeys(planting.variables, _T))
        diagonal = gain - min(planting.prices) * _T
        if radius := escape_radius(lambda beyond: stays_below(diagonal, [_T], attained, beyond)):
            return radius
    return escape_radius(lambda beyond: stays_below(objective, problem.variables, attained, beyond))


def radius_of_local_maxima(problem: PlantedProblem) -> arb | None:
    """A bound past which the objective falls along every ray from the origin."""
    sizes = problem.variables
    outward = algebra.linear((w * derivative(problem.objective, w), 1) for w in sizes)
    # As it stands, b·(1 − tanh²) has a bound; multiplied out, a·a^(−1/2) has one where a is small.
    forms = outward, expanded(outward)
    return escape_radius(lambda beyond: any(stays_below(f, sizes, ZERO, beyond) for f in forms))


def escape_path(problem: PlantedProblem) -> str | None:
    """A curve along which the objective is proved to tend to +∞, if one is found."""
    for moving in _paths(problem.variables):
        path = {w: moving.get(w, algebra.ZERO) for w in problem.variables}
        try:
            along = substitute(problem.objective, path)
        except algebra.UndefinedError:
            continue
        if diverges(along, {_T: like(1)}):
            names, sizes = (", ".join(map(repr, part)) for part in (path, path.values()))
            return f"({names}) = ({sizes}) as t → ∞"
    return None


def _paths(variables: Sequence[Symbol]) -> Iterator[Mapping[Symbol, Expr]]:
    """The axes, and then lines and power curves in the plane of each two variables."""
    yield from ({w: _T} for w in variables)
    slopes = [Fraction(2) ** (k // 2) * (Fraction(3, 2) if k % 2 else 1) for k in range(-12, 13)]
    for first, second in combinations(variables, 2):
        yield from ({first: _T, second: slope * _T} for slope in slopes)
        for quarters in range(4):
            yield {first: _T, second: _T ** Fraction(quarters, 4)}
            yield {first: _T ** Fraction(quarters, 4), second: _T}
