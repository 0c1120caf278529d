"""Claims and their verdicts."""

from collections.abc import Iterator

from ergmsym.render.document import Block, Table
from ergmsym.render.evidence import Verification


def describe(result: Verification) -> Iterator[Block]:
    rows = [(c.name, c.predicted, c.measured, c.tolerance, c.passed) for c in result.claims]
    yield Table(("claim", "predicted", "measured", "tolerance", "passed"), rows)
