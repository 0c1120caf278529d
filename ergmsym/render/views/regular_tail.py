"""The tail of one regular motif at finite p, followed by its symmetry."""

from collections.abc import Iterator

from ergmsym.dense.tails import RegularTail
from ergmsym.render.document import Block
from ergmsym.render.views import finite_tail
from ergmsym.render.views.tail_symmetry import criterion_facts


def describe(result: RegularTail) -> Iterator[Block]:
    yield from finite_tail.describe(result)
    yield criterion_facts(result.criterion)
