"""Moves that change the sizes of the blocks, which flips of single edges leave frozen."""

import numpy as np
from numpy.typing import NDArray

from ergmsym.sampling.chains import rows as bits
from ergmsym.sampling.chains.rows import Indices, Rows
from ergmsym.sampling.chains.state import Chains, Law, Tuning, metropolis
from ergmsym.sampling.exponent import Floats


def relabel(law: Law, chains: Chains, random: np.random.Generator) -> None:
    """Draw the labels of the open blocks afresh, given the graph."""
    blocks = law.open_blocks
    chances = law.pins[blocks][:, bits.degrees(chains.rows)]
    drawn = blocks[(chances + random.gumbel(size=chances.shape)).argmax(axis=0)]
    np.copyto(chains.labels, drawn, where=~law.held[chains.labels])


def move_vertex(law: Law, tuning: Tuning, chains: Chains, random: np.random.Generator) -> None:
    """In each chain, try to move a vertex to another open block, with a new row to suit."""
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
    law: Law, tuning: Tuning, chains: Chains, move: tuple[int, int], random: np.random.Generator
) -> None:
    """Move a vertex of each chain (from, to) with no test, which calls for a new burn-in."""
    source, destination = move
    vertex = _pick_member(chains, source, random)
    row = _draw_row(chains, vertex, tuning.densities[None, destination], random)
    _replace_row(law, chains, vertex, row)
    chains.labels[np.arange(len(chains)), vertex] = destination


def _pick_member(chains: Chains, block: Indices | int, random: np.random.Generator) -> Indices:
    """A uniform member of each chain's block; any vertex if it is empty."""
    inside = chains.labels == np.reshape(block, (-1, 1))
    return (inside + random.random(inside.shape)).argmax(axis=1)  # type: ignore[no-any-return]


def _draw_row(
    chains: Chains, vertex: Indices, densities: Floats, random: np.random.Generator
) -> NDArray[np.bool_]:
    """A row for each chain's vertex, with that chain's density to each block."""
    row = random.random(chains.labels.shape) < np.take_along_axis(densities, chains.labels, axis=1)
    row[np.arange(len(chains)), vertex] = False
    return row


def _replace_row(law: Law, chains: Chains, vertex: Indices, row: NDArray[np.bool_]) -> None:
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


def _write_row(rows: Rows, chain: Indices, vertex: Indices, row: NDArray[np.bool_]) -> None:
    bit = (np.uint64(1) << (vertex & 63).astype(np.uint64))[:, None]
    rows[chain, :, vertex >> 6] = rows[chain, :, vertex >> 6] & ~bit | row * bit
    rows[chain, vertex] = bits.pack(row)


def _log_chance(
    chains: Chains, vertex: Indices, densities: Floats, row: NDArray[np.bool_]
) -> Floats:
    chances = np.take_along_axis(densities, chains.labels, axis=1)
    logs = np.log(np.where(row, chances, 1 - chances))
    return logs.sum(axis=1) - logs[np.arange(len(chains)), vertex]  # type: ignore[no-any-return]
