"""Scans along one parameter: values, phases, transitions, and the claim that none is missed."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
from mpmath import mp

import ergmsym as es

from . import maps
from .arithmetic import PRECISE
from .cases import GaveUp, Route, Wrong, check_optimum, show
from .grammar import draw_model
from .maps import Map, distance, phase_in


def _ends(value):
    """The ends of a Number, or of an estimate."""
    return (value.lower, value.upper) if isinstance(value, es.Number) else (value, value)


def _span(transition):
    """Doubles that lie safely on each side of a transition."""
    (at,) = transition.at.values()
    low, high = map(float, _ends(at))
    margin = (1e-12 if isinstance(at, es.Number) else 1e-6) * max(abs(low), abs(high), 1e-3)
    return low - margin, high + margin


def _sizes(side):
    return [sum(map(PRECISE.number, _ends(side[name]))) / 2 for name in "ab"]


def _stretches(chart, scan):
    """(low, high, phases claimed) for each range that is said to hold no transition."""
    cuts = [(*_span(t), phase_in(t.below), phase_in(t.above)) for t in scan.transitions]
    gaps = [(gap.low, gap.high) for gap in scan.excluded] + list(scan.unproved)
    cuts += [(float(low), float(high), None, None) for low, high in gaps]
    (nodes,) = scan.grid.axes.values()
    start, left = chart.low[0], None
    last = (chart.high[0], np.inf, None, None)
    for low, high, below, above in sorted([*cuts, last], key=lambda cut: cut[:2]):
        if low - start > 1e-9 * max(abs(low), abs(start)):
            inside = scan.grid.phase[(start < nodes) & (nodes < low)]
            middle = phase_in(inside[len(inside) // 2]) if len(inside) else None
            yield start, low, {left, below, middle} - {None}
        if high > start:
            start, left = high, above


def _inside(low, high, random):
    """Points of a range: spread evenly, close to its ends, and at every scale that it spans."""
    shares = [1e-5, 1e-2, *((k + random.random()) / 6 for k in range(6)), 1 - 1e-2, 1 - 1e-5]
    scales = 10 ** (np.arange(-2, 22) + random.random())
    wide = [t for t in scales if low < t < min(high, (high - low) / 100)]
    return [low + share * (high - low) for share in shares] + wide


def _check_stretches(chart, scan, random):
    """Check the phase between transitions, and return the points tried, with their optimisers."""
    tried = [
        (t, [phase])
        for low, high, phases in _stretches(chart, scan)
        for t in _inside(low, high, random)
        for phase in sorted(phases)
    ]
    for transition in scan.transitions if scan.complete else []:
        low, high = _span(transition)
        if high - low > 1e-4 * abs(high):
            sides = [phase_in(transition.below), phase_in(transition.above)]
            tried += [(t, sides) for t in _inside(low, high, random)]
    positions = np.array([t for t, _ in tried]).reshape(-1, 1)
    found = chart.optimisers(positions)
    for position, sizes, (_, phases) in zip(positions, found, tried, strict=True):
        chart.check_phase(position, sizes, phases)
    return positions, found


def _check_transitions(chart, scan):
    """Both optimisers of a proved transition must be best there, and something must change."""
    spans = np.array([_span(transition) for transition in scan.transitions])
    centres = spans.mean(axis=1, keepdims=True)
    for transition, centre, rival in zip(
        scan.transitions, centres, chart.optimisers(centres), strict=True
    ):
        point = chart.point(centre)
        for side in (transition.before, transition.after) if transition.proved else ():
            a, b = (size * (1 + mp.mpf(1e-13)) for size in _sizes(side))
            # A double is not quite at the transition, and either side of it will do.
            value = max(
                chart.objective.precise(chart.point(centre * (1 + s)), a, b)
                for s in (-1e-13, 1e-13)
            )
            if chart.objective.precise(point, *rival) > value + 1e-6 * (1 + abs(value) + a + b):
                check_optimum(chart.objective, point, (value, a, b), rival, maps.TOLERANCE)
    marks = np.sort([chart.low[0], *centres[:, 0], chart.high[0]])
    room = np.minimum(np.diff(marks)[1:], np.diff(marks)[:-1])
    steps = np.minimum(room / 4, 1e-4 * (abs(centres[:, 0]) + 1e-3))
    clear = steps > 10 * np.diff(spans)[:, 0]
    chart.check_real(centres[clear], steps[clear].reshape(-1, 1, 1))
    for transition, centre, apart in zip(scan.transitions, centres, clear, strict=True):
        if apart and scan.complete and transition.kind == "first-order":
            _check_single_jump(chart, transition, centre[0])


def _check_single_jump(chart, transition, centre):
    """Where the two sides of a jump tie, no third optimiser may win, however narrowly."""
    (name,) = chart.case.ranges
    sides = _sizes(transition.before), _sizes(transition.after)

    def value(t, sizes):
        return chart.objective.precise(chart.case.fixed | {name: t}, *sizes)

    low, high = mp.mpf(centre) * (1 - 1e-11), mp.mpf(centre) * (1 + 1e-11)
    leads = [value(t, sides[0]) - value(t, sides[1]) for t in (low, high)]
    if not leads[0] * leads[1] < 0:
        return
    tie = Fraction(mp.nstr(low + (high - low) * leads[0] / (leads[0] - leads[1]), 50))
    third = chart.certified([tie], sides[0])
    if third is None or value(tie, third) <= max(value(tie, side) for side in sides):
        return
    before, after = np.array(sides, dtype=float)
    if min(distance(third, before), distance(third, after)) > distance(before, after) / 100:
        raise Wrong(f"at {name}={show(tie)}: (a, b) = {third} wins between two jumps, shown as one")


def judge(case, scan, random):
    chart = Map(case)
    indices = [(k,) for k in range(0, len(scan.grid.phase), 7)]
    chart.check_nodes(scan, indices)
    positions, found = _check_stretches(chart, scan, random)
    if scan.transitions:
        _check_transitions(chart, scan)

    jumps = [_span(t) for t in scan.transitions if t.kind == "first-order" or not t.proved]
    jumps += [(gap.low, gap.high) for gap in scan.excluded] + list(scan.unproved)
    line, order = np.unique(positions, return_index=True)
    if len(line) > 2:
        free = [not any(low <= v and u <= high for low, high in jumps) for u, v in pairwise(line)]
        chart.check_no_jump([(line[:, None], found[order], np.array(free))])
    if not scan.complete:
        raise GaveUp(f"right, but not complete on {scan.unproved}")


SCAN = Route("phases", lambda random: draw_model(random, 1), maps.ask, judge, maps.refusable)
