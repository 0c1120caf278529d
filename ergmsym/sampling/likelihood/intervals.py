"""95% intervals for the parameters.

A standard error describes the likelihood only where its logarithm is close to a parabola. Beside a
cliff it is far from one, and the standard error can be a thousand times too small. The interval
then holds the values of one parameter at which the *profile*, the maximum over the others, is
within χ²₁(0.95)/2 of the overall maximum (Venzon and Moolgavkar, Applied Statistics 37, 1988).
Where those values fall into several pieces, the interval spans all the pieces that were found.
"""

from __future__ import annotations

import math

import numpy as np

from ergmsym.sampling.likelihood.ascent import Point, ascend, covariance
from ergmsym.sampling.likelihood.search import Search, Summit
from ergmsym.sampling.likelihood.surface import normalised
from ergmsym.support.arrays import Floats

Z = 1.959963984540054
_DROP = Z**2 / 2
# The log-likelihood passes for a parabola if it drops within this factor as much as one would.
_PARABOLIC = 1.6
_STEPS, _RUNS_AN_END = 40, 3


def plausible(search: Search, summit: Summit, points: list[Point]) -> list[Summit]:
    """The summit, and those of the points that the draws reach and the intervals must hold."""
    found, least = [summit], summit.value - _DROP
    for theta, ceiling in points:
        surface = search.covering(theta) if ceiling > least else None
        if surface and (value := surface.value(theta)) > least:
            found.append(Summit(surface, theta, value, settled=True))
    return found


def is_parabolic(summit: Summit, held: list[Summit]) -> bool:
    """Whether the log-likelihood falls as it should, out to the ends of the usual intervals."""
    inverse = covariance(summit.surface.scoring(summit.theta)[1])
    offsets = np.array([each.theta for each in held]) - summit.theta
    if (offsets**2 > _PARABOLIC * Z**2 * np.diag(inverse)).any():
        return False
    for step in Z * inverse / np.sqrt(np.diag(inverse))[:, None]:
        for theta in summit.theta - step, summit.theta + step:
            terms = summit.surface.log_terms(theta)
            drop = math.inf if terms is None else summit.value + normalised(terms)[1]
            if not 1 / _PARABOLIC < drop / _DROP < _PARABOLIC:
                return False
    return True


def profile_intervals(search: Search, summit: Summit, held: list[Summit]) -> Floats:
    """A row for each parameter. An end is infinite if there is none, and nan if not found."""
    places = range(len(summit.theta))
    return np.array([[_end(search, summit, held, j, side) for side in (-1, 1)] for j in places])


def _end(search: Search, summit: Summit, held: list[Summit], j: int, side: int) -> float:
    """Each step solves for the drop on the profile's local parabola, or else bisects.

    Places are values of `side`·θ_j. The end lies between `inside` and `outside`, and the draws do
    not reach `unseen`. More are made only when `inside` has come close to that.
    """
    exact, runs = summit.surface.draws is None, _RUNS_AN_END
    origin, tolerance = side * summit.theta[j], 1e-7 if exact else 0.03
    here = inside = max(held, key=lambda each: side * each.theta[j])
    outside, unseen, leap = math.inf, math.inf, 0.0
    for _ in range(_STEPS):
        reached, bound = side * inside.theta[j], min(outside, unseen)
        if outside - reached < tolerance / 10 * (reached - origin):
            return float(inside.theta[j])
        if unseen - reached < tolerance * (reached - origin) / 3:
            if not (runs := runs - 1):
                return math.nan
            inside = here = inside._replace(surface=search.draw(inside.theta))
            bound, unseen = outside, math.inf
        place, ridge = _proposal(here, j, side, _DROP - (summit.value - here.value))
        if math.isinf(bound):
            # A profile that is flatter than its parabolas is followed in growing leaps.
            leap = min(max(place - reached, leap * exact), 10 * (1 + abs(reached)))
            if abs(place := reached + leap) > 1e6 * (1 + abs(origin)):
                break
        elif not reached < place < bound:
            place = (reached + bound) / 2
        if (found := _profile(search, here, j, side * place, ridge, tolerance / 20)) is None:
            here, unseen = inside, place
            outside = place if exact else outside
        elif abs((drop := summit.value - found.value) - _DROP) < tolerance:
            return side * place
        elif drop < _DROP:
            here = inside = found
        else:
            here, outside = found, place
    if math.isfinite(outside):
        return float(inside.theta[j])
    return side * math.inf if exact else math.nan


def _proposal(point: Summit, j: int, side: int, room: float) -> tuple[float, Floats]:
    """Where the profile's parabola has dropped by `room` more, and how θ moves with θ_j."""
    gradient, information = point.surface.scoring(point.theta)
    inverse = covariance(information)
    variance = max(inverse[j, j], 1e-200)
    ridge = inverse[j] / variance
    ridge[j] = 1
    slope = np.clip(side * gradient @ ridge, -1e100, 1e100)
    root = math.sqrt(max(slope**2 + 2 * room / variance, 0))
    return side * point.theta[j] + 2 * room / max(root - slope, 1e-200), ridge


def _profile(
    search: Search, near: Summit, j: int, value: float, ridge: Floats, tolerance: float
) -> Summit | None:
    """The maximum at θ_j = `value`, if some surface reaches it."""
    fixed = np.arange(len(ridge)) == j
    starts = [near.theta + each * (value - near.theta[j]) for each in (ridge, fixed)]
    for surface in reversed(search.surfaces):
        theta, top = ascend(surface, max(starts, key=surface.value), ~fixed, tolerance)[-1]
        if math.isfinite(top) and surface.covers(theta, cliffs=False):
            return Summit(surface, theta, top, settled=True)
    return None
