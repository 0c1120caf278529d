"""The search for every stratum that carries weight, with each graph counted in just one."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, Protocol, TypeVar

import numpy as np

from ergmsym.sampling.diagnostics import Estimate
from ergmsym.sampling.fences import fence_strata, fenced_starts, parting
from ergmsym.sampling.free_energy import refined_log_partition, rough_log_partition
from ergmsym.sampling.starts import Start
from ergmsym.sampling.strata import Stratum, explore, neighbour
from ergmsym.sampling.target import Target
from ergmsym.support.errors import UnresolvedError

Value = TypeVar("Value")

# A stratum this far behind the best, in log weight, does not matter.
_NEGLIGIBLE = 7
# Mean field can miss the best size by this much, so a family that close has its neighbours tried.
_PROMISING = 40
_MOST_STRATA = 200


class Map(Protocol):
    def __call__(self, function: Callable[[Any], Value], tasks: Sequence[Any]) -> Iterable[Value]:
        """Apply a function to tasks that are independent, perhaps in parallel."""


def find_strata(
    target: Target, starts: Sequence[Start], random: np.random.Generator, apply: Map
) -> list[Stratum]:
    """Burn in from each start, and keep one stratum for each place where chains settle."""
    tasks = [(*pair, *random.spawn(1)) for pair in fenced_starts(target, starts)]
    found = [stratum for stratum in apply(explore, tasks) if stratum is not None]
    if not found:
        raise UnresolvedError(
            "h is −∞ at every graph that was tried; start from one where it is not"
        )
    strata: list[Stratum] = []
    for stratum in sorted(found, key=_reach, reverse=True):
        if not any(_repeats(stratum, other) for other in strata):
            stratum.family = len(strata)
            strata.append(stratum)
    fence_strata([stratum for stratum in strata if not stratum.held])
    return strata


def weigh(strata: list[Stratum], draws: int, apply: Map) -> list[Stratum]:
    """Add the neighbouring sizes that matter, and give every stratum its log partition."""
    tried = {_key(stratum, stratum.usual_sizes) for stratum in strata}
    fresh, strata = strata, []
    while fresh:
        for stratum, estimate in zip(fresh, apply(rough_log_partition, fresh), strict=True):
            stratum.log_partition = estimate
        strata += fresh
        if len(strata) > _MOST_STRATA:
            raise UnresolvedError("too many sizes of the blocks carry weight; use a smaller n")
        fresh = _neighbours(_frontier(strata), tried, apply)
    strata = _without_overlaps(strata)
    rivals = [stratum for stratum in strata if _within(stratum, strata, _NEGLIGIBLE)]
    estimates = apply(refined_log_partition, [(stratum, draws) for stratum in rivals])
    for stratum, estimate in zip(rivals, estimates, strict=True):
        stratum.log_partition = estimate
    return strata


def log_partition_of(stratum: Stratum) -> Estimate:
    assert stratum.log_partition is not None
    return stratum.log_partition


def _reach(stratum: Stratum) -> float:
    """Of runs that overlap, trust the one that has seen most; more blocks bring more moves."""
    return float(stratum.counts[..., 0].std() + 1) * (4 + stratum.run.law.blocks)


def _within(stratum: Stratum, strata: list[Stratum], margin: float) -> bool:
    """Whether it may be within the margin of the best."""
    own = log_partition_of(stratum)
    return all(
        other.mean - own.mean <= margin + 4 * math.hypot(own.stderr, other.stderr)
        for other in map(log_partition_of, strata)
    )


def _frontier(strata: list[Stratum]) -> list[Stratum]:
    return [
        stratum
        for stratum in strata
        if _within(stratum, strata, _PROMISING)
        and _within(stratum, _family(stratum, strata), _NEGLIGIBLE)
    ]


def _family(stratum: Stratum, strata: list[Stratum]) -> list[Stratum]:
    return [other for other in strata if other.family == stratum.family]


def _neighbours(parents: list[Stratum], tried: set[tuple[int, ...]], apply: Map) -> list[Stratum]:
    tasks, families = [], []
    for parent in parents:
        unit = np.eye(parent.run.law.blocks, dtype=np.intp)
        for source, destination in parent.transfers():
            key = _key(parent, parent.usual_sizes - unit[source] + unit[destination])
            if key not in tried:
                tried.add(key)
                run = parent.run.branch(parent.run.chains.cycled(len(parent.run.chains)))
                tasks.append((run, (source, destination)))
                families.append(parent.family)
    children = zip(apply(neighbour, tasks), families, strict=True)
    return [replace(child, family=family) for child, family in children if child is not None]


def _key(stratum: Stratum, sizes: Any) -> tuple[int, ...]:
    held = sizes * stratum.run.law.held
    return stratum.family, *min(tuple(held[order].tolist()) for order in stratum.mirrors())


def _overlap(first: Stratum, second: Stratum) -> bool:
    """Whether no feature tells their graphs apart."""
    (low, high), (other_low, other_high) = first.edge_range, second.edge_range
    if high <= other_low or other_high <= low:
        return False
    scale = np.maximum(first.features.max(axis=(0, 1)), 1)
    one, other = (each.features / scale for each in (first, second))
    distance = abs(one.mean(axis=(0, 1)) - other.mean(axis=(0, 1)))
    return bool((distance <= 2 * (one.std(axis=(0, 1)) + other.std(axis=(0, 1))) + 1e-12).all())


def _repeats(first: Stratum, second: Stratum) -> bool:
    if first.held or second.held:
        alike = first.held == second.held and sorted(first.usual_sizes) == sorted(
            second.usual_sizes
        )
        return alike and _overlap(first, second)
    return _overlap(first, second) and parting(first, second) is None


def _without_overlaps(strata: list[Stratum]) -> list[Stratum]:
    """Where two families share graphs that matter, keep the one that covers more weight."""
    for pair in combinations(strata, 2):
        first, second = pair
        if first.family != second.family and (first.held or second.held) and _overlap(*pair):
            groups = [[each] for each in pair]
            if all(_within(each, strata, _NEGLIGIBLE) for each in pair):
                groups = [_family(each, strata) for each in pair]
            lost = min(groups, key=_total)
            return _without_overlaps([stratum for stratum in strata if stratum not in lost])
    return strata


def _total(strata: list[Stratum]) -> float:
    return float(np.logaddexp.reduce([log_partition_of(each).mean for each in strata]))
