"""The transitions along one parameter."""

import numpy as np

from ergmsym.boundaries.axes import Axis, points_at
from ergmsym.boundaries.crossings import find_crossings
from ergmsym.boundaries.estimates import estimated_transition
from ergmsym.boundaries.grid import as_grid
from ergmsym.boundaries.problem import no_branches
from ergmsym.boundaries.results import (
    ExcludedRange,
    Findings,
    PhaseScan,
    Track,
    as_float,
)
from ergmsym.boundaries.stretches import Stretches
from ergmsym.boundaries.survey import all_branches
from ergmsym.boundaries.tracks import local_tracks, winning_tracks
from ergmsym.boundaries.work import Work


def scan(work: Work, grid: int, digits: int) -> PhaseScan:
    problem = work.problem
    (axis,) = problem.axes
    nodes, mesh = axis.nodes(grid), axis.nodes(max(grid, problem.least_mesh))
    stretches = Stretches(problem, np.union1d(mesh, nodes))
    transitions, unproved, excluded, tracks = [], [], [], []
    for span, exclusion in stretches.spans():
        if exclusion:
            excluded.append(ExcludedRange(*span.ends, exclusion))
            continue
        findings, curves = _scan_span(work, span, len(mesh), digits)
        transitions += findings.transitions
        unproved += findings.unproved
        tracks += curves
    complete = not unproved and not excluded
    step = float(np.diff(mesh).max())

    marks = stretches.marks_at(nodes)
    found = all_branches(work, nodes[marks == "", None])[:, 0]
    winners = no_branches(nodes.shape, found["state"].shape[-1])
    winners[marks == ""] = found
    spinodals = problem.spinodals([as_float(t.at[axis.name]) for t in transitions])
    shown = as_grid(problem, [nodes], marks, winners)
    return PhaseScan(
        transitions,
        complete,
        None if complete else step,
        _joined(unproved, step),
        excluded,
        _joined(stretches.unchecked, 0),
        spinodals,
        shown,
        tracks,
        problem,
    )


def _joined(ranges: list[tuple[float, float]], step: float) -> list[tuple[float, float]]:
    joined: list[tuple[float, float]] = []
    for low, high in ranges:
        joined.append((joined.pop()[0] if joined and low - joined[-1][1] <= step else low, high))
    return joined


def _scan_span(work: Work, span: Axis, count: int, digits: int) -> tuple[Findings, list[Track]]:
    problem = work.problem
    low, high = map(problem.axes[0].fraction, span.ends)
    fractions = np.linspace(low + problem.inset, high - problem.inset, count)
    rivals = all_branches(work, points_at(problem.axes, fractions[:, None]))
    crossings = find_crossings(work, fractions[:, None], rivals[:, 0])
    findings = problem.settle(crossings, span, digits) or Findings(
        [estimated_transition(problem, crossing) for crossing in crossings], [span.ends]
    )
    tracks = local_tracks(work, fractions, rivals)
    return findings, tracks + winning_tracks(problem, fractions, rivals[:, 0], crossings)
