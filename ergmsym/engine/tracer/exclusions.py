"""The nodes of a plane at which a problem has no answer: a hypothesis fails, or ψ is infinite.

A block whose corners have an answer is cut until the problem `clears` it, so that an excluded
part is found however narrow it is. Without that proof, a small block is judged by its corners.
"""

import itertools
from collections import deque
from collections.abc import Sequence
from fractions import Fraction
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ergmsym.engine.expressions.algebra import Constant
from ergmsym.engine.expressions.rationals import simplest_between
from ergmsym.engine.tracer.axes import Axis, Floats, mesh_points
from ergmsym.engine.tracer.family import BranchFamily
from ergmsym.engine.tracer.results import Exclusion

# Corners are trusted in a block that is at most this fraction of each range.
TRUSTED = 1 / 16
# The most blocks that are cut only because they were not cleared.
MOST_DOUBTS = 400


def excluded_nodes(problem: BranchFamily, nodes: Sequence[Floats]) -> NDArray[np.str_]:
    """The `Exclusion` at each node of a mesh, or ""."""
    marks = np.full([len(line) for line in nodes], "", dtype=f"U{max(map(len, Exclusion))}")
    points = mesh_points(nodes)

    def place(corner: Sequence[int]) -> list[float]:
        return list(map(float, points[*corner]))

    @cache
    def mark(corner: tuple[int, ...]) -> str:
        return problem.excluded(place(corner)) or ""

    blocks, doubts = deque([tuple((0, len(line) - 1) for line in nodes)]), 0
    while blocks:
        block = blocks.popleft()
        found = {mark(corner) for corner in itertools.product(*block)}
        sides = zip(block, marks.shape, strict=True)
        settled = all(j - i <= TRUSTED * count for (i, j), count in sides)
        inside = tuple(slice(i, j + 1) for i, j in block)
        if found == {""} and any(i < j for i, j in block):
            low, high = map(place, zip(*block, strict=True))
            cleared = problem.clears(low, high) if doubts < MOST_DOUBTS else None
            doubts += settled and cleared is False
            if cleared is not None:
                settled = cleared
            elif settled:
                settled = not problem.suspects(points[inside].reshape(-1, marks.ndim))
        if len(found) == 1 and settled:
            marks[inside] = found.pop()
        else:
            blocks += itertools.product(*map(_halves, block))
    return marks


def _halves(side: tuple[int, int]) -> list[tuple[int, int]]:
    first, last = side
    middle = (first + last) // 2
    return [(first, middle), (middle, last)] if last - first > 1 else [(k, k) for k in set(side)]


# An excluded range's ends are located to this fraction of the whole range.
SHARPNESS = 2.0**-44
# No proof reaches right up to an exclusion, so a doubt this near one is part of its edge.
EDGE = 2.0**-30


class Stretches:
    """A range is halved until the problem `clears` it, or else down to the `nodes`."""

    def __init__(self, problem: BranchFamily, nodes: Floats) -> None:
        (self._axis,) = problem.axes
        self._marks = {end: problem.excluded([end]) for end in self._axis.ends}
        doubted = self._explore(problem, nodes)
        edges = np.array([self._axis.fraction(x) for x, mark in self._marks.items() if mark])
        # The ranges that may hide an exclusion.
        self.unchecked = [
            ends
            for ends in sorted(doubted)
            if not all((abs(edges - self._axis.fraction(end)) < EDGE).any() for end in ends)
        ]

    def spans(self) -> list[tuple[Axis, Exclusion | None]]:
        """The axis, cut where exclusions start and end."""
        axis, marks = self._axis, self._marks
        cuts, reasons = [axis.low], [marks[axis.ends[0]]]
        for low, high in itertools.pairwise(sorted(marks)):
            if marks[low] != marks[high]:
                cuts.append(Constant(_round_between(low, high, margin=-1)))
                reasons.append(marks[high])
        ends = itertools.pairwise([*cuts, axis.high])
        spans = (Axis(axis.name, low, high, axis.log) for low, high in ends)
        return [(s, why) for s, why in zip(spans, reasons, strict=True) if s.ends[0] < s.ends[1]]

    def marks_at(self, nodes: Floats) -> NDArray[np.str_]:
        """The `Exclusion` at each node, or ""."""
        points = sorted(self._marks)
        marks = np.array([self._marks[point] or "" for point in points])
        return marks[np.searchsorted(points[1:], nodes, "right")]

    def _explore(self, problem: BranchFamily, nodes: Floats) -> list[tuple[float, float]]:
        """Mark enough points to tell the stretches apart, and return the ranges left in doubt."""
        axis, marks = self._axis, self._marks
        pending, doubted, doubts = deque([axis.ends]), [], 0
        while pending:
            low, high = pending.popleft()
            agree, between = marks[low] == marks[high], nodes[(low < nodes) & (nodes < high)]
            answered = agree and not marks[low]
            if cleared := problem.clears([low], [high]) if answered else None:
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
                marks[middle] = problem.excluded([middle])
                pending += [(low, middle), (middle, high)]
            elif answered:
                doubted.append((low, high))
        return doubted


def _round_between(low: float, high: float, *, margin: float) -> Fraction:
    """The simplest fraction that is this share of the way in from both ends."""
    step = Fraction((high - low) * margin)
    return simplest_between(Fraction(low) + step, Fraction(high) - step)
