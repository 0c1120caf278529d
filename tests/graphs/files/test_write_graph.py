"""What `write_graph` writes reads back, whatever the labels, or nothing is written."""

import csv

import networkx as nx
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import ergmsym as es
from ergmsym.graphs.files.read_write import as_graph
from ergmsym.graphs.graph import Folded

LISTS = ["csv", "txt", "tsv", "txt.gz"]
LABELLED = [*LISTS, "graphml", "gml"]
AWKWARD = [
    *("Ann", "Ann ", "ann", "NA", "", "=1+1", "'=1+1", "-x", "@a", "%41", "'%41", "#tag", "# one"),
    *("7", "007", "7.0", "source", "target", "Total", "é", "e\u0301", 'say "hi"', "Li, Zoë", "{}"),
    *("a\nb", "a\rb", "a\tb", "multigraph 1", "graph [", "&amp;", "\ufeff", (0, 1), 2.5, -3, True),
]
labels = st.lists(
    st.sampled_from([*AWKWARD, "\x1b[2J", "\0", "\ud800", "()", "[]"])
    | st.text(max_size=4)
    | st.integers(),
    max_size=7,
    unique_by=(str, lambda label: label),
)


def named_edges(graph):
    return {frozenset(str(graph.labels[k]) for k in pair) for pair in graph.pairs}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("written")


@pytest.mark.parametrize("suffix", [*LABELLED, "g6", "s6", "mtx", "npy", "npz"])
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(labels=labels, p=st.sampled_from([0, 0.4, 1]))
@example(labels=AWKWARD, p=1)
def test_any_graph_reads_back(folder, suffix, labels, p):
    numbered = as_graph(nx.gnp_random_graph(len(labels), p, seed=1))
    graph, file = es.Graph(labels, numbered.pairs), folder / f"g.{suffix}"
    file.unlink(missing_ok=True)
    try:
        es.write_graph(graph, file)
    except es.InputError as error:
        assert "cannot hold the name" in str(error) and not file.exists()
        assert suffix in ("graphml", "gml") and labels != AWKWARD
        return
    again = es.read_graph(file)
    assert (again.vertices, again.folded) == (len(labels), Folded())
    assert named_edges(again) == named_edges(graph if suffix in LABELLED else numbered)


def test_names_stay_text_in_a_spreadsheet_and_a_terminal(tmp_path):
    es.write_graph(
        nx.path_graph(["=1+1", " +A1", "-A1", "@A1", "\t=1", "\x1b[2J"]), tmp_path / "g.csv"
    )
    lines = (tmp_path / "g.csv").read_text().split("\n")
    assert all(map(str.isprintable, lines)) and '"\'=1+1","\' +A1"' in lines
    assert all(cell.startswith("'") for row in csv.reader(lines[3:]) for cell in row)


def test_a_list_without_escapes_is_read_verbatim(tmp_path):
    rows = '"Ann","Ann "\n"NA","\'=1%41"\n"=1%41","a\rb"\nTrue,"NA"\n'
    (tmp_path / "g.csv").write_bytes(f"# vertices: 7\nsource,target\n{rows}".encode())
    graph = es.read_graph(tmp_path / "g.csv")
    assert graph.labels[:6] == ("Ann", "Ann ", "NA", "'=1%41", "=1%41", "a\rb")
    assert (graph.vertices, graph.edges) == (7, 4)
