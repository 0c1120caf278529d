"""The claims that can be run."""

from collections.abc import Iterator

from ergmsym.claims.evidence import Catalogue
from ergmsym.render.document import Block, Facts


def describe(result: Catalogue) -> Iterator[Block]:
    yield Facts([(claim.name, claim.statement) for claim in result.claims])
