"""The convex minorant of the curve y ↦ I_p(y^(1/Δ)).

The curve is convex for p at or above a critical value. Below it the minorant replaces one arc by
a chord, which is tangent to the curve at two *contact points*. A point of the curve is named by
the logit z of its density q = y^(1/Δ), and its *tilt* is z − logit p. The tangent there has

    slope       tilt/(Δ·q^(Δ−1)),
    intercept   tilt·q·(Δ − 1)/Δ − log(1 + e^z) − log(1 − p).

`contact_logits` finds the contact points in floats, and `contact_root` proves them in Arb.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from flint import arb
from numpy.typing import ArrayLike

from ergmsym.engine.certified.balls import ONE, constant_ball
from ergmsym.engine.certified.newton import Root, System
from ergmsym.engine.certified.ranges import constant_sign
from ergmsym.engine.expressions.algebra import Constant, Expr, Symbol, call
from ergmsym.support.arrays import Floats, logistic
from ergmsym.support.errors import UnresolvedError

# Nearer than this to the critical logit, Newton's method drowns in rounding and a series does not.
_SERIES = 1e-5
_ENDS = Symbol("lower contact", False), Symbol("upper contact", False)


def critical_logit(degree: int) -> float:
    """The logit of the least p at which the curve is convex.

    At the density with logit z, its second derivative has the sign of
    1 + e^z − (Δ − 1)(z − logit p). That is convex in z, so the curve has at most two inflections,
    and it is least at z = log(Δ − 1).
    """
    return math.log(degree - 1) - degree / (degree - 1) if degree > 1 else -math.inf


def critical_logit_exactly(degree: int) -> Expr:
    """`critical_logit` as an expression, for Δ ≥ 2."""
    return call("log", degree - 1) - Constant(degree) / (degree - 1)


def contact_logits(logit_p: ArrayLike, degree: int) -> tuple[Floats, Floats]:
    """The lower and upper contact points for each p; nan where the curve is convex."""
    logits_p = np.asarray(logit_p, dtype=np.float64)
    depth = critical_logit(degree) - logits_p
    ends = np.full((2, *logits_p.shape), np.nan)
    near, far = (depth > 0) & (depth < _SERIES), depth >= _SERIES
    if near.any():
        ends[:, near] = math.log(degree - 1) + np.outer([-1, 1], np.sqrt(6 * depth[near]))
    if far.any():
        ends[:, far] = _tangent_ends(logits_p[far], degree)
    return ends[0], ends[1]


def contact_root(logit_p: Expr, degree: int) -> Root | None:
    """The logits of the two contact points, at the working precision; None if there are none.

    The curve has at most two inflections (see `critical_logit`), so any line that touches it
    twice is the chord. So it is enough to prove one root of `common_tangent` whose ends differ.
    """
    if degree == 1:
        return None
    depth = critical_logit_exactly(degree) - logit_p
    sign = constant_sign(depth)
    if sign in (-1, 0):
        return None
    if sign and (gap := constant_ball(depth)) < _SERIES:
        guess = [arb(degree - 1).log() + side * (6 * gap).sqrt() for side in (-1, 1)]
    else:
        guess = [arb(float(z)) for z in contact_logits(float(constant_ball(logit_p)), degree)]
    root = _contact_system(logit_p, degree).root_near(guess, iterations=40)
    if root is None or not root.enclosure[0] < root.enclosure[1]:
        raise UnresolvedError(
            "p is too near the value at which symmetry first breaks to separate the contact"
            " points; move it a little"
        )
    return root


def common_tangent(ends: Sequence[Expr], logit_p: Expr, degree: int) -> tuple[Expr, Expr]:
    """Two expressions that vanish where the tangents at two logits have one slope and intercept."""
    q = [1 / (1 + call("exp", -z)) for z in ends]
    tilts = [z - logit_p for z in ends]
    slopes = tilts[0] - tilts[1] * (q[0] / q[1]) ** (degree - 1)
    intercepts = [
        degree * call("log", 1 + call("exp", z)) - (degree - 1) * tilt * density
        for z, tilt, density in zip(ends, tilts, q, strict=True)
    ]
    return slopes, intercepts[1] - intercepts[0]


def logistic_ball(logit: arb) -> arb:
    """The density with this logit."""
    return ONE / (ONE + (-logit).exp())


def relative_entropy(logit_p: arb, tilt: arb) -> arb:
    """I_p(q), where logit q = `logit_p` + `tilt`."""
    return tilt * logistic_ball(logit_p + tilt) - (logistic_ball(logit_p) * tilt.expm1()).log1p()


@lru_cache(maxsize=16)
def _contact_system(logit_p: Expr, degree: int) -> System:
    return System(common_tangent(_ENDS, logit_p, degree), _ENDS)


def _tangent_ends(logits_p: Floats, degree: int) -> Floats:
    """The contact points, by Newton's method on the slope until the two tangents coincide."""
    inflection = (degree - 1) / degree
    slope = (math.log(degree - 1) - logits_p) / (degree * inflection ** (degree - 1))
    for _ in range(30):
        ends = _tangent_points(slope, logits_p, degree)
        y = logistic(ends, degree)
        intercepts = np.logaddexp(0, ends) - (degree - 1) * slope * y
        step = (intercepts[1] - intercepts[0]) / (y[1] - y[0])
        slope = slope - step
        if (abs(step) < 1e-12 * slope).all():
            break
    return _tangent_points(slope, logits_p, degree)


def _tangent_points(slope: Floats, logits_p: Floats, degree: int) -> Floats:
    """The first and last points of the curve that have this slope.

    They are the outer roots of tilt = slope·Δ·q^(Δ−1), which Newton's method nears monotonically.
    """
    ends = np.stack([logits_p, logits_p + slope * degree])
    for _ in range(60):
        pull = slope * degree * logistic(ends, degree - 1)
        step = (ends - logits_p - pull) / (1 - (degree - 1) * pull * logistic(-ends))
        ends = ends - step
        if (abs(step) < 1e-9).all():
            break
    return ends
