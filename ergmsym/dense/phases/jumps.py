"""Every jump of the best constant density along one parameter, by the sweep."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from flint import arb

from ergmsym.dense.constants import DENSITY, LOGIT, energy, objective
from ergmsym.engine.certified.balls import BASE_BITS, ONE, ZERO, constant_ball, working_precision
from ergmsym.engine.certified.intervals import interval_function
from ergmsym.engine.certified.strata import Stratum
from ergmsym.engine.expressions import algebra
from ergmsym.engine.expressions.algebra import Expr, Symbol
from ergmsym.engine.expressions.transform import derivative, substitute
from ergmsym.engine.tracer.axes import Axis, Floats
from ergmsym.engine.tracer.family import Branches
from ergmsym.engine.tracer.programs.active_sets import Program, Sheet
from ergmsym.engine.tracer.programs.meetings import number_at, side_of
from ergmsym.engine.tracer.programs.sweep import Gap, Sweep
from ergmsym.engine.tracer.programs.switches import Switch
from ergmsym.engine.tracer.results import Findings, Kind, Location, Transition
from ergmsym.support.result import Phase

if TYPE_CHECKING:
    from ergmsym.dense.phases.problem import DenseProblem

# A density, and its logit plus a constant that makes it positive.
U, _SHIFTED = Symbol("(density)", True), Symbol("(shifted logit)", True)


@dataclass(frozen=True)
class _Line(Stratum):
    """The objective's slope vanishes towards both ends; `pull` has its sign, and does not."""

    pull: Expr = algebra.ZERO

    @property
    def equations(self) -> tuple[Expr, ...]:
        return (self.pull,)


def constant_jumps(problem: DenseProblem, span: Axis, digits: int) -> Findings:
    """They are the model's own wherever it is symmetric."""
    shift = _logit_bound(problem, span)
    if shift is None:
        return Findings([], [span.ends])
    moved = {LOGIT: _SHIFTED - shift}
    value, pull, density = (
        substitute(f, moved) for f in (objective(problem.model), problem.pull, DENSITY)
    )
    program = Program(value, (_SHIFTED,), problem.parameters)
    falling = ((-derivative(pull, _SHIFTED),),)
    sheet = Sheet(program, 0, _Line(value, (_SHIFTED,), pull=pull), {}, falling)

    def shifted(points: Floats) -> Branches:
        found = problem.branches(points)
        found["state"][..., 0] = found["state"][..., 1] + shift
        return found

    sweep = Sweep(program, [sheet], span, shifted, [0], radius=arb(2 * shift))
    events = sweep.run(digits)
    switches = (event for event in events if isinstance(event, Switch))
    margins = span.symbol - span.low, span.high - span.symbol
    inside = [s for s in switches if min(side_of(m, s.root) for m in margins) >= 0]
    jumps = [_jump(switch, density, span, digits) for switch in inside]
    return Findings(jumps, [event.floats for event in events if isinstance(event, Gap)])


def _logit_bound(problem: DenseProblem, span: Axis) -> int | None:
    """A stationary logit equals the field; None unless that is continuous and bounded."""
    field = 2 * derivative(energy(problem.model, U), U)
    with working_precision(BASE_BITS):
        values = constant_ball(span.low).lower(), constant_ball(span.high).upper()
        (ends,) = interval_function([field], [U, span.symbol])([(ZERO, ONE), values])
        if problem.energy.kinked or not all(end.is_finite() for end in ends):
            return None
        return math.ceil(max(abs(float(end)) for end in ends)) + 1


def _jump(switch: Switch, density: Expr, span: Axis, digits: int) -> Transition:
    places = (switch.meeting.places[side][0] for side in (switch.lower, 1 - switch.lower))
    old, new = (substitute(density, {_SHIFTED: place}) for place in places)
    at: Location = {span.name: number_at(span.symbol, switch.root, digits)}
    densities: list[Location] = [
        {"density": number_at(f, switch.root, digits)} for f in (old, new, new - old)
    ]
    before, after, step = densities
    return Transition(
        at, Kind.FIRST_ORDER, Phase.UNIFORM, Phase.UNIFORM, before, after, step, proved=True
    )
