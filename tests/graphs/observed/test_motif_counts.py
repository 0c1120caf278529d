import networkx as nx
import numpy as np
import pytest

import ergmsym as es
from ergmsym.graphs.files.read_write import as_graph
from ergmsym.graphs.motifs import homomorphisms
from ergmsym.graphs.motifs.family import as_motif
from ergmsym.graphs.observed import motif_counts
from ergmsym.graphs.observed.motif_counts import observed_x

MOTIFS = [motif for motif in nx.graph_atlas_g()[3:53] if motif.number_of_edges()]


def by_summing_over_all_maps(motif, graph, p):
    matrix = graph.to_numpy() / p
    terms = [item for edge in motif.edges for item in (matrix, list(edge))]
    touched = {end for edge in motif.edges for end in edge}
    return np.einsum(*terms, [], optimize=True) / graph.vertices ** len(touched)


@pytest.mark.parametrize("dense_side", [0, 100])
def test_every_motif_on_five_vertices_by_every_route(monkeypatch, dense_side):
    monkeypatch.setattr(motif_counts, "_DENSE_SIDE", dense_side)
    monkeypatch.setattr(motif_counts, "_STEPS_A_BRANCH", 0)
    monkeypatch.setattr(motif_counts, "_CROWDED", 8)
    monkeypatch.setattr(homomorphisms, "_ENTRIES", 100)
    graph = es.planted_graph(16, 0.25, a=3, b=1)
    for motif in map(as_motif, MOTIFS):
        expected = by_summing_over_all_maps(motif, graph, 0.25)
        assert observed_x(motif, graph, 0.25) == pytest.approx(expected, rel=1e-11), motif


def test_a_hub_does_not_make_the_work_quadratic():
    rim = 60_000
    wheel = as_graph(nx.wheel_graph(rim + 1))
    n, squares = rim + 1, rim**2 + 9 * rim
    walks = {
        "K3": 6 * rim,
        "P3": squares,
        "C4": 8 * rim + 2 * squares - 4 * rim,
        "K4": 0,
        "diamond": 10 * rim,
    }
    for name, count in walks.items():
        motif = as_motif(name)
        expected = count / n**motif.vertices * 2 ** len(motif.edges)
        assert observed_x(motif, wheel, 0.5) == pytest.approx(expected, rel=1e-9, abs=0)
    for name in ("C5", "petersen"):
        with pytest.raises(es.LimitError, match="steps to count"):
            observed_x(as_motif(name), wheel, 0.5)


def test_an_x_past_the_range_of_floats_is_announced():
    with pytest.raises(es.UnresolvedError, match="range of floats"):
        observed_x(as_motif("K1,200"), as_graph(nx.star_graph(500)), 0.002)
