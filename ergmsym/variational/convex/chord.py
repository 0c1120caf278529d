"""The convex minorant of y ↦ I_p(y^(1/Δ)), proved in Arb. `minorant` supplies the first guess."""

from functools import lru_cache

from flint import arb

from ergmsym.engine.certified.balls import ONE, constant_ball
from ergmsym.engine.certified.newton import Root, System
from ergmsym.engine.certified.signs import constant_sign
from ergmsym.engine.expressions.algebra import call
from ergmsym.engine.expressions.nodes import Constant, Expr, Symbol
from ergmsym.support.errors import UnresolvedError
from ergmsym.variational.convex.minorant import SERIES, contact_logits

_ENDS = Symbol("lower contact", False), Symbol("upper contact", False)


def critical_logit_exactly(degree: int) -> Expr:
    return call("log", degree - 1) - Constant(degree) / (degree - 1)


def contact_root(logit_p: Expr, degree: int) -> Root | None:
    """The logits of the two contact points, at the working precision; None if there are none.

    The curve has at most two inflections, so any line that touches it twice is the chord.
    """
    if degree == 1:
        return None
    depth = critical_logit_exactly(degree) - logit_p
    sign = constant_sign(depth)
    if sign in (-1, 0):
        return None
    if sign and (gap := constant_ball(depth)) < SERIES:
        guess = [arb(degree - 1).log() + side * (6 * gap).sqrt() for side in (-1, 1)]
    else:
        guess = [arb(float(z)) for z in contact_logits(float(constant_ball(logit_p)), degree)]
    root = _common_tangent(logit_p, degree).root_near(guess, iterations=40)
    if root is None or not root.enclosure[0] < root.enclosure[1]:
        raise UnresolvedError(
            "p is too near the value at which symmetry first breaks to separate the contact"
            " points; move it a little"
        )
    return root


@lru_cache(maxsize=16)
def _common_tangent(logit_p: Expr, degree: int) -> System:
    """The tangents at the two ends have one slope and one intercept."""
    q = [1 / (1 + call("exp", -z)) for z in _ENDS]
    tilts = [z - logit_p for z in _ENDS]
    slopes = tilts[0] - tilts[1] * (q[0] / q[1]) ** (degree - 1)
    intercepts = [
        degree * call("log", 1 + call("exp", z)) - (degree - 1) * tilt * density
        for z, tilt, density in zip(_ENDS, tilts, q, strict=True)
    ]
    return System((slopes, intercepts[1] - intercepts[0]), _ENDS)


def logistic_ball(logit: arb) -> arb:
    return ONE / (ONE + (-logit).exp())


def relative_entropy(logit_p: arb, tilt: arb) -> arb:
    """I_p(q), where logit q = `logit_p` + `tilt`."""
    return tilt * logistic_ball(logit_p + tilt) - (logistic_ball(logit_p) * tilt.expm1()).log1p()
