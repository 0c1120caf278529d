"""The modes' free energies: rough ones to find the sizes that matter, then as sharp as needed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import softmax

from ergmsym.sampling.chains.bit_rows import Integers
from ergmsym.sampling.chains.diagnostics import Estimate
from ergmsym.sampling.weights.integration import Integral, doubled, integrate, rough_log_partition
from ergmsym.sampling.weights.modes import (
    Map,
    Mode,
    distinct,
    prolong,
    remove_idle_cutoffs,
    resized,
    share_graphs,
)
from ergmsym.support.arrays import Floats
from ergmsym.support.errors import UnresolvedError

# A mode this far behind the best, in log weight, does not matter.
_NEGLIGIBLE = 7
# Mean field can miss the best size by this much, so a family that close has its neighbours tried.
_PROMISING = 40
_MOST_MODES = 200
# The errors that are aimed at, in Λ and in a weight, and the nominal seconds that each is worth.
_LOG_ERROR, _LOG_SECONDS = 0.1, 3
_WEIGHT_ERROR, _WEIGHT_SECONDS = 0.02, 20

# The standard errors within which a free energy lies; a large error is a bracket, and has no tail.
_REACH = 3
_SCENARIOS = 2000


@dataclass(frozen=True, eq=False)
class Weights:
    """The modes' log partitions, and `scenarios` of them that their errors make plausible."""

    logs: Floats
    scenarios: Floats
    estimated: bool

    @classmethod
    def of(cls, modes: Sequence[Mode], random: np.random.Generator) -> Weights:
        estimates = [each.log_partition or Estimate(0, 0) for each in modes]
        logs, errors = np.array([(each.mean, each.stderr) for each in estimates]).T
        noise = random.standard_normal((_SCENARIOS, len(modes))).clip(-_REACH, _REACH)
        scenarios = logs + errors * noise / noise.std(axis=0)
        return cls(logs, scenarios, modes[0].log_partition is not None)

    def shares(self) -> Floats:
        return softmax(self.logs)


def weigh(modes: list[Mode], draws: int, apply: Map) -> list[Mode]:
    """Add the neighbouring sizes that matter, and give every mode its log partition."""
    modes = _prolonged(modes, apply)
    tried = {_key(mode, mode.usual_sizes) for mode in modes}
    integrals: dict[Mode, Integral] = {}
    fresh, modes = modes, []
    while fresh:
        _weigh_roughly(fresh, apply)
        modes = _without_overlaps(modes + fresh, _NEGLIGIBLE)
        if len(tried) > _MOST_MODES:
            raise UnresolvedError("too many sizes of the blocks carry weight; use a smaller n")
        fresh = _neighbours(_frontier(modes), tried, apply)
        if not fresh:
            modes = _without_overlaps(modes, 0)
            _refine(modes, integrals, draws, apply)
            # A rough estimate that was far too high may have hidden the modes that really lead.
            fresh = _neighbours(_frontier(modes), tried, apply)
    remove_idle_cutoffs([each for each in modes if _within(each, modes, 2 * _NEGLIGIBLE)])
    return modes


def _weigh_roughly(modes: list[Mode], apply: Map) -> None:
    fresh = [each for each in modes if each.log_partition is None]
    estimates = apply(rough_log_partition, [(each, each.run.fork()) for each in fresh])
    for mode, estimate in zip(fresh, estimates, strict=True):
        mode.log_partition = estimate


def _prolonged(modes: list[Mode], apply: Map) -> list[Mode]:
    """Give more burn-in to modes that still drift and may matter; they often join another."""
    _weigh_roughly(modes, apply)
    drifting = [each for each in modes if not each.stationary and _within(each, modes, _NEGLIGIBLE)]
    if not drifting:
        return modes
    later = apply(prolong, [(each.run.fork(), each.stage) for each in drifting])
    rest = [each for each in modes if each not in drifting]
    return distinct(rest + [each for each in later if each is not None])


def _refine(modes: list[Mode], integrals: dict[Mode, Integral], draws: int, apply: Map) -> None:
    """Integrate each mode that may matter, and double its draws while that pays."""
    spent = 0.0
    while True:
        fresh = [s for s in modes if s not in integrals and _within(s, modes, _NEGLIGIBLE)]
        if fresh:
            changed, results = fresh, apply(integrate, [(s, s.run.fork(), draws) for s in fresh])
        else:
            changed, seconds = _too_vague(modes)
            spent += sum(integrals[each].seconds for each in changed)
            if not changed or spent > seconds:
                return
            results = apply(doubled, [integrals[each] for each in changed])
        for mode, integral in zip(changed, results, strict=True):
            integrals[mode], mode.log_partition = integral, integral.estimate


def _too_vague(modes: list[Mode]) -> tuple[list[Mode], float]:
    """The modes whose errors matter most, and the seconds that it is worth to lower them."""
    rivals = [each for each in modes if _within(each, modes, _NEGLIGIBLE)]
    logs, errors = np.array([(each.mean, each.stderr) for each in map(_estimate, rivals)]).T
    # Each in turn errs one way while all the others err the other way.
    shifts = 2 * errors * (2 * np.eye(len(rivals)) - 1)
    swings = (softmax(logs + shifts, axis=1) - softmax(logs - shifts, axis=1)).diagonal() / 6
    if swings.max() > _WEIGHT_ERROR:
        return [rivals[k] for k in np.flatnonzero(swings > swings.max() / 3)], _WEIGHT_SECONDS
    best = int(logs.argmax())
    seconds = _WEIGHT_SECONDS if errors[best] > 1 else _LOG_SECONDS
    return [rivals[best]] if errors[best] > _LOG_ERROR else [], seconds


def _estimate(mode: Mode) -> Estimate:
    assert mode.log_partition is not None
    return mode.log_partition


def _within(mode: Mode, modes: list[Mode], margin: float) -> bool:
    """Whether a mode's log weight may be within `margin` of the best, given the errors."""
    own = _estimate(mode)
    return all(
        other.mean - own.mean <= margin + _REACH * math.hypot(own.stderr, other.stderr)
        for other in map(_estimate, modes)
    )


def _frontier(modes: list[Mode]) -> list[Mode]:
    """The modes that may matter, and those from which a promising family may yet climb."""
    return [
        mode
        for mode in modes
        if _within(mode, modes, _NEGLIGIBLE)
        or (_within(mode, modes, _PROMISING) and _within(mode, _family(mode, modes), 0))
    ]


def _family(mode: Mode, modes: list[Mode]) -> list[Mode]:
    return [other for other in modes if other.family == mode.family]


def _neighbours(parents: list[Mode], tried: set[tuple[int, ...]], apply: Map) -> list[Mode]:
    tasks, families = [], []
    for parent in parents:
        unit = np.eye(parent.run.law.blocks, dtype=np.intp)
        for source, destination in parent.transfers():
            key = _key(parent, parent.usual_sizes - unit[source] + unit[destination])
            if key not in tried:
                tried.add(key)
                tasks.append((parent.run.fork(), (source, destination)))
                families.append(parent.family)
    children = zip(apply(resized, tasks), families, strict=True)
    return [replace(child, family=family) for child, family in children if child is not None]


def _key(mode: Mode, sizes: Integers) -> tuple[int, ...]:
    """What identifies a mode: its family and the sizes of its held blocks, up to symmetry."""
    held = sizes * mode.run.law.held
    return mode.family, *min(tuple(held[order].tolist()) for order in mode.mirrors())


def _without_overlaps(modes: list[Mode], margin: float) -> list[Mode]:
    """Where two families share graphs, drop the part of the one that is behind by the margin."""
    for pair in combinations(sorted({each.family for each in modes}), 2):
        members = [each for each in modes if each.family in pair]
        shared = [a.family < b.family and share_graphs(a, b) for a in members for b in members]
        count, region = connected_components(np.reshape(shared, (len(members),) * 2))
        for k in range(count):
            inside = [members[at] for at in np.flatnonzero(region == k)]
            parts = ([each for each in inside if each.family == family] for family in pair)
            lost, kept = sorted(parts, key=_assured)
            if _assured(kept) - _assured(lost) >= margin:
                modes = [each for each in modes if each not in lost]
    return modes


def _assured(modes: list[Mode]) -> float:
    """The log weight that they have at least, as far as their errors tell."""
    return float(
        np.logaddexp.reduce([each.mean - 2 * each.stderr for each in map(_estimate, modes)])
    )
