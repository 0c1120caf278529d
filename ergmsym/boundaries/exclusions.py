"""Where a problem has no answer: a hypothesis fails, or the optimum is infinite.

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

from ergmsym.boundaries.axes import Axis, Floats, mesh_points
from ergmsym.boundaries.problem import Problem
from ergmsym.boundaries.results import Exclusion
from ergmsym.certified.rationals import simplest_between
from ergmsym.expressions.nodes import Constant

# Corners are trusted on a line only if they are neighbours, and in a plane at this fraction of it.
TRUSTED = {1: 0, 2: 1 / 16}
# The most blocks that are cut only because they were not cleared.
MOST_DOUBTS = 400
# An excluded range's ends are located to this fraction of the whole range.
SHARPNESS = 2.0**-44
# No proof reaches right up to an exclusion, so a doubt this near one is part of its edge.
EDGE = 2.0**-30


def excluded_nodes(problem: Problem, nodes: Sequence[Floats]) -> NDArray[np.str_]:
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
        settled = all(j - i <= TRUSTED[marks.ndim] * count for (i, j), count in sides)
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


def stretches(
    problem: Problem, nodes: Floats
) -> tuple[list[tuple[Axis, Exclusion | None]], list[tuple[float, float]]]:
    """The only axis, cut where exclusions start and end; and the ranges that may hide another."""
    (axis,) = problem.axes
    marks, unchecked = _marks(problem, nodes)
    cuts, reasons = [axis.low], [marks[axis.ends[0]]]
    for low, high in itertools.pairwise(sorted(marks)):
        if marks[low] != marks[high]:
            slack = Fraction(high - low)
            cuts.append(Constant(simplest_between(Fraction(low) - slack, Fraction(high) + slack)))
            reasons.append(marks[high])
    spans = zip(itertools.pairwise([*cuts, axis.high]), reasons, strict=True)
    parts = [(Axis(axis.name, low, high, axis.log), reason) for (low, high), reason in spans]
    return [(span, reason) for span, reason in parts if span.ends[0] < span.ends[1]], unchecked


def _marks(
    problem: Problem, nodes: Floats
) -> tuple[dict[float, Exclusion | None], list[tuple[float, float]]]:
    """The exclusions at enough points to tell them apart, and the ranges left in doubt."""
    (axis,) = problem.axes
    marks = {end: problem.excluded([end]) for end in axis.ends}
    pending, unchecked, doubts = deque([axis.ends]), [], 0
    while pending:
        low, high = pending.popleft()
        agree, between = marks[low] == marks[high], nodes[(low < nodes) & (nodes < high)]
        cleared = problem.clears([low], [high]) if agree and not marks[low] else None
        if cleared or (agree and cleared is None and not len(between)):
            unchecked += [(low, high)] * (not cleared and not marks[low])
            continue
        middle = float(between[len(between) // 2]) if len(between) else _round_middle(low, high)
        doubts += agree and not len(between)
        sharp = axis.fraction(high) - axis.fraction(low) < SHARPNESS or not low < middle < high
        if sharp or (agree and doubts > MOST_DOUBTS):
            unchecked += [(low, high)] * agree
        else:
            marks[middle] = problem.excluded([middle])
            pending += [(low, middle), (middle, high)]
    edges = np.array([axis.fraction(value) for value, mark in marks.items() if mark])
    return marks, [
        ends
        for ends in sorted(unchecked)
        if not all((abs(edges - axis.fraction(end)) < EDGE).any() for end in ends)
    ]


def _round_middle(low: float, high: float) -> float:
    """A single point at which h is undefined is most often a round number."""
    margin = Fraction(high - low) / 3
    return float(simplest_between(Fraction(low) + margin, Fraction(high) - margin))


def _halves(side: tuple[int, int]) -> list[tuple[int, int]]:
    first, last = side
    middle = (first + last) // 2
    return [(first, middle), (middle, last)] if last - first > 1 else [(k, k) for k in set(side)]
