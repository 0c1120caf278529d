"""Constraints on the motif densities x, and the events that they make."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ergmsym.engine.certified.ranges import constant_sign
from ergmsym.engine.expressions.algebra import Expr, Symbol
from ergmsym.engine.formulas.reading import read_number
from ergmsym.graphs.motifs.motif import Motif
from ergmsym.model.models import density_variables
from ergmsym.support.errors import InputError
from ergmsym.support.limits import as_list
from ergmsym.support.result import Word


class Relation(Word):
    AT_LEAST = "≥"
    AT_MOST = "≤"
    EQUAL = "="


@dataclass(frozen=True)
class Constraint:
    """`variable` ≥, ≤ or = `level`, where the variable is one motif's x."""

    variable: Symbol
    relation: Relation
    level: Expr

    @property
    def excess(self) -> Expr:
        """The s for which the level is 1 + s."""
        return self.level - 1

    @property
    def slacks(self) -> tuple[Expr, ...]:
        """By how much the constraint holds: it does exactly where all of these are ≥ 0."""
        above = self.variable - self.level
        if self.relation is Relation.AT_LEAST:
            return (above,)
        return (-above,) if self.relation is Relation.AT_MOST else (above, -above)


@dataclass(frozen=True)
class Event:
    """The graphs whose densities of the `motifs` meet all the `constraints`."""

    motifs: tuple[Motif, ...]
    constraints: tuple[Constraint, ...]

    @classmethod
    def upper_tail(cls, motifs: Sequence[Motif], excess: Sequence[Expr]) -> Event:
        """x_k ≥ 1 + s_k for every motif. An excess s_k may hold parameters."""
        pairs = zip(density_variables(len(motifs)), excess, strict=True)
        return cls(tuple(motifs), tuple(Constraint(x, Relation.AT_LEAST, 1 + s) for x, s in pairs))

    @classmethod
    def read_tail(cls, motifs: Sequence[Motif], excess: object) -> Event:
        """The upper tail for the user's excesses: an exact number ≥ 0 for each motif."""
        given = as_list("the excesses", excess)
        if len(given) != len(motifs):
            names = ", ".join(motif.name for motif in motifs)
            raise InputError(f"the number of excesses, {len(given)}, must be one a motif: {names}")
        values = tuple(read_number(s, f"s{k}") for k, s in enumerate(given, 1))
        for k, value in enumerate(values, 1):
            if constant_sign(value) in (-1, None):
                raise InputError(f"s{k} = {value} must be at least 0; lower tails are not covered")
        return cls.upper_tail(motifs, values)

    @property
    def variables(self) -> tuple[Symbol, ...]:
        return density_variables(len(self.motifs))

    @property
    def excess(self) -> tuple[Expr, ...]:
        return tuple(constraint.excess for constraint in self.constraints)
