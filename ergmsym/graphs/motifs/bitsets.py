"""Sets of vertices as integers: vertex v is in a set if its bit v is 1."""

from collections.abc import Sequence


def members(vertices: int) -> list[int]:
    found = []
    while vertices:
        lowest = vertices & -vertices
        found.append(lowest.bit_length() - 1)
        vertices ^= lowest
    return found


def neighbourhood(neighbours: Sequence[int], vertices: int) -> int:
    """Every vertex that is adjacent to one of `vertices`."""
    reached = 0
    while vertices:
        last = vertices.bit_length() - 1
        reached |= neighbours[last]
        vertices ^= 1 << last
    return reached


def connected_parts(neighbours: Sequence[int], vertices: int, seeds: int = -1) -> list[int]:
    """The components of the subgraph on `vertices`, given that each holds one of the `seeds`."""
    parts: list[int] = []
    while seeds := seeds & vertices:
        rest = vertices
        layer = seeds & -seeds
        # Once a component holds every seed that is left, it is all that is left.
        while layer and (rest := rest ^ layer) & seeds:
            layer = neighbourhood(neighbours, layer) & rest
        if layer:
            return [*parts, vertices]
        parts.append(vertices ^ rest)
        vertices = rest
    return parts
