"""The ends of an edge are read from the right columns, or the file is refused."""

import json
import random

import networkx as nx
import pytest
from click.testing import CliRunner

import ergmsym as es
from ergmsym.cli.main import main

KITE = [(1, 2), (1, 3), (2, 3), (3, 4), (4, 5), (3, 5), (5, 6)]
STAR = [(1, leaf) for leaf in range(2, 20)]
TWO_SIDED = [(1 + k % 7, 20 + k % 11) for k in range(30)]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "graph.txt"


def write(file, header, rows):
    file.write_text("\n".join([header, *(" ".join(map(str, row)) for row in rows)]))
    return file


def edge_set(pairs):
    return {frozenset(pair) for pair in pairs}


def edges_read(file, **options):
    return edge_set(es.read_graph(file, **options).to_networkx().edges)


@pytest.mark.parametrize("edges", [KITE, STAR, TWO_SIDED])
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", lambda k, u, v: (u, v)),
        ("user item", lambda k, u, v: (u, v)),
        ("", lambda k, u, v: (u, v, 0.5 + k)),
        ("", lambda k, u, v: (u, v, 1 + k % 3)),
        ("", lambda k, u, v: (u, v, 10**9 + k)),
        ("from to count kind", lambda k, u, v: (u, v, 1 + k, "x")),
        ("user item weight", lambda k, u, v: (u, v, 1 + k)),
        ("user item time", lambda k, u, v: (u, v, k)),
        ("id source target start end", lambda k, u, v: (k, u, v, 100 * k + 1, 100 * k + 9)),
        ("time from to", lambda k, u, v: (k, u, v)),
    ],
)
def test_an_ordinary_list_is_read(file, edges, header, row):
    write(file, header, [row(k, *edge) for k, edge in enumerate(edges)])
    assert edges_read(file) == edge_set(edges)


@pytest.mark.parametrize("edges", [KITE, STAR, TWO_SIDED])
@pytest.mark.parametrize(
    ("header", "row", "columns"),
    [
        ("", lambda k, u, v: (100 + 20 * k, u + 700, v + 700), "2,3"),
        ("", lambda k, u, v: (f"2020-01-{k % 9 + 1}", u + 700, v + 700), "2,3"),
        ("", lambda k, u, v: (k + 0.5, u, v), "2,3"),
        ("", lambda k, u, v: (1990 + k % 5, 1992 + k % 5, u, v), "3,4"),
        ("year giver taker", lambda k, u, v: (1990 + k, u, v), "giver,taker"),
        ("start_time end_time a_id callee", lambda k, u, v: (9 * k, 9 * k + 4, u, v), "3,4"),
        ("ego alter from to", lambda k, u, v: (u, v, 1990 + k, 2030 + k), "ego,alter"),
        ("ego alter from to", lambda k, u, v: (u, v, 1990 + k % 5, 1991 + k % 5), "1,2"),
    ],
)
def test_times_are_not_taken_for_ends(file, edges, header, row, columns):
    rows = [row(k, *edge) for k, edge in enumerate(edges)]
    write(file, header, rows)
    with pytest.raises(es.InputError, match="--columns") as refusal:
        es.read_graph(file)
    assert "--columns 1,2" not in str(refusal.value)
    graph = es.read_graph(file, columns=columns, header=bool(header))
    ends = [graph.columns.source.number - 1, graph.columns.target.number - 1]
    assert edge_set(graph.to_networkx().edges) == edge_set([row[k] for k in ends] for row in rows)
    assert graph.edges == len(edges)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("header", ["", "id pick1 pick2 pick3", "name friend1 friend2 friend3"])
@pytest.mark.parametrize("prefix", ["", "v"])
def test_an_adjacency_list_is_not_taken_for_an_edge_list(file, seed, header, prefix):
    cubic, rng = nx.random_regular_graph(3, 12, seed=seed), random.Random(seed)
    for picks in (cubic.neighbors, lambda u: rng.sample([v for v in cubic if v != u], 3)):
        write(file, header, [[f"{prefix}{v}" for v in (u, *picks(u))] for u in cubic])
        with pytest.raises(es.InputError, match="adjacency list") as refusal:
            es.read_graph(file)
        assert "--columns 1,2" not in str(refusal.value)


def test_the_columns_that_were_read_are_reported(file):
    write(file, "time weight from to", [(9, 1, *edge) for edge in KITE])
    assert str(es.read_graph(file, n=9).columns) == "ends 3 (from) and 4 (to), weight 2 (weight)"
    for verb in (["structure"], ["decompose", "--epsilon", "9"]):
        command = [*verb, str(file), "--p", "0.3"]
        assert "ends 3 (from) and 4 (to)" in CliRunner().invoke(main, command).output
        columns = json.loads(CliRunner().invoke(main, [*command, "--json"]).output)["columns"]
        assert columns["target"] == {"number": 4, "name": "to"}
    assert str(es.read_graph(write(file, "", KITE)).columns) == "ends 1 and 2"
    assert es.structure(KITE).columns is None


def test_the_columns_of_a_motif_and_of_a_start_are_reported(file):
    write(file, "time from to", [(9, *edge) for edge in KITE])
    model = es.Model([file], "log(x)")
    drawn = es.sample(es.Model(["K3"], "log(1+x)"), n=8, p=0.3, draws=4, start=file)
    for result in (es.solve(model), drawn):
        assert "ends 2 (from) and 3 (to)" in str(result)
    assert "ends 2 (from) and 3 (to)" in CliRunner().invoke(main, ["formula", str(file)]).output
    assert model.motifs[0].columns == drawn.start_columns == es.read_graph(file).columns


@pytest.mark.parametrize(
    ("header", "columns", "cause"),
    [
        ("a b c", {1, 2}, "not a set"),
        ("a b c", {"a": 1, "b": 2}, "not a dict"),
        ("a b a", "a,b", "no one column is 'a'"),
        ("0 1 2", "1,2", "both the names and the numbers"),
    ],
)
def test_columns_that_leave_a_choice_are_refused(file, header, columns, cause):
    write(file, header, [(*edge, 1) for edge in KITE])
    with pytest.raises(es.InputError, match=cause):
        es.read_graph(file, header=True, columns=columns)


COMPLETE = [(u, v) for u in range(5) for v in range(u + 1, 6)]


@pytest.mark.parametrize(
    "edges",
    [
        COMPLETE[:0:-1],
        [(v, u) for u, v in COMPLETE],
        [(k + 1, 2 * k) for k in range(9) if k != 1],
    ],
    ids=["descending", "larger end first", "sorted by target"],
)
def test_the_header_of_pandas_is_not_an_edge_if_it_is_the_odd_row_out(file, edges):
    write(file, "0 1", edges)
    with pytest.raises(es.InputError, match="--header"):
        es.read_graph(file)
    assert edges_read(file, header=True) == edge_set(edges)


@pytest.mark.parametrize(
    "edges",
    [
        COMPLETE,
        COMPLETE + COMPLETE,
        COMPLETE + [(v, u) for u, v in COMPLETE],
        [(0, 1), *((1, v) for v in range(2, 20))],
    ],
    ids=["sorted", "all repeated", "both directions", "star"],
)
def test_a_first_edge_0_1_that_is_like_the_others_is_read(file, edges):
    assert edges_read(write(file, "", edges)) == edge_set(edges)
