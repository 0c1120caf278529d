"""A graph as it was understood, which opens the results of `structure` and `decompose`."""

from collections.abc import Sequence

from ergmsym.graphs.graph import Graph
from ergmsym.graphs.observed.decomposition import Decomposition
from ergmsym.graphs.observed.typical_structure import Structure
from ergmsym.render.document import Cell, Facts

_LABELS_SHOWN = 20


def describe_graph(result: Structure | Decomposition) -> Facts:
    folded = result.folded
    counts = {
        "repeats folded": folded.repeats,
        "loops dropped": folded.loops,
        "directions dropped": folded.directed,
        "zero weights dropped": folded.zero_weights,
    }
    isolated = int((result.graph.degrees == 0).sum())
    source = "estimated from the background" if result.p_estimated else "given"
    rows: list[tuple[str, Cell]] = [
        (
            "vertices",
            (result.vertices, f" ({isolated} isolated)" if isolated else _gaps(result.graph)),
        ),
        ("edges", result.edges),
        *([("columns read", str(result.columns))] if result.columns else []),
        *((name, count) for name, count in counts.items() if count),
        ("p", (result.p, f" ({source})")),
    ]
    return Facts(rows, f"Graph, Δ = {result.degree}")


def _gaps(graph: Graph) -> str:
    """A few numbers that an edge list skips are likely to be vertices without an edge."""
    numbers = [label for label in graph.labels if isinstance(label, int)]
    if len(numbers) == graph.vertices < max(numbers) + (0 in numbers) < 2 * graph.vertices:
        return f" (numbered up to {max(numbers)}; --n adds those that have no edge)"
    return ""


def label_list(labels: Sequence[object], most: int = _LABELS_SHOWN) -> str:
    """The first few labels, with any control character spelled out."""
    names = [name if (name := str(label)).isprintable() else repr(name) for label in labels[:most]]
    return ", ".join(names + ["…"] * (len(labels) > most))
