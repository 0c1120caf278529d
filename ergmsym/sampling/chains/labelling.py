"""A law q(z | G) for the blocks z of a graph's vertices, and its fit to the graphs that occur.

Chains carry z beside G, and follow ν(G)·q(z | G). As q sums to 1 over z, G alone follows ν, and
each graph is counted once. The labels let a move treat a hub or a clique as what it is.
"""

from __future__ import annotations

import math
import zlib
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains.bit_rows import Integers
from ergmsym.sampling.chains.state import Chains, ordered_tuples
from ergmsym.support.arrays import Floats, Mask, logit_of

# In standard deviations of degree: a gap that splits a block, and a distance that keeps two apart.
_GAP, _APART = 5.0, 3.0
# The same, between the two peaks of a block that is split though it has no gap.
_PEAKS = 4.0
_MOST_BLOCKS = 4
# With no more possible edges than this, single flips form and dissolve any block.
_FLUID_EDGES = 66


@dataclass(frozen=True, eq=False)
class Labelling:
    """Each vertex draws its block by its degree, with log chances `by_degree[block, degree]`.

    Blocks of like degree, such as the sides of a bipartite graph, have no such table. They are kept
    only while every vertex plainly belongs to its own, so that G fixes z up to the `mirrors`, the
    orders of the blocks that leave their densities alike. The order with the least sizes is taken.
    """

    by_degree: Floats | None
    mirrors: Integers

    @classmethod
    def single(cls) -> Labelling:
        return cls(None, np.zeros((1, 1), np.intp))

    @classmethod
    def fit(cls, chains: Chains) -> Labelling:
        """Split and merge the chains' blocks in place, and return the law that goes with them."""
        degrees, labels = bits.degrees(chains.rows), chains.labels
        n, k = labels.shape[1], chains.uniformity
        possible_degrees = math.comb(n - 1, k - 1) + 1
        if math.comb(n, k) <= _FLUID_EDGES:
            labels[...] = 0
            return cls.single()
        _split_at_gaps(labels, degrees, possible_degrees)
        _split_between_peaks(labels, degrees, possible_degrees)
        while True:
            sizes, means, variance = _renumber_by_degree(labels, degrees)
            blocks, distances = len(sizes), np.diff(means) / np.sqrt(variance)
            if blocks == 1:
                return cls.single()
            if (distances >= _APART).all():
                misfit = (np.arange(possible_degrees) - means[:, None]) ** 2 / (2 * variance)
                scores = np.log(sizes)[:, None] - misfit
                return cls(scores - np.logaddexp.reduce(scores), np.arange(blocks)[None])
            if _plainly_labelled(chains, blocks):
                return cls._mirrored(chains, blocks)
            labels[labels == distances.argmin()] += 1

    @classmethod
    def _mirrored(cls, chains: Chains, blocks: int) -> Labelling:
        densities = chains.densities(blocks)
        orders = np.array(list(permutations(range(blocks))))
        mirrored = (densities[np.ix_(*[order] * densities.ndim)] for order in orders)
        changes = np.array([abs(each - densities).max() for each in mirrored])
        labelling = cls(None, orders[changes <= np.ptp(densities) / 2])
        least = labelling.mirrors[labelling._ranks(chains.sizes(blocks)).argmin(axis=1)]
        chains.labels[...] = np.take_along_axis(least.argsort(axis=1), chains.labels, axis=1)
        return labelling

    @property
    def blocks(self) -> int:
        return int(self.mirrors.shape[1])

    @property
    def key(self) -> int:
        """A number that copies of this labelling share, in any process."""
        return self.blocks if self.by_degree is None else zlib.crc32(self.by_degree.tobytes())

    def log_chance(self, chains: Chains) -> Floats:
        """log q(z | G) for each chain."""
        if self.by_degree is not None:
            return np.asarray(self.by_degree[chains.labels, bits.degrees(chains.rows)].sum(axis=1))
        if len(self.mirrors) == 1:
            return np.zeros(len(chains))
        ranks = self._ranks(chains.sizes(self.blocks))
        least = ranks == ranks.min(axis=1, keepdims=True)
        return np.where(least[:, 0], -np.log(least.sum(axis=1)), -np.inf)

    def redraw(self, chains: Chains, blocks: list[int], random: np.random.Generator) -> None:
        """Draw afresh, given the graph, the labels of the vertices in these blocks."""
        if self.by_degree is not None:
            chances = self.by_degree[blocks][:, bits.degrees(chains.rows)]
            drawn = np.take(blocks, (chances + random.gumbel(size=chances.shape)).argmax(axis=0))
            np.copyto(chains.labels, drawn, where=np.isin(chains.labels, blocks))

    def holds(self, chains: Chains) -> bool:
        """Whether the labels still fit the graphs, which can fail unless they follow degrees."""
        blocks = self.blocks
        return blocks == 1 or self.by_degree is not None or _plainly_labelled(chains, blocks)

    def allows(self, sizes: Integers) -> bool:
        """Whether blocks can have these sizes. Only those that follow degrees can be empty."""
        return self.by_degree is not None or bool(sizes.all() and self._ranks(sizes).argmin() == 0)

    def _ranks(self, sizes: Integers) -> Integers:
        """For each mirror, a number that sorts as the sizes in that order do."""
        digits = (sizes.max() + 1) ** np.arange(self.blocks)[::-1]
        return np.asarray(sizes[..., self.mirrors] @ digits)


def lone_hubs(chains: Chains) -> Mask:
    """Whether each graph has one vertex whose degree is a gap above all the others."""
    degrees = np.sort(bits.degrees(chains.rows), axis=1)
    spreads = np.sqrt(np.maximum(np.median(degrees, axis=1), 1))
    return np.asarray(degrees[:, -1] - degrees[:, -2] > _GAP * spreads)


def _plainly_labelled(chains: Chains, blocks: int) -> bool:
    """Whether each vertex's edges are far likelier in its own block than in any other."""
    densities, members = chains.densities(blocks).reshape(-1, blocks), chains.members(blocks).mT
    shape, others = (*members.shape[:2], -1), chains.uniformity - 1
    possible = ordered_tuples(chains.sizes(blocks)[:, None] - members, others).reshape(shape)
    scores = chains.block_degrees(blocks).reshape(shape) @ logit_of(densities)
    scores = (scores + possible @ np.log1p(-densities)) / math.factorial(others)
    margins = scores[members] - np.where(members, -np.inf, scores).max(axis=-1).ravel()
    return bool(np.exp(-np.maximum(margins, 0)).mean() * members.shape[1] < 0.2)


def _split_at_gaps(labels: Integers, degrees: Integers, possible: int) -> None:
    """Split each block where its sorted degrees leave a gap that chance does not explain."""
    for block in np.unique(labels):
        inside = labels == block
        values = np.sort(degrees[inside])
        for at in np.flatnonzero(np.diff(values) > _GAP)[::-1]:
            binomial = _binomial_variance(values, at, possible)
            wide = values[at + 1] - values[at] > _GAP * np.sqrt(binomial)
            if wide and len(np.unique(labels)) < _MOST_BLOCKS:
                labels[(labels == block) & (degrees > values[at])] = labels.max() + 1


def _split_between_peaks(labels: Integers, degrees: Integers, possible: int) -> None:
    """Otsu's threshold, for a block whose gap is filled by a few vertices on their way across."""
    for block in np.unique(labels):
        inside = labels == block
        values = np.sort(degrees[inside]).astype(float)
        (cuts,) = np.nonzero(np.diff(values))
        if not len(cuts) or len(np.unique(labels)) == _MOST_BLOCKS:
            continue
        share = (cuts + 1) / len(values)
        distances = (values.mean() - values.cumsum()[cuts] / (cuts + 1)) / (1 - share)
        between = share * (1 - share) * distances**2
        best = between.argmax()
        high = inside & (degrees > values[cuts[best]])
        # The few degrees of a hub often fall into two tight groups by chance.
        least = _binomial_variance(values, cuts[best], possible)
        apart = distances[best] ** 2 >= _PEAKS**2 * max(values.var() - between[best], least, 1)
        if apart and high.any(axis=1).all() and (inside & ~high).any(axis=1).all():
            labels[high] = labels.max() + 1


def _binomial_variance(degrees: Integers, cut: int, possible: int) -> float:
    """The variance of a degree under independent edges, on the larger side of `cut`."""
    median = float(np.median(max(degrees[: cut + 1], degrees[cut + 1 :], key=len)))
    return median * (1 - median / possible)


def _renumber_by_degree(labels: Integers, degrees: Integers) -> tuple[Floats, Floats, float]:
    """Number the blocks by mean degree; return their sizes, means and common variance."""
    compact = np.unique(labels, return_inverse=True)[1].ravel()
    sizes = np.bincount(compact).astype(float)
    means = np.bincount(compact, degrees.ravel()) / sizes
    order = np.argsort(means)
    labels[...] = np.argsort(order)[compact].reshape(labels.shape)
    variance = max(float(np.mean((degrees.ravel() - means[compact]) ** 2)), 0.25)
    return sizes[order], means[order], variance
