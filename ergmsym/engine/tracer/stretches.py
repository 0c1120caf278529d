"""The parts of a line on which a problem has an answer, and those on which it has none."""

import itertools
from collections import deque
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from ergmsym.engine.certified.rationals import simplest_between
from ergmsym.engine.expressions.nodes import Constant
from ergmsym.engine.tracer.axes import Axis, Floats
from ergmsym.engine.tracer.exclusions import MOST_DOUBTS
from ergmsym.engine.tracer.problem import Problem
from ergmsym.engine.tracer.results import Exclusion

# An excluded range's ends are located to this fraction of the whole range.
SHARPNESS = 2.0**-44
# No proof reaches right up to an exclusion, so a doubt this near one is part of its edge.
EDGE = 2.0**-30


class Stretches:
    """A range is halved until the problem `clears` it, or else down to the `nodes`."""

    def __init__(self, problem: Problem, nodes: Floats) -> None:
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

    def _explore(self, problem: Problem, nodes: Floats) -> list[tuple[float, float]]:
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
