"""Adaptation during burn-in: of the kernels' tuning, and of the blocks, to the graphs that occur.

Nothing here keeps the law exactly, so no draw is recorded meanwhile.

Blocks are told apart by degree where they can be, which gives every graph a law for its labels,
and so counts it once. Blocks of like degree, such as the sides of a bipartite graph, are kept only
while every vertex plainly belongs to its own.
"""

from dataclasses import replace

import numpy as np

from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains.bit_rows import Integers
from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.chains.state import Chains, ChainTuning, Law
from ergmsym.sampling.chains.target import Target
from ergmsym.support.arrays import Floats, logit_of

# In standard deviations of degree: a gap that splits a block, and a distance that keeps two apart.
_GAP, _APART = 5.0, 3.0
# The same, between the two peaks of a block that is split though it has no gap.
_PEAKS = 4.0
_MOST_BLOCKS = 4

# Where a test is cheap, a higher pace than this only falls out of the cache.
_LONGEST_CHEAP_ROUND = 5


def tune(run: Run, sweeps: int) -> None:
    """Sweep, while steering the pace to a good acceptance rate and the slopes to their mean."""
    target = run.law.target
    width = (target.n - 1).bit_length()
    longest = _LONGEST_CHEAP_ROUND if target.additive else width
    slopes = []
    for _ in range(sweeps):
        accepted, pace = run.sweep(), run.tuning.pace
        # A refused round wastes its flips, which matters where they cost more than its test.
        # Below one matching the test is nearly all the cost, so bolder rounds pay.
        wanted = 0.25 if pace < 0 else 0.7 if target.additive and pace > 1 else 0.4
        pace += (accepted - wanted) * (3 if accepted < wanted else 1.5 / (1 - wanted))
        run.tuning = ChainTuning.of(run.law, run.chains, np.clip(pace, -width, longest))
        slopes.append(run.tuning.seen_slopes)
    seen = np.vstack(slopes[sweeps // 2 :])
    run.tuning = replace(run.tuning, slopes=seen.mean(axis=0), seen_slopes=seen)


def warm_up(run: Run, sweeps: int) -> None:
    """Tune, and then sweep without tuning, so that the chains regain their exact law."""
    tune(run, sweeps - sweeps // 2)
    for _ in range(sweeps // 2):
        run.sweep()


def fit_law(target: Target, chains: Chains) -> Law:
    """Split and merge the chains' blocks in place, and return the law that goes with them."""
    degrees, labels = bits.degrees(chains.rows), chains.labels
    _split_at_gaps(labels, degrees)
    _split_between_peaks(labels, degrees)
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


def labels_hold(law: Law, chains: Chains) -> bool:
    """Whether the labels still fit the graphs, which can fail unless they follow the degrees."""
    return law.blocks == 1 or law.labelled_by_degree or _plainly_labelled(chains, law.blocks)


def _plainly_labelled(chains: Chains, blocks: int) -> bool:
    """Whether each vertex's edges are far likelier in its own block than in any other."""
    densities, members = chains.densities(blocks), chains.members(blocks).mT
    others = chains.sizes(blocks)[:, None] - members
    scores = chains.block_degrees(blocks) @ logit_of(densities) + others @ np.log1p(-densities)
    margins = scores[members] - np.where(members, -np.inf, scores).max(axis=-1).ravel()
    return bool(np.exp(-np.maximum(margins, 0)).mean() * members.shape[1] < 0.2)


def _split_at_gaps(labels: Integers, degrees: Integers) -> None:
    """Split each block where its sorted degrees leave a gap that chance does not explain."""
    for block in np.unique(labels):
        inside = labels == block
        values = np.sort(degrees[inside])
        for at in np.flatnonzero(np.diff(values) > _GAP)[::-1]:
            binomial = _binomial_variance(values, at, labels.shape[1])
            wide = values[at + 1] - values[at] > _GAP * np.sqrt(binomial)
            if wide and len(np.unique(labels)) < _MOST_BLOCKS:
                labels[(labels == block) & (degrees > values[at])] = labels.max() + 1


def _split_between_peaks(labels: Integers, degrees: Integers) -> None:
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
        apart = distances[best] ** 2 >= _PEAKS**2 * max(values.var() - between[best], least, 1)
        if apart and high.any(axis=1).all() and (inside & ~high).any(axis=1).all():
            labels[high] = labels.max() + 1


def _binomial_variance(degrees: Integers, cut: int, n: int) -> float:
    """The variance of a degree under independent edges, on the larger side of `cut`."""
    median = float(np.median(max(degrees[: cut + 1], degrees[cut + 1 :], key=len)))
    return median * (1 - median / n)


def _renumber_by_degree(labels: Integers, degrees: Integers) -> tuple[Floats, Floats, float]:
    """Number the blocks by mean degree; return their sizes, means and common variance."""
    compact = np.unique(labels, return_inverse=True)[1].ravel()
    sizes = np.bincount(compact).astype(float)
    means = np.bincount(compact, degrees.ravel()) / sizes
    order = np.argsort(means)
    labels[...] = np.argsort(order)[compact].reshape(labels.shape)
    variance = max(float(np.mean((degrees.ravel() - means[compact]) ** 2)), 0.25)
    return sizes[order], means[order], variance
