"""φ as a function of the excess."""

from collections.abc import Iterator

import sympy

from ergmsym.render.document import Block, Cell, Facts, Note
from ergmsym.render.views.pieces import critical_value, describe_pieces
from ergmsym.sparse.closed_forms.derivation import TailRate


def describe(result: TailRate) -> Iterator[Block]:
    motif = result.motif
    rows: list[tuple[str, Cell]] = [
        ("x", f"{motif.name} ({motif.vertices} vertices, {len(motif.edges)} edges)"),
        ("event", "x ≥ 1 + s, for s > 0"),
    ]
    yield Facts(rows, f"Upper tail, Δ = {motif.max_degree}")
    yield from describe_pieces(result.pieces, "φ", "least")
    if result.threshold is not None:
        place = critical_value(sympy.Symbol("s"), result.threshold)
        yield Note(("The clique takes over from the hub at ", *place))
