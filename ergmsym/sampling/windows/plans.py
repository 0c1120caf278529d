"""Where to look for the weight of a measure, on the advice of mean field.

A plan decides only the cost. Its ladders have their own tests, and windows grow as far as weight
is found.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from ergmsym.engine.expressions.algebra import ZERO
from ergmsym.model.constraint import Event
from ergmsym.model.measure import Measure
from ergmsym.sampling.chains.axis import Axis, has_axes
from ergmsym.sampling.chains.costs import chain_seconds
from ergmsym.sampling.chains.runs import broad_density
from ergmsym.sampling.chains.state import BlockModel, Start
from ergmsym.sampling.chains.target import EDGE, Target
from ergmsym.sampling.windows.windows import WINDOW_STEP, Stretch
from ergmsym.support.errors import LimitError, UnresolvedError
from ergmsym.support.result import Phase
from ergmsym.variational.blocks import BlockOptimum
from ergmsym.variational.mean_field import default_blocks, local_optima

# Up to this n, mean field is too rough a guide to be the only one.
_SMALL_N = 40
# Up to this n, windows go to a step in h. Beyond it scouts do, unless an optimum's x is that near.
_STEP_N, _SAME_X = 64, 0.05
# On the axis: the length that is always covered whole, and the margin around an optimum.
_SHORT, _MARGIN = 24, 4
# The farthest optimum that windows go to, and the most seconds for a sweep of one replica: in a
# first plan, and in a second.
_FIRST, _SECOND = (55, 0.006), (120, 0.1)
# Windows to a stiff clique may cost this many times as much.
_STIFF_CLIQUE = 3
# Mean field leaves out entropy, which can make up for this much, and this share of a basin's cost.
_SLACK, _SLACK_SHARE = 20, 0.75
# h is gentle if the second difference of the exponent, over the spread of a count, is below this.
_GENTLE = 4
_NEARLY_COMPLETE = 0.95
# The phases that the two sides of the windows start from.
_FLUID = (Phase.UNIFORM, Phase.CLIQUE)


class Plan(NamedTuple):
    stretches: list[Stretch]
    starts: list[Start]


def plans(target: Target, *, brisk: bool = False) -> Iterator[Plan]:
    """The plan that is likelier to be quick, and then the other.

    A `brisk` caller needs nothing of the law between the basins, and takes safe paths first.
    """
    optima = mean_field_optima(target.measure)
    if not has_axes(target):
        yield Plan([], _starts(target, optima))
        return
    axes = [Axis.of(target, position) for position in target.counted]
    steps = list(_step_starts(target, axes, optima)) if target.n > _STEP_N else []
    if target.n > _SMALL_N:
        # A light optimum at a kink, as G(n,p) is for pos(x − 1)^γ, is no basin worth a scout.
        optima = [
            each
            for each in optima
            if each.phase != Phase.UNIFORM
            or _is_rival(target, each, optima[0])
            or _is_gentle(target, axes, each)
        ]
    paths = Plan([], _starts(target, optima) + steps)
    first = _with_windows(target, axes, optima, *_FIRST)
    first.starts.extend(steps)
    gentle = brisk and target.n > _SMALL_N and all(_is_gentle(target, axes, o) for o in optima)
    if first.stretches and not gentle and not _is_plain(target, axes, optima):
        yield from (first, paths)
        return
    yield paths
    if (second := _with_windows(target, axes, optima, *_SECOND)).stretches:
        yield Plan(second.stretches, second.starts + steps)


@lru_cache(maxsize=2)
def mean_field_optima(measure: Measure) -> list[BlockOptimum]:
    # One count under an event needs no third block, which is costly to seek.
    least = 2 if (measure.event and len(measure.motifs) == 1) or measure.uniformity > 2 else 3
    try:
        # Starts are only guesses, so a motif that is too large for more blocks is not refused.
        with suppress(LimitError):
            return local_optima(measure, blocks=default_blocks(measure, least))
        return local_optima(measure, blocks=least)
    except UnresolvedError:
        # Every block model can have weight zero, where some graphs do not.
        return []


def _starts(target: Target, optima: list[BlockOptimum]) -> list[Start]:
    """The optima, and where they are few or rough, G(n,p) and the two extremes."""
    n, p = target.n, target.measure.p
    starts = [BlockModel.at(optimum) for optimum in optima]
    found = [each.density for each in starts if len(each.sizes) == 1]
    constants = [p, 0.0, 1.0] if n <= _SMALL_N else [p] * (min(found, default=1) > (1 + p) / 2)
    fresh = [q for q in constants if all(abs(q - u) * target.tuples > 2 for u in found)]
    return [*starts, *(BlockModel.constant(n, density, target.uniformity) for density in fresh)]


def _with_windows(
    target: Target, axes: list[Axis], optima: list[BlockOptimum], farthest: float, seconds: float
) -> Plan:
    """Windows to the rival optima that single flips can form, and scouts to the others."""
    stretches, covered = [], set()
    for axis in axes:
        origin = axis.place_of_density(target.measure.p)
        near = {}
        for k, optimum in enumerate(optima):
            place = _place(target, axis, optimum)
            start, distance = BlockModel.at(optimum), abs(place - origin)
            selected = max(start.density, broad_density(start.density))
            cost = (distance + 2 * _MARGIN) / WINDOW_STEP * chain_seconds(target, selected)
            fluid = optimum.phase in _FLUID
            alone = len(axes) == 1 and start.density < _NEARLY_COMPLETE
            # A path is far shorter, and is safe where h is gentle.
            easy = farthest == _FIRST[0] and _is_gentle(target, axes, optimum)
            far = farthest if fluid and alone and not easy else _SHORT
            # A clique against a wall or a kink changes its size more freely in windows.
            if optimum.phase == Phase.CLIQUE and _bends(target, axes, optimum):
                cost /= _STIFF_CLIQUE
            if distance <= far and cost <= seconds and _is_rival(target, optimum, optima[0]):
                near[k] = place
                covered |= {k} if fluid and len(axes) == 1 else set()
        if axis.end <= _SHORT:
            stretches.append(Stretch.within(axis, 0, axis.end))
        elif 0 in near or (covered and optima[0].phase in _FLUID and target.n <= _SMALL_N):
            places = [origin, *near.values(), *_plateau(target, axis, origin, farthest)]
            stretches.append(Stretch.within(axis, min(places) - _MARGIN, max(places) + _MARGIN))
    edges = Axis.of(target, EDGE)
    if stretches and edges.end <= _SHORT and EDGE not in target.counted:
        stretches.append(Stretch.within(edges, 0, edges.end))
    if len(axes) == 1 and axes[0].end <= _SHORT:
        return Plan(stretches, [])
    others = [each for k, each in enumerate(optima) if k not in covered]
    starts: list[Start] = [BlockModel.at(each) for each in others]
    if len(axes) > 1:
        starts = _starts(target, others)
    elif target.n <= _SMALL_N and target.measure.model.expression != ZERO:
        starts += [BlockModel.constant(target.n, density, target.uniformity) for density in (0, 1)]
    return Plan(stretches, starts)


def _plateau(target: Target, axis: Axis, origin: float, farthest: float) -> list[float]:
    """Where the weight has climbed to a plateau, if that may be worth its cost.

    A step in h has no slope on either side, so neither mean field nor a scout is led to it.
    """
    if len(target.counted) > 1 or target.n > _STEP_N or target.measure.event is not None:
        return []
    places = np.linspace(origin, axis.end, 400)
    counts = np.zeros((len(places), len(target.counters)))
    counts[:, axis.position] = axis.at(places, axis.counts)
    with np.errstate(all="ignore"):
        rise = target.log_weight(counts) - target.log_weight(counts[:1])
    if not (np.isfinite(rise).all() and abs(rise[-1] - rise[-2]) < 1e-6 * rise[-1]):
        return []
    place = float(places[np.argmax(rise >= 0.9 * rise[-1])])
    q, p = float(axis.at(place, axis.densities)), target.measure.p
    cost = math.comb(target.n, target.uniformity) * (rel_entr(q, p) + rel_entr(1 - q, 1 - p))
    return [place] if place - origin <= farthest and rise[-1] > (1 - _SLACK_SHARE) * cost else []


def _step_starts(target: Target, axes: list[Axis], optima: list[BlockOptimum]) -> Iterator[Start]:
    """Starts at each peak of the weight of G(n,q) that mean field has missed, as at a step in h.

    A hub or a clique may reach the same x for less, so mean field is asked again, given that x.
    """
    measure, q = target.measure, axes[0].densities
    counts = np.zeros((len(q), len(target.counters)))
    counts[:, target.counted] = np.column_stack([axis.counts for axis in axes])
    costs = target.possible_edges * (rel_entr(q, measure.p) + rel_entr(1 - q, 1 - measure.p))
    logs, x = target.log_weight(counts) - costs, target.x(counts)
    peaks = (logs[1:-1] > logs[:-2]) & (logs[1:-1] > logs[2:])
    rivals = logs + _SLACK_SHARE * costs > logs.max() - _SLACK
    for k in np.flatnonzero(peaks & rivals[1:-1]) + 1:
        # Mean field's x leaves out the maps that are not injective.
        own = q[k] ** np.array([len(each.edges) for each in measure.motifs]) / measure.normalisers
        if any(np.isclose(each.x, [x[k], own], _SAME_X, 0).any() for each in optima):
            continue
        yield BlockModel.constant(target.n, q[k], target.uniformity)
        if len(measure.motifs) == 1 and measure.event is None:
            event = Event.read(
                measure.motifs, given=f"x {'>=' if q[k] > measure.p else '<='} {own[0]:.6g}"
            )
            planted = mean_field_optima(replace(measure, event=event))
            yield from (BlockModel.at(each) for each in planted if each.phase != Phase.UNIFORM)


def _is_plain(target: Target, axes: list[Axis], optima: list[BlockOptimum]) -> bool:
    """Whether all the weight is at one gentle optimum, which is far from G(n,p)."""
    if axes[0].end <= _SHORT or not optima or not _is_gentle(target, axes, optima[0]):
        return False
    distance = _place(target, axes[0], optima[0]) - axes[0].place_of_density(target.measure.p)
    rivals = (_is_rival(target, other, optima[0]) for other in optima[1:])
    return abs(distance) > 1.5 * _MARGIN and not any(rivals)


def _is_gentle(target: Target, axes: list[Axis], optimum: BlockOptimum) -> bool:
    return optimum.phase == Phase.UNIFORM and not _bends(target, axes, optimum)


def _bends(target: Target, axes: list[Axis], optimum: BlockOptimum) -> bool:
    """Whether there is a kink, a wall or a sharp bend within an optimum's spread."""
    counts = np.zeros((3, len(target.counters)))
    for axis in axes:
        around = _place(target, axis, optimum) + np.array([-1, 0, 1])
        counts[:, axis.position] = axis.at(around, axis.counts)
    with np.errstate(invalid="ignore"):
        bend = abs(target.log_weight(counts) @ [1, -2, 1])
    return not bend < _GENTLE


def _is_rival(target: Target, optimum: BlockOptimum, best: BlockOptimum) -> bool:
    measure = target.measure
    cost = float(measure.h(optimum.x)) + measure.offset - optimum.value
    return measure.speed * (best.value - optimum.value - _SLACK_SHARE * cost) < _SLACK


@lru_cache(maxsize=32)
def _place(target: Target, axis: Axis, optimum: BlockOptimum) -> float:
    """About where the graphs of a block model lie. One draw is enough to say."""
    chains = BlockModel.at(optimum).chains(target, 1, np.random.default_rng(0))
    return float(axis.place(chains.counts).mean())
