"""Blocks, as the graphs themselves show them.

Blocks are told apart by degree where they can be, which gives every graph a law for its labels,
and so counts it once. Blocks of like degree, such as the sides of a bipartite graph, are kept only
while every vertex plainly belongs to its own.
"""

import numpy as np

from ergmsym.graphs.graph import Graph
from ergmsym.graphs.observed.clique_and_hub import find_blocks
from ergmsym.sampling.chains import rows as bits
from ergmsym.sampling.chains.rows import Indices, Rows
from ergmsym.sampling.chains.state import Chains, Law, logit
from ergmsym.sampling.chains.target import Target
from ergmsym.sampling.exponent import Floats
from ergmsym.support.result import Phase

# In standard deviations of degree: a gap that splits a block, and a distance that keeps two apart.
_GAP, _APART = 5.0, 3.0
# The same, between the two modes of a block that is split though it has no gap.
_MODES = 4.0
_MOST_BLOCKS = 4
_GRAPHS_SEARCHED = 3


def fit_law(target: Target, chains: Chains) -> Law:
    """Split and merge the chains' blocks in place, and return the law that goes with them."""
    degrees, labels = bits.degrees(chains.rows), chains.labels
    _split_at_gaps(labels, degrees)
    _split_between_modes(labels, degrees)
    while True:
        sizes, means, variance = _renumber_by_degree(labels, degrees)
        blocks, distances = len(sizes), np.diff(means) / np.sqrt(variance)
        if (distances >= _APART).all():
            scores = np.log(sizes)[:, None] - (np.arange(target.n) - means[:, None]) ** 2 / (
                2 * variance
            )
            return Law(target, scores - np.logaddexp.reduce(scores), np.zeros(blocks, bool))
        if _plainly_labelled(chains, blocks):
            return Law(target, np.zeros((blocks, target.n)), np.ones(blocks, bool))
        labels[labels == distances.argmin()] += 1


def outgrown(law: Law, chains: Chains) -> bool:
    """Whether a block has split since the law was fitted, as when a clique forms beside a hub."""
    trial = chains.cycled(len(chains))
    fit_law(law.target, trial)
    pieces = (np.unique(trial.labels[chains.labels == block]) for block in range(law.blocks))
    return any(len(each) > 1 for each in pieces)


def hidden_phase(graphs: Rows) -> Phase:
    """The phase of graphs that degrees leave in one block, where a loose clique can still show."""
    seen: list[Phase] = []
    for rows in graphs[:_GRAPHS_SEARCHED]:
        graph = Graph.of(*bits.edge_list(rows[None]), range(len(rows)))
        blocks = find_blocks(graph.to_sparse(), None)
        seen.append(Phase.of(clique=bool(blocks.clique.any()), hub=bool(blocks.hub.any())))
        if 2 * seen.count(seen[-1]) > min(len(graphs), _GRAPHS_SEARCHED):
            return seen[-1]
    return Phase.UNIFORM


def labels_hold(law: Law, chains: Chains) -> bool:
    """False if blocks that have no pins have lost their members."""
    return law.blocks == 1 or law.pinned or _plainly_labelled(chains, law.blocks)


def _plainly_labelled(chains: Chains, blocks: int) -> bool:
    """Whether each vertex's edges are far likelier in its own block than in any other."""
    densities, members = chains.densities(blocks), chains.members(blocks).mT
    others = chains.sizes(blocks)[:, None] - members
    scores = chains.block_degrees(blocks) @ logit(densities) + others @ np.log1p(-densities)
    margins = scores[members] - np.where(members, -np.inf, scores).max(axis=-1).ravel()
    return bool(np.exp(-np.maximum(margins, 0)).mean() * members.shape[1] < 0.2)


def _split_at_gaps(labels: Indices, degrees: Indices) -> None:
    for block in np.unique(labels):
        inside = labels == block
        values = np.sort(degrees[inside])
        for at in np.flatnonzero(np.diff(values) > _GAP)[::-1]:
            binomial = _binomial_variance(values, at, labels.shape[1])
            wide = values[at + 1] - values[at] > _GAP * np.sqrt(binomial)
            if wide and len(np.unique(labels)) < _MOST_BLOCKS:
                labels[(labels == block) & (degrees > values[at])] = labels.max() + 1


def _split_between_modes(labels: Indices, degrees: Indices) -> None:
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
        least = _binomial_variance(values, cuts[best], labels.shape[1])
        apart = distances[best] ** 2 >= _MODES**2 * max(values.var() - between[best], least, 1)
        if apart and high.any(axis=1).all() and (inside & ~high).any(axis=1).all():
            labels[high] = labels.max() + 1


def _binomial_variance(degrees: Indices, cut: int, n: int) -> float:
    """That of independent edges, on the larger side of a cut just after one of sorted degrees."""
    median = float(np.median(max(degrees[: cut + 1], degrees[cut + 1 :], key=len)))
    return median * (1 - median / n)


def _renumber_by_degree(labels: Indices, degrees: Indices) -> tuple[Floats, Floats, float]:
    """Number the blocks by mean degree; return their sizes, means and common variance."""
    compact = np.unique(labels, return_inverse=True)[1].ravel()
    sizes = np.bincount(compact).astype(float)
    means = np.bincount(compact, degrees.ravel()) / sizes
    order = np.argsort(means)
    labels[...] = np.argsort(order)[compact].reshape(labels.shape)
    variance = max(float(np.mean((degrees.ravel() - means[compact]) ** 2)), 0.25)
    return sizes[order], means[order], variance
