"""The columns of a table that are solved for, and not read off the graph."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ergmsym.expressions.nodes import Expr
from ergmsym.support.errors import InputError

if TYPE_CHECKING:
    from ergmsym.model.models import Model


@dataclass(frozen=True)
class Analysis:
    """What was asked for. `model` is h with its values, on a stand-in for each row's motif."""

    tail: bool = False
    excess: Expr | None = None
    model: Model | None = None
    digits: int = 6
    outside_theorem: bool = False

    @classmethod
    def of(
        cls,
        tail: bool,
        excess: object,
        h: object,
        values: Mapping[str, object] | None,
        digits: int,
        outside_theorem: bool,
    ) -> Analysis:
        if h is None and (values or outside_theorem):
            raise InputError('h is missing; give it as in -H "beta*pos(x-1)^(1/3)"')
        if not tail and excess is None and h is None:
            return cls()
        from ergmsym.certified.precision import bits_for
        from ergmsym.model.models import Model
        from ergmsym.model.reading import read_number

        bits_for(digits)
        model = None if h is None else Model("K3", h).at(values)
        if model is not None and len(model.unset) > 1:
            names = ", ".join(symbol.name for symbol in model.unset)
            raise InputError(f"{names} have no values; give all but one of them with --set")
        number = None if excess is None else read_number(excess, "excess")
        return cls(tail or number is not None, number, model, digits, outside_theorem)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """The fields of `Row` that it fills."""
        keys = ("phi", "threshold") if self.tail else ()
        if self.model is None:
            return keys
        return (*keys, *(("critical",) if self.model.unset else ("psi",)), "phase", "note")

    @property
    def settings(self) -> dict[str, Expr]:
        """The request as it was understood, for the head of the table."""
        stated = {} if self.model is None else {"h": self.model.template, **self.model.values}
        return stated if self.excess is None else {**stated, "s": self.excess}
