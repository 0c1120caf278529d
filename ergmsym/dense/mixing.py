"""The regimes of Glauber dynamics in Bhamidi, Bressler and Sly, arXiv:0812.2265."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from flint import arb

from ergmsym.certified.balls import ball_function
from ergmsym.certified.boxes import merged
from ergmsym.certified.intervals import Interval
from ergmsym.certified.number import Number
from ergmsym.certified.precision import bits_for, working_precision
from ergmsym.dense.constants import Density, Half, by_density
from ergmsym.dense.objective import LOGIT, field
from ergmsym.expressions.transform import derivative
from ergmsym.model.models import DenseModel
from ergmsym.support.errors import UnresolvedError

Mixing: TypeAlias = Literal["fast", "slow", "critical"]


@dataclass(frozen=True)
class FixedPoint(Density):
    """A solution of u = f(u), where f(u) is the chance of an edge among others of density u."""

    slope: Number


def fixed_points(model: DenseModel, halves: Sequence[Half], digits: int) -> tuple[FixedPoint, ...]:
    """They are the stationary points of the objective, so `halves` must not have been pruned."""
    slope_at = ball_function([derivative(field(model), LOGIT)], [LOGIT])
    points = []
    with working_precision(bits_for(digits) + 256):
        for half in halves:
            for low, high in _stationary(half):
                w = low.union(high)
                logit = (w / (1 - w)).log()
                (slope,) = slope_at([-logit if half.mirrored else logit])
                place = half.density((low, high), digits)
                points.append(FixedPoint(**vars(place), slope=_number(slope, digits)))
    return tuple(sorted(points, key=by_density))


def regime(points: Sequence[FixedPoint]) -> Mixing:
    """`critical` is what is left: a slope of 1, or one that cannot be told from 1."""
    attracting = sum(point.slope.upper < 1 for point in points)
    return "slow" if attracting > 1 else "fast" if attracting == len(points) else "critical"


def _stationary(half: Half) -> Iterator[Interval]:
    for peak in half.findings.peaks:
        if not peak.stratum.crests:
            sharp = peak.refined()
            if not any(high < 0 for _, high in sharp.bounds(half.problem.constraints)):
                yield from sharp.box(half.problem.variables)
    for region in merged(leftover.box for leftover in half.findings.leftovers):
        yield from region


def _number(slope: arb, digits: int) -> Number:
    if not slope.is_finite():
        raise UnresolvedError("the fixed points could not be isolated; use smaller parameters")
    return Number.enclosing(slope, digits=digits)
