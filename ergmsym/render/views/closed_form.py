"""ψ as a function of the free parameters."""

from collections.abc import Iterator
from typing import Any

import sympy

from ergmsym.limit.closed_forms.boundaries import Boundary
from ergmsym.limit.closed_forms.free_energy import ClosedForm
from ergmsym.render.document import Block, Cell, Facts, Note
from ergmsym.render.views.model import describe_model
from ergmsym.render.views.pieces import condition_cell, describe_pieces


def describe(result: ClosedForm) -> Iterator[Block]:
    yield describe_model(result.model)
    yield Note(
        ("Parameters are taken as positive. The pieces cover ", *_ranges(result.domain), ".")
    )
    yield from describe_pieces(result.pieces, "ψ")
    if result.boundaries:
        rows = [(f"{b.below} to {b.above}", _place(b)) for b in result.boundaries]
        yield Facts(rows, "Changes of phase")
    elif result.boundaries is None:
        name = result.model.unset[0].name
        yield Note(f"To locate the changes of phase, use phases --vary {name}=LO:HI.")


def _ranges(domain: Any) -> list[Cell]:
    """Each parameter's bounds, as in 0 < gamma < 2."""
    bounds = list(sympy.And.make_args(domain))
    cells: list[Cell] = []
    for symbol in sorted(domain.free_symbols, key=str):
        own = [bound for bound in bounds if bound.lhs == symbol]
        bounds = [bound for bound in bounds if bound not in own]
        lows = [bound.rhs for bound in own if bound.rel_op == ">"]
        highs = [bound.rhs for bound in own if bound.rel_op == "<"]
        low = sympy.Max(*lows)
        cells += [
            ", ",
            *((low, " < ", symbol, " < ", sympy.Min(*highs)) if highs else (symbol, " > ", low)),
        ]
    for bound in bounds:
        cells += [", ", *condition_cell(bound)]
    return cells[1:]


def _place(boundary: Boundary) -> Cell:
    if boundary.formula is None:
        return boundary.parameter, " = ", boundary.at
    digits = () if boundary.at is None or boundary.formula.is_Integer else (" = ", boundary.at)
    return boundary.parameter, " = ", boundary.formula, *digits
