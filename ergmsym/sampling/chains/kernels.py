"""The Markov kernels. Each keeps the chains' law exactly, whatever the tuning.

`sweep_edges` first *selects* each edge and each non-edge independently, at a rate that depends on
its state and its blocks: in a sparse graph all the edges, but only a share of about p of the
non-edges. Given the selection, those pairs follow the chain's law times the odds of being
selected, so any update that keeps this law, and is planned from the selection alone, is exact.

Pair (i, j) has the colour i XOR j, and the pairs of one colour are a matching. They flip at once,
each by a Metropolis rule for a linear stand-in of the exponent. After a *round* of matchings, one
Metropolis–Hastings test replaces the stand-in by the true change, which corrects for the
curvature of h and for the interaction of the pairs.

`move_vertex` and `relabel` change the sizes of the blocks, which single flips leave frozen.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import combinations_with_replacement, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains.bit_rows import Integers, Rows
from ergmsym.sampling.chains.state import Chains, ChainTuning, Law
from ergmsym.sampling.chains.target import BEYOND_EDGE, EDGE, EDGE_GAIN
from ergmsym.support.arrays import Floats

# Selecting every pair at density 1/2 would flip them all at each sweep, and never mix.
_HIGHEST_RATE = 0.7
# The share of a chain's vertices that a matching should touch, where colours can be merged.
_FILL = 0.25
# The lowest bit of a `_SortKey`.
_HIT = 1


def metropolis(
    before: Floats, after: Floats, power: Floats, rest: Floats, random: np.random.Generator
) -> NDArray[np.bool_]:
    """Which moves pass, given their energies and the `rest` of their log acceptance ratios.

    A chain of weight zero takes any move, and so wanders until it finds the law's support.
    """
    margin = random.standard_exponential(len(before))
    with np.errstate(invalid="ignore"):
        margin += power * (after - before) + rest
    return np.where(before == -np.inf, True, margin > 0)


def sweep_edges(
    law: Law, tuning: ChainTuning, chains: Chains, random: np.random.Generator
) -> Floats:
    """Visit each selected pair once; return the share of each chain's rounds that passed."""
    absent, present = selection_rates(tuning)
    fields = law.fields(chains.power) + np.log(present / absent)
    slopes = chains.power[:, None] * tuning.slopes
    fields += EDGE_GAIN * slopes[:, EDGE, None, None]
    energy = law.energy(chains)
    passed = []
    for pairs in rounds(chains, tuning, random):
        if not len(pairs.chain):
            passed.append(np.ones(len(chains), bool))
            continue
        words, masks = bits.locate(chains.rows, pairs.ends, pairs.vertices)
        flipped, changes = _propose(law, slopes, chains, pairs, fields, (words, masks), random)
        old_counts = chains.counts.copy()
        for k, counter in enumerate(law.target.counters):
            if counter.additive:
                chains.counts[:, k] += changes[:, k]
            else:
                chains.counts[:, k] = counter.count(chains.rows)
        proposed = law.energy(chains)
        stand_in = np.vecdot(changes, slopes)
        accepted = metropolis(energy, proposed, chains.power, -stand_in, random)
        if not accepted.all():
            undone = np.flatnonzero(flipped & ~accepted.take(pairs.chain))
            np.bitwise_xor.at(chains.rows.reshape(-1), words[:, undone], masks[:, undone])
            chains.counts[~accepted] = old_counts[~accepted]
        energy = np.where(accepted, proposed, energy)
        passed.append(accepted)
    shares: Floats = np.mean(passed, axis=0)
    return shares


def _propose(
    law: Law,
    slopes: Floats,
    chains: Chains,
    pairs: Round,
    fields: Floats,
    located: tuple[Integers, Rows],
    random: np.random.Generator,
) -> tuple[NDArray[np.bool_], Floats]:
    """Flip pairs in place; return which, and each chain's sum of their signed gains."""
    rows, counters = chains.rows, law.target.counters
    sign = 1.0 - 2.0 * pairs.present
    # A pair flips if its log ratio, added to an exponential variable, leaves a positive margin.
    margin = random.standard_exponential(len(sign))
    margin += sign * _between_blocks(fields, chains.labels, pairs.chain, pairs.ends)
    gains = np.empty((len(counters), len(sign)))
    gains[EDGE] = EDGE_GAIN  # `fields` holds its share of the margin already.
    local = []
    for counter, slope, row in zip(
        counters[BEYOND_EDGE], slopes.T[BEYOND_EDGE], gains[BEYOND_EDGE], strict=True
    ):
        weight = sign * slope.take(pairs.chain)
        if counter.local:
            local.append((counter.gains, weight, row))
        else:
            row[:] = counter.gains(rows, pairs.ends, pairs.present)
            margin += weight * row
    flipped = np.empty(len(sign), bool)
    flat, (words, masks) = rows.reshape(-1), located
    for step in pairs.matchings():
        ends, present, own = pairs.ends[:, step], pairs.present[step], margin[step]
        for gains_of, factor, row in local:
            row[step] = gains_of(rows, ends, present)
            own += factor[step] * row[step]
        flips = np.greater(own, 0, out=flipped[step])
        touched = words[:, step].ravel()
        flat[touched] = flat.take(touched) ^ (masks[:, step] * flips).ravel()
    sign *= flipped
    changes = [np.bincount(pairs.chain, row * sign, len(chains)) for row in gains]
    return flipped, np.column_stack(changes)


class Round(NamedTuple):
    """The pairs under one Metropolis test, with one entry a pair on the last axis of each field.

    `vertices` and `ends` have shape (2, pairs): the vertices of each pair, and their places.
    `matching` numbers the matching of each pair, and never decreases.
    """

    chain: Integers
    vertices: Integers
    ends: Integers
    present: NDArray[np.bool_]
    matching: Integers

    def only(self, kept: NDArray[np.bool_]) -> Round:
        which = np.flatnonzero(kept)
        return Round(*(field.take(which, axis=-1) for field in self))

    def matchings(self) -> list[slice]:
        bounds = np.unique(self.matching.searchsorted(np.arange(self.matching[-1] + 2)))
        return [slice(*ends) for ends in pairwise(bounds.tolist())]


class ColourBits(NamedTuple):
    """A colour has `total` bits. The lowest few vary within a `matching`, and within a `round`.

    Where few pairs are selected, several colours are merged into one matching.
    """

    total: int
    matching: int
    round: int

    @property
    def rounds(self) -> int:
        return 1 << (self.total - self.round)


def colour_bits(tuning: ChainTuning, n: int) -> ColourBits:
    """How colours are grouped into matchings and rounds at this tuning's pace."""
    total = (n - 1).bit_length()
    _, present = selection_rates(tuning)
    selected = 2 * tuning.sizes @ (present * tuning.densities) @ tuning.sizes / n
    merged = (
        int(np.clip(math.log2(_FILL * 2**total / selected), 0, total)) if tuning.pace > 0 else 0
    )
    return ColourBits(total, merged, min(merged + max(int(tuning.pace), 0), total))


def selection_rates(tuning: ChainTuning) -> tuple[Floats, Floats]:
    """The chances that a non-edge and an edge are selected, between each two blocks."""
    odds = tuning.densities / (1 - tuning.densities)
    absent = np.minimum(odds, _HIGHEST_RATE) * 2 ** min(tuning.pace, 0)
    return absent, absent / odds


def rounds(chains: Chains, tuning: ChainTuning, random: np.random.Generator) -> Iterator[Round]:
    """Select the pairs, and yield them a round at a time. No pair comes twice."""
    n = chains.rows.shape[1]
    width = colour_bits(tuning, n)
    key = _SortKey(vertex_bits=width.total, chain_bits=(len(chains) - 1).bit_length())
    # A shuffle of each round's colours makes any order as likely as its reverse, which the
    # Metropolis test relies on.
    shuffles = random.integers(2**width.round, size=(len(chains), width.rounds), dtype=np.uint32)

    def encode(chain: Integers, low: Integers, high: Integers) -> Integers:
        colour: Integers = low ^ high
        colour ^= shuffles.take((chain << width.total | colour) >> width.round)
        return key.pack(colour, chain, low)

    absent_rates, present_rates = selection_rates(tuning)
    place, high = (each.astype(np.uint32) for each in bits.edge_list(chains.rows))
    chain = place // n
    edges = encode(chain, place - chain * n, high)
    hits = [encode(*pairs) | _HIT for pairs in _poisson_hits(chains, absent_rates, random)]
    keys = np.sort(np.concatenate([edges, *hits]))
    # A hit sorts just behind the edge, or the earlier hit, that is on the same pair.
    fresh = np.ones(len(keys), bool)
    fresh[1:] = keys[1:] ^ keys[:-1] > _HIT
    keys = keys.compress(fresh)
    first_colours = np.arange(width.rounds, dtype=np.uint32) << width.round
    starts = keys.searchsorted(key.pack(first_colours, chain=0, low=0))
    for shuffle, (first, last) in zip(shuffles.T, pairwise([*starts, len(keys)]), strict=True):
        colour, chain, low, present = key.unpack(keys[first:last].astype(np.intp))
        vertices = np.stack([low, low ^ colour ^ shuffle.take(chain)])
        matching = (colour & (2**width.round - 1)) >> width.matching
        pairs = Round(chain, vertices, vertices + chain * n, present, matching)
        if present_rates.min() < 1:
            selected = _selected_edges(present_rates, chains.labels, pairs.ends, random)
            pairs = pairs.only(~pairs.present | selected)
        if width.matching:
            # Pairs of merged colours can share a vertex, and must then be thinned to a matching.
            pairs = pairs.only(_disjoint(pairs.ends + pairs.matching * chains.labels.size))
        yield pairs


class _SortKey(NamedTuple):
    """Packs a pair into one integer, so that a single sort puts all the pairs in colour order.

    From the highest bits down, the fields are the colour, the chain, the lower vertex, and one bit
    that is set for a Poisson hit and clear for an edge.
    """

    vertex_bits: int
    chain_bits: int

    def pack(self, colour: Integers, chain: Integers | int, low: Integers | int) -> Integers:
        keys: Integers = ((colour << self.chain_bits | chain) << self.vertex_bits | low) << 1
        return keys

    def unpack(self, keys: Integers) -> tuple[Integers, Integers, Integers, NDArray[np.bool_]]:
        """The colour, the chain, the lower vertex, and whether the pair is an edge."""
        colour = keys >> (self.chain_bits + self.vertex_bits + 1)
        chain = (keys >> (self.vertex_bits + 1)) & (2**self.chain_bits - 1)
        low = (keys >> 1) & (2**self.vertex_bits - 1)
        return colour, chain, low, (keys & _HIT) == 0


def _selected_edges(
    rates: Floats, labels: Integers, ends: Integers, random: np.random.Generator
) -> NDArray[np.bool_]:
    """An independent coin for each pair, at its blocks' rate."""
    return random.random(ends.shape[1]) < _between_blocks(rates[None], labels, 0, ends)


def _between_blocks(
    tables: Floats, labels: Integers, chain: Integers | int, ends: Integers
) -> Floats:
    """Each pair's entry in its chain's table of blocks × blocks."""
    blocks = tables.shape[-1]
    if blocks == 1:
        return np.asarray(tables.take(chain))
    first, second = labels.take(ends)
    return np.asarray(tables.take((chain * blocks + first) * blocks + second))


def _poisson_hits(
    chains: Chains, rates: Floats, random: np.random.Generator
) -> Iterator[tuple[Integers, Integers, Integers]]:
    """Poisson points that hit each pair with its blocks' rate, as (chain, low end, high end)."""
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


def _padded_list(members: NDArray[np.bool_]) -> Integers:
    """The vertices of one block in each chain, padded with n to a common length."""
    n = members.shape[1]
    listed = np.sort(np.where(members, np.arange(n, dtype=np.uint32), n), axis=1)
    return np.ascontiguousarray(listed[:, : members.sum(axis=1).max()])


def _disjoint(slots: Integers) -> NDArray[np.bool_]:
    """Where pairs share a slot, a vertex within one matching, the last of them keeps it."""
    number = np.arange(slots.shape[1], dtype=np.int32)
    owner = np.empty(slots.max(initial=0) + 1, np.int32)
    owner[slots.T.ravel()] = number.repeat(2)
    first, second = slots
    return (owner.take(first) == number) & (owner.take(second) == number)  # type: ignore[no-any-return]


def relabel(law: Law, chains: Chains, random: np.random.Generator) -> None:
    """Draw the labels of the open blocks afresh, given the graph."""
    blocks = law.open_blocks
    chances = law.label_logprobs[blocks][:, bits.degrees(chains.rows)]
    drawn = blocks[(chances + random.gumbel(size=chances.shape)).argmax(axis=0)]
    np.copyto(chains.labels, drawn, where=~law.held[chains.labels])


def move_vertex(law: Law, tuning: ChainTuning, chains: Chains, random: np.random.Generator) -> None:
    """In each chain, try to move a vertex to another open block, with a new row to suit.

    The Hastings ratio holds the chances of proposing the old row and the new one, and of picking
    this vertex from its old block and from its new one.
    """
    each, n = np.arange(len(chains)), law.target.n
    source, destination = random.permuted(np.tile(law.open_blocks, (len(each), 1)), axis=1).T[:2]
    sizes = chains.sizes(law.blocks)
    vertex = _pick_member(chains, source, random)
    old_label = chains.labels[each, vertex]
    old_row = bits.unpack(chains.rows[each, vertex], n)
    new_row = _draw_row(chains, vertex, tuning.densities[destination], random)

    before, old_counts = law.energy(chains), chains.counts.copy()
    _replace_row(law, chains, vertex, new_row)
    chains.labels[each, vertex] = destination
    rest = (
        law.target.measure.logit * (new_row.sum(axis=1) - old_row.sum(axis=1))
        + _log_chance(chains, vertex, tuning.densities[source], old_row)
        - _log_chance(chains, vertex, tuning.densities[destination], new_row)
        + np.log(np.maximum(sizes[each, source], 1) / (sizes[each, destination] + 1))
    )
    accepted = metropolis(before, law.energy(chains), chains.power, rest, random)
    refused = ~accepted | (old_label != source)
    _write_row(chains.rows, each[refused], vertex[refused], old_row[refused])
    chains.labels[each[refused], vertex[refused]] = old_label[refused]
    chains.counts[refused] = old_counts[refused]


def force_vertex(
    law: Law,
    tuning: ChainTuning,
    chains: Chains,
    move: tuple[int, int],
    random: np.random.Generator,
) -> None:
    """Move a vertex of each chain (from, to) with no test, which calls for a new burn-in."""
    source, destination = move
    vertex = _pick_member(chains, source, random)
    row = _draw_row(chains, vertex, tuning.densities[None, destination], random)
    _replace_row(law, chains, vertex, row)
    chains.labels[np.arange(len(chains)), vertex] = destination


def _pick_member(chains: Chains, block: Integers | int, random: np.random.Generator) -> Integers:
    """A uniform member of each chain's block; any vertex if it is empty."""
    inside = chains.labels == np.reshape(block, (-1, 1))
    return (inside + random.random(inside.shape)).argmax(axis=1)  # type: ignore[no-any-return]


def _draw_row(
    chains: Chains, vertex: Integers, densities: Floats, random: np.random.Generator
) -> NDArray[np.bool_]:
    """A row for each chain's vertex, with that chain's density to each block."""
    row = random.random(chains.labels.shape) < np.take_along_axis(densities, chains.labels, axis=1)
    row[np.arange(len(chains)), vertex] = False
    return row


def _replace_row(law: Law, chains: Chains, vertex: Integers, row: NDArray[np.bool_]) -> None:
    """Give each chain's vertex a new row, and bring the counts up to date."""
    each = np.arange(len(chains))
    places = each * law.target.n + vertex
    counters = law.target.counters
    untouched = [
        chains.counts[:, k] - counter.around(chains.rows, places) if counter.additive else 0
        for k, counter in enumerate(counters)
    ]
    _write_row(chains.rows, each, vertex, row)
    for k, counter in enumerate(counters):
        chains.counts[:, k] = untouched[k] + counter.around(chains.rows, places)


def _write_row(rows: Rows, chain: Integers, vertex: Integers, row: NDArray[np.bool_]) -> None:
    bit = (np.uint64(1) << (vertex & 63).astype(np.uint64))[:, None]
    rows[chain, :, vertex >> 6] = rows[chain, :, vertex >> 6] & ~bit | row * bit
    rows[chain, vertex] = bits.pack(row)


def _log_chance(
    chains: Chains, vertex: Integers, densities: Floats, row: NDArray[np.bool_]
) -> Floats:
    chances = np.take_along_axis(densities, chains.labels, axis=1)
    logs = np.log(np.where(row, chances, 1 - chances))
    return logs.sum(axis=1) - logs[np.arange(len(chains)), vertex]  # type: ignore[no-any-return]
