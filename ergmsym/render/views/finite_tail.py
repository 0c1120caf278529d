"""An upper tail at finite p."""

from collections.abc import Iterator

from ergmsym.render.document import Block, Facts
from ergmsym.render.views.blocks import (
    block_table,
    optimum_facts,
    other_optima,
    precise,
    size_settings,
)
from ergmsym.variational.tails import FiniteTail


def describe(result: FiniteTail) -> Iterator[Block]:
    measure, (best, *others) = result.measure, result.candidates
    model = measure.model
    events = [
        (x.name, (f"{motif.name}, with excess ", excess))
        for x, motif, excess in zip(model.variables, model.motifs, result.excess, strict=True)
    ]
    degree = max(motif.max_degree for motif in model.motifs)
    yield Facts([*events, *size_settings(measure)], f"Upper tail x ≥ 1 + s, Δ = {degree}")
    rows = [("φ", precise(result.phi)), *optimum_facts(measure, best)]
    yield Facts(rows, "Mean field (a numerical estimate, not certified)")
    yield block_table(best)
    if others:
        yield other_optima("cost", others)
