"""The claims that can be run."""

from collections.abc import Iterator

from ergmsym.render.document import Block, Facts
from ergmsym.render.evidence import Catalogue


def describe(result: Catalogue) -> Iterator[Block]:
    yield Facts([(claim.name, claim.statement) for claim in result.claims])
