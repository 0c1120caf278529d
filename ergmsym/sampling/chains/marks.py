"""The pairs that a sweep will visit, sorted into matchings.

Each edge and each non-edge is *marked* independently, at a rate that depends on its state and its
blocks. In a sparse graph all edges are marked, but only a share of about p of the non-edges.
Given the marks, the marked pairs follow the chain's law times the odds of being marked, so any
update of them that keeps this law, and is planned from the marks alone, is exact.

Pair (i, j) has the colour i XOR j, and the pairs of one colour are a matching.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement, pairwise

import numpy as np
from numpy.typing import NDArray

from ergmsym.sampling.chains import rows as bits
from ergmsym.sampling.chains.rows import Indices
from ergmsym.sampling.chains.state import Chains, Tuning
from ergmsym.sampling.exponent import Floats

# Marking every pair at density 1/2 would flip them all at each sweep, and never mix.
_HIGHEST_RATE = 0.7
# The share of a chain's vertices that a matching should touch, where colours can be merged.
_FILL = 0.25


@dataclass(frozen=True)
class Round:
    """The pairs under one Metropolis test; `steps` cuts them into matchings.

    `vertices` and `ends` have shape (2, pairs): the vertices of each pair, and their places.
    """

    chain: Indices
    vertices: Indices
    ends: Indices
    present: NDArray[np.bool_]
    steps: list[slice]


def marking_rates(tuning: Tuning) -> tuple[Floats, Floats]:
    """The chances that a non-edge and an edge are marked, between each two blocks."""
    odds = tuning.densities / (1 - tuning.densities)
    absent = np.minimum(odds, _HIGHEST_RATE) * 2 ** min(tuning.pace, 0)
    return absent, absent / odds


def layout(tuning: Tuning, n: int) -> tuple[int, int, int]:
    """The bits of a colour; and the low bits that vary within a matching, and within a round."""
    width = (n - 1).bit_length()
    marks = 2 * tuning.sizes @ (marking_rates(tuning)[1] * tuning.densities) @ tuning.sizes / n
    merged = int(np.clip(math.log2(_FILL * 2**width / marks), 0, width)) if tuning.pace > 0 else 0
    return width, merged, min(merged + max(int(tuning.pace), 0), width)


def rounds(chains: Chains, tuning: Tuning, random: np.random.Generator) -> Iterator[Round]:
    """Mark the pairs, and yield them a round at a time. No pair comes twice."""
    n = chains.rows.shape[1]
    width, merged, span = layout(tuning, n)
    shift = width + (len(chains) - 1).bit_length()
    # A shuffle of each round's colours makes any order as likely as its reverse, which the
    # Metropolis test relies on.
    shuffles = random.integers(2**span, size=(len(chains), 2 ** (width - span)), dtype=np.uint32)

    def encode(chain: Indices, low: Indices, high: Indices) -> Indices:
        colour: Indices = low ^ high
        colour ^= shuffles.take((chain << width | colour) >> span)
        return (colour << shift | chain << width | low) << 1  # type: ignore[no-any-return]

    absent, present = marking_rates(tuning)
    place, high = (each.astype(np.uint32) for each in bits.edge_list(chains.rows))
    chain = place // n
    edges = encode(chain, place - chain * n, high)
    hits = [encode(*darts) | 1 for darts in _darts(chains, absent, random)]
    keys = np.sort(np.concatenate([edges, *hits]))
    # A dart sorts just behind the edge, or the earlier dart, that is on the same pair.
    fresh = np.ones(len(keys), bool)
    fresh[1:] = keys[1:] ^ keys[:-1] > 1
    keys = keys.compress(fresh)
    starts = keys.searchsorted(np.arange(0, 2**width, 2**span, dtype=np.uint32) << shift + 1)
    for shuffle, (first, last) in zip(shuffles.T, pairwise([*starts, len(keys)]), strict=True):
        key = keys[first:last].astype(np.intp)
        chain = (key >> width + 1) & (2 ** (shift - width) - 1)
        low, colour = (key >> 1) & (2**width - 1), key >> shift + 1
        vertices = np.stack([low, low ^ colour ^ shuffle.take(chain)])
        step = (colour & (2**span - 1)) >> merged
        pairs = chain, vertices, vertices + chain * n, (key & 1) == 0, step
        if present.min() < 1:
            chance = between_blocks(present[None], chains.labels, 0, pairs[2])
            pairs = _select(pairs, ~pairs[3] | (random.random(len(key)) < chance))
        if merged:
            pairs = _select(pairs, _disjoint(pairs[2] + pairs[4] * chains.labels.size))
        cuts = np.unique(pairs[4].searchsorted(np.arange(2 ** (span - merged) + 1))).tolist()
        yield Round(*pairs[:4], [slice(*cut) for cut in pairwise(cuts)])


def between_blocks(tables: Floats, labels: Indices, chain: Indices | int, ends: Indices) -> Floats:
    """Each pair's entry in its chain's table of blocks × blocks."""
    blocks = tables.shape[-1]
    if blocks == 1:
        return np.asarray(tables.take(chain))
    first, second = labels.take(ends)
    return np.asarray(tables.take((chain * blocks + first) * blocks + second))


def _darts(
    chains: Chains, rates: Floats, random: np.random.Generator
) -> Iterator[tuple[Indices, Indices, Indices]]:
    """Poisson darts that hit each pair with its blocks' rate, as (chain, low end, high end)."""
    n = chains.rows.shape[1]
    lists = [_padded_list(members) for members in chains.members(len(rates)).swapaxes(0, 1)]
    for a, b in combinations_with_replacement(range(len(rates)), 2):
        rows, columns = lists[a].shape[1], lists[b].shape[1]
        intensity = -math.log1p(-rates[a, b]) / (2 if a == b else 1)
        number = random.poisson(intensity * len(chains) * rows * columns)
        if number:
            slot = random.integers(lists[a].size, size=number, dtype=np.uint32)
            chain = slot // rows
            u, v = slot - chain * rows, random.integers(columns, size=number, dtype=np.uint32)
            if len(rates) > 1:
                u, v = lists[a].take(slot), lists[b].take(chain * columns + v)
            low, high = np.minimum(u, v), np.maximum(u, v)
            real = (low < high) & (high < n)
            yield chain[real], low[real], high[real]


def _padded_list(members: NDArray[np.bool_]) -> Indices:
    """The vertices of one block in each chain, padded with n to a common length."""
    n = members.shape[1]
    listed = np.sort(np.where(members, np.arange(n, dtype=np.uint32), n), axis=1)
    return np.ascontiguousarray(listed[:, : members.sum(axis=1).max()])


def _disjoint(slots: Indices) -> NDArray[np.bool_]:
    """Where pairs share a slot, a vertex within one matching, the last of them keeps it."""
    number = np.arange(slots.shape[1], dtype=np.int32)
    owner = np.empty(slots.max(initial=0) + 1, np.int32)
    owner[slots.T.ravel()] = number.repeat(2)
    return (owner.take(slots[0]) == number) & (owner.take(slots[1]) == number)  # type: ignore[no-any-return]


_Columns = tuple[Indices, Indices, Indices, Indices, Indices]


def _select(columns: _Columns, kept: NDArray[np.bool_]) -> _Columns:
    which = np.flatnonzero(kept)
    return tuple(column.take(which, axis=-1) for column in columns)  # type: ignore[return-value]
