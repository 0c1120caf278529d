"""The search for the places where chains settle."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np

from ergmsym.sampling.chains.target import Target
from ergmsym.sampling.starts import Start
from ergmsym.sampling.weights.fences import fence_strata, fenced_starts, parting
from ergmsym.sampling.weights.strata import Stratum, explore
from ergmsym.support.errors import UnresolvedError

Value = TypeVar("Value")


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
    return distinct(sorted(found, key=_reach, reverse=True))


def distinct(found: list[Stratum]) -> list[Stratum]:
    """The first of each set of runs that repeat each other, fenced off from the rest."""
    strata: list[Stratum] = []
    for stratum in found:
        if not any(_repeats(stratum, other) for other in strata):
            stratum.family = len(strata)
            strata.append(stratum)
    fence_strata([stratum for stratum in strata if not stratum.held])
    return strata


def share_graphs(first: Stratum, second: Stratum) -> bool:
    """Whether neither a fence nor any feature tells their graphs apart."""
    (low, high), (other_low, other_high) = first.edge_range, second.edge_range
    if high <= other_low or other_high <= low:
        return False
    scale = np.maximum(first.features.max(axis=(0, 1)), 1)
    one, other = (each.features / scale for each in (first, second))
    distance = abs(one.mean(axis=(0, 1)) - other.mean(axis=(0, 1)))
    return bool((distance <= 2 * (one.std(axis=(0, 1)) + other.std(axis=(0, 1))) + 1e-12).all())


def _reach(stratum: Stratum) -> float:
    """Of runs that repeat each other, trust the one that has seen most."""
    return float(stratum.counts[..., 0].std())


def _repeats(first: Stratum, second: Stratum) -> bool:
    """Runs that see the same graphs through different blocks are left to be weighed."""
    if first.held or second.held:
        sizes, other_sizes = sorted(first.usual_sizes), sorted(second.usual_sizes)
        alike = first.held == second.held and sizes == other_sizes
    else:
        alike = first.run.law.blocks == second.run.law.blocks and parting(first, second) is None
    return alike and share_graphs(first, second)
