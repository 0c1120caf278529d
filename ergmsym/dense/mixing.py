"""The regimes of Glauber dynamics in Bhamidi, Bressler and Sly, arXiv:0812.2265."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, TypeAlias

from ergmsym.dense.constants import DISTANCE, Density, Half, by_density
from ergmsym.engine.certified.balls import BASE_BITS, ball_function, bits_for, working_precision
from ergmsym.engine.certified.boxes import Box, as_box, merged
from ergmsym.engine.certified.newton import Root
from ergmsym.engine.certified.number import Number
from ergmsym.engine.expressions.transform import derivative

Mixing: TypeAlias = Literal["fast", "slow", "critical"]


@dataclass(frozen=True)
class FixedPoint(Density):
    """A solution of u = f(u), where f(u) is the chance of an edge among others of density u."""

    slope: Number


def fixed_points(halves: Sequence[Half], digits: int) -> tuple[FixedPoint, ...]:
    """They are the stationary points of the objective, so `halves` must not have been pruned."""
    with working_precision(max(bits_for(digits) + 64, BASE_BITS)):
        points = [point for half in halves for point in _fixed_points_in(half, digits)]
    points.sort(key=by_density)
    return (*points[:1], *(new for old, new in pairwise(points) if not _is_repeat(old, new)))


def regime(points: Sequence[FixedPoint]) -> Mixing:
    """`critical` is what is left: a slope of 1, or one that cannot be told from 1."""
    attracting = sum(point.slope.upper < 1 for point in points)
    return "slow" if attracting > 1 else "fast" if attracting == len(points) else "critical"


def _is_repeat(old: FixedPoint, new: FixedPoint) -> bool:
    """Both halves find a point on their seam. Where u − f(u) is monotone, it has one zero."""
    touching = (
        new.density.lower <= old.density.upper and old.complement.lower <= new.complement.upper
    )
    slopes = old.slope, new.slope
    return touching and (all(s.upper < 1 for s in slopes) or all(s.lower > 1 for s in slopes))


def _fixed_points_in(half: Half, digits: int) -> Iterator[FixedPoint]:
    """logit f is twice the slope of the energy, so f′ = 2u(1 − u) times its curvature."""
    boxes = [_sharp(peak.root, digits) for peak in half.findings.points]
    boxes += merged(leftover.box for leftover in half.findings.leftovers)
    if not boxes:
        return
    curvature = ball_function([derivative(derivative(half.energy, DISTANCE), DISTANCE)], [DISTANCE])
    for ((low, high),) in boxes:
        w = low.union(high)
        slope = Number.enclosing(2 * w * (1 - w) * curvature([w])[0], digits=digits)
        yield FixedPoint(**vars(half.density((low, high), digits)), slope=slope)


def _sharp(root: Root, digits: int) -> Box:
    enough = root.enclosure[0].rel_accuracy_bits() > bits_for(digits) + 32
    return as_box((root if enough else root.refined()).enclosure)
