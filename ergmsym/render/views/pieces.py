"""Formulas that hold piece by piece, for ψ and for φ."""

from collections.abc import Iterator, Sequence
from typing import Any

import sympy

from ergmsym.engine.certified.number import Number
from ergmsym.render.document import Block, Cell, Facts, Note
from ergmsym.sparse.closed_forms.pieces import BasePiece
from ergmsym.sparse.closed_forms.statement import Statement


def describe_pieces(
    pieces: Sequence[BasePiece], name: str, best: str, domain: Any = sympy.true
) -> Iterator[Block]:
    statements = [Statement.of(piece, domain) for piece in pieces]
    for piece, statement in zip(pieces, statements, strict=True):
        conditions: list[Cell] = [*statement.conditions]
        if statement.contested:
            conditions.append(f"its {name} is the {best}")
        rows = [
            *_listed("when", conditions or ["always"]),
            (name, statement.value),
            *statement.sizes.items(),
            *_listed("where", statement.equations),
        ]
        yield Facts(rows, piece.phase.capitalize())
    if any(piece.equations for piece in pieces):
        yield Note(
            "A size that has no closed form is the positive solution of its equations;"
            f" if there are several, the one with the {best} {name}."
        )
    if any(statement.contested for statement in statements):
        yield Note("A piece competes only where its other conditions hold and its sizes exist.")
    if any(piece.when.has(sympy.Float) for piece in pieces):
        yield Note("A decimal bound is rounded towards the inside of its piece.")


def critical_value(symbol: sympy.Symbol, number: Number) -> tuple[Cell, ...]:
    """The digits, with the closed form or else the minimal polynomial, if one is known."""
    exact = number.exact
    if exact is None or str(exact) == str(number):
        return symbol, " = ", number
    scale, root = exact.as_coeff_Mul()
    if not isinstance(root, sympy.CRootOf):
        return symbol, " = ", exact, " = ", number
    _, polynomial = sympy.expand(root.poly.as_expr(symbol / scale)).primitive()
    return symbol, " = ", number, ", a root of ", polynomial


def _listed(word: str, cells: Sequence[Cell]) -> list[tuple[str, Cell]]:
    return [("and" if index else word, cell) for index, cell in enumerate(cells)]
