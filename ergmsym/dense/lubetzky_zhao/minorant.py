"""The convex minorant of y ↦ I_p(y^(1/Δ)), in floats (Lubetzky and Zhao, arXiv:1210.7013).

The curve is convex for p at or above a critical value. Below it the minorant replaces one arc by
a chord, tangent at two *contact points*. Densities are given by their logits, log(q/(1 − q)).
"""

import math
from functools import lru_cache

import numpy as np
from flint import arb
from numpy.typing import ArrayLike, NDArray

from ergmsym.engine.certified.balls import ONE, constant_ball
from ergmsym.engine.certified.newton import Root, System
from ergmsym.engine.certified.ranges import constant_sign
from ergmsym.engine.expressions.algebra import Constant, Expr, Symbol, call
from ergmsym.support.errors import UnresolvedError

Floats = NDArray[np.float64]

# Nearer than this to the critical logit, Newton's method drowns in rounding and a series does not.
SERIES = 1e-5


def critical_logit(degree: int) -> float:
    """The logit of the least p at which the curve is convex."""
    return math.log(degree - 1) - degree / (degree - 1) if degree > 1 else -math.inf


def logistic(logit: ArrayLike, power: ArrayLike = 1) -> Floats:
    """The density with this logit, to a `power`."""
    return np.asarray(np.exp(-np.logaddexp(0, np.negative(logit)) * power))


def contact_logits(logit_p: ArrayLike, degree: int) -> tuple[Floats, Floats]:
    """The lower and upper contact points for each p; nan where the curve is convex."""
    base = np.asarray(logit_p, dtype=np.float64)
    depth = critical_logit(degree) - base
    ends = np.full((2, *base.shape), np.nan)
    near, far = (depth > 0) & (depth < SERIES), depth >= SERIES
    if near.any():
        ends[:, near] = math.log(degree - 1) + np.outer([-1, 1], np.sqrt(6 * depth[near]))
    if far.any():
        ends[:, far] = _tangent_ends(base[far], degree)
    return ends[0], ends[1]


def below_curve(logit_u: ArrayLike, logit_p: ArrayLike, degree: int) -> NDArray[np.bool_]:
    """Where the minorant is below the curve at u, so that a Δ-regular motif breaks symmetry."""
    low, high = contact_logits(logit_p, degree)
    return np.asarray(np.less(low, logit_u) & np.less(logit_u, high))


def _tangent_ends(base: Floats, degree: int) -> Floats:
    """Newton's method on the slope, until the two outer tangents have one intercept."""
    inflection = (degree - 1) / degree
    slope = (math.log(degree - 1) - base) / (degree * inflection ** (degree - 1))
    for _ in range(30):
        ends = _tangent_points(slope, base, degree)
        y = logistic(ends, degree)
        intercepts = np.logaddexp(0, ends) - (degree - 1) * slope * y
        step = (intercepts[1] - intercepts[0]) / (y[1] - y[0])
        slope = slope - step
        if (abs(step) < 1e-12 * slope).all():
            break
    return _tangent_points(slope, base, degree)


def _tangent_points(slope: Floats, base: Floats, degree: int) -> Floats:
    """The outer roots of z = base + slope·Δ·q^(Δ−1), which Newton's method nears monotonically."""
    ends = np.stack([base, base + slope * degree])
    for _ in range(60):
        pull = slope * degree * logistic(ends, degree - 1)
        step = (ends - base - pull) / (1 - (degree - 1) * pull * logistic(-ends))
        ends = ends - step
        if (abs(step) < 1e-9).all():
            break
    return ends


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
