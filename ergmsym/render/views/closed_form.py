"""ψ as a function of the free parameters."""

from collections.abc import Iterator

from ergmsym.render.document import Block, Cell, Facts, Note
from ergmsym.render.views.model import describe_model
from ergmsym.render.views.pieces import critical_value, describe_pieces
from ergmsym.sparse.closed_forms.derivation import Boundary, ClosedForm
from ergmsym.sparse.closed_forms.statement import clauses


def describe(result: ClosedForm) -> Iterator[Block]:
    yield describe_model(result.model)
    ranges = [cell for bound in clauses(result.domain) for cell in (", ", bound)]
    yield Note(("Parameters are taken as positive. The pieces cover ", *ranges[1:], "."))
    yield from describe_pieces(result.pieces, "ψ", "largest", result.domain)
    if result.boundaries:
        rows = [(f"{b.below} to {b.above}", _place(b)) for b in result.boundaries]
        yield Facts(rows, "Changes of phase")
    elif result.boundaries is None:
        name = result.model.unset[0].name
        yield Note(f"To locate the changes of phase, use phases --vary {name}=LO:HI.")
    if result.outside_theorem:
        yield Note("The hypotheses were not required: this supremum need NOT be the free energy.")


def _place(boundary: Boundary) -> Cell:
    if boundary.at is None:
        return boundary.parameter, " = ", boundary.formula
    return critical_value(boundary.parameter, boundary.at)
