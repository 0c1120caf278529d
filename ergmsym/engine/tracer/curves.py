"""Following each boundary through the cells of a mesh, from crossing to crossing."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ergmsym.engine.tracer.crossings import Crossings

# A cell of the mesh, by the indices of its first corner.
Cell = tuple[int, int]


@dataclass(frozen=True)
class Curve:
    """Crossings in order, and the cells in which it ends; a closed curve has none."""

    path: list[int]
    ends: tuple[Cell, ...]


def link(crossings: Crossings) -> list[Curve]:
    """A boundary that enters a cell leaves it between the same pieces, or it ends there."""
    entering: dict[tuple[Cell, object], list[int]] = defaultdict(list)
    for index, crossing in enumerate(crossings):
        label = frozenset(crossing["sides"]["piece"].tolist()), bool(crossing["jump"])
        axis, row, column = crossing["edge"].tolist()
        for cell in ((row, column), (row - axis, column - 1 + axis)):
            entering[cell, label].append(index)

    neighbours: dict[int, list[int]] = defaultdict(list)
    ends: dict[int, list[Cell]] = defaultdict(list)
    for (cell, _), members in entering.items():
        for first, second in _pairs(crossings, cell, members):
            neighbours[first].append(second)
            neighbours[second].append(first)
            members.remove(first)
            members.remove(second)
        for index in members:
            ends[index].append(cell)

    curves = []
    unvisited = set(range(len(crossings)))
    for start in [*sorted(ends), *range(len(crossings))]:
        if start in unvisited:
            path = _walk(start, neighbours, unvisited)
            if start in ends:
                curves.append(Curve(path, (ends[start][0], ends[path[-1]][-1])))
            else:
                curves.append(Curve([*path, start], ()))
    return curves


def _pairs(crossings: Crossings, cell: Cell, members: list[int]) -> Iterator[tuple[int, int]]:
    """The nearest first; but the two sides of a thin band pass through, and do not swap."""

    def turn(index: int) -> int:
        """Whether the piece rises or falls here, on the way round the cell."""
        axis, *corner = crossings["edge"][index].tolist()
        forwards = (axis == 0) == (tuple(corner) == cell)
        before, after = crossings["sides"]["piece"][index]
        return int(np.sign(after - before if forwards else before - after))

    def cost(pair: tuple[int, int]) -> tuple[bool, bool, float]:
        one, other = crossings[list(pair)]
        distance = float(np.linalg.norm(one["at"][0] - other["at"][0]))
        return sum(map(turn, pair)) != 0, bool((one["edge"] == other["edge"]).all()), distance

    while len(members) > 2:
        yield min(itertools.combinations(members, 2), key=cost)
    if len(members) == 2:
        yield members[0], members[1]


def _walk(start: int, neighbours: dict[int, list[int]], unvisited: set[int]) -> list[int]:
    path, ahead = [], [start]
    while ahead:
        path.append(ahead[0])
        unvisited.remove(ahead[0])
        ahead = [index for index in neighbours[ahead[0]] if index in unvisited]
    return path
