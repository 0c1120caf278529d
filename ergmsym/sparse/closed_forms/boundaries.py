"""Where one phase gives way to another."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import permutations, product

import sympy

from ergmsym.engine.certified.number import Number
from ergmsym.engine.exact.numbers import number_of
from ergmsym.engine.exact.values import ImplicitValue
from ergmsym.sparse.closed_forms.comparison import Outcome, phase_of
from ergmsym.sparse.closed_forms.formulas import Formulas
from ergmsym.sparse.closed_forms.inequalities import simplified
from ergmsym.sparse.closed_forms.region import Region
from ergmsym.support.phase import Phase


@dataclass(frozen=True)
class Boundary:
    """Where a piece of phase `below` meets one of phase `above`, `parameter` equals `formula`.

    `at` is its value, if it is a constant. `formula` is None if it has no closed form.
    """

    parameter: sympy.Symbol
    formula: sympy.Expr | None
    at: Number | None
    below: Phase
    above: Phase


def boundaries_of(
    outcome: Outcome, formulas: Formulas, region: Region, digits: int
) -> tuple[Boundary, ...] | None:
    """The bounds that end one phase's piece and begin another's; None unless all are solved."""
    if not outcome.is_solved:
        return None
    found = []
    for (below, ending), (above, beginning) in permutations(outcome.conditions.items(), 2):
        phases = phase_of(below), phase_of(above)
        for (end,), (start,) in product(ending, beginning):
            faces = end.subject is start.subject and end.side < 0 < start.side
            if not faces or phases[0] == phases[1]:
                continue
            others = [cases for cases in (*ending, *beginning) if cases[0] not in (end, start)]
            if region.sign(start.limit - end.limit) != 0 or simplified(others, region) is None:
                continue
            at = outcome.thresholds.get(end.limit)
            formula = at.explicit if at else formulas.of(end.limit)
            if not end.limit.symbols:
                at = number_of(ImplicitValue(end.limit), digits)
            found.append(Boundary(formulas.of(end.subject), formula, at, *phases))
    if all(boundary.at for boundary in found):
        found.sort(
            key=lambda boundary: (boundary.parameter.name, boundary.at and boundary.at.lower)
        )
    return tuple(found)
