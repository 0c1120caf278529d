"""Which leads are covered by windows, and which get a scout and a path.

A plan decides only the cost. Its ladders have their own tests, and windows grow as far as weight
is found.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ergmsym.sampling.chains.axis import Axis, has_axes
from ergmsym.sampling.chains.costs import chain_seconds
from ergmsym.sampling.chains.runs import broad_density
from ergmsym.sampling.chains.state import BlockModel, Start
from ergmsym.sampling.chains.target import EDGE, Target
from ergmsym.sampling.windows.guide import guide
from ergmsym.sampling.windows.leads import Lead, find_leads
from ergmsym.sampling.windows.windows import WINDOW_STEP, Stretch
from ergmsym.support.result import Phase

# Up to this n, mean field is too rough a guide to dismiss a lead.
_SMALL_N = 40
# On the axis: the length that is always covered whole, and the margin around a lead.
_SHORT, _MARGIN = 24, 4
# Windows to a stiff clique may cost this many times as much: it changes its size more freely there.
_STIFF_CLIQUE = 3
# The phases that the two sides of the windows start from.
_FLUID = (Phase.UNIFORM, Phase.CLIQUE)


class Plan(NamedTuple):
    stretches: list[Stretch]
    starts: list[Start]


class _Reach(NamedTuple):
    """How far windows go to a `uniform` lead and to a `clique`, and the most that a sweep costs."""

    uniform: float
    clique: float
    seconds: float


_FIRST, _SECOND = _Reach(_SHORT, 55, 0.005), _Reach(120, 120, 0.1)


def plans(target: Target, *, brisk: bool = False) -> Iterator[Plan]:
    """The plan that is likelier to be quick, and then the other.

    A `brisk` caller needs nothing of the law between the basins, and takes safe paths first.
    """
    if not has_axes(target):
        yield _with_paths(target, find_leads(target, []), thorough=True)
        return
    axes = [Axis.of(target, position) for position in target.counted]
    if len(axes) == 1 and axes[0].end <= _SHORT:
        yield Plan(_with_windows(target, axes, [], _FIRST).stretches, [])
        yield _with_paths(target, find_leads(target, axes), thorough=True)
        return
    small = target.n <= _SMALL_N
    # A light lead at a kink, as G(n,p) is for pos(x − 1)^γ, is no basin worth a scout.
    leads = [
        each
        for each in find_leads(target, axes)
        if small or each.rival or each.gentle or each.phase != Phase.UNIFORM
    ]
    first = _with_windows(target, axes, leads, _FIRST)
    gentle = brisk and not small and all(each.gentle for each in leads)
    if first.stretches and not gentle and not _is_plain(target, axes, leads):
        yield from (first, _with_paths(target, leads, thorough=True))
        return
    yield _with_paths(target, leads, thorough=len(axes) > 1 or not leads)
    if (second := _with_windows(target, axes, leads, _SECOND)).stretches:
        yield second


def _with_paths(target: Target, leads: list[Lead], *, thorough: bool) -> Plan:
    """The leads, and G(n,p) if none is sparse. If `thorough`, a small graph adds the extremes."""
    n, p, models = target.n, target.measure.p, [each.model for each in leads]
    found = [each.density for each in models if len(each.sizes) == 1]
    constants = [p] * (min(found, default=1) > (1 + p) / 2)
    if thorough and n <= _SMALL_N:
        constants = [p, 0.0, 1.0]
    fresh = [q for q in constants if all(abs(q - u) * target.tuples > 2 for u in found)]
    return Plan([], [*models, *(BlockModel.constant(n, q, target.uniformity) for q in fresh)])


def _with_windows(target: Target, axes: list[Axis], leads: list[Lead], reach: _Reach) -> Plan:
    """Windows to the rivals that they can reach, and scouts to those that they may not form."""
    stretches, covered, alone = [], [], len(axes) == 1
    for k, axis in enumerate(axes):
        origin = axis.place_of_density(target.measure.p)
        near = [
            each
            for each in leads
            if each.rival and _reaches(target, each, abs(each.places[k] - origin), reach, alone)
        ]
        covered = [each for each in near if alone and each.phase in _FLUID]
        if axis.end <= _SHORT:
            stretches.append(Stretch.within(axis, 0, axis.end))
        elif near and (leads[0] in near or (covered and target.n <= _SMALL_N)):
            places = [origin, *(each.places[k] for each in near)]
            end = guide(target, axis).end_of_peak(max(places)) if alone else 0
            high = max(max(places) + _MARGIN, end)
            stretches.append(Stretch.within(axis, min(places) - _MARGIN, high))
    # Edges are the way to a first copy of a motif, which its own count does not show.
    edges = Axis.of(target, EDGE)
    if stretches and edges.end <= _SHORT and EDGE not in target.counted:
        stretches.append(Stretch.within(edges, 0, edges.end))
    others = [each for each in leads if each not in covered]
    if alone:
        return Plan(stretches, [each.model for each in others])
    return Plan(stretches, _with_paths(target, others, thorough=edges.end > _SHORT).starts)


def _reaches(target: Target, lead: Lead, distance: float, reach: _Reach, alone: bool) -> bool:
    farthest = {Phase.UNIFORM: reach.uniform, Phase.CLIQUE: reach.clique} if alone else {}
    density = max(lead.model.density, broad_density(lead.model.density))
    seconds = (distance + 2 * _MARGIN) / WINDOW_STEP * chain_seconds(target, density)
    allowance = _STIFF_CLIQUE if lead.phase == Phase.CLIQUE and lead.stiff else 1
    return distance <= farthest.get(lead.phase, _SHORT) and seconds <= allowance * reach.seconds


def _is_plain(target: Target, axes: list[Axis], leads: list[Lead]) -> bool:
    """Whether all the weight is at one gentle lead, which is far from G(n,p)."""
    if axes[0].end <= _SHORT or not leads or not leads[0].gentle:
        return False
    distance = leads[0].places[0] - axes[0].place_of_density(target.measure.p)
    return abs(distance) > 1.5 * _MARGIN and not any(each.rival for each in leads[1:])
