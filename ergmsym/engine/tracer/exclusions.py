"""Where a family has no answer, as when a hypothesis fails or ψ is infinite.

A range or a block whose corners have an answer is halved until the domain proves that all of it
has one, so an excluded part is found however narrow it is. Where no such proof goes through,
only points are checked, and the result says so.
"""

import itertools
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from typing import Any, Generic

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ergmsym.engine.expressions.algebra import Constant, Expr
from ergmsym.engine.expressions.rationals import simplest_between
from ergmsym.engine.tracer.axes import Axis, mesh_points
from ergmsym.engine.tracer.family import AnyFamily
from ergmsym.engine.tracer.results import Exclusion
from ergmsym.support.arrays import Floats

# On a line, an excluded range's ends are located to this fraction of the whole range.
SHARPNESS = 2.0**-44
# No proof reaches right up to an exclusion, so a doubt this near one is part of its edge.
EDGE = 2.0**-30
# The most ranges or blocks that are cut only because they were not cleared.
MOST_DOUBTS = 400
# In a plane, a block that is not cleared is judged by its corners once it is this fraction of
# each range.
TRUSTED = 1 / 16
# Failed proofs are the costly ones. A plane is allowed this many where cutting promises to help,
# which reaches the trusted size everywhere, and this many elsewhere. Each success earns more.
PROMISING_FAILURES, HOPELESS_FAILURES, FAILURES_EARNED = 100, 24, 4


class Domain(ABC, Generic[AnyFamily]):
    """The values of the parameters at which a family's best branch answers the question."""

    def __init__(self, family: AnyFamily) -> None:
        self.family = family

    @abstractmethod
    def excluded(self, point: Sequence[float]) -> Exclusion | None:
        """Why there is no answer at this point, if there is none."""

    def clears(self, low: Sequence[float], high: Sequence[float]) -> bool | None:
        """Whether a box is proved to hold no `excluded` point, given that its corners are none.

        None if cutting the box would not help the proof.
        """
        return None

    def suspects(self, points: Floats) -> bool:
        """Whether a quick look, in floats, suggests that some of these points are `excluded`."""
        return False

    def refuse(self, values: Sequence[Expr]) -> None:
        """Raise the error that says why a point has no answer, if there is such an error."""
        return

    def caveat(self) -> str | None:
        """What keeps the optimum from being what it is named for, at the points asked about."""
        return None


class Everywhere(Domain[AnyFamily]):
    """The domain of a family that always has an answer."""

    def excluded(self, point: Sequence[float]) -> None:
        return None

    def clears(self, low: Sequence[float], high: Sequence[float]) -> bool:
        return True


class Stretches:
    """A line, cut into the ranges that have an answer and those that have none.

    A range is halved until the domain `clears` it, or else down to the `nodes`.
    """

    def __init__(self, domain: Domain[Any], nodes: Floats) -> None:
        (self._axis,) = domain.family.axes
        self._marks = {end: domain.excluded([end]) for end in self._axis.ends}
        doubted = self._explore(domain, nodes)
        edges = np.array([self._axis.fraction(x) for x, mark in self._marks.items() if mark])
        # The ranges that may hide an exclusion.
        self.unchecked = [
            ends
            for ends in sorted(doubted)
            if not all((abs(edges - self._axis.fraction(end)) < EDGE).any() for end in ends)
        ]

    def spans(self) -> list[tuple[Axis, Exclusion | None]]:
        """The axis, cut where exclusions start and end.

        A single excluded point inside the axis is kept, since the phase may change across it.
        """
        axis, marks = self._axis, self._marks
        cuts, reasons = [axis.low], [marks[axis.ends[0]]]
        for low, high in itertools.pairwise(sorted(marks)):
            if marks[low] != marks[high]:
                cuts.append(Constant(_round_between(low, high, margin=-1)))
                reasons.append(marks[high])
        ends = itertools.pairwise([*cuts, axis.high])
        spans = (Axis(axis.name, low, high, axis.log) for low, high in ends)
        return [
            (span, why)
            for span, why in zip(spans, reasons, strict=True)
            if span.ends[0] < span.ends[1] or (why and axis.ends[0] < span.ends[0] < axis.ends[1])
        ]

    def marks_at(self, nodes: Floats) -> NDArray[np.str_]:
        """The `Exclusion` at each node, or ""."""
        points = sorted(self._marks)
        marks = np.array([self._marks[point] or "" for point in points])
        return marks[np.searchsorted(points[1:], nodes, "right")]

    def _explore(self, domain: Domain[Any], nodes: Floats) -> list[tuple[float, float]]:
        """Mark enough points to tell the stretches apart, and return the ranges left in doubt."""
        axis, marks = self._axis, self._marks
        pending, doubted, doubts = deque([axis.ends]), [], 0
        while pending:
            low, high = pending.popleft()
            agree, between = marks[low] == marks[high], nodes[(low < nodes) & (nodes < high)]
            answered = agree and not marks[low]
            if cleared := domain.clears([low], [high]) if answered else None:
                continue
            trusted = False
            if len(between):
                middle = float(between[len(between) // 2])
            else:
                # A single point at which h is undefined is most often a round number.
                middle = float(_round_between(low, high, margin=1 / 3))
                doubts += cleared is False
                trusted = agree and (cleared is None or doubts > MOST_DOUBTS)
            sharp = axis.fraction(high) - axis.fraction(low) < SHARPNESS or not low < middle < high
            if not (trusted or sharp):
                marks[middle] = domain.excluded([middle])
                pending += [(low, middle), (middle, high)]
            elif answered:
                doubted.append((low, high))
        return doubted


def _round_between(low: float, high: float, *, margin: float) -> Fraction:
    """The simplest fraction that is this share of the way in from both ends."""
    step = Fraction((high - low) * margin)
    return simplest_between(Fraction(low) + step, Fraction(high) - step)


def excluded_nodes(
    domain: Domain[Any], nodes: Sequence[Floats]
) -> tuple[NDArray[np.str_], NDArray[np.bool_]]:
    """The `Exclusion` at each node of a mesh, or "", and the blocks judged by their corners."""
    marks = np.full([len(line) for line in nodes], "", dtype=f"U{max(map(len, Exclusion))}")
    points, unchecked = mesh_points(nodes), np.zeros(marks.shape, bool)

    def place(corner: Sequence[int]) -> list[float]:
        return list(map(float, points[*corner]))

    @cache
    def mark(corner: tuple[int, ...]) -> str:
        return domain.excluded(place(corner)) or ""

    # With each block goes whether a proof looked near for the block that it was cut from. Each
    # kind has its own allowance, so that a hopeless region does not use up that of the rest.
    blocks = deque([(tuple((0, len(line) - 1) for line in nodes), True)])
    doubts, allowance = 0, {True: PROMISING_FAILURES, False: HOPELESS_FAILURES}
    while blocks:
        block, promising = blocks.popleft()
        found = {mark(corner) for corner in itertools.product(*block)}
        sides = zip(block, marks.shape, strict=True)
        done = all(j - i <= TRUSTED * count for (i, j), count in sides)
        inside = tuple(slice(i, j + 1) for i, j in block)
        if found == {""} and any(i < j for i, j in block):
            cleared = None
            if allowance[promising] > 0 and doubts < MOST_DOUBTS:
                cleared = domain.clears(*map(place, zip(*block, strict=True)))
                allowance[promising] += FAILURES_EARNED if cleared else -1
                doubts += done and cleared is False
            promising = cleared is not None
            if cleared is not None:
                done = cleared
            elif done:
                done = not domain.suspects(points[inside].reshape(-1, marks.ndim))
                unchecked[inside] |= done
        if len(found) == 1 and done:
            marks[inside] = found.pop()
        else:
            blocks += ((part, promising) for part in itertools.product(*map(_halves, block)))
    return marks, unchecked


def boxes_around(
    marked: NDArray[np.bool_], nodes: Sequence[Floats]
) -> list[list[tuple[float, float]]]:
    """The least box around each connected part of the marked nodes, as a range on each axis."""
    return [
        [
            (float(line[side][0]), float(line[side][-1]))
            for line, side in zip(nodes, box, strict=True)
        ]
        for box in ndimage.find_objects(ndimage.label(marked)[0])
    ]


def _halves(side: tuple[int, int]) -> list[tuple[int, int]]:
    first, last = side
    middle = (first + last) // 2
    return [(first, middle), (middle, last)] if last - first > 1 else [(k, k) for k in set(side)]
