"""The nodes of a plane at which a problem has no answer: a hypothesis fails, or ψ is infinite.

A block whose corners have an answer is cut until the problem `clears` it, so that an excluded
part is found however narrow it is. Without that proof, a small block is judged by its corners.
"""

import itertools
from collections import deque
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ergmsym.engine.tracer.axes import Floats, mesh_points
from ergmsym.engine.tracer.problem import Problem
from ergmsym.engine.tracer.results import Exclusion

# Corners are trusted in a block that is at most this fraction of each range.
TRUSTED = 1 / 16
# The most blocks that are cut only because they were not cleared.
MOST_DOUBTS = 400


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
