"""T_F for a few motifs, with the steps that lead to it."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from ergmsym.graphs.motifs.family import as_motif, sparse_degree
from ergmsym.graphs.motifs.motif import Motif, members
from ergmsym.sparse.limit_density import core
from ergmsym.sparse.tables.rows import Row, record, row_of
from ergmsym.sparse.tables.selection import distinct_specs
from ergmsym.support.errors import InputError
from ergmsym.support.limits import Limit, whole_number
from ergmsym.support.result import Result

if TYPE_CHECKING:
    import sympy

DEGREE = Limit("degree", 100_000, "Δ is the largest degree in a family of motifs")
_ORDERS_SHOWN = 2


@dataclass(frozen=True)
class Correction:
    """The term `coefficient` · p^`power` of x(F)."""

    power: Fraction
    coefficient: sympy.Expr


@dataclass(frozen=True)
class Derivation:
    """One motif's formula, in a family of the largest `degree` Δ.

    `corrections` are the leading ones; None if not asked for, or if the motif is too large.
    """

    motif: Motif
    degree: int
    row: Row
    corrections: tuple[Correction, ...] | None

    @property
    def core(self) -> list[int]:
        """The vertices of degree Δ."""
        return members(core(self.motif, self.degree))


@dataclass(frozen=True)
class Derivations(Result):
    """The formulas of some motifs, which show their steps if they are `explained`."""

    view = "formula"

    motifs: tuple[Derivation, ...]
    explained: bool

    def __json__(self) -> list[dict[str, Any]]:
        return [
            record(derived.row)
            | {"degree": derived.degree}
            | ({"core": derived.core, "corrections": derived.corrections} if self.explained else {})
            for derived in self.motifs
        ]


def derive(specs: object, degree: int | None, explain: bool) -> Derivations:
    """Each motif's T_F, with its own Δ unless a family's `degree` is given."""
    motifs = [as_motif(spec) for spec in distinct_specs(specs)]
    if not motifs:
        raise InputError("there are no motifs; give at least one, such as K3")
    sparse_degree(motifs)
    if degree is not None:
        DEGREE.check(degree := whole_number("degree", degree, least=2))
    return Derivations(
        tuple(_derived(motif, degree or motif.max_degree, explain) for motif in motifs), explain
    )


def _derived(motif: Motif, degree: int, explain: bool) -> Derivation:
    row = row_of(motif, degree)
    return Derivation(motif, degree, row, _corrections(motif, degree) if explain else None)


def _corrections(motif: Motif, degree: int) -> tuple[Correction, ...] | None:
    from ergmsym.engine.expressions.symbolic import to_sympy
    from ergmsym.sparse.limit_density import expansion

    terms = expansion(motif, degree, 1 + _ORDERS_SHOWN)
    if terms is None:
        return None
    return tuple(Correction(power, to_sympy(coefficient)) for power, coefficient in terms[1:])
