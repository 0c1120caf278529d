"""The counters on bit rows, against sums over all maps."""

from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from ergmsym.graphs.motifs.family import as_motif
from ergmsym.graphs.motifs.motif import Motif
from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains import listing
from ergmsym.sampling.chains.counters import counter

SMALL = [
    Motif.from_edges(graph.name, graph.edges)
    for graph in nx.graph_atlas_g()[3:209]
    if nx.is_connected(graph)
]
NAMES = ["K2", "P3", "K1,4", "K3", "C4", "K4", "K5", "P4", "C5", "diamond", "K2,3", "paw"]


def random_graphs(n, densities, seed):
    coins = np.random.default_rng(seed).random((len(densities), n, n))
    upper = np.triu(coins < np.reshape(densities, (-1, 1, 1)), 1)
    return upper | upper.mT


def homomorphisms(motif, graph):
    """Every map of the first few vertices that keeps their edges is extended by one more."""
    maps = np.zeros((1, 0), int)
    for vertex in range(motif.vertices):
        allowed = np.ones((len(maps), len(graph)), bool)
        for earlier in (u for u, v in motif.edges if v == vertex):
            allowed &= graph[maps[:, earlier]]
        kept, images = np.nonzero(allowed)
        maps = np.column_stack([maps[kept], images])
    return len(maps)


def switched(graph, pairs, state):
    changed = graph.copy()
    changed[pairs[0], pairs[1]] = changed[pairs[1], pairs[0]] = state
    return changed


def test_every_connected_motif_on_up_to_six_vertices():
    graphs = switched(random_graphs(7, [0.9], 0)[0], (2, 5), False)
    graphs = np.array([graphs, switched(graphs, (2, 5), True)])
    rows, starts = bits.pack(graphs), np.array([0, 7])
    assert len(SMALL) == 142
    for motif in SMALL:
        without, with_pair = exact = [homomorphisms(motif, graph) for graph in graphs]
        assert listing.evaluate(listing.whole_plan(motif), rows, starts, {}).tolist() == exact
        assert counter(motif).count(rows).tolist() == exact
        placed = {0: rows[0, [2]], 1: rows[0, [5]]}
        gain = listing.evaluate(listing.pair_plan(motif), rows, starts[:1], placed)
        assert gain == with_pair - without


@pytest.mark.parametrize("name", NAMES)
def test_counts_across_words_and_batches(name, monkeypatch):
    monkeypatch.setattr(listing, "_WORDS_AT_ONCE", 500)
    motif, graphs = as_motif(name), random_graphs(67, [0.02, 0, 0.1], 1)
    graphs[2, 59:, 59:] = ~np.eye(8, dtype=bool)
    exact = [homomorphisms(motif, graph) for graph in graphs]
    assert counter(motif).count(bits.pack(graphs)).tolist() == exact


@pytest.mark.parametrize("name", ["K4", "K5", "K6"])
def test_cliques_are_recounted_from_the_pairs_that_changed(name, monkeypatch):
    monkeypatch.setattr(listing, "_WORDS_AT_ONCE", 5000)
    own = counter(as_motif(name))
    before = bits.pack(random_graphs(67, [0.5, 0.4, 0], 4))
    after = before ^ bits.pack(random_graphs(67, [0.1, 0, 0.05], 5))
    old, new = own.count(before), own.count(after)
    monkeypatch.setattr(type(own), "count", None)
    assert own.recount(after, before, old).tolist() == new.tolist() != old.tolist()


@pytest.mark.parametrize("n", [200, 301])
def test_counts_past_single_precision_are_exact(n):
    rows = bits.pack(~np.eye(n, dtype=bool)[None])
    assert counter(as_motif("C5")).count(rows) == (n - 1) ** 5 - (n - 1)
    assert counter(as_motif("K2,3")).count(rows) == n * (n - 1) * ((n - 2) ** 3 + (n - 1) ** 2)


@pytest.mark.parametrize("name", NAMES)
def test_gains_do_not_depend_on_the_matching(name):
    motif, n = as_motif(name), 67
    own, graphs = counter(motif), random_graphs(n, [0.03, 0.03], 2)
    core = np.arange(59, n)
    graphs[1][np.ix_(core, core)] = ~np.eye(8, dtype=bool)
    pairs = core.reshape(2, -1)

    def gains(present):
        rows = bits.pack(np.array([graphs[0], switched(graphs[1], pairs, present)]))
        before = rows.copy()
        found = own.gains(rows, n + pairs, present)
        assert (rows == before).all()
        return found.tolist()

    assert gains(np.array([True, False, True, True])) == (lifted := gains(np.zeros(4, bool)))
    if own.local:
        empty = switched(graphs[1], pairs, False)
        counts = [homomorphisms(motif, switched(empty, pair, True)) for pair in pairs.T]
        assert lifted == [count - homomorphisms(motif, empty) for count in counts]


def test_gains_from_the_whole_matrix_are_near_the_truth():
    motif, (graph,) = as_motif("C5"), random_graphs(12, [0.5], 3)
    for pair in list(combinations(range(12), 2))[::7]:
        on, off = (homomorphisms(motif, switched(graph, pair, state)) for state in (True, False))
        gain = counter(motif).gains(bits.pack(graph[None]), np.c_[list(pair)], graph[pair][None])
        assert gain == pytest.approx(on - off, rel=0.05)
