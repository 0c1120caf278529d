"""The transitions of a program along one parameter, as proved Numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from ergmsym.engine.certified.balls import bits_for, to_ball, working_precision
from ergmsym.engine.certified.boxes import log2
from ergmsym.engine.certified.number import Number
from ergmsym.engine.expressions.algebra import ZERO, Constant, Expr
from ergmsym.engine.expressions.rationals import to_fraction
from ergmsym.engine.tracer.axes import Axis
from ergmsym.engine.tracer.mesh import Crossings, places
from ergmsym.engine.tracer.programs.meetings import number_at, side_of
from ergmsym.engine.tracer.programs.sweep import MOST_BISECTED, Gap, Sweep, relative_width
from ergmsym.engine.tracer.programs.switches import Switch
from ergmsym.engine.tracer.proofs import estimated, estimated_transition
from ergmsym.engine.tracer.results import Enclosure, Findings, Kind, Location, Transition, as_float
from ergmsym.support.result import Phase

if TYPE_CHECKING:
    from ergmsym.engine.tracer.programs.program_family import ProgramProblem

# How far, as a fraction of the range, floats may misplace a transition.
DOUBT = 2.0**-30
# A continuous step shrinks by more than half when its bracket is this many times narrower.
WIDER = 2**12
ROUNDING = 1e-14


def settle(problem: ProgramProblem, found: Crossings, span: Axis, digits: int) -> Findings:
    """Those that the sweep proves, and estimates in the gaps that it left.

    A gap may hold any number of transitions, however narrow it is, so each one is `unproved`.
    """
    floors = problem.floors([span])
    sweep = Sweep(problem.program, problem.contenders, span, problem.branches, floors)
    events = sweep.run(digits)
    gaps = {k: event for k, event in enumerate(events) if isinstance(event, Gap)}
    listed: list[list[Transition]] = [[] for _ in events]
    for k, event in enumerate(events):
        if isinstance(event, Switch):
            beside = [*events[max(k - 1, 0) : k], *events[k + 1 : k + 2]]
            proved = _proved(problem, event, span, max(digits, _digits_apart(event, beside)))
            listed[k] += filter(None, [proved])
        elif relative_width(event.ends, span) < DOUBT:
            listed[k] += _across(problem, event, digits)

    doubt = DOUBT * (span.ends[1] - span.ends[0])
    known = [as_float(transition.at[span.name]) for group in listed for transition in group]
    for crossing, (at,) in zip(found, places(problem, found).tolist(), strict=True):
        away = {k: max(gap.floats[0] - at, at - gap.floats[1]) for k, gap in gaps.items()}
        if gaps and min(away.values()) <= doubt and all(abs(at - x) > doubt for x in known):
            estimate = estimated_transition(problem, crossing)
            ends, sides = (Fraction(at - doubt), Fraction(at + doubt)), _sides(estimate)
            checked = _is_between(problem, *ends, sides)
            nearest = listed[min(away, key=away.__getitem__)]
            nearest += _bisected(problem, *ends, sides, digits) if checked else [estimate]
    for k, gap in gaps.items():
        listed[k] = listed[k] or _across(problem, gap, digits)
    enclosures = [
        Enclosure(
            (float(low), float(high)), problem.piece_of[c.sheet.index], np.array(c.box, float)
        )
        for (low, high), c in sweep.alone
    ]
    unproved = [gap.floats for gap in gaps.values()]
    return Findings(list(chain.from_iterable(listed)), unproved, enclosures)


def _digits_apart(switch: Switch, neighbours: Sequence[Switch | Gap]) -> int:
    """How many digits tell a switch from the switches beside it."""
    distances = (abs(switch.at - other.at) for other in neighbours if isinstance(other, Switch))
    bits = [log2(abs(switch.at).upper()) - log2(distance.lower()) for distance in distances]
    return math.ceil(min(max([0, *bits]) * math.log10(2), MOST_BISECTED)) + 2


def _across(problem: ProgramProblem, gap: Gap, digits: int) -> list[Transition]:
    """A gap holds at least one transition if different pieces are proved to win beside it."""
    pieces = dict.fromkeys(problem.piece_of[s.index] for s in (gap.below, gap.above) if s)
    if len(pieces) < 2:
        return []
    below, above = (problem.pieces[piece].phase for piece in pieces)
    low, high = map(to_fraction, gap.ends)
    return _bisected(problem, low, high, (below, above), digits)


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


def _sides(transition: Transition) -> tuple[Phase, Phase]:
    return transition.below, transition.above


def _phase_at(problem: ProgramProblem, value: Fraction) -> Phase | None:
    optimum = problem.solve([Constant(value)])
    return optimum.phase if optimum and optimum.unique else None


def _is_between(
    problem: ProgramProblem, low: Fraction, high: Fraction, sides: tuple[Phase, Phase]
) -> bool:
    """True only if the two phases differ, and are proved to be those at the two values."""
    return sides[0] != sides[1] and (_phase_at(problem, low), _phase_at(problem, high)) == sides


def _bisected(
    problem: ProgramProblem, low: Fraction, high: Fraction, sides: tuple[Phase, Phase], digits: int
) -> list[Transition]:
    """The changes of phase that bisection with proved optima meets between two values."""
    bits = bits_for(min(digits, MOST_BISECTED))
    unit = min(1.0, max(map(abs, problem.axes[0].ends))) * DOUBT
    while sides[0] != sides[1] and (high - low) * 2**bits > max(abs(low), abs(high), unit):
        middle = (low + high) / 2
        if (there := _phase_at(problem, middle)) is None:
            break
        if there not in sides:
            first = _bisected(problem, low, middle, (sides[0], there), digits)
            return first + _bisected(problem, middle, high, (there, sides[1]), digits)
        low, high = (middle, high) if there == sides[0] else (low, middle)
    return [_enclosed(problem, low, high, sides, digits)]


def _enclosed(
    problem: ProgramProblem, low: Fraction, high: Fraction, sides: tuple[Phase, Phase], digits: int
) -> Transition:
    """A transition that is proved to lie between two values. Its kind stays an estimate."""
    with working_precision(bits_for(min(digits, MOST_BISECTED)) + 128):
        at = Number.enclosing(to_ball(low), to_ball(high), digits=digits)
    found = _optimisers_around(problem, low, high)
    # A jump keeps its size as the bracket closes, and a steep rise does not.
    wide, narrow = (np.abs(np.subtract(found[k], found[-1 - k])).max() for k in (0, 1))
    jump = narrow > max(wide / 2, ROUNDING * max(found[1]))
    states = found[1:3] if jump else [min(found[1:3], key=np.count_nonzero)] * 2
    return estimated(problem, {problem.axes[0].name: at}, sides, states, jump=jump)


def _optimisers_around(problem: ProgramProblem, low: Fraction, high: Fraction) -> list[list[float]]:
    """At the ends of a bracket, and of a wider one, in order; by floats if they are not proved."""
    size = max(abs(low), abs(high), high - low)
    margin, found = min((high - low) * WIDER, size / WIDER), []
    for value in (low - margin, low, high, high + margin):
        optimum = problem.solve([Constant(value)])
        if optimum is None or not optimum.unique:
            offsets = np.array([-WIDER, -1, 1, WIDER]) * DOUBT * float(size)
            points = np.array([low, low, high, high], float) + offsets
            states = problem.branches(points[:, None])["state"][:, 0, : len(problem.coordinates)]
            return list(states.tolist())
        found.append(list(map(as_float, optimum.place)))
    return found
