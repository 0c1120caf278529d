"""Junctions of a program's boundaries, as proved Numbers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
import sympy
from flint import arb

from ergmsym.engine.certified.balls import ball_function, working_precision
from ergmsym.engine.certified.boxes import touch
from ergmsym.engine.certified.intervals import Interval
from ergmsym.engine.certified.newton import Root, System
from ergmsym.engine.exact.polynomials import GIVING_UP
from ergmsym.engine.exact.printing import compact_sympy, gathered
from ergmsym.engine.exact.values import BITS as FORM_BITS
from ergmsym.engine.exact.values import FORM_WORK, ImplicitValue, IsolatedZero
from ergmsym.engine.expressions.algebra import Call, Constant, Expr, Symbol
from ergmsym.engine.expressions.floats import float_function
from ergmsym.engine.expressions.rationals import to_fraction
from ergmsym.engine.expressions.symbolic import to_sympy
from ergmsym.engine.expressions.transform import derivative, postorder, substitute
from ergmsym.engine.tracer.axes import Axis
from ergmsym.engine.tracer.family import BranchFamily
from ergmsym.engine.tracer.mesh import Crossings, places
from ergmsym.engine.tracer.programs.active_sets import Sheet, bounds_of
from ergmsym.engine.tracer.programs.cells import (
    Cell,
    Pruner,
    Rival,
    around,
    first_cells,
    hull_of,
    is_regular,
    radius_of,
)
from ergmsym.engine.tracer.programs.meetings import (
    Meeting,
    junction_systems,
    meeting_of,
    number_at,
    side_of,
    vanishes,
)
from ergmsym.engine.tracer.results import Location, as_float

if TYPE_CHECKING:
    from ergmsym.engine.tracer.programs.program_family import ProgramProblem

BITS = 128
# How far from where its boundaries end, as a fraction of each range, a junction may be.
REACH = 0.05
ASIDE = np.array([5e-7, 8e-7])
AGREEMENT = 1e-10


def pinpoint(problem: ProgramProblem, ends: Crossings, digits: int) -> tuple[Location, bool] | None:
    """The root of the junction's equations, unless another branch is better there.

    With it comes whether that is proved, or only checked.
    """
    pairs = [problem.sheets_at(crossing) for crossing in ends]
    for meetings in junction_systems(pairs, ends["jump"].tolist()):
        with working_precision(BITS):
            if (root := _root(problem, ends, meetings)) is None:
                continue
            proved = _is_proved(problem, root, [(pairs[k], meeting) for k, meeting in meetings])
            if proved or _seems_global(problem, root, [meeting for _, meeting in meetings]):
                return {a.name: number_at(a.symbol, root, digits) for a in problem.axes}, proved
    return None


def _root(
    problem: ProgramProblem, ends: Crossings, meetings: list[tuple[int, Meeting]]
) -> Root | None:
    states = ends["sides"]["state"]
    if len(ends) == 1:
        # The two sides of a jump merge, at its end, about half way between them.
        states = np.broadcast_to(states.mean(axis=1, keepdims=True), states.shape)
    guess = [states[k][source] for k, meeting in meetings for source in meeting.sources]
    system = System(
        tuple(f for _, meeting in meetings for f in meeting.equations),
        (*(x for _, meeting in meetings for x in meeting.unknowns), *problem.program.parameters),
    )
    return root_beside(problem, ends, system, guess)


def root_beside(
    problem: BranchFamily, ends: Crossings, system: System, guess: list[float]
) -> Root | None:
    """A root near these ends. The parameters are the last unknowns; `guess` gives the others."""
    start = [*guess, *places(problem, ends).mean(axis=0)]
    root = system.root_near([arb(float(value)) for value in start], iterations=30)
    if root is None:
        return None
    found = [a.fraction(float(x)) for a, x in zip(problem.axes, root.enclosure[-2:], strict=True)]
    return root.refined() if np.abs(ends["at"].mean(axis=(0, 1)) - found).max() < REACH else None


def _is_proved(
    problem: ProgramProblem, root: Root, meetings: list[tuple[tuple[Sheet, Sheet], Meeting]]
) -> bool:
    if any(not set(pair) <= set(problem.contenders) for pair, _ in meetings):
        return False
    spans = [
        Axis(axis.name, Constant(to_fraction(low)), Constant(to_fraction(high)))
        for axis, (low, high) in zip(problem.axes, around(root.enclosure[-2:]), strict=True)
    ]
    return win_at(root, meetings, problem.contenders, problem.floors(spans))


def _seems_global(problem: ProgramProblem, root: Root, meetings: list[Meeting]) -> bool:
    """Whether the meeting branches win at the root, and the certified search agrees beside it.

    At the root itself so many branches tie that the search could not part them.
    """
    at = np.array([float(ball) for ball in root.enclosure[-2:]])
    beside = at + ASIDE * [np.ptp(axis.ends) for axis in problem.axes]
    there, nearby = problem.branches(np.array([at, beside]))["value"][:, 0]
    optimum = problem.solve([Constant(Fraction(value)) for value in beside.tolist()])
    if optimum is None:
        return False
    values = ball_function([m.value for m in meetings], root.system.variables)(root.enclosure)
    found = [*map(float, values), problem.sign * as_float(optimum.value)]
    return np.allclose(found, [*[there] * len(values), nearby], rtol=AGREEMENT, atol=AGREEMENT)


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


LONGEST = 300
# A formula must pass this near every traced point, as a fraction of the range.
FIT = 1e-7


def boundary_formula(problem: ProgramProblem, boundary: Crossings) -> sympy.Eq | None:
    """Derived by elimination at one point of the curve, and kept if it fits all the others."""
    points = places(problem, boundary)
    fitting = []
    for solved in (1, 0):
        axis, given = problem.axes[solved], problem.axes[1 - solved].symbol
        with working_precision(FORM_BITS), suppress(*GIVING_UP):
            for form in _forms(problem, boundary[len(boundary) // 2], 1 - solved):
                (values,) = float_function([form], [given])([points[:, 1 - solved]])
                if np.abs(values - points[:, solved]).max() < FIT * np.ptp(axis.ends):
                    fitting.append((len(repr(form)), axis.symbol, form))
    if not (short := [fit for fit in fitting if fit[0] < LONGEST]):
        return None
    _, symbol, form = min(short, key=lambda fit: fit[0])
    return sympy.Eq(to_sympy(symbol), compact_sympy(form), evaluate=False)


class _Curve(IsolatedZero):
    """A point on a curve of zeros. Its last coordinate stays free, and is never solved for."""

    def variable(self, ball: arb) -> Symbol:
        self.free = super().variable(ball)
        return self.free

    def solve(self, equation: Expr, unknown: Symbol) -> Expr | None:
        if unknown is self.free or _is_transcendental(equation, unknown):
            return None
        return super().solve(equation, unknown)


def _is_transcendental(equation: Expr, unknown: Symbol) -> bool:
    """Whether the unknown is both inside a function and outside, as in y + log y."""
    inside: dict[Expr, Expr] = {
        node: Symbol(f"#{count}", False)
        for count, node in enumerate(postorder([equation]))
        if isinstance(node, Call) and node.name != "pow" and unknown in node.symbols
    }
    return bool(inside) and unknown in substitute(equation, inside).symbols


def _forms(problem: ProgramProblem, crossing: Crossings, given: int) -> Iterator[Expr]:
    meeting = meeting_of(*problem.sheets_at(crossing), jump=bool(crossing["jump"]))
    solved, free = (problem.program.parameters[k] for k in (1 - given, given))
    at = places(problem, crossing)[[1 - given, given]].tolist()
    guess = [*(crossing["sides"]["state"][source] for source in meeting.sources), *at]
    variables = (*meeting.unknowns, solved, free)
    system = System((*meeting.equations, free - Fraction(at[1])), variables)
    if root := system.root_near([arb(float(value)) for value in guess]):
        curve = _Curve([ImplicitValue(solved, meeting.equations, variables, root.at)], FORM_WORK)
        form = curve.explicit(curve.expressions[0])
        if form.symbols <= {curve.free}:
            for shape in (curve.algebra.shortest(form), form):
                yield substitute(gathered(shape, curve.algebra), {curve.free: free})
