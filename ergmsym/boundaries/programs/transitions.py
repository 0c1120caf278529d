"""The transitions of a program along one parameter, as proved Numbers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from ergmsym.boundaries.axes import Axis
from ergmsym.boundaries.crossings import Crossings, places
from ergmsym.boundaries.estimates import estimated, estimated_transition
from ergmsym.boundaries.programs.numbers import number_at, side_of
from ergmsym.boundaries.programs.sweep import MOST_BISECTED, Gap, Sweep
from ergmsym.boundaries.programs.switches import Switch
from ergmsym.boundaries.results import Findings, Kind, Location, Transition, as_float
from ergmsym.certified.balls import to_ball
from ergmsym.certified.number import Number
from ergmsym.certified.precision import bits_for, working_precision
from ergmsym.certified.rationals import to_fraction
from ergmsym.expressions.algebra import ZERO
from ergmsym.expressions.nodes import Constant, Expr
from ergmsym.support.phase import Phase

if TYPE_CHECKING:
    from ergmsym.boundaries.programs.problem import ProgramProblem

# How far, as a fraction of the range, floats may misplace a transition.
DOUBT = 2.0**-30
# A continuous step shrinks by more than half when its bracket is this many times narrower.
WIDER = 2**12
ROUNDING = 1e-14


def settle(problem: ProgramProblem, found: Crossings, span: Axis, digits: int) -> Findings:
    """Those that the sweep proves, and those that floats found in the gaps that it left."""
    floors = problem.floors([span])
    sweep = Sweep(problem.program, problem.contenders, span, problem.branches, floors)
    gaps = sweep.run(digits)
    proved = (_proved(problem, switch, span, digits) for switch in sweep.switches)
    transitions, unproved = list(filter(None, proved)), []
    doubt = DOUBT * (span.ends[1] - span.ends[0])
    estimates = [estimated_transition(problem, crossing) for crossing in found]
    positions = places(problem, found)[:, 0].tolist()
    for gap in gaps:
        low, high = map(float, gap.ends)
        known = [as_float(transition.at[span.name]) for transition in transitions]
        inside = [
            (at, estimate)
            for at, estimate in zip(positions, estimates, strict=True)
            if low - doubt <= at <= high + doubt and all(abs(at - x) > doubt for x in known)
        ]
        if inside and high - low < doubt and (sides := _change(problem, gap)):
            estimate = replace(inside[0][1], below=sides[0], above=sides[1])
            ends = map(to_fraction, gap.ends)
            transitions.append(_enclosed(problem, estimate, *ends, digits=digits))
        else:
            unproved.append((low, high))
            transitions += [_bracketed(problem, *pair, doubt, digits) for pair in inside]
    transitions.sort(key=lambda transition: as_float(transition.at[span.name]))
    return Findings(transitions, unproved)


def _change(problem: ProgramProblem, gap: Gap) -> list[Phase]:
    """The phases on its two sides, if different pieces are proved to win there."""
    pieces = dict.fromkeys(problem.piece_of[s.index] for s in (gap.below, gap.above) if s)
    return [problem.pieces[piece].phase for piece in pieces] if len(pieces) == 2 else []


def _proved(problem: ProgramProblem, switch: Switch, span: Axis, digits: int) -> Transition | None:
    """None if the switch changes nothing inside the range."""
    order = (switch.lower, 1 - switch.lower)
    below, above = (problem.piece_of[switch.sheets[side].index] for side in order)
    before, after = (switch.meeting.places[side] for side in order)
    steps = [new - old for old, new in zip(before, after, strict=True)]
    jump = any(side_of(step, switch.root) for step in steps)
    margins = span.symbol - span.low, span.high - span.symbol
    margin = min(side_of(distance, switch.root) for distance in margins)
    if margin < 0 or (not jump and (margin == 0 or below == above)):
        return None

    def numbers(values: Sequence[Expr]) -> Location:
        found = [number_at(value, switch.root, digits) for value in values]
        return dict(zip(problem.coordinates, found, strict=True))

    return Transition(
        {span.name: number_at(span.symbol, switch.root, digits)},
        Kind.of(jump=jump),
        problem.pieces[below].phase,
        problem.pieces[above].phase,
        numbers(before),
        numbers(after),
        numbers(steps if jump else [ZERO] * len(steps)),
        proved=True,
    )


def _bracketed(
    problem: ProgramProblem, at: float, estimate: Transition, doubt: float, digits: int
) -> Transition:
    """Bisect a change of phase with proved optima; anything else stays an estimate."""

    def phase(value: Fraction) -> Phase | None:
        optimum = problem.solve([Constant(value)])
        return optimum.phase if optimum and optimum.unique else None

    low, high = Fraction(at - doubt), Fraction(at + doubt)
    sides = estimate.below, estimate.above
    if estimate.below == estimate.above or (phase(low), phase(high)) != sides:
        return estimate
    bits = bits_for(min(digits, MOST_BISECTED))
    while (high - low) * 2**bits > max(abs(at), doubt):
        middle = (low + high) / 2
        if (there := phase(middle)) not in sides:
            break
        low, high = (middle, high) if there == estimate.below else (low, middle)
    return _enclosed(problem, estimate, low, high, digits=digits)


def _enclosed(
    problem: ProgramProblem, estimate: Transition, low: Fraction, high: Fraction, *, digits: int
) -> Transition:
    """A transition that is proved to lie between two values. Its kind stays an estimate.

    Floats take a steep rise for a jump, so the kind is read again from proved optima: a jump
    keeps its size as the bracket closes.
    """
    with working_precision(bits_for(min(digits, MOST_BISECTED)) + 128):
        at = Number.enclosing(to_ball(low), to_ball(high), digits=digits)
    estimate = replace(estimate, at={problem.axes[0].name: at})
    margin, found = (high - low) * WIDER, []
    for value in (low - margin, low, high, high + margin):
        optimum = problem.solve([Constant(value)])
        if optimum is None or not optimum.unique:
            return estimate
        found.append(list(map(as_float, optimum.place)))
    wide, narrow = (np.abs(np.subtract(found[k], found[-1 - k])).max() for k in (0, 1))
    jump = narrow > max(wide / 2, ROUNDING * max(found[1]))
    states = found[1:3] if jump else [min(found[1:3], key=np.count_nonzero)] * 2
    return estimated(problem, estimate.at, (estimate.below, estimate.above), states, jump=jump)
