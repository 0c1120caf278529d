"""A graph's cuts, and what is known of its residual."""

import math
from collections.abc import Iterator, Sequence

from ergmsym.graphs.observed.decomposition import Decomposition
from ergmsym.render.document import Block, Cell, Facts, Note, Table
from ergmsym.render.views.graph import describe_graph, label_list

_VERDICTS = {
    "proved": "The residual's B* norm is at most εp.",
    "not refuted": "No pair of sets was found above εp, but the upper bound does not show that "
    "there is none. A larger ε may be proved.",
    "not reached": "A pair of sets shows that the residual's B* norm is above εp. "
    "Raise --epsilon or --max-cuts.",
}


def describe(result: Decomposition) -> Iterator[Block]:
    yield describe_graph(result)
    if result.cuts:
        cuts = [(cut.weight, _side(cut.rows), _side(cut.columns)) for cut in result.cuts]
        yield Table(["weight", "rows", "columns"], cuts, "Cuts of A − p")
    residual = result.residual
    witness = f" (a pair of {len(residual.rows)} × {len(residual.columns)} vertices)"
    rows: list[tuple[str, Cell]] = [
        ("cuts", len(result.cuts)),
        ("sum of B norms", (result.budget, " = K·n²·p^(Δ−2)/ε², with K = ", result.K)),
        ("residual at least", (residual.lower, witness)),
        ("residual at most", residual.upper),
        ("εp", (result.target, " (ε = ", result.epsilon, ")")),
        ("status", result.status),
    ]
    yield Facts(rows, "Decomposition")
    yield Note(_VERDICTS[result.status])
    size = result.vertices * result.p ** (result.degree + 1)
    if result.status != "proved" and size < math.log(result.vertices):
        yield Note(("The theorem needs n·p^(Δ+1) well above log n, and here it is ", size, "."))


def _side(labels: Sequence[object]) -> str:
    return f"{len(labels)}: {label_list(labels, 3)}"
