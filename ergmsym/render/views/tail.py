"""A certified joint upper tail."""

from collections.abc import Iterator

from ergmsym.render.document import Block, Note, Table
from ergmsym.render.views.solution import describe_optimizers, with_exact
from ergmsym.sparse.limit_density import limit_density
from ergmsym.sparse.tails import Tail, tail_degree


def describe(result: Tail) -> Iterator[Block]:
    degree = tail_degree(result.motifs)
    rows = [
        [motif.name, excess, limit_density(motif, degree)]
        for motif, excess in zip(result.motifs, result.excess, strict=True)
    ]
    yield Table(["motif", "excess s", "T"], rows, f"Upper tail x ≥ 1 + s, Δ = {degree}")
    yield Note(("φ = ", *with_exact(result.phi)))
    yield from describe_optimizers(result.optimizers, result.status)
