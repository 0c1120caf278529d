"""Formulas that hold piece by piece, for ψ and for φ."""

from collections.abc import Iterator, Sequence
from typing import Any

import sympy

from ergmsym.limit.closed_forms.free_energy import Piece
from ergmsym.limit.closed_forms.tails import TailPiece
from ergmsym.render.document import Block, Cell, Facts, Note

_SIGNS = {"<": "<", "<=": "≤", ">": ">", ">=": "≥", "==": "="}


def describe_pieces(pieces: Sequence[Piece | TailPiece], name: str) -> Iterator[Block]:
    for piece in pieces:
        value = piece.psi if isinstance(piece, Piece) else piece.phi
        sizes = (("a", piece.a), ("b", piece.b))
        clauses = piece.when.args if isinstance(piece.when, sympy.And) else [piece.when]
        rows: list[tuple[str, Cell]] = [
            ("and" if index else "when", condition_cell(clause))
            for index, clause in enumerate(sorted(clauses, key=lambda c: len(c.free_symbols)))
        ]
        rows += [(name, value), *(row for row in sizes if str(row[1]) != row[0])]
        rows += [
            ("and" if index else "where", condition_cell(equation))
            for index, equation in enumerate(piece.equations)
        ]
        yield Facts(rows, piece.phase.capitalize())
    if any(piece.equations for piece in pieces):
        best = "largest" if name == "ψ" else "least"
        yield Note(
            "A size that has no closed form is the positive solution of its equations;"
            f" if there are several, the one with the {best} {name}."
        )
    if any(piece.equations and piece.when.free_symbols & _sizes(piece) for piece in pieces):
        yield Note("If there is none, its piece does not occur, and comparisons with it are void.")
    if any(piece.when.has(sympy.Float) for piece in pieces):
        yield Note("A decimal bound is rounded towards the inside of its piece.")


def condition_cell(condition: Any, *, nested: bool = False) -> tuple[Cell, ...]:
    if condition is sympy.true:
        return ("always",)
    if condition.is_Relational:
        return _side(condition.lhs), f" {_SIGNS[condition.rel_op]} ", _side(condition.rhs)
    word = " and " if isinstance(condition, sympy.And) else " or "
    parts = [cell for part in condition.args for cell in (word, *condition_cell(part, nested=True))]
    return ("(", *parts[1:], ")") if nested else tuple(parts[1:])


def _side(side: sympy.Expr) -> Cell:
    return sympy.sstr(side, full_prec=False) if side.is_Float else side


def _sizes(piece: Piece | TailPiece) -> set[sympy.Symbol]:
    return {size for size in (piece.a, piece.b) if size.is_Symbol}
