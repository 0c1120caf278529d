"""Transitions that floats have found, and no proof has confirmed."""

from collections.abc import Sequence

from ergmsym.engine.tracer.crossings import Crossings, places
from ergmsym.engine.tracer.problem import Problem
from ergmsym.engine.tracer.results import Kind, Location, Transition
from ergmsym.support.phase import Phase


def estimated_transition(problem: Problem, crossing: Crossings) -> Transition:
    at: Location = {problem.axes[0].name: float(places(problem, crossing)[0])}
    phases = [problem.pieces[piece].phase for piece in crossing["sides"]["piece"]]
    return estimated(
        problem, at, phases, crossing["sides"]["state"].tolist(), jump=bool(crossing["jump"])
    )


def estimated(
    problem: Problem,
    at: Location,
    phases: Sequence[Phase],
    states: Sequence[Sequence[float]],
    *,
    jump: bool,
) -> Transition:
    """`phases` and `states` are those just below and just above."""
    before, after = (dict(zip(problem.coordinates, state, strict=False)) for state in states)
    steps: Location = {name: after[name] - before[name] if jump else 0.0 for name in before}
    below, above = phases
    return Transition(
        at, Kind.of(jump=jump), below, above, {**before}, {**after}, steps, proved=False
    )
