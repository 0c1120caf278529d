import pickle
import random
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ergmsym as es
from ergmsym.graphs.motifs.family import as_family, as_motif, sparse_degree
from ergmsym.graphs.motifs.motif import Motif, isomorphic
from ergmsym.graphs.motifs.notation import NAMED, from_graph6, known_name, to_graph6


def network(motif):
    graph = nx.empty_graph(motif.vertices)
    graph.add_edges_from(motif.edges)
    return graph


def shuffled(graph, seed):
    labels = list(graph)
    random.Random(seed).shuffle(labels)
    return Motif.from_edges("shuffled", graph.edges, labels)


@pytest.mark.parametrize(
    ("spellings", "graph"),
    [
        (["K3", "k3", "K_3", "K_{3}", "K₃", " K3 ", "C3", "Triangle"], nx.complete_graph(3)),
        (["0-1,1-2,2-0", "1-2, 2-3, 3-1,", "u-v,v-w,w-u", "g6:Bw"], nx.complete_graph(3)),
        (["P3", "K1,2", "2-star", "2star", "cherry", "0-01,1-2"], nx.path_graph(3)),
        (["K2,3", "K_{2,3}", "k_{3, 2}"], nx.complete_bipartite_graph(2, 3)),
        (["C4", "4-cycle", "square", "Q2"], nx.cycle_graph(4)),
        (["K3+P3", "P3 + triangle", "g6:Bw+0-1,1-2"], nx.Graph(["ab", "bc", "ca", "de", "ef"])),
        (["2K3", "K3+K3"], nx.Graph(["ab", "bc", "ca", "de", "ef", "fd"])),
        (["K3+K1"], nx.disjoint_union(nx.complete_graph(3), nx.empty_graph(1))),
        (["petersen"], nx.petersen_graph()),
        (["heawood"], nx.heawood_graph()),
        (["dodecahedron"], nx.dodecahedral_graph()),
        (["icosahedron"], nx.icosahedral_graph()),
        (["octahedron"], nx.octahedral_graph()),
        (["cube", "Q3"], nx.cubical_graph()),
        (["prism"], nx.circular_ladder_graph(3)),
        (["wagner"], nx.circulant_graph(8, [1, 4])),
        (["bull"], nx.bull_graph()),
        (["house"], nx.house_graph()),
        (["diamond"], nx.diamond_graph()),
        (["domino"], nx.ladder_graph(3)),
        (["5-wheel"], nx.wheel_graph(6)),
    ],
)
def test_spellings(spellings, graph):
    for spelling in spellings:
        assert nx.is_isomorphic(network(as_motif(spelling)), graph), spelling


def test_graphs_matrices_pairs_and_files(tmp_path):
    (file := tmp_path / "square.csv").write_text("from,to\nA,B\nB,C\nC,D\nD,A\n")
    square = nx.cycle_graph("wxyz")
    for spec in (square, nx.to_numpy_array(square), list(square.edges), file, str(file)):
        (motif,) = as_family(spec)
        assert isomorphic(motif, as_motif("C4"))
        assert pickle.loads(pickle.dumps(motif)) == motif
    assert as_motif(square).name == "C4"


def test_a_name_wins_over_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "K4").write_text("0 1\n1 2\n")
    assert as_motif("K4").vertices == 4
    assert as_motif("./K4").vertices == 3


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("peterson", "did you mean petersen"),
        ("2-stra", "unknown motif"),
        ("", "unknown motif"),
        ("K3+", "unknown motif"),
        ("x" * 5000, "unknown motif"),
        ("K3,C4", "separate motifs with spaces"),
        ("S4", "K1,3 for 3 leaves"),
        ("W5", "5 spokes"),
        ("K_r", "suits `table`"),
        ("C2", "the smallest is C3"),
        ("K0,3", "empty side"),
        ("K1", "no edges"),
        ("0-1,1-1", "loop at 1"),
        ("0-1,1-2,1-0", "1-0 twice"),
        ("g6:B", "not a graph6 code"),
        ("g6:Bx", "not a graph6 code"),
        (nx.Graph([(0, 1), (1, 1)]), "loop at 1"),
        (nx.DiGraph([(0, 1), (1, 2)]), "directed"),
        (nx.MultiGraph([(0, 1), (0, 1)]), "twice"),
        (np.ones((3, 3)), "loop"),
        (3, "not a motif"),
        ([], "no motifs"),
        (["K_3", "K_3"], "unless it is quoted"),
        (["C4", "K2,2"], "same motif"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_motifs(spec, message):
    with pytest.raises(es.InputError, match=message):
        as_family(spec)


@pytest.mark.parametrize("spec", ["K999999999", "C2501", "Q40", "K400,400", "9999999999K3", "K500"])
def test_huge_motifs_are_refused_unbuilt(spec):
    with pytest.raises(es.LimitError):
        as_motif(spec)


def test_degree_of_a_family():
    assert sparse_degree(as_family(["K3", "K4", "K3+K2"])) == 3
    with pytest.raises(es.InputError, match="p is the edge term"):
        sparse_degree(as_family(["K2", "K3"]))


@pytest.mark.parametrize("size", [1, 2, 5, 9, 62, 63, 70])
def test_graph6_agrees_with_networkx(size):
    graph = nx.gnp_random_graph(size, 0.4, seed=size)
    code = nx.to_graph6_bytes(graph, header=False).decode().strip()
    motif = from_graph6(code)
    assert (motif.vertices, motif.edges) == (size, tuple(sorted(graph.edges)))
    assert to_graph6(motif) == code


def test_isomorphism_agrees_with_networkx_on_regular_graphs():
    graphs = [nx.random_regular_graph(3, 8, seed) for seed in range(25)]
    verdicts = [
        (isomorphic(shuffled(first, 1), shuffled(second, 2)), nx.is_isomorphic(first, second))
        for first in graphs
        for second in graphs
    ]
    assert set(verdicts) == {(True, True), (False, False)}


def test_strongly_regular_twins_are_told_apart():
    rook = nx.cartesian_product(nx.complete_graph(4), nx.complete_graph(4))
    shrikhande = nx.grid_2d_graph(4, 4, periodic=True)
    shrikhande.add_edges_from(((i, j), ((i + 1) % 4, (j + 1) % 4)) for i, j in rook)
    assert not isomorphic(shuffled(rook, 1), shuffled(shrikhande, 2))
    assert isomorphic(shuffled(shrikhande, 1), shuffled(shrikhande, 2))


def test_a_known_name_spells_its_graph():
    graphs = [graph for graph in nx.graph_atlas_g() if graph.edges]
    named = [(g, name) for g in graphs if (name := known_name(shuffled(g, 3)))]
    assert {"K7", "C7", "P7", "K3,4", "paw", "6-wheel", "K3+K1"} <= {name for _, name in named}
    for graph, name in named:
        assert nx.is_isomorphic(network(as_motif(name)), graph), name
    assert all(known_name(shuffled(network(as_motif(name)), 4)) for name in NAMED)


def test_names_need_no_heavy_library():
    script = (
        "import sys, ergmsym as es; str(es.table(['petersen', 'C6', '2K3'], vertices=5));"
        "print({'networkx', 'numpy', 'sympy'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.strip() == "set()"


PARTS = [*"KCPQ0123459,-+_{} :.", "g6:", "Bw", "-star", "triangle", "99", "²", "٣"]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PARTS) | st.characters(), max_size=7).map("".join))
def test_any_text_gives_a_motif_or_one_line(text):
    try:
        motif = as_motif(text)
    except es.InputError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert all(0 <= u < v < motif.vertices for u, v in motif.edges)
