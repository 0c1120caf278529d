"""Where a problem has no answer: a hypothesis fails, or the optimum is infinite."""

import itertools
from collections.abc import Sequence
from fractions import Fraction
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ergmsym.boundaries.axes import Axis, Floats
from ergmsym.boundaries.problem import Problem
from ergmsym.boundaries.results import Exclusion
from ergmsym.certified.rationals import simplest_between
from ergmsym.expressions.nodes import Constant

# Along a line every node is looked at; in a plane, blocks are cut to this fraction of each range.
FIRST_CUT = {1: 0, 2: 1 / 16}
BISECTIONS = 36


def excluded_nodes(problem: Problem, nodes: Sequence[Floats]) -> NDArray[np.str_]:
    """The `Exclusion` at each node of a mesh, or "". A block is filled if its corners agree."""
    marks = np.full([len(line) for line in nodes], "", dtype=f"U{max(map(len, Exclusion))}")

    @cache
    def mark(corner: tuple[int, ...]) -> str:
        point = [float(line[index]) for line, index in zip(nodes, corner, strict=True)]
        return problem.excluded(point) or ""

    blocks = [tuple((0, len(line) - 1) for line in nodes)]
    while blocks:
        block = blocks.pop()
        found = {mark(corner) for corner in itertools.product(*block)}
        sides = zip(block, marks.shape, strict=True)
        small = all(j - i <= FIRST_CUT[marks.ndim] * count for (i, j), count in sides)
        if len(found) == 1 and (small or (problem.convex and found == {""})):
            marks[tuple(slice(i, j + 1) for i, j in block)] = found.pop()
        else:
            blocks += itertools.product(*map(_halves, block))
    return marks


def stretches(
    problem: Problem, nodes: Floats, marks: NDArray[np.str_]
) -> list[tuple[Axis, Exclusion | None]]:
    """The only axis, cut where its nodes' marks change."""
    (axis,) = problem.axes
    changes = np.flatnonzero(marks[1:] != marks[:-1])
    cuts = [_change(problem, float(nodes[k]), float(nodes[k + 1])) for k in changes]
    spans = itertools.pairwise([axis.low, *cuts, axis.high])
    return [
        (Axis(axis.name, low, high, axis.log), Exclusion(mark) if mark else None)
        for (low, high), mark in zip(spans, marks[[0, *(changes + 1)]], strict=True)
        if low is not high
    ]


def _halves(side: tuple[int, int]) -> list[tuple[int, int]]:
    first, last = side
    middle = (first + last) // 2
    return [(first, middle), (middle, last)] if last - first > 1 else [(k, k) for k in set(side)]


def _change(problem: Problem, low: float, high: float) -> Constant:
    slack = Fraction(high - low) / 2**BISECTIONS
    below = problem.excluded([low])
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        low, high = (middle, high) if problem.excluded([middle]) == below else (low, middle)
    return Constant(simplest_between(Fraction(low) - slack, Fraction(high) + slack))
