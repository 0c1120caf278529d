"""A graph's clique and hub, found together."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ergmsym.graphs.observed.cliques import find_clique
from ergmsym.graphs.observed.hubs import Mask, find_hub
from ergmsym.support.errors import InputError


@dataclass(frozen=True)
class Blocks:
    """Disjoint sets of vertices, with the edges inside the `clique` and leaving the `hub`.

    `background` is the density of the pairs that are neither in the clique nor touch the hub.
    """

    clique: Mask
    hub: Mask
    clique_edges: int
    hub_edges: int
    background: float

    @classmethod
    def of(cls, adjacency: csr_array[np.float64], clique: Mask, hub: Mask) -> "Blocks":
        inside = int((adjacency @ clique)[clique].sum()) // 2
        links = adjacency @ ~hub
        pairs = math.comb(int((~hub).sum()), 2) - math.comb(int(clique.sum()), 2)
        background = float(links[~hub].sum() / 2 - inside) / max(pairs, 1)
        return cls(clique, hub, inside, int(links[hub].sum()), background)

    @property
    def epsilon(self) -> float:
        """The least ε for which the sets witness membership in 𝒢(a, b, ε)."""
        n, clique, hub = len(self.hub), int(self.clique.sum()), int(self.hub.sum())
        blocks = (self.clique_edges, clique**2 / 2), (self.hub_edges, hub * (n - hub))
        return max((1 - edges / full for edges, full in blocks if full), default=0.0)


def find_blocks(adjacency: csr_array[np.float64], p: float | None) -> Blocks:
    """The search does not trust `p`: a graph that is evenly denser than p has no clique or hub.

    The exception is a graph whose density is nearer 1 than p, which is a clique as a whole.
    """
    if adjacency.shape[0] < 2:
        raise InputError("the graph has fewer than two vertices; give a larger one, or --n")
    nobody = np.zeros(adjacency.shape[0], dtype=bool)
    hub = find_hub(adjacency, nobody)
    clique = _clique_outside(adjacency, hub)
    # A large clique raises its members' degrees, which may have passed for a hub's.
    if clique.any() and not np.array_equal(again := find_hub(adjacency, clique), hub):
        hub, clique = again, _clique_outside(adjacency, again)
    blocks = Blocks.of(adjacency, clique, hub)
    if p is not None and not (clique | hub).any() and blocks.background > (1 + p) / 2:
        return Blocks.of(adjacency, ~nobody, nobody)
    return blocks


def _clique_outside(adjacency: csr_array[np.float64], hub: Mask) -> Mask:
    others = np.flatnonzero(~hub)
    clique = np.zeros_like(hub)
    clique[others[find_clique(adjacency[others][:, others] if hub.any() else adjacency)]] = True
    return clique
