"""The order in which a sweep visits the pairs that are selected.

Pair (i, j) has the colour i + j modulo n, and the pairs of one colour are a matching. The pairs of
a *step*, which is one colour or a few, flip at once. The steps of a *round* share one Metropolis
test. In a 3-graph the "pairs" are triples, and their colours are those of `triples.by_colour`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ergmsym.sampling.chains import triples
from ergmsym.sampling.chains.bit_rows import Integers
from ergmsym.sampling.chains.counters import LISTED_STEPS, MotifCounter
from ergmsym.sampling.chains.selection import Pairs, Selection, between_blocks, edges, hits
from ergmsym.sampling.chains.state import Chains
from ergmsym.sampling.chains.target import BEYOND_EDGE, Target

# Short rounds are prepared together, up to about as many pairs as stay in the cache.
_PAIRS_AT_ONCE, _ROUNDS_AT_ONCE = 12_000, 64
# The two lowest bits of a pair's key. Of the keys of one pair, the least counts.
_EDGE, _UNSELECTED_EDGE, _HIT = range(3)


class Schedule(NamedTuple):
    """A sweep has that many `rounds` and `steps`, and a step has up to `merged` colours.

    `counters` are the target's, each in the form that suits the selection.
    """

    counters: tuple[MotifCounter, ...]
    merged: int
    steps: int
    rounds: int

    @classmethod
    def of(cls, target: Target, selection: Selection) -> Schedule:
        n, filling = target.n, selection.filling
        length = min(max(filling * 2**selection.pace, 1), n)
        rounds, degree = math.ceil(n / length), math.ceil(selection.ordered_edges / n)
        counters = tuple(each.suited(n, degree, rounds) for each in target.counters)
        if any(each.needs_matchings for each in counters):
            merged = min(filling, int(length))
        elif any(each.local for each in counters[BEYOND_EDGE]):
            merged = math.ceil(length / LISTED_STEPS)
        else:
            merged = math.ceil(n / rounds)
        steps = math.ceil(n / merged)
        return cls(counters, merged, steps, min(rounds, steps))

    @property
    def thinned(self) -> bool:
        """Whether pairs must be left out, until those of each step are a matching."""
        return self.merged > 1 and any(each.needs_matchings for each in self.counters)

    @property
    def firsts(self) -> Integers:
        """The first step of each round, and then the number of steps."""
        return np.arange(self.rounds + 1) * self.steps // self.rounds

    def turns(self, n: int, chains: int, random: np.random.Generator) -> Integers:
        """When each chain comes to each colour. Step s has the `merged` turns from s·`merged` on.

        A chain takes the steps of a round forwards or backwards, as the Metropolis test requires.
        The chains must not share this coin: they would not stay independent of each other.
        """
        turns, firsts = random.permutation(n), self.firsts
        steps = turns // self.merged
        rounds = firsts.searchsorted(steps, "right") - 1
        to_mirror = (firsts[rounds] + firsts[rounds + 1] - 1 - 2 * steps) * self.merged
        backwards = random.random((chains, self.rounds)) < 0.5
        return np.asarray(turns + backwards.take(rounds, axis=1) * to_mirror)


class Visits(NamedTuple):
    """The pairs of some rounds, with one entry a pair on the last axis of each array.

    `vertices` and `ends` have shape (k, pairs): the vertices of each pair, and their places. Each
    of the `rounds` lists where its steps begin, and then where it ends.
    """

    chain: Integers
    vertices: Integers
    ends: Integers
    present: NDArray[np.bool_]
    rounds: list[list[int]]


def visits(
    chains: Chains, selection: Selection, schedule: Schedule, random: np.random.Generator
) -> Iterator[Visits]:
    """Select the pairs, and yield them a few rounds at a time. No pair comes twice."""
    turns = schedule.turns(chains.rows.shape[1], len(chains), random)
    select = _pair_visits if chains.uniformity == 2 else _triple_visits
    return select(chains, selection, schedule, turns, random)


def _pair_visits(
    chains: Chains,
    selection: Selection,
    schedule: Schedule,
    turns: Integers,
    random: np.random.Generator,
) -> Iterator[Visits]:
    """One sort puts the edges and the hits in order.

    From the highest bits down, a key holds the turn, the chain, the two vertices, and the kind.
    """
    number, n = turns.shape
    width, chain_width = (n - 1).bit_length(), (number - 1).bit_length()
    starts = np.arange(schedule.steps + 1) * schedule.merged << chain_width + 2 * width + 2
    dtype = np.uint32 if starts[-1] < 2**32 else np.int64
    heads = ((turns << chain_width | np.arange(number)[:, None]) << 2 * width + 2).astype(dtype)
    heads = np.hstack([heads, heads, heads[:, :1]])

    def encode(pairs: Pairs) -> Integers:
        keys = heads.take(pairs.chain * (2 * n + 1) + pairs.low + pairs.high)
        keys |= (pairs.low << width | pairs.high) << 2
        return np.asarray(keys)

    absent, present = selection.rates()
    listed = edges(chains, present, random)
    found = [(encode(each) | _HIT).compress(each.wanted) for each in hits(chains, absent, random)]
    keys = np.concatenate([encode(listed) | ~listed.wanted, *found])
    keys.sort()
    counted = keys & 3 != _UNSELECTED_EDGE
    counted[1:] &= keys[1:] ^ keys[:-1] > 3
    keys = keys.compress(counted)

    bounds, firsts = keys.searchsorted(starts.astype(dtype)), schedule.firsts
    for own in _groups(firsts, bounds[firsts]):
        cuts = bounds[own[0] : own[-1] + 1]
        part, cuts = keys[cuts[0] : cuts[-1]], cuts - cuts[0]
        chain = (part >> 2 * width + 2 & 2**chain_width - 1).astype(np.intp)
        vertices = np.array([part >> low & 2**width - 1 for low in (width + 2, 2)], np.intp)
        arrays = [chain, vertices, vertices + chain * n, part & 3 == _EDGE]
        if schedule.thinned:
            kept = _disjoint(arrays[2], cuts, number * n)
            arrays, cuts = [each.take(kept, axis=-1) for each in arrays], kept.searchsorted(cuts)
        yield _in_rounds(arrays, cuts, own)


def _triple_visits(
    chains: Chains,
    selection: Selection,
    schedule: Schedule,
    turns: Integers,
    random: np.random.Generator,
) -> Iterator[Visits]:
    """Every triple has a coin."""
    (number, n), merged, firsts = turns.shape, schedule.merged, schedule.firsts
    (table, filled), rates = triples.by_colour(n), np.stack(selection.rates())
    highest, slots = rates.reshape(2, -1).max(axis=1), filled.shape[1]
    # Each chain's colour at each turn. The last step can have turns to spare, which have −1.
    colours = np.full((schedule.steps * merged, number), -1)
    colours[turns, np.arange(number)[:, None]] = np.arange(n)
    a_step = merged * number * slots
    for own in _groups(firsts, firsts * a_step * selection.selected):
        colour = colours[own[0] * merged : own[-1] * merged]
        present = triples.holds(chains.rows, colour)
        coins = random.random(present.shape)
        passed = (coins < highest.take(present.view(np.uint8))) & filled[colour]
        chosen = np.flatnonzero(passed & (colour >= 0)[..., None])
        row = chosen // slots
        chain = row - row // number * number
        vertices = table.reshape(3, -1).take(chosen + (colour.take(row) - row) * slots, axis=1)
        arrays = [chain, vertices, vertices + chain * n, present.take(chosen)]
        if len(selection.sizes) > 1:
            rate = between_blocks(rates, chains.labels, arrays[3], arrays[2])
            kept = np.flatnonzero(coins.take(chosen) < rate)
            arrays, chosen = [each.take(kept, axis=-1) for each in arrays], chosen.take(kept)
        yield _in_rounds(arrays, chosen.searchsorted(np.arange(own[-1] - own[0] + 1) * a_step), own)


def _groups(firsts: Integers, pairs_before: Integers) -> list[list[int]]:
    """The `firsts` of each run of rounds to be prepared together, given the pairs before each."""
    load = (pairs_before[:-1] / _PAIRS_AT_ONCE + np.arange(len(firsts) - 1) / _ROUNDS_AT_ONCE) // 1
    starts, steps = np.flatnonzero(load[1:] != load[:-1]) + 1, firsts.tolist()
    return [steps[low : high + 1] for low, high in pairwise([0, *starts.tolist(), len(load)])]


def _in_rounds(arrays: list[Integers], cuts: Integers, firsts: list[int]) -> Visits:
    """A group's visits, from the `cuts` between its steps."""
    (chain, vertices, ends, present), bounds = arrays, cuts.tolist()
    rounds = [bounds[low - firsts[0] : high - firsts[0] + 1] for low, high in pairwise(firsts)]
    return Visits(chain, vertices, ends, present, rounds)


def _disjoint(ends: Integers, cuts: Integers, places: int) -> Integers:
    """The pairs that are kept if, within each step, the last pair at a vertex takes it."""
    number = np.arange(ends.shape[1], dtype=np.int32)
    slots = ends + np.repeat(np.arange(len(cuts) - 1) * places, np.diff(cuts))
    owner = np.zeros((len(cuts) - 1) * places, np.int32)
    for side in slots:
        np.maximum.at(owner, side, number)
    first, second = owner.take(slots) == number
    return np.flatnonzero(first & second)
