"""A small TikZ picture of a motif, in which the vertices of the top degree are filled."""

from cmath import phase, rect
from itertools import combinations
from math import pi

from ergmsym.graphs.motifs.motif import Edge, Motif

# A larger motif is a blot at this size, and is left undrawn.
MOST_DRAWN = 24
# The least distance from a vertex to an edge that does not end at it, in a picture of radius 1.
_CLEARANCE = 0.17
_STYLE = "baseline=-0.5ex,x=1.5em,y=1.5em,line width=0.35pt"


def drawing(motif: Motif) -> str:
    if motif.vertices > MOST_DRAWN:
        return ""
    places = [f"({point.real:.2f},{point.imag:.2f})" for point in _layout(motif)]
    strokes = [rf"\draw {''.join(f'{places[u]}--{places[v]}' for u, v in motif.edges)};"]
    for fill, top in (("black", True), ("white", False)):
        dots = (
            p for p, d in zip(places, motif.degrees, strict=True) if top == (d == motif.max_degree)
        )
        strokes.append(rf"\draw[fill={fill}] {''.join(f'{dot}circle(1.2pt)' for dot in dots)};")
    return rf"\tikz[{_STYLE}]{{{''.join(strokes)}}}"


def _layout(motif: Motif) -> list[complex]:
    """Springs show the shape best, but a circle never puts a vertex on an edge."""
    import networkx as nx

    circle = _on_circle(motif)
    if len(motif.components()) > 1 or motif.vertices < 3:
        return circle
    start = {vertex: (point.real, point.imag) for vertex, point in enumerate(circle)}
    relaxed = nx.kamada_kawai_layout(nx.Graph(motif.edges), pos=start)
    springs = _levelled([complex(*relaxed[vertex]) for vertex in range(motif.vertices)])
    wanted = min(_CLEARANCE, _clearance(circle, motif.edges))
    return springs if _clearance(springs, motif.edges) >= wanted else circle


def _on_circle(motif: Motif) -> list[complex]:
    """Swap vertices round a circle for as long as that shortens the edges."""
    points = [rect(1, pi / 2 + 2 * pi * k / motif.vertices) for k in range(motif.vertices)]

    def length() -> float:
        return sum(abs(points[u] - points[v]) for u, v in motif.edges)

    best, before = length(), float("inf")
    while best < before:
        before = best
        for u, v in combinations(range(motif.vertices), 2):
            points[u], points[v] = points[v], points[u]
            if (tried := length()) < best - 1e-9:
                best = tried
            else:
                points[u], points[v] = points[v], points[u]
    return points


def _levelled(points: list[complex]) -> list[complex]:
    """Centred points, turned so that their long axis lies flat and scaled to radius 1."""
    spread = sum(point**2 for point in points)
    turn = rect(1, -phase(spread) / 2) if abs(spread) > 0.05 else 1
    return [point * turn / max(map(abs, points)) for point in points]


def _clearance(points: list[complex], edges: tuple[Edge, ...]) -> float:
    def distance(point: complex, start: complex, end: complex) -> float:
        along = min(max(((point - start) / (end - start)).real, 0), 1)
        return abs(start + along * (end - start) - point)

    return min(
        distance(point, points[u], points[v])
        for u, v in edges
        for vertex, point in enumerate(points)
        if vertex not in (u, v)
    )
