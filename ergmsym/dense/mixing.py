"""How fast Glauber dynamics mixes in a dense model.

Theorem (Bhamidi, Bresler and Sly, arXiv:0812.2265). Let h = Σ β_k x_k with every β_k ≥ 0, and let

    f(u) = logistic(−α + 2 Σ β_k e(F_k) u^(e(F_k) − 1))

be the chance of an edge among others of density u. If f has one fixed point, and f′ < 1 there,
the dynamics mixes in O(n² log n) steps. If two or more fixed points have f′ < 1, it takes
exponentially many. The fixed points are the stationary points of the objective in `constants`.
"""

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
    """A solution of u = f(u), and the `slope` f′(u)."""

    slope: Number


def fixed_points(halves: Sequence[Half], digits: int) -> tuple[FixedPoint, ...]:
    """Every fixed point, in order. The `halves` must have been searched without pruning."""
    with working_precision(max(bits_for(digits) + 64, BASE_BITS)):
        points = [point for half in halves for point in _fixed_points_in(half, digits)]
    points.sort(key=by_density)
    return (*points[:1], *(new for old, new in pairwise(points) if not _is_repeat(old, new)))


def regime(points: Sequence[FixedPoint]) -> Mixing:
    """The regime of the theorem, or `critical` if some slope cannot be told from 1."""
    attracting = sum(point.slope.upper < 1 for point in points)
    return "slow" if attracting > 1 else "fast" if attracting == len(points) else "critical"


def _is_repeat(old: FixedPoint, new: FixedPoint) -> bool:
    """Whether two neighbours are proved to be one point, which both halves found on their seam.

    If f′ is on one side of 1 in two enclosures that meet, u − f(u) is monotone on their union, and
    so has only one zero there.
    """
    touching = (
        new.density.lower <= old.density.upper and old.complement.lower <= new.complement.upper
    )
    slopes = old.slope, new.slope
    return touching and (all(s.upper < 1 for s in slopes) or all(s.lower > 1 for s in slopes))


def _fixed_points_in(half: Half, digits: int) -> Iterator[FixedPoint]:
    """The stationary points of one half, with each region that the search left undecided.

    logit f is twice the energy's slope, so at a fixed point f′ is 2u(1 − u) times its curvature.
    """
    boxes = [_sharp(point.root, digits) for point in half.findings.points]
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
