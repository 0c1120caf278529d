"""The pieces of ψ and of φ."""

from dataclasses import dataclass
from typing import Any

import sympy

from ergmsym.support.phase import Phase


@dataclass(frozen=True)
class BasePiece:
    """Wherever `when` holds, (`a`, `b`) is an optimiser.

    `when` is `occurs`, and comparisons with other pieces if these could not be solved: of the
    pieces that occur, the best then holds. A size without a closed form stays a symbol, and is the
    best positive solution of `equations`. Without one, the piece does not occur, and other
    pieces' comparisons with it are void.
    """

    when: Any
    occurs: Any
    phase: Phase
    a: sympy.Expr
    b: sympy.Expr
    equations: tuple[Any, ...]

    @property
    def sizes(self) -> tuple[sympy.Expr, ...]:
        return self.a, self.b

    @property
    def value(self) -> sympy.Expr:
        raise NotImplementedError


@dataclass(frozen=True)
class Piece(BasePiece):
    psi: sympy.Expr

    @property
    def value(self) -> sympy.Expr:
        return self.psi


@dataclass(frozen=True)
class TailPiece(BasePiece):
    phi: sympy.Expr

    @property
    def value(self) -> sympy.Expr:
        return self.phi
