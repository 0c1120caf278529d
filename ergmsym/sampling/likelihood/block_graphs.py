"""Graphs that stand for the basins which a model may have, known without drawing any.

Each is the mean graph of a model with two blocks: uniform, bipartite, or with a clique or a hub.
It stands for exp(entropy) graphs, so that its term in Z(θ) is mean field's lower bound on Z(θ). So
is the average of the terms, which is what the list adds up to. The bound is close but not proved,
since it takes h at the mean counts.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.special import comb, entr, gammaln, perm

from ergmsym.graphs.motifs.motif import Motif
from ergmsym.graphs.motifs.quotients import quotients
from ergmsym.sampling.likelihood.family import Family, Statistics
from ergmsym.support.arrays import Floats, logistic

# The sizes of the smaller block; and the background's logits, less that of the observed graph.
_SIZES = 20
_SHIFTS = 0.3 * np.sinh(np.linspace(-4, 4, 41))
_LOOSE_CLIQUE = 0.7


class BlockGraphs(NamedTuple):
    graphs: Statistics
    log_numbers: Floats

    @classmethod
    def around(cls, family: Family, logit: float) -> BlockGraphs:
        """The backgrounds are closest together at edge odds with that `logit`."""
        n, q = family.n, logistic(logit + _SHIFTS)
        full, none = np.ones_like(q), np.zeros_like(q)
        # A model is a block's size, and the densities outside that block, across, and inside it.
        models = [(0, q, q, q), (n // 2, none, q, none)]
        for k in np.unique(np.geomspace(1, n / 2, _SIZES).round()):
            models += [(k, q, full, full), (k, q, q, full), (k, q, q, np.maximum(q, _LOOSE_CLIQUE))]
        table = np.hstack([np.broadcast_arrays(*each) for each in models])
        table = np.unique(table, axis=1)
        sizes, densities = table[0], table[1:]
        pairs = np.array([comb(n - sizes, 2), sizes * (n - sizes), comb(sizes, 2)])
        edges = (pairs * densities).sum(axis=0)
        placings = gammaln(n + 1) - gammaln(sizes + 1) - gammaln(n - sizes + 1)
        entropy = placings + (pairs * _entropy(densities)).sum(axis=0)
        # A block that arises by chance has many placings in one graph, and adds no graphs.
        entropy = np.minimum(entropy, math.comb(n, 2) * _entropy(edges / math.comb(n, 2)))
        counts = [_mean_density(motif, n, sizes, densities) for motif in family.model.motifs]
        return cls(Statistics(edges, np.column_stack(counts)), entropy - math.log(len(edges)))


def _entropy(q: Floats) -> Floats:
    return np.asarray(entr(q) + entr(np.maximum(1 - q, 0)))


def _mean_density(motif: Motif, n: int, sizes: Floats, densities: Floats) -> Floats:
    """t(F, G), from the mean number of injections of each quotient of F, in whole numbers."""
    total = np.zeros(len(sizes))
    for image, partitions, _ in quotients(motif):
        # Which of its vertices go into the block, and so how many ends of each edge do.
        chosen = np.indices([2] * image.vertices, np.uint8).reshape(image.vertices, -1)
        ends = chosen[np.array(image.edges)].sum(axis=1, dtype=np.uint8)
        kinds = np.array([chosen.sum(axis=0), *((ends == k).sum(axis=0) for k in range(3))], int)
        injections = np.zeros(len(sizes))
        for (inside, *edges), ways in zip(*np.unique(kinds.T, False, False, True, 0), strict=True):
            maps = perm(sizes, inside) * perm(n - sizes, image.vertices - inside)
            injections += ways * maps * (densities.T**edges).prod(axis=1)
        total += partitions * np.rint(injections)
    return np.asarray(total / float(n) ** motif.vertices)
