"""The proof that the branches which meet at a junction are its global maximisers.

Every maximiser is boxed in, and each box is shown to hold one stationary point: a branch's.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from flint import arb

from ergmsym.engine.certified.balls import ball_function
from ergmsym.engine.certified.boxes import touch
from ergmsym.engine.certified.intervals import Interval
from ergmsym.engine.certified.newton import Root
from ergmsym.engine.expressions.nodes import Expr
from ergmsym.engine.expressions.transform import derivative, substitute
from ergmsym.engine.tracer.programs.cells import (
    Cell,
    around,
    first_cells,
    hull_of,
    is_regular,
)
from ergmsym.engine.tracer.programs.numbers import side_of, vanishes
from ergmsym.engine.tracer.programs.pruning import Pruner, Rival, radius_of
from ergmsym.engine.tracer.programs.sheets import Sheet, bounds_of
from ergmsym.engine.tracer.programs.systems import Meeting

BUDGET = 6000
ROUNDS = 4


@dataclass(frozen=True)
class _Branch:
    """A stationary point, in a cell of almost no size, and the meeting that it is a side of."""

    cell: Cell
    place: Sequence[Expr]
    meeting: Meeting

    def is_beside(self, other: _Branch) -> bool:
        return self.cell.sheet is other.cell.sheet and touch(self.cell.box, other.cell.box)


def win_at(
    root: Root,
    meetings: Sequence[tuple[Sequence[Sheet], Meeting]],
    contenders: Sequence[Sheet],
    floors: Sequence[int],
) -> bool:
    """True only if both branches of each meeting, on its two sheets, are maximisers at the root."""
    plane = contenders[0].program
    held, slab = around(root.enclosure[-2:])
    # Cells know one parameter, so the other rides along as a variable that no sheet frees.
    program = replace(plane, variables=plane.inputs[:-1], parameters=plane.parameters[1:])
    lifted = {sheet: replace(sheet, program=program) for sheet in contenders}
    branches = [
        _Branch(Cell(lifted[sheet], (*around(at), held)), place, meeting)
        for sheets, meeting in meetings
        for sheet, place in zip(sheets, meeting.places, strict=True)
        for at in [ball_function(place, root.system.variables)(root.enclosure)]
    ]
    nudged = [high * (1 + arb(2) ** -80) for _, high in branches[0].cell.box[:-1]]
    rival = Rival.at(program, [*nudged, root.enclosure[-2]], slab)
    radius = radius_of(plane, [held, slab], rival) if rival else None
    if radius is None or not _tie(branches, root):
        return False
    cells = [Cell(lifted[c.sheet], (*c.box, held)) for c in first_cells(contenders, floors, radius)]
    pruner = Pruner(BUDGET)
    for _ in range(ROUNDS):
        cells = pruner.prune(cells, slab, rival) if pruner.budget > 0 else cells
        if _hold_only(cells, branches, slab):
            return True
    return False


def _tie(branches: list[_Branch], root: Root) -> bool:
    """Whether the branches are feasible and have one value, if those beside each other are one."""
    inside = [branch for branch in branches if _is_on_sheet(branch, root)]
    # Where a branch reaches a wall, both sides of its meeting are one point.
    walls = {b.meeting for b in inside if b.meeting.places[0] == b.meeting.places[1]}
    feasible = inside + [branch for branch in branches if branch.meeting in walls]
    linked = {b.meeting for b in branches if any(map(b.is_beside, branches[:2]))}
    return all(b.meeting in linked and any(map(b.is_beside, feasible)) for b in branches)


def _is_on_sheet(branch: _Branch, root: Root) -> bool:
    stratum, variables = branch.cell.sheet.stratum, branch.cell.sheet.program.variables
    place = dict(zip(variables, branch.place, strict=False))
    bounds = (substitute(bound, place) for bound in (*stratum.variables, *bounds_of(stratum)))
    return all(side_of(bound, root) > 0 or vanishes(bound, root) for bound in bounds)


def _hold_only(cells: list[Cell], branches: list[_Branch], slab: Interval) -> bool:
    """Whether each cell's only stationary point can be the nearest branch on its sheet."""
    groups = [[other.cell for other in branches if other.is_beside(b)] for b in branches]
    for cell in cells:
        near = [group for group in groups if group[0].sheet is cell.sheet]
        if not near:
            return False
        min(near, key=lambda group: _distance(group[0], cell)).append(cell)
    return all(
        _has_one_zero(hull_of(group), branch.meeting.multiplicity, slab)
        for branch, group in zip(branches, groups, strict=True)
    )


def _has_one_zero(cell: Cell, multiplicity: int, slab: Interval) -> bool:
    """By Rolle's theorem, a zero of order k on a line is alone if the k-th derivative has none."""
    stratum = cell.sheet.stratum
    if multiplicity == 1 or len(stratum.variables) != 1:
        return cell.holds_one_point(slab)
    (equation,) = stratum.equations
    for _ in range(multiplicity - 1):
        equation = derivative(equation, stratum.variables[0])
    return is_regular((equation,), stratum.variables, cell.sheet.program.inputs, (*cell.box, slab))


def _distance(first: Cell, second: Cell) -> float:
    return sum(abs(float(x - y)) for (x, _), (y, _) in zip(first.free, second.free, strict=True))
