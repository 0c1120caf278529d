"""Junctions of a program's boundaries, as proved Numbers."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
from flint import arb

from ergmsym.engine.certified.balls import ball_function
from ergmsym.engine.certified.newton import Root, System
from ergmsym.engine.certified.precision import working_precision
from ergmsym.engine.certified.rationals import to_fraction
from ergmsym.engine.expressions.nodes import Constant
from ergmsym.engine.tracer.axes import Axis
from ergmsym.engine.tracer.crossings import Crossings, places
from ergmsym.engine.tracer.problem import Problem
from ergmsym.engine.tracer.programs.cells import around
from ergmsym.engine.tracer.programs.numbers import number_at
from ergmsym.engine.tracer.programs.sheets import Sheet
from ergmsym.engine.tracer.programs.systems import Meeting, junction_systems
from ergmsym.engine.tracer.programs.winners import win_at
from ergmsym.engine.tracer.results import Location, as_float

if TYPE_CHECKING:
    from ergmsym.engine.tracer.programs.problem import ProgramProblem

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
    problem: Problem, ends: Crossings, system: System, guess: list[float]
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
