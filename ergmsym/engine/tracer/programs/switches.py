"""A slab in which two branches compete: the proof that they change places at most once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from flint import arb, ctx

from ergmsym.engine.certified.balls import ZERO, ball_function, to_ball, working_precision
from ergmsym.engine.certified.boxes import Box, hull, log2, touch
from ergmsym.engine.certified.growth import CONSTANT, Envelope, Term, diverges, envelope, like
from ergmsym.engine.certified.intervals import Interval
from ergmsym.engine.certified.newton import Root, System
from ergmsym.engine.expressions.algebra import Expr, Symbol
from ergmsym.engine.expressions.rationals import to_fraction
from ergmsym.engine.expressions.rewriting import is_affine
from ergmsym.engine.expressions.transform import derivative, substitute
from ergmsym.engine.tracer.programs.active_sets import Sheet, bounds_of
from ergmsym.engine.tracer.programs.cells import (
    Cell,
    around,
    bounds_on,
    hull_of,
    is_regular,
    middle,
)
from ergmsym.engine.tracer.programs.meetings import Meeting, contact, meeting_of

BITS = 128
# The sides of a switch are read this fraction of the slab away from it.
STEP = Fraction(1, 2**48)


@dataclass(frozen=True)
class Switch:
    """The two `sheets` meet at `root`, and the one numbered `lower` wins just below it."""

    sheets: tuple[Sheet, Sheet]
    meeting: Meeting
    root: Root
    lower: int

    @property
    def at(self) -> arb:
        return self.root.enclosure[-1]

    def winner(self, value: arb) -> Sheet:
        return self.sheets[self.lower if value < self.at else 1 - self.lower]


def only_switch(first: Cell, second: Cell, slab: Interval) -> Switch | None:
    """The one point at which the winner can pass between the cells; it may be outside the slab.

    The winner can change only where the equations of a meeting hold, and a regular Jacobian
    leaves them one solution. None if that cannot be shown.
    """
    joined = touch(first.box, second.box) and contact(first.sheet, second.sheet) is not None
    meeting, cells = meeting_of(first.sheet, second.sheet, jump=not joined), [first, second]
    if not _meets_once(meeting, cells, slab, joined=joined):
        return None
    with working_precision(BITS + ctx.prec):
        system = System(meeting.equations, meeting.unknowns + first.sheet.program.parameters)
        root = system.root_near([middle(side)[0] for side in (*_unknowns(meeting, cells), slab)])
        if root is None:
            return None
        root = root.refined()
        places = [ball_function(p, system.variables)(root.enclosure) for p in meeting.places]
        at, step = (
            to_fraction(root.enclosure[-1].mid()),
            to_fraction((slab[1] - slab[0]).mid()) * STEP,
        )
        winners = []
        for value in (at - step, at + step):
            rivals = [_rival(c.sheet, place, value) for c, place in zip(cells, places, strict=True)]
            if rivals[0] is None or rivals[1] is None:
                return None
            winners.append(_winner(rivals[0][1], rivals[1][1]))
            cells = [c.grown(place) for c, (place, _) in zip(cells, rivals, strict=True)]  # type: ignore[misc]
            (slab,) = hull((slab,), around([to_ball(value)]))
        cells = [cell.grown(place) for cell, place in zip(cells, places, strict=True)]
    if set(winners) != {0, 1} or not _meets_once(meeting, cells, slab, joined=joined):
        return None
    return Switch((first.sheet, second.sheet), meeting, root, int(winners[0] == 1))


def reaches_inside(inner: Sheet, outer: Cell, slab: Interval) -> bool:
    """Whether the wall of `inner` is the only edge of the sheet in the `outer` cell."""
    wall = inner.exits.get(outer.sheet.index)
    others = tuple(bound for bound in bounds_of(outer.sheet.stratum) if bound is not wall)
    bounds = bounds_on(others, inner.program.inputs)((*outer.box, slab))
    return bool(wall) and not outer.sheet.stratum.active and all(low > ZERO for low, _ in bounds)


def _meets_once(meeting: Meeting, cells: list[Cell], slab: Interval, *, joined: bool) -> bool:
    if joined:
        # The objective is then strictly concave across the wall, so the cells cannot tie apart.
        cells = [replace(cell, box=hull_of(cells).box) for cell in cells]
        inner, outer = sorted(cells, key=lambda cell: cell.sheet.index)
        if not reaches_inside(inner.sheet, outer, slab):
            return False
    unknowns = meeting.unknowns + cells[0].sheet.program.parameters
    return all(cell.holds_one_point(slab) for cell in cells) and is_regular(
        meeting.equations, unknowns, unknowns, (*_unknowns(meeting, cells), slab)
    )


def _unknowns(meeting: Meeting, cells: list[Cell]) -> Box:
    return tuple(cells[side].box[k] for side, k in meeting.sources)


def _rival(sheet: Sheet, near: list[arb], value: Fraction) -> tuple[list[arb], arb | None] | None:
    """The sheet's stationary point, and its value unless it is off the sheet; None if unsure."""
    stratum, program = sheet.stratum, sheet.program
    equations = tuple(substitute(f, {program.parameters[0]: value}) for f in stratum.equations)
    root = System(equations, stratum.variables).root_near([near[k] for k in sheet.free])
    if root is None:
        return None
    moved = dict(zip(sheet.free, root.refined().enclosure, strict=True))
    place = [moved.get(k, ZERO) for k in range(len(near))]
    outputs = [stratum.objective, *stratum.variables, *bounds_of(stratum)]
    height, *bounds = ball_function(outputs, program.inputs)([*place, to_ball(value)])
    if any(bound < ZERO for bound in bounds):
        return place, None
    return (place, height) if all(bound > ZERO for bound in bounds) else None


def _winner(first: arb | None, second: arb | None) -> int | None:
    if first is None or second is None:
        return None if first is second else int(first is None)
    return 0 if first > second else 1 if second > first else None


# A slope is zero at a stationary point, so this multiple of it may be added to a curvature.
SLOPE_SHARE = Fraction(1, 64)


def is_one_branch(cells: Sequence[Cell], slab: Interval, end: Expr, inside: Expr) -> bool:
    """True only if, past `end` and up to `inside`, the maximiser is unique and off the face.

    That holds if the slope off the face is infinite, and every stationary point is a peak.
    """
    sheets = sorted({cell.sheet for cell in cells}, key=lambda sheet: sheet.index)
    if len(sheets) != 2 or sheets[0].exits.get(sheets[1].index) not in sheets[0].stratum.at_zero:
        return False
    face, outer = sheets[0], Cell(sheets[1], hull_of(cells).box)
    (parameter,), objective = face.program.parameters, outer.sheet.stratum.objective
    sides = dict(zip(outer.sheet.stratum.variables, outer.free, strict=True))
    (small,) = set(sides) - set(face.stratum.variables)
    beyond = math.floor(-log2(sides[small][1]) - 1e-9)
    affine = is_affine(objective, [parameter])
    if beyond < 2 or not affine or not reaches_inside(face, outer, slab):
        return False
    inputs: dict[Symbol, Envelope] = {
        v: (Term(low), Term(high)) for v, (low, high) in sides.items()
    }
    inputs[small] = like(-1)
    at_end, within = (substitute(objective, {parameter: value}) for value in (end, inside))
    least = envelope(derivative(at_end, small), inputs)[0]
    signs = [
        envelope(minor, inputs, beyond)[0]
        for function in (at_end, within)
        for minor in _peak_minors(function, small, face.stratum.variables)
    ]
    return (
        least is not None
        and (least.scale <= CONSTANT or least.coefficient >= ZERO)
        and diverges(derivative(within, small), inputs)
        and all(term is not None and term.coefficient > ZERO for term in signs)
    )


def _peak_minors(function: Expr, small: Symbol, others: Sequence[Symbol]) -> list[Expr]:
    """What is positive where a matrix, the Hessian at stationary points, is negative definite."""
    slope = derivative(function, small)
    bend = derivative(slope, small) + SLOPE_SHARE * slope / small
    if not others:
        return [-bend]
    (other,) = others
    own = derivative(derivative(function, other), other)
    return [-own, own * bend - derivative(slope, other) ** 2]
