"""The two checks on a mean-field optimum: a bound from above, and a second ascent."""

from collections.abc import Sequence
from typing import NamedTuple

from ergmsym.model.measure import Measure
from ergmsym.support.errors import UnresolvedError
from ergmsym.variational.convex.finner import finner_bound
from ergmsym.variational.optimum import Optimum


class Checks(NamedTuple):
    upper_bound: float | None
    convex: Optimum | None
    notes: tuple[str, ...]


def cross_check(measure: Measure, candidates: Sequence[Optimum], *, ascend: bool) -> Checks:
    """A check that does not apply to this h leaves a note instead."""
    bound, end, notes = None, None, []
    try:
        bound = finner_bound(measure)
    except UnresolvedError as error:
        notes.append(f"No upper bound: {error}.")
    if ascend:
        from ergmsym.variational.convex.ascent import convex_ascent

        try:
            end = convex_ascent(measure, candidates)
        except UnresolvedError as error:
            notes.append(f"No convex–concave ascent: {error}.")
    return Checks(bound, end, tuple(notes))
