"""The named records of a run: the chains' state, their law, their tuning, and their start."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from ergmsym.graphs.graph import Graph
from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains.bit_rows import Integers, Rows
from ergmsym.sampling.chains.target import Target
from ergmsym.support.arrays import Floats, logit_of
from ergmsym.variational.blocks import BlockOptimum


@dataclass(frozen=True, eq=False)
class Chains:
    """A graph for each chain, its counts, and the block of each of its vertices.

    Kernels change the arrays in place. `power` is 1, except on the path to a block model (see
    `Law`).
    """

    rows: Rows
    counts: Floats
    labels: Integers
    power: Floats

    @classmethod
    def of(cls, target: Target, rows: Rows, labels: Integers) -> Chains:
        return cls(rows, target.count(rows), labels, np.ones(len(rows)))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: slice | Integers) -> Chains:
        """A view for a slice, and a copy for a list of chains."""
        return Chains(*(getattr(self, each.name)[which] for each in fields(self)))

    def cycled(self, number: int) -> Chains:
        """That many copies, taken from the chains in turn."""
        return self[np.arange(number) % len(self)]

    def sort_vertices(self) -> None:
        """Renumber each chain's vertices, so that its labels increase."""
        for rows, labels in zip(self.rows, self.labels, strict=True):
            if (np.diff(labels) < 0).any():
                bits.renumber(rows, labels.argsort(kind="stable"))
                labels.sort()

    def members(self, blocks: int) -> NDArray[np.bool_]:
        """Whether each vertex is in each block, in an array of shape (chains, blocks, n)."""
        return self.labels[:, None] == np.arange(blocks)[:, None]  # type: ignore[no-any-return]

    def sizes(self, blocks: int) -> Integers:
        return self.members(blocks).sum(axis=-1)  # type: ignore[no-any-return]

    def block_degrees(self, blocks: int) -> Floats:
        """The neighbours of each vertex in each block, of shape (chains, n, blocks)."""
        masks = bits.pack(self.members(blocks))
        columns = [bits.degrees_within(self.rows, masks[:, block]) for block in range(blocks)]
        return np.stack(columns, axis=-1, dtype=np.float64)

    def block_edges(self, blocks: int) -> Floats:
        """The ordered pairs that are joined, between each two blocks of each chain."""
        return self.members(blocks) @ self.block_degrees(blocks)

    def densities(self, blocks: int) -> Floats:
        """The densities between blocks, over all the chains, kept just inside (0, 1)."""
        pairs = ordered_pairs(self.sizes(blocks)).sum(axis=0)
        densities: Floats = (self.block_edges(blocks).sum(axis=0) + 0.05) / (pairs + 0.1)
        # One vertex has no inner density; give it the one that a twin would have.
        (single,) = np.nonzero(pairs.diagonal() == 0)
        densities[single, single] = densities[single, pairs.diagonal().argmax()]
        return densities


@dataclass(frozen=True, eq=False)
class Law:
    """The joint law of a graph G and the blocks z of its vertices: ν(G) · Π_v P(z_v | degree of v).

    `label_logprobs[block, degree]` is log P. Each P sums to 1 over the blocks, so G alone follows
    ν. Vertices neither enter nor leave a block that is `held`. At a power t < 1, this law is raised
    to t, and multiplied by the block model with densities `reference`, raised to 1 − t.
    """

    target: Target
    label_logprobs: Floats
    held: NDArray[np.bool_]
    reference: Floats | None = None

    @property
    def blocks(self) -> int:
        return len(self.label_logprobs)

    @property
    def labelled_by_degree(self) -> bool:
        return self.blocks > 1 and bool(self.label_logprobs.any())

    @property
    def open_blocks(self) -> Integers:
        """The blocks that exchange vertices."""
        free = np.flatnonzero(~self.held)
        return free if len(free) > 1 else free[:0]

    def energy(self, chains: Chains) -> Floats:
        """The part of the log weight, at power 1, that is not a sum over edges."""
        energy = self.target.exponent(chains.counts)
        if self.labelled_by_degree:
            energy += self.label_logprobs[chains.labels, bits.degrees(chains.rows)].sum(axis=1)
        return energy

    def fields(self, power: Floats) -> Floats:
        """The log weight of an edge between each two blocks, for each chain."""
        own = np.full((len(power), self.blocks, self.blocks), self.target.measure.logit)
        if self.reference is None:
            return own
        own += (1 - power)[:, None, None] * (logit_of(self.reference) - own)
        return own


@dataclass(frozen=True, eq=False)
class ChainTuning:
    """Settings that change how fast the chains mix, and never their law.

    Proposals take the exponent as linear, with these `slopes`, and expect these `densities`
    between blocks of these `sizes`. One Metropolis test covers 2^`pace` matchings; below
    pace 0 it covers that share of one. `seen_slopes` are those of which `slopes` is the mean.
    There is one row of slopes for all the chains, or, where their powers differ, one for each.
    """

    slopes: Floats
    seen_slopes: Floats
    densities: Floats
    sizes: Floats
    pace: float

    @classmethod
    def of(cls, law: Law, chains: Chains, pace: float = 4) -> ChainTuning:
        floor = 0.5 / law.target.n
        densities = np.clip(chains.densities(law.blocks), floor, 1 - floor)
        sizes = chains.sizes(law.blocks).mean(axis=0)
        slopes = law.target.slopes(chains.counts)
        seen = slopes[:, None] if law.reference is None else _smoothed(slopes, chains.power)[None]
        return cls(seen.mean(axis=0), seen, densities, sizes, pace)


def _smoothed(slopes: Floats, power: Floats) -> Floats:
    """Means over chains of like power; a chain tuned to its own state tends to stay in it."""
    order = power.argsort()
    means: Floats = uniform_filter1d(slopes[order], max(len(order) // 12, 1), axis=0)
    return means[order.argsort()]


class BlockStart(NamedTuple):
    """Chains begin at independent draws from a block model."""

    sizes: Integers
    densities: Floats

    @classmethod
    def constant(cls, n: int, density: float) -> BlockStart:
        return cls(np.array([n]), np.array([[density]]))

    @classmethod
    def at(cls, optimum: BlockOptimum) -> BlockStart:
        return cls(np.array(optimum.sizes, dtype=np.intp), np.array(optimum.densities))

    @property
    def density(self) -> float:
        return float(np.average(self.densities, weights=ordered_pairs(self.sizes)))

    def chains(self, target: Target, number: int, random: np.random.Generator) -> Chains:
        labels = np.tile(np.repeat(np.arange(len(self.sizes)), self.sizes), (number, 1))
        return Chains.of(target, bits.block_graphs(labels, self.densities, random), labels)


@dataclass(frozen=True)
class GraphStart:
    """Chains all begin at one graph."""

    graph: Graph

    @property
    def density(self) -> float:
        return 2 * self.graph.edges / self.graph.vertices**2

    def chains(self, target: Target, number: int, random: np.random.Generator) -> Chains:
        rows = bits.from_edges(target.n, self.graph.pairs)
        return Chains.of(target, rows, np.zeros((1, target.n), np.intp)).cycled(number)


Start = BlockStart | GraphStart


def ordered_pairs(sizes: Integers) -> Floats:
    """The ordered pairs of distinct vertices between each two blocks of these sizes."""
    return sizes[..., None] * (sizes[..., None, :] - np.eye(sizes.shape[-1]))
