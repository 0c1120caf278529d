"""A graph's clique and hub."""

import math
from collections.abc import Iterator, Sequence

from ergmsym.graphs.observed.typical_structure import Structure
from ergmsym.render.document import Block, Cell, Facts, Note, Table
from ergmsym.render.views.graph import describe_graph, label_list


def describe(result: Structure) -> Iterator[Block]:
    yield describe_graph(result)
    clique, hub = len(result.clique), len(result.hub)
    rows: list[tuple[str, Cell]] = [
        ("phase", result.phase),
        ("clique", _block(result.clique, result.blocks.clique_edges, math.comb(clique, 2))),
        ("hub", _block(result.hub, result.blocks.hub_edges, hub * (result.vertices - hub))),
        ("a", result.a),
        ("b", result.b),
        ("ε", result.epsilon),
        ("spectral distance", result.spectral_distance),
    ]
    yield Facts(rows, "Structure")
    if result.motifs:
        yield Table(["motif", "x"], list(zip(result.motifs, result.x, strict=True)), "Observed")
    if not result.p:
        yield Note("The background has no edges. Give --p for a, b, x and the spectral distance.")


def _block(labels: Sequence[object], edges: int, pairs: int) -> str:
    if not labels:
        return "none"
    size = "1 vertex" if len(labels) == 1 else f"{len(labels)} vertices"
    return f"{size}, density {edges / pairs:.3g}: {label_list(labels)}"
