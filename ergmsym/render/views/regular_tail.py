"""The tail of one regular motif at finite p, followed by its symmetry."""

from collections.abc import Iterator

from ergmsym.dense.lubetzky_zhao.tails import RegularTail
from ergmsym.dense.symmetry import Symmetry
from ergmsym.render.document import Block, Note
from ergmsym.render.views import finite_tail
from ergmsym.render.views.tail_symmetry import criterion_facts
from ergmsym.support.result import Phase


def describe(result: RegularTail) -> Iterator[Block]:
    yield from finite_tail.describe(result)
    yield criterion_facts(result.criterion)
    if result.symmetry is Symmetry.BROKEN and result.optimizers[0].phase is Phase.UNIFORM:
        yield Note("So some matrix is cheaper than this uniform one, but the search found none.")
