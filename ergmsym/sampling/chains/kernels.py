"""The Markov kernels. Each keeps the chains' law exactly, whatever the tuning.

In `sweep_edges` the pairs of a step flip at once, each by a Metropolis rule for a linear
stand-in of the log weight. After a round of steps, one Metropolis–Hastings test replaces the
stand-in by the true change, which corrects for its curvature and for the interaction of the pairs.

`move_vertex` changes the sizes of the blocks, which single flips leave frozen. It is for graphs
alone: the blocks of a 3-graph change size by flips, or else are held and weighed size by size.

`move_clique` adds or removes a whole clique, where single flips would wait too long for one.

Chain c has the log weight that row c of `weights` gives to the terms of the `Law`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains import triples
from ergmsym.sampling.chains.bit_rows import Integers, Rows
from ergmsym.sampling.chains.counters import MotifCounter
from ergmsym.sampling.chains.law import Law
from ergmsym.sampling.chains.listing import random_clique
from ergmsym.sampling.chains.schedule import Schedule, Visits, visits
from ergmsym.sampling.chains.selection import Selection, between_blocks
from ergmsym.sampling.chains.state import Chains
from ergmsym.sampling.chains.target import BEYOND_EDGE, EDGE
from ergmsym.support.arrays import Floats, allowed

# The C library hands freed memory back to the system, unless it has once freed a larger block. A
# sweep would then spend up to half of its time in fetching the pages of its arrays again.
np.empty(30 * 2**20, np.uint8)


class Proposals(NamedTuple):
    """For each round and chain, the `changes` proposed to the counts, and their `log_ratios`."""

    changes: Floats
    log_ratios: Floats


def log_ratio(before: Floats, after: Floats, rest: Floats) -> Floats:
    """The log acceptance ratio of moves, given their energies and the `rest` of it.

    A chain of weight zero takes any move, and so wanders until it finds the law's support.
    """
    return np.where(allowed(before), after - before + rest, 0)


def metropolis(log_ratios: Floats, random: np.random.Generator) -> NDArray[np.bool_]:
    margin = random.standard_exponential(len(log_ratios))
    margin += log_ratios
    return margin > 0


def sweep_edges(
    law: Law,
    weights: Floats,
    slopes: Floats,
    selection: Selection,
    chains: Chains,
    random: np.random.Generator,
) -> Proposals:
    """Visit each selected pair once. The stand-in has a row of `slopes` for each chain."""
    target, counts, schedule = law.target, chains.counts, Schedule.of(law.target, selection)
    absent, present = selection.rates()
    fields = law.fields(weights) + np.log(present / absent)
    fields += target.edge_gain * slopes[:, EDGE, *[None] * chains.uniformity]
    recounted = [(k, each) for k, each in enumerate(target.counters) if not each.additive]
    energy_of = law.energy(weights)
    energy, proposals = energy_of(chains), []
    for pairs in visits(chains, selection, schedule, random):
        flips = _Flips(schedule.counters, chains, pairs, fields, slopes, random)
        for cuts in pairs.rounds:
            old_counts = counts.copy()
            old_rows = chains.rows.copy() if recounted else chains.rows
            changes = flips.propose(cuts)
            counts += changes
            for k, counter in recounted:
                counts[:, k] = counter.recount(chains.rows, old_rows, old_counts[:, k])
            proposed = energy_of(chains)
            ratios = log_ratio(energy, proposed, -np.vecdot(changes, slopes))
            refused = ~metropolis(ratios, random)
            flips.undo(cuts, refused)
            np.copyto(counts, old_counts, where=refused[:, None])
            np.copyto(proposed, energy, where=refused)
            energy = proposed
            proposals.append((changes, ratios))
    return Proposals(*map(np.array, zip(*proposals, strict=True)))


class _Flips:
    """The flips of the pairs in some rounds. All that can be is worked out before the first."""

    def __init__(
        self,
        counters: Sequence[MotifCounter],
        chains: Chains,
        pairs: Visits,
        fields: Floats,
        slopes: Floats,
        random: np.random.Generator,
    ) -> None:
        self.rows, self.pairs = chains.rows, pairs
        self.edge_gain = math.factorial(chains.uniformity)
        self.signs = signs = 1 - 2 * pairs.present.astype(np.int64)
        # A flip adds its `changes` to the `words` that hold the pair: to add a bit sets it.
        locate = bits.locate if chains.uniformity == 2 else triples.locate
        self.words, masks = locate(chains.rows, pairs.ends, pairs.vertices)
        self.flat = chains.rows.reshape(-1).view(np.int64)
        self.changes = masks.view(np.int64) * signs
        # A pair flips if its log ratio, added to an exponential variable, leaves a positive margin.
        self.margins = random.standard_exponential(len(signs))
        self.margins += signs * between_blocks(fields, chains.labels, pairs.chain, pairs.ends)
        # Each counter, its factors in the margins, and its gains. The edge count is in `fields`.
        self.counters = [
            (counter, signs * slope.take(pairs.chain), np.empty(len(signs)))
            for counter, slope in zip(counters[BEYOND_EDGE], slopes.T[BEYOND_EDGE], strict=True)
        ]

    def propose(self, cuts: list[int]) -> Floats:
        """Flip a round's pairs in place; return each chain's sums of their signed gains."""
        sums, whole = np.zeros((len(self.rows), len(self.counters) + 1)), slice(cuts[0], cuts[-1])
        if cuts[0] == cuts[-1]:
            return sums
        self._add_gains(whole, local=False)
        for step in (slice(first, last) for first, last in pairwise(cuts) if first < last):
            flipped = self._add_gains(step, local=True) > 0
            changes = self.changes[:, step] * flipped.astype(np.int64)
            np.add.at(self.flat, self.words[:, step].ravel(), changes.ravel())
        chain = self.pairs.chain[whole]
        signs = (self.signs[whole] * (self.margins[whole] > 0)).astype(np.float64)
        sums[:, EDGE] = self.edge_gain * np.bincount(chain, signs, len(sums))
        for k, (*_, gains) in enumerate(self.counters, EDGE + 1):
            sums[:, k] = np.bincount(chain, signs * gains[whole], len(sums))
        return sums

    def undo(self, cuts: list[int], refused: NDArray[np.bool_]) -> None:
        """Take back a round's flips in some chains."""
        if np.count_nonzero(refused):
            whole = slice(cuts[0], cuts[-1])
            (own,) = (refused.take(self.pairs.chain[whole]) & (self.margins[whole] > 0)).nonzero()
            own += cuts[0]
            words, changes = self.words.take(own, axis=1), self.changes.take(own, axis=1)
            np.subtract.at(self.flat, words.ravel(), changes.ravel())

    def _add_gains(self, part: slice, *, local: bool) -> Floats:
        """The margins of these pairs, with the share of the counters that are local, or are not."""
        margins, pairs = self.margins[part], self.pairs
        for counter, factors, gains in self.counters:
            if counter.local == local:
                own = gains[part]
                own[:] = counter.gains(self.rows, pairs.ends[:, part], pairs.present[part])
                margins += factors[part] * own
        return margins


def move_clique(
    law: Law, weights: Floats, clique: MotifCounter, chains: Chains, random: np.random.Generator
) -> None:
    """In each chain, try to join a uniform set that has no edge, or to empty a uniform clique.

    The Hastings ratio is the number of sets over the number of cliques in the fuller graph. No
    weight may fall on the reference.
    """
    rows, counts, n, each = chains.rows, chains.counts, law.target.n, np.arange(len(chains))
    size, edges, graphs = clique.motif.vertices, clique.motif.edges, chains.uniformity == 2
    born = random.random(len(each)) < 0.5
    fresh = random.permuted(np.tile(np.arange(n), (len(each), 1)), axis=1)[:, :size]
    found = random_clique(rows, size, random) if graphs else triples.random_clique(rows, random)
    vertices = np.where(born, fresh.T, found.T)[np.transpose(edges)]
    words, masks = (bits.locate if graphs else triples.locate)(rows, vertices + n * each, vertices)
    possible = ((rows.take(words[0]) & masks[0] == 0) == born).all(axis=0)

    energy_of = law.energy(weights)
    before, old = energy_of(chains), chains[each]
    np.bitwise_xor.at(rows.reshape(-1), words, masks * possible)
    for k, counter in enumerate(law.target.counters):
        counts[:, k] = counter.recount(rows, old.rows, old.counts[:, k])
    birth = len(edges) * law.target.measure.logit + math.log(math.perm(n, size))
    rest = np.where(born, 1, -1) * (birth - np.log(clique.count(rows | old.rows).clip(1)))
    refused = each[~metropolis(log_ratio(before, energy_of(chains), rest), random)]
    chains[refused] = old[refused]


def move_vertex(
    law: Law, weights: Floats, densities: Floats, chains: Chains, random: np.random.Generator
) -> None:
    """In each chain, try to move a vertex to another open block, with a row at those `densities`.

    The Hastings ratio holds the chances of proposing the old row and the new one, and of picking
    this vertex from its old block and from its new one. No weight may fall on the reference.
    """
    each, n = np.arange(len(chains)), law.target.n
    blocks = np.tile(law.open_blocks, (len(each), 1))
    source, destination = random.permuted(blocks, axis=1).T[:2]
    sizes = chains.sizes(law.blocks)
    vertex = _pick_member(chains, source, random)
    old_label = chains.labels[each, vertex]
    old_row = bits.unpack(chains.rows[each, vertex], n)
    new_row = _draw_row(chains, vertex, densities[destination], random)

    energy_of = law.energy(weights)
    before, old_counts = energy_of(chains), chains.counts.copy()
    _replace_row(law, chains, vertex, new_row)
    chains.labels[each, vertex] = destination
    rest = (
        law.target.measure.logit * (new_row.sum(axis=1) - old_row.sum(axis=1))
        + _log_chance(chains, vertex, densities[source], old_row)
        - _log_chance(chains, vertex, densities[destination], new_row)
        + np.log(np.maximum(sizes[each, source], 1) / (sizes[each, destination] + 1))
    )
    accepted = metropolis(log_ratio(before, energy_of(chains), rest), random)
    refused = ~accepted | (old_label != source)
    _write_row(chains.rows, each[refused], vertex[refused], old_row[refused])
    chains.labels[each[refused], vertex[refused]] = old_label[refused]
    chains.counts[refused] = old_counts[refused]


def force_vertex(
    law: Law, densities: Floats, chains: Chains, move: tuple[int, int], random: np.random.Generator
) -> None:
    """Move a vertex of each chain (from, to) with no test, which calls for a new burn-in."""
    source, destination = move
    vertex = _pick_member(chains, source, random)
    chains.labels[np.arange(len(chains)), vertex] = destination
    if chains.uniformity == 2:
        row = _draw_row(chains, vertex, densities[None, destination], random)
        _replace_row(law, chains, vertex, row)
    else:
        chains.rows[...] = triples.block_graphs(chains.labels, densities, random)
        chains.counts[...] = law.target.count(chains.rows)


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
    counters, counts, rows = law.target.counters, chains.counts, chains.rows
    before = rows if law.target.additive else rows.copy()
    old = [counter.around(rows, places) if counter.additive else None for counter in counters]
    _write_row(rows, each, vertex, row)
    for k, (counter, around) in enumerate(zip(counters, old, strict=True)):
        if around is None:
            counts[:, k] = counter.recount(rows, before, counts[:, k])
        else:
            counts[:, k] += counter.around(rows, places) - around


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
