"""Branch and bound over boxes of clique and hub sizes, for any relaxation by chords.

T_F is convex in a and in b separately, so on a box it lies below a mix of its values at the four
corners, with the same weights for every motif and for the cost a/2 + b. That is a fact about
`CliqueHub`: another planting may have a power of a size below 1, which is concave.
"""

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
from flint import arb

from ergmsym.engine.certified.balls import ball_function, working_precision
from ergmsym.engine.expressions.algebra import ZERO, Expr
from ergmsym.model.constraint import Event
from ergmsym.model.hypotheses.checker import Hypotheses
from ergmsym.model.models import Model
from ergmsym.sparse.limit_density import A, B, LimitDensity
from ergmsym.support.errors import UnresolvedError
from ergmsym.support.result import PYTHON_ONLY, Result

BITS = 256
# The relative gap at which the search stops, and the most boxes that it will cut.
TOLERANCE = 1e-6
MOST_CUTS = 4000
LARGEST = 1e300

Sizes = tuple[float, float]


def cost(point: Sizes) -> arb:
    return arb(point[0]) / 2 + point[1]


class SizeBox(NamedTuple):
    """The least and greatest a, and the least and greatest b."""

    a: tuple[float, float]
    b: tuple[float, float]

    @property
    def corners(self) -> list[Sizes]:
        """The four corners, from the lowest to the highest."""
        return list(product(self.a, self.b))

    def mix(self, weights: Sequence[float]) -> Sizes:
        """The point with these weights on the corners."""
        a, b = np.dot(weights, self.corners).tolist()
        return a, b

    def halves(self, axis: int) -> tuple["SizeBox", "SizeBox"]:
        low, high = self[axis]
        first, second = (low, (low + high) / 2), ((low + high) / 2, high)
        if axis == 0:
            return SizeBox(first, self.b), SizeBox(second, self.b)
        return SizeBox(self.a, first), SizeBox(self.a, second)


@dataclass(frozen=True)
class Bracket:
    """A supremum lies in [`lower`, `upper`], and `lower` is attained at `point`."""

    lower: arb
    upper: arb
    point: Sizes
    programs: int


class Relaxation:
    """A function of (a, b) to maximise. Subclasses bound it on boxes and `offer` its values."""

    def __init__(self, densities: Sequence[LimitDensity]) -> None:
        excess = ball_function([_excess(density) for density in densities], [A, B])
        self.excess = cache(lambda point: excess([arb(point[0]), arb(point[1])]))
        self.best, self.point, self.programs = arb("-inf"), (0.0, 0.0), 0

    def gain(self, excess: Sequence[arb]) -> arb:
        """The concave, non-decreasing function of T − 1 through which the problem sees T."""
        raise NotImplementedError

    def bounds(self, box: SizeBox) -> Iterator[arb]:
        """Proved upper bounds on the box, the cheapest first."""
        raise NotImplementedError

    def offer(self, value: arb, point: Sizes) -> None:
        if value.lower() > self.best:
            self.best, self.point = value.lower(), point

    def maximise(self, radius: float) -> Bracket:
        """Bracket the supremum over the sizes that cost at most `radius`."""
        finished = arb("-inf")
        waiting: list[tuple[arb, SizeBox, arb]] = []
        fresh: Sequence[SizeBox] = [SizeBox((0.0, 2 * radius), (0.0, radius))]
        for cuts in range(MOST_CUTS + 1):
            for box in fresh:
                bound = self._least_bound(box)
                heapq.heappush(waiting, (-bound.upper(), box, bound))
            while waiting and (self._is_close_enough(waiting[0][2]) or cuts == MOST_CUTS):
                finished = finished.max(heapq.heappop(waiting)[2].upper())
            if not waiting:
                break
            _, box, _ = heapq.heappop(waiting)
            fresh = box.halves(max((0, 1), key=lambda axis: self._bend(box, axis)))
        return Bracket(self.best, finished.max(self.best), self.point, self.programs)

    def _least_bound(self, box: SizeBox) -> arb:
        least = arb("inf")
        for bound in self.bounds(box):
            least = bound if bound.upper() < least.upper() else least
            if self._is_close_enough(least):
                break
        return least

    def _is_close_enough(self, bound: arb) -> bool:
        return bool(bound.lower() <= self.best + abs(self.best) * TOLERANCE)

    def _bend(self, box: SizeBox, axis: int) -> tuple[float, float]:
        """How far from straight the problem is along an axis; then how long the box is."""
        bends = []
        for edge in (0, 1):
            starts, ends = (
                [corner for corner in half.corners if corner[1 - axis] == box[1 - axis][edge]]
                for half in box.halves(axis)
            )
            first, middle, last = map(self.excess, (starts[0], starts[1], ends[1]))
            chord = self.gain([(low + high) / 2 for low, high in zip(first, last, strict=True)])
            bends.append(2 * chord - self.gain(middle) - (self.gain(first) + self.gain(last)) / 2)
        low, high = box[axis]
        return max(float(bend) if bend > 0 else 0 for bend in bends), (high - low) * (axis + 1)


def _excess(density: LimitDensity) -> Expr:
    """T − 1, with nothing to cancel."""
    excess: Expr = ZERO
    for factor in density.factors:
        excess += (1 + excess) * (factor.expression - 1)
    return excess


@dataclass(frozen=True)
class Bounds(Result):
    """ψ or φ, the `quantity`, lies in [`lower`, `upper`].

    The sizes `a` and `b` attain the lower bound of ψ, or the upper bound of φ. `programs` counts
    the convex programs that were solved.
    """

    view = "bounds"

    quantity: Literal["psi", "phi"]
    lower: float
    upper: float
    a: float
    b: float
    programs: int
    hypotheses: Hypotheses | None
    subject: Model | Event = field(metadata=PYTHON_ONLY)

    @classmethod
    def of(
        cls, found: Bracket, subject: Model | Event, hypotheses: Hypotheses | None = None
    ) -> "Bounds":
        with working_precision(BITS):
            lower, upper = _rounded(found.lower, -1), _rounded(found.upper, 1)
        quantity: Literal["psi", "phi"] = "phi" if isinstance(subject, Event) else "psi"
        return cls(quantity, lower, upper, *found.point, found.programs, hypotheses, subject)


def _rounded(number: arb, direction: int) -> float:
    """The nearest float on one side of a ball."""
    nearest = float(number)
    if not math.isfinite(nearest):
        raise UnresolvedError("no bound: the value is past the range of floats; use solve or tail")
    while not direction * (nearest - number) >= 0:
        nearest = math.nextafter(nearest, direction * math.inf)
    return nearest + 0.0
