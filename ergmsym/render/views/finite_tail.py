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
from ergmsym.render.views.model import describe_tail
from ergmsym.variational.constrained import FiniteTail


def describe(result: FiniteTail) -> Iterator[Block]:
    ensemble, (best, *others) = result.ensemble, result.candidates
    yield describe_tail(result.event, *size_settings(ensemble))
    rows = [("φ", precise(result.phi)), *optimum_facts(ensemble, best)]
    yield Facts(rows, "Mean field (a numerical estimate, not certified)")
    yield block_table(best)
    if others:
        yield other_optima("cost", others)
