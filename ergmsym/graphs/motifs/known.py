"""Recognising a well-known graph, however its vertices are numbered."""

from functools import cache

from ergmsym.graphs.motifs.catalogue import NAMED, wheel
from ergmsym.graphs.motifs.isomorphism import isomorphic, signature
from ergmsym.graphs.motifs.motif import Motif
from ergmsym.graphs.motifs.spelling import spelled

# These have a symbol or another name that is used more.
_SYNONYMS = {"claw", "chair", "butterfly"}


def known_name(motif: Motif) -> str | None:
    """The usual name of the graph, which is also a spelling of it; None if it has none."""
    names = []
    for part in sorted(motif.components(), key=lambda part: (-part.vertices, -len(part.edges))):
        if (name := _connected_name(part)) is None:
            return None
        names.append(name)
    return "+".join(names) or None


def _connected_name(motif: Motif) -> str | None:
    size, edges = motif.vertices, len(motif.edges)
    if 2 * edges == size * (size - 1):
        return f"K{size}"
    if motif.max_degree == 2:
        return f"C{size}" if edges == size else f"P{size}"
    degrees = signature(motif)
    candidates = _named().get(degrees, [])
    if degrees == (*[3] * (size - 1), size - 1):
        candidates = [wheel(size - 1)]
    for candidate in candidates:
        if isomorphic(motif, candidate):
            return candidate.name
    # In a complete multipartite graph, a side is the vertices that share a neighbourhood.
    sides = sorted(size - row.bit_count() for row in set(motif.neighbours))
    return "K" + ",".join(map(str, sides)) if sum(sides) == size else None


@cache
def _named() -> dict[tuple[int, ...], list[Motif]]:
    graphs: dict[tuple[int, ...], list[Motif]] = {}
    for name in NAMED:
        if name not in _SYNONYMS and (motif := spelled(name)):
            graphs.setdefault(signature(motif), []).append(motif)
    return graphs
