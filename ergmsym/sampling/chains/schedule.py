"""Which pairs a sweep visits, and in what order.

Each edge and each non-edge is *selected* independently, at a rate that depends on its state and its
blocks: in a sparse graph all the edges, but only a share of about p of the non-edges. Given the
selection, those pairs follow the chain's law times the odds of being selected, so any update that
keeps this law, and is planned from the selection alone, is exact.

Pair (i, j) has the colour i + j modulo n, and the pairs of one colour are a matching. The pairs of
a *step*, which is one colour or a few, flip at once. The steps of a *round* share one Metropolis
test. In a 3-graph the "pairs" are triples, and their colours are those of `triples.by_colour`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import reduce
from itertools import combinations_with_replacement, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains import triples
from ergmsym.sampling.chains.bit_rows import Integers
from ergmsym.sampling.chains.state import Chains
from ergmsym.sampling.chains.target import Target
from ergmsym.support.arrays import Floats

# Selecting every pair at density 1/2 would flip them all at each sweep, and never mix.
_HIGHEST_RATE = 0.7
# The share of a chain's vertices that a step should touch, where colours can be merged.
_FILL = 0.25
# The most steps in a round, where gains are costly and a step need not be a matching.
_LISTED_STEPS = 8
# Short rounds are prepared together, up to about as many pairs as stay in the cache.
_PAIRS_AT_ONCE = 12_000


class Selection(NamedTuple):
    """Sweeps expect these `densities` between blocks of these `sizes`.

    A round has about as many pairs as 2^`pace` well filled matchings.
    """

    densities: Floats
    sizes: Floats
    pace: float

    @property
    def ordered_edges(self) -> float:
        """The edges that it expects, each counted in every order of its vertices."""
        return self._total(self.densities)

    @property
    def selected(self) -> float:
        """The share of all pairs that a full sweep visits."""
        visits = 2 * np.minimum(self.densities, _HIGHEST_RATE * (1 - self.densities))
        return self._total(visits) / float(self.sizes.sum()) ** visits.ndim

    @property
    def filling(self) -> int:
        """The colours that it takes to fill a matching."""
        return max(int(_FILL / self.selected), 1) if self.densities.ndim == 2 else 1

    @property
    def share(self) -> float:
        """The share of a full sweep that is made. A round of less than one colour thins it."""
        return float(min(self.filling * 2**self.pace, 1))

    def rates(self) -> tuple[Floats, Floats]:
        """The chances that a non-edge and an edge are selected, between each two blocks."""
        odds = self.densities / (1 - self.densities)
        absent = np.minimum(odds, _HIGHEST_RATE) * self.share
        return absent, absent / odds

    def _total(self, table: Floats) -> float:
        return float(reduce(np.matmul, [self.sizes] * table.ndim, table))


class Grouping(NamedTuple):
    """A sweep has that many `rounds` and `steps`, and a step has up to `merged` colours.

    If the counters need `matchings`, merged colours are thinned until no pairs share a vertex.
    """

    merged: int
    steps: int
    rounds: int
    matchings: bool

    @classmethod
    def of(cls, target: Target, selection: Selection) -> Grouping:
        merged = selection.filling
        length = max(merged * 2**selection.pace, 1)
        rounds = math.ceil(target.n / length)
        if matchings := any(each.needs_matchings for each in target.counters):
            merged = min(merged, int(length))
        elif any(each.local for each in target.counters[1:]):
            merged = math.ceil(length / _LISTED_STEPS)
        else:
            merged = math.ceil(target.n / rounds)
        merged = min(merged, target.n)
        steps = math.ceil(target.n / merged)
        return cls(merged, steps, min(rounds, steps), matchings)

    @staticmethod
    def paces(target: Target, selection: Selection) -> tuple[float, float]:
        """The lowest pace that is of use, and the one at which a sweep is a single round."""
        filled = math.log2(target.n / selection.filling)
        return -math.log2(2 * target.n * selection.filling), filled + 1e-9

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
    chains: Chains, selection: Selection, grouping: Grouping, random: np.random.Generator
) -> Iterator[Visits]:
    """Select the pairs, and yield them a few rounds at a time. No pair comes twice."""
    n, number = chains.rows.shape[1], len(chains)
    turns = grouping.turns(n, number, random)
    if chains.uniformity == 3:
        yield from _triple_visits(chains, selection, grouping, turns, random)
        return
    # One sort puts the pairs in order. From the highest bits down, a pair's key holds its turn, its
    # chain, its two vertices, and whether it is an edge.
    width, chain_width = (n - 1).bit_length(), (number - 1).bit_length()
    shift = chain_width + 2 * width + 1
    starts = np.arange(grouping.steps + 1) * grouping.merged << shift
    kind = np.uint32 if starts[-1] < 2**32 else np.int64
    heads = ((turns << chain_width | np.arange(number)[:, None]) << 2 * width + 1).astype(kind)
    heads = np.hstack([heads, heads])

    def encode(chain: Integers, low: Integers, high: Integers) -> Integers:
        return heads.take(chain * (2 * n) + low + high) | (low << width | high) << 1  # type: ignore[no-any-return]

    absent, present = selection.rates()
    edges = encode(*_selected_edges(chains, present, random)) | 1
    keys = np.concatenate([edges, *(encode(*each) for each in _hits(chains, absent, random))])
    keys.sort()
    keys = keys.compress(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
    bounds, firsts = keys.searchsorted(starts.astype(kind)), grouping.firsts
    for group in _groups(bounds[firsts]):
        cuts = bounds[firsts[group.start] : firsts[group.stop] + 1]
        own, cuts = keys[cuts[0] : cuts[-1]], cuts - cuts[0]
        chain, vertices, ends = _decode(own, n, chain_width)
        if grouping.matchings and grouping.merged > 1:
            kept = _disjoint(ends, cuts, chains.labels.size)
            chain, vertices, ends, own = (a.take(kept, -1) for a in (chain, vertices, ends, own))
            cuts = kept.searchsorted(cuts)
        yield Visits(chain, vertices, ends, own & 1 != 0, _rounds(cuts, firsts, group))


def _decode(keys: Integers, n: int, chain_width: int) -> tuple[Integers, Integers, Integers]:
    width = (n - 1).bit_length()
    chain = (keys >> 2 * width + 1 & 2**chain_width - 1).astype(np.intp)
    vertices = np.array([keys >> width + 1 & 2**width - 1, keys >> 1 & 2**width - 1], np.intp)
    return chain, vertices, vertices + chain * n


def _triple_visits(
    chains: Chains,
    selection: Selection,
    grouping: Grouping,
    turns: Integers,
    random: np.random.Generator,
) -> Iterator[Visits]:
    """Every triple has a coin."""
    n, number = chains.rows.shape[1], len(chains)
    table, filled = triples.by_colour(n)
    rates, each, firsts = np.stack(selection.rates()), np.arange(number), grouping.firsts
    highest, slots = rates.reshape(2, -1).max(axis=1), filled.shape[1]
    # The colour of each turn in each chain. The turns of a last step may outnumber the colours.
    colours = np.full((grouping.steps * grouping.merged, number), -1)
    colours[turns, each[:, None]] = np.arange(n)
    a_step = grouping.merged * number * slots
    for group in _groups(firsts * a_step * selection.selected):
        first, last = firsts[group.start], firsts[group.stop]
        own = colours[first * grouping.merged : last * grouping.merged]
        present = triples.holds(chains.rows, own)
        coins = random.random(present.shape)
        passed = (coins < highest.take(present.view(np.uint8))) & filled[own]
        chosen = np.flatnonzero(passed & (own >= 0)[..., None])
        row = chosen // slots
        chain = row - row // number * number
        vertices = table.reshape(3, -1).take(chosen + (own.take(row) - row) * slots, axis=1)
        found = chain, vertices, vertices + chain * n, present.take(chosen), chosen
        if len(selection.sizes) > 1:
            rate = between_blocks(rates, chains.labels, found[3], found[2])
            kept = np.flatnonzero(coins.take(chosen) < rate)
            found = tuple(array.take(kept, axis=-1) for array in found)  # type: ignore[assignment]
        cuts = found[-1].searchsorted(np.arange(last - first + 1) * a_step)
        yield Visits(*found[:-1], _rounds(cuts, firsts, group))


def _groups(pairs_before: Integers) -> list[range]:
    """Runs of rounds to be prepared together, given the pairs before each round and in all."""
    starts = np.unique(pairs_before[:-1] // _PAIRS_AT_ONCE, return_index=True)[1].tolist()
    return [range(*ends) for ends in pairwise([*starts, len(pairs_before) - 1])]


def _rounds(cuts: Integers, firsts: Integers, group: range) -> list[list[int]]:
    """The `cuts` between the steps of a group, round by round."""
    bounds, own = cuts.tolist(), firsts[group.start : group.stop + 1] - firsts[group.start]
    return [bounds[first : last + 1] for first, last in pairwise(own.tolist())]


def between_blocks(
    tables: Floats, labels: Integers, chain: Integers | int, ends: Integers
) -> Floats:
    """Each pair's entry in its chain's table, which has an axis of blocks for each end."""
    blocks = tables.shape[-1]
    if blocks == 1:
        return np.asarray(tables.take(chain))
    for block in labels.take(ends):
        chain = chain * blocks + block
    return np.asarray(tables.take(chain))


def _selected_edges(
    chains: Chains, rates: Floats, random: np.random.Generator
) -> tuple[Integers, Integers, Integers]:
    """Each edge with its blocks' rate, as (chain, low end, high end)."""
    n = chains.rows.shape[1]
    place, high = (each.astype(np.uint32, copy=False) for each in bits.edge_list(chains.rows))
    chain = place // n
    edges = chain, place - chain * n, high
    if rates.min() >= 1:
        return edges
    rate = between_blocks(rates[None], chains.labels, 0, np.array([place, chain * n + high]))
    kept = np.flatnonzero(random.random(len(place)) < rate)
    return tuple(each.take(kept) for each in edges)  # type: ignore[return-value]


def _hits(
    chains: Chains, rates: Floats, random: np.random.Generator
) -> Iterator[tuple[Integers, Integers, Integers]]:
    """Poisson points that hit each non-edge with its blocks' rate, some of them more than once."""
    n, blocks = chains.rows.shape[1], len(rates)
    sizes = chains.sizes(blocks).max(axis=0).tolist() if blocks > 1 else [n]
    if blocks > 1:
        # The vertices of each block in each chain, and then n to fill the row.
        lists = np.sort(np.where(chains.members(blocks), np.arange(n, dtype=np.uint32), n))
    for a, b in combinations_with_replacement(range(blocks), 2):
        cells = len(chains) * sizes[a] * sizes[b]
        intensity = -math.log1p(-rates[a, b]) / (2 if a == b else 1)
        if number := random.poisson(intensity * cells):
            cell = random.integers(cells, size=number, dtype=np.uint32)
            row = cell // sizes[b]
            chain = row // sizes[a]
            u, v = row - chain * sizes[a], cell - row * sizes[b]
            if blocks > 1:
                u, v = lists[:, a].take(chain * n + u), lists[:, b].take(chain * n + v)
            low, high = np.minimum(u, v), np.maximum(u, v)
            real = (low < high) & (high < n)
            real &= ~bits.holds(chains.rows, (chain * n + low) * real, high * real)
            kept = np.flatnonzero(real)
            yield chain.take(kept), low.take(kept), high.take(kept)


def _disjoint(ends: Integers, cuts: Integers, places: int) -> Integers:
    """The pairs that are kept if, within each step, the last pair at a vertex takes it."""
    number = np.arange(ends.shape[1], dtype=np.int32)
    slots = ends + np.repeat(np.arange(len(cuts) - 1) * places, np.diff(cuts))
    owner = np.zeros((len(cuts) - 1) * places, np.int32)
    for side in slots:
        np.maximum.at(owner, side, number)
    first, second = owner.take(slots) == number
    return np.flatnonzero(first & second)
