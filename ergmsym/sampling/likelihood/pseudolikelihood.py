"""The pseudolikelihood: the product, over pairs, of each one's probability given all the others.

It needs no partition function, and its maximum (Strauss and Ikeda, JASA 85, 1990) is near the
likelihood's as long as one basin holds the measure. It only says where to start.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ergmsym.graphs.graph import Graph
from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains.counters import counter
from ergmsym.sampling.likelihood.block_graphs import BlockGraphs
from ergmsym.sampling.likelihood.family import Family, Statistics, distinct_rows
from ergmsym.sampling.likelihood.surface import normalised
from ergmsym.support.arrays import Floats, logistic

# A weak pull towards 0 keeps the start finite where the pseudolikelihood has no maximum.
_PULL = 0.01


@dataclass(frozen=True, eq=False)
class Pseudolikelihood:
    """`graphs` are the observed one, some that lie far from it, and those one flip away.

    The far ones have `log_numbers`, and each of the last stands for a number of `pairs`.
    """

    family: Family
    graphs: Statistics
    log_numbers: Floats
    pairs: Floats

    @classmethod
    def of(
        cls, family: Family, graph: Graph, landmarks: Statistics, blocks: BlockGraphs
    ) -> Pseudolikelihood:
        flipped = _one_flip_away(family, graph)
        first, kinds = distinct_rows(np.column_stack(flipped))
        graphs = flipped.rows(first).after(blocks.graphs).after(landmarks)
        pairs = np.bincount(kinds).astype(float)
        return cls(family, graphs, np.append([0, 0], blocks.log_numbers), pairs)

    @property
    def linear(self) -> bool:
        return self.family.linear

    def value(self, theta: Floats) -> float:
        if (excess := self.family.excess_log_weights(theta, self.graphs)) is None:
            return -np.inf
        _, parts = self._parts(excess)
        return float(-normalised(parts)[1] - _PULL * (np.arcsinh(theta) ** 2).sum())

    def scoring(self, theta: Floats) -> tuple[Floats, Floats]:
        excess = self.family.excess_log_weights(theta, self.graphs)
        assert excess is not None
        gains, parts = self._parts(excess)
        scores = self.family.scores(theta, self.graphs)
        far, flips = np.split(scores[1:] - scores[0], [len(self.log_numbers)])
        chances, shares = logistic(gains), normalised(parts)[0]
        slopes = np.vstack([(self.pairs * chances) @ flips, far])
        centred = slopes - shares @ slopes
        information = shares[0] * (flips.T * self.pairs * chances * (1 - chances)) @ flips
        information += (centred.T * shares) @ centred + np.diag(2 * _PULL / (1 + theta**2))
        return -shares @ slopes - 2 * _PULL * np.arcsinh(theta) / np.hypot(1, theta), information

    def _parts(self, excess: Floats) -> tuple[Floats, Floats]:
        """What each flip gains in log weight, and the logarithms of the parts of Z/exp(w_θ(G)).

        The first part is the pseudolikelihood's. The others are the empty, the complete and the
        block graphs, which it cannot see, and which keep the start from lying beyond their cliffs.
        """
        far, gains = np.split(excess, [len(self.log_numbers)])
        return gains, np.append(self.pairs @ np.logaddexp(0, gains), self.log_numbers + far)


def _one_flip_away(family: Family, graph: Graph) -> Statistics:
    """The graph with each pair flipped in turn, from the gains that steer the sampler."""
    n, rows = family.n, bits.from_edges(family.n, graph.pairs)
    # The pairs with one value of u XOR v are a matching, as the counters ask.
    u, v = np.triu_indices(n, 1)
    order = np.argsort((u ^ v).astype(np.uint16), kind="stable")
    ends = np.stack([u[order], v[order]])
    present = graph.to_numpy()[tuple(ends)]
    cuts = np.flatnonzero(np.diff(ends[0] ^ ends[1])) + 1
    matchings = list(zip(np.split(ends, cuts, axis=1), np.split(present, cuts), strict=True))
    signs = np.where(present, -1.0, 1.0)
    densities = np.ones((len(signs), len(family.model.motifs)))
    for k, motif in enumerate(family.model.motifs):
        for each in (counter(part) for part in motif.components() if part.edges):
            gains = np.concatenate([each.gains(rows, *matching) for matching in matchings])
            counts = np.maximum(each.count(rows) + signs * gains, 0)
            densities[:, k] *= counts / float(n) ** each.motif.vertices
    return Statistics(graph.edges + signs, densities)
