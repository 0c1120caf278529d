"""How far from the origin an optimiser can lie, from the growth of h."""

from fractions import Fraction

from flint import arb

from ergmsym.certified.balls import ZERO
from ergmsym.certified.growth import diverges, escape_radius, like, stays_below
from ergmsym.expressions.algebra import ZERO as NO_SIZE
from ergmsym.expressions.algebra import UndefinedError
from ergmsym.expressions.fractions import expanded
from ergmsym.expressions.moduli import cancelled_in_kinks
from ergmsym.expressions.nodes import Expr
from ergmsym.expressions.transform import derivative, substitute
from ergmsym.limit.objective import COST, SIZES
from ergmsym.motifs.limit_density import A, B


def radius_of_optimisers(function: Expr, attained: arb, *, monotone: bool) -> arb | None:
    """A bound on a and b past which the objective is below a value that it attains."""
    function = cancelled_in_kinks(function)
    if monotone:
        # With t = max(a, b), the gain is at most that at (t, t), and the cost is at least t/2.
        diagonal = substitute(function + COST, {B: A}) - A / 2
        if radius := escape_radius(lambda beyond: stays_below(diagonal, [A], attained, beyond)):
            return radius
    return escape_radius(lambda beyond: stays_below(function, SIZES, attained, beyond))


def radius_of_local_maxima(function: Expr) -> arb | None:
    """A bound past which the objective falls along every ray from the origin."""
    outward = A * derivative(function, A) + B * derivative(function, B)
    # As it stands, b·(1 − tanh²) has a bound; multiplied out, a·a^(−1/2) has one where a is small.
    forms = outward, expanded(outward)
    return escape_radius(lambda beyond: any(stays_below(f, SIZES, ZERO, beyond) for f in forms))


def escape_path(function: Expr) -> str | None:
    """A curve along which the objective is proved to tend to +∞, if one is found."""
    slopes = (Fraction(2) ** (k // 2) * (Fraction(3, 2) if k % 2 else 1) for k in range(-12, 13))
    powers = (Fraction(k, 4) for k in range(4))
    paths = [(A, NO_SIZE), (NO_SIZE, A), *((A, slope * A) for slope in slopes)]
    paths += [path for power in powers for path in ((A, A**power), (A**power, A))]
    for clique, hub in paths:
        try:
            along = substitute(function, {A: clique, B: hub})
        except UndefinedError:
            continue
        if diverges(along, {A: like(1)}):
            return f"(a, b) = ({repr((clique, hub))[1:-1].replace('a', 't')}) as t → ∞"
    return None
