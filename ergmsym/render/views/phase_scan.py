"""The transitions along one parameter."""

from collections.abc import Iterator

from ergmsym.engine.certified.number import Number
from ergmsym.engine.tracer.results import Kind, PhaseScan, Transition
from ergmsym.render.document import Block, Note, Table
from ergmsym.render.views.phase_parts import (
    ESTIMATE,
    describe_doubts,
    describe_grid,
    describe_problem,
    labelled,
    with_exact_form,
)
from ergmsym.support.result import Phase


def describe(result: PhaseScan) -> Iterator[Block]:
    problem = result.problem
    name = problem.axes[0].name
    yield describe_problem(problem)
    if result.transitions:
        yield Table(
            [name, "kind", "below", "above"],
            [[with_exact_form(t.at[name]), _kind(t), t.below, t.above] for t in result.transitions],
            "Transitions",
        )
    else:
        phases = dict.fromkeys(track.phase for track in result.tracks if track.wins)
        yield Note(f"No transition{'' if result.complete else ' found'}: {', '.join(phases)}.")
    if jumps := [t for t in result.transitions if t.kind == Kind.FIRST_ORDER]:
        yield Table(
            [name, "of", "before", "after"],
            [
                [t.at[name], key, labelled(t.before[key]), labelled(t.after[key])]
                for t in jumps
                for key in t.jump
            ],
            "Jumps",
        )
    if result.spinodals:
        yield Table(["from", "to"], [ends.tolist() for ends in result.spinodals], "Slow mixing")
    if result.excluded:
        rows = [[part.low, part.high, part.reason] for part in result.excluded]
        yield Table(["from", "to", "reason"], rows, "Left out")
    yield from describe_grid(result)
    yield from describe_doubts(result)
    if any(_breaks_at_root(transition) for transition in result.transitions):
        yield Note(
            "The digits at which symmetry breaks are those of Lubetzky and Zhao's criterion."
            " That it breaks just there is checked on each side, not proved."
        )
    if unchecked := [part for part in result.unchecked if not _within(part, result.unproved)]:
        yield Note(f"In {_ranges(unchecked)}, what to leave out was decided at points only.")
    yield Note(_assurance(result))


def _kind(transition: Transition) -> str:
    """An estimated place says enough; beside a proved one, an estimated kind needs saying."""
    return transition.kind + ESTIMATE * (_is_enclosed(transition) and not transition.proved)


def _is_enclosed(transition: Transition) -> bool:
    return all(isinstance(value, Number) for value in transition.at.values())


def _breaks_at_root(transition: Transition) -> bool:
    return Phase.BROKEN in (transition.below, transition.above) and _is_enclosed(transition)


def _within(part: tuple[float, float], ranges: list[tuple[float, float]]) -> bool:
    return any(low <= part[0] and part[1] <= high for low, high in ranges)


def _ranges(ranges: list[tuple[float, float]]) -> str:
    return ", ".join(
        f"[{low:.13g}, {high:.13g}]" if f"{low:.13g}" != f"{high:.13g}" else f"[{low!r}, {high!r}]"
        for low, high in ranges
    )


def _assurance(result: PhaseScan) -> str:
    if result.complete:
        return "Complete: it is proved that the range holds no other transition."
    if not result.unproved:
        return "It is proved that there is no other transition, but for the ranges left out."
    widest = max(high - low for low, high in result.unproved)
    return (
        f"Not proved complete in {_ranges(result.unproved)}:"
        f" a phase narrower than {min(widest, result.resolution or widest):.2g} may hide there."
    )
