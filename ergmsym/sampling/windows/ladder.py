"""A *ladder*: states in a row or a tree, which overlap their neighbours, and exchange chains.

A state's log weight is a row of weights times the terms of a draw. Each *replica* has a chain in
every state, and neighbours offer to exchange their chains after each sweep. Replicas never meet.
The even ones and the odd ones start from opposite *sides*, so their agreement is a test.

Nothing here knows what a chain holds: see `Team`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from ergmsym.sampling.chains.bit_rows import Integers
from ergmsym.sampling.chains.runs import tuning_rates
from ergmsym.sampling.windows.mbar import Mbar
from ergmsym.support.arrays import Floats, allowed

# In standard deviations: the distance aimed at between neighbours, and the most that passes.
SPACING, _WIDEST = 1.7, 2.7
# Where distances are this uneven, the long ones are overstated, so the states grow by steps.
_UNEVEN, _GROWTH = 2.5, 3
# The random pairings of states after a sweep, in a ladder that is steered, and so has branches.
_SHUFFLES = 8
# The most entries in the table of every draw's weight under every state.
_ENTRIES = 2**22
# The nominal cost of a team's exchanges, and of one of those entries.
_EXCHANGE_SECONDS, _ENTRY_SECONDS = 2e-4, 1e-7


class Team(Protocol):
    """Some replicas that one process advances. `holders[replica, state]` names a chain."""

    weights: Floats
    holders: Integers
    random: np.random.Generator

    def sweep(self, tuning: float = 0) -> None:
        """Move every chain under its state, and correct the tuning at that rate."""

    def observe(self) -> tuple[Floats, Floats]:
        """Each chain's terms, and whatever else is to be kept of it."""

    def remember(self) -> None:
        """Keep a copy of the chains."""

    def regridded(self, blend: Floats) -> Self:
        """The team for states that are these blends of the present ones."""

    def seconds(self) -> float:
        """The nominal cost of a sweep."""


AnyTeam = TypeVar("AnyTeam", bound=Team)
# Changes a team's states while it is tuned, at a rate.
Steer = Callable[[Any, float], None]


class Stage(NamedTuple):
    """A task: `sweeps` to tune if there is no `stride`, and else to record at that stride."""

    team: Team
    steer: Steer | None
    sweeps: int
    stride: int | None
    probe: Callable[[Any], Floats] | None = None


class Record(NamedTuple):
    """What was observed, with the axes (replica, sweep, state, value)."""

    terms: Floats
    shapes: Floats
    probes: Floats = np.empty(0)


def advance(stage: Stage) -> tuple[Team, Record | None]:
    team, steer, sweeps, stride, probe = stage
    seen = []
    for sweep, rate in enumerate(tuning_rates(sweeps), 1):
        team.sweep(0 if stride else rate)
        if steer and not stride:
            steer(team, rate)
        terms, shapes = team.observe()
        exchange(team, terms, _SHUFFLES if steer else 0)
        if stride and sweep % stride == 0:
            probes = probe(team) if probe else np.empty((*team.holders.shape, 0))
            seen.append((terms[team.holders], shapes[team.holders], probes))
            team.remember()
    return team, Record(*(np.stack(each, 1) for each in zip(*seen, strict=True))) if seen else None


def exchange(team: Team, terms: Floats, shuffles: int = 0) -> None:
    """Offer exchanges across the even gaps and the odd ones, and then between random states."""
    holders, states = team.holders, np.arange(len(team.weights))
    shuffled = [team.random.permutation(states) for _ in range(shuffles)]
    for order in [states, states[1:]] * 2 + shuffled + [states, states[1:]]:
        first, second = order[:-1:2], order[1::2]
        low, high = holders[:, first], holders[:, second]
        gain = np.vecdot(terms[low] - terms[high], team.weights[second] - team.weights[first])
        swap = gain + team.random.standard_exponential(gain.shape) > 0
        holders[:, first], holders[:, second] = np.where(swap, (high, low), (low, high))


@dataclass(eq=False)
class Ladder(Generic[AnyTeam]):
    """The teams, and the `record` of their draws, every `stride` sweeps, in the present states.

    The last state is repeated, to make up a share `repeats` of the others.
    """

    teams: list[AnyTeam]
    repeats: float = 0
    record: Record | None = None
    stride: int = 1

    @property
    def weights(self) -> Floats:
        return self.teams[0].weights

    @property
    def parents(self) -> Integers:
        """For each state but the first, its neighbour towards the first, across a *gap*."""
        return np.arange(len(self.weights) - 1)

    @property
    def chains(self) -> int:
        return sum(team.holders.size for team in self.teams)

    @property
    def records(self) -> int:
        return 0 if self.record is None else int(self.record.terms.shape[1])

    @property
    def sweeps(self) -> int:
        """The sweeps that the record spans."""
        return self.records * self.stride

    def seconds(self) -> float:
        """The nominal cost of a sweep, with its exchanges and its share of MBAR."""
        sweeps = sum(team.seconds() + _EXCHANGE_SECONDS for team in self.teams)
        return sweeps + _ENTRY_SECONDS * self.chains * len(self.weights)

    def stages(self, sweeps: int, *, tune: bool) -> list[Stage]:
        """The tasks for that many more sweeps. A record that would grow too large is thinned."""
        if tune:
            self.record, self.stride = None, 1
        longest = max(_ENTRIES // (self.chains * len(self.weights)), 64)
        while not tune and self.sweeps + sweeps > longest * self.stride:
            self.stride *= 2
            self.record = self.record and Record(*(each[:, ::-2][:, ::-1] for each in self.record))
        sweeps = self.stride * math.ceil(sweeps / self.stride)
        stride = None if tune else self.stride
        return [Stage(team, self.steer(), sweeps, stride, self.probe()) for team in self.teams]

    def steer(self) -> Steer | None:
        return None

    def probe(self) -> Callable[[AnyTeam], Floats] | None:
        """What else is to be recorded of a team's states."""
        return None

    def absorb(self, results: Sequence[tuple[AnyTeam, Record | None]]) -> None:
        """Take the results of the `stages`."""
        self.teams = [team for team, _ in results]
        records = [record for _, record in results if record is not None]
        if records:
            new = map(np.concatenate, zip(*records, strict=True))
            if self.record is not None:
                new = map(np.hstack, zip(self.record, new, strict=True))
            self.record = Record(*new)

    def forget(self, share: float) -> None:
        """Count the oldest part of the record as burn-in."""
        assert self.record is not None
        first = int(share * self.records)
        self.record = Record(*(each[:, first:] for each in self.record))

    def solve(self) -> Mbar:
        assert self.record is not None
        return Mbar(self.record.terms @ self.weights.T, self.parents)

    def distances(self) -> Floats:
        """The root of the symmetrised relative entropy between neighbours, where both allow a draw.

        For two normal laws of equal spread, it is their distance in standard deviations.
        """
        assert self.record is not None
        terms, steps = self.record.terms, self.weights[1:] - self.weights[self.parents]
        rises = np.vecdot([terms[:, :, self.parents], terms[:, :, 1:]], steps)
        counted = allowed(rises)
        numbers = counted.sum(axis=(1, 2))
        low, high = np.where(counted, rises, 0).sum(axis=(1, 2)) / np.maximum(numbers, 1)
        return np.asarray(np.sqrt(abs(high - low)) * numbers.all(axis=0))

    @property
    def split(self) -> bool:
        """Whether every replica always has the same number of chains on each side of some gap.

        At a phase transition, chains of the two phases still exchange states, and so the states
        seem to overlap. But no chain changes its phase, and the start decides where it lies.
        """
        assert self.record is not None
        ratios = np.sort(self.record.terms @ np.diff(self.weights, axis=0).T, axis=2)
        below, above = (np.diagonal(ratios, -k, 2, 3) for k in (0, 1))
        apart = below.max(axis=(0, 1)) < above.min(axis=(0, 1))
        return bool((apart & (self.distances() > 1)).any())

    @property
    def spaced(self) -> bool:
        return bool(self.distances().max() <= _WIDEST)

    def places(self, first: int = 0) -> Floats:
        """Places at equal distances, from that state on. The present states are at 0, 1, 2, …."""
        moving = int(np.flatnonzero(np.diff(self.weights, axis=0).any(axis=1))[-1]) + 1
        distances = self.distances()[first:moving].clip(0.5)
        lengths, gaps = np.append(0, np.cumsum(distances)), math.ceil(distances.sum() / SPACING)
        if distances.max() > _UNEVEN * distances.min():
            gaps = min(gaps, _GROWTH * len(distances))
        places = np.interp(np.linspace(0, lengths[-1], gaps + 1), lengths, range(first, moving + 1))
        return np.append(places, [moving] * int(self.repeats * len(places)))

    def regrid(self) -> None:
        """Move the states to their `places`, each as a blend of two old neighbours."""
        blend = np.maximum(1 - abs(self.places()[:, None] - np.arange(len(self.weights))), 0)
        self.teams = [team.regridded(blend) for team in self.teams]
        self.record = None
