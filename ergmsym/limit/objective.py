"""The objective of the limit: h(T(a, b)) − a/2 − b."""

from ergmsym.certified.balls import NAN, ZERO
from ergmsym.certified.intervals import interval_function
from ergmsym.certified.precision import BASE_BITS, working_precision
from ergmsym.certified.strata import Stratum, faces
from ergmsym.expressions.fractions import expanded
from ergmsym.expressions.nodes import Expr
from ergmsym.expressions.transform import resolve_kinks, substitute
from ergmsym.model.models import Model
from ergmsym.motifs.limit_density import A, B, limit_density
from ergmsym.motifs.motif import Motif

SIZES = (A, B)
COST = A / 2 + B


def planted_density(motif: Motif, degree: int) -> Expr:
    """T_F, multiplied out so that T_F − 1 loses no digits near the origin."""
    density = limit_density(motif, degree)
    return expanded(density.expression) if len(density.factors) > 1 else density.expression


def objective(model: Model) -> Expr:
    """h(T(a, b)) − a/2 − b, in A, B and any parameters that are unset."""
    densities = [planted_density(motif, model.degree) for motif in model.motifs]
    gain = substitute(model.expression, dict(zip(model.variables, densities, strict=True)))
    # Some kinks take one side on the whole quadrant, as that of pos(log(x)) does.
    return resolve_kinks(gain, _sign_on_quadrant) - COST


def contending_faces(model: Model, function: Expr) -> list[Stratum]:
    """The faces of the quadrant on which a local maximum of the objective can lie.

    If h sees just one connected motif, T_F is convex and strictly so in a. Along a level curve
    the cost then has no local minimum but on an axis, so the interior is left out.
    """
    used = [
        limit_density(motif, model.degree).factors
        for motif, variable in zip(model.motifs, model.variables, strict=True)
        if variable in model.expression.symbols
    ]
    factors = {factor for density in used for factor in density}
    strata = faces(function, SIZES)
    if not any(factor.clique for factor in factors):
        return [stratum for stratum in strata if A in stratum.pinned]
    return [stratum for stratum in strata if stratum.pinned or len(factors) > 1]


def _sign_on_quadrant(function: Expr) -> int | None:
    if not function.symbols <= {A, B}:
        return None
    with working_precision(BASE_BITS):
        ((low, high),) = interval_function([function], SIZES)([(ZERO, NAN)] * 2)
    return 1 if low >= ZERO else -1 if high <= ZERO else None
