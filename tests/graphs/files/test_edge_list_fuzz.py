"""Whatever the file holds, the reader gives a graph or one clear line."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ergmsym as es

SEEDED = settings(max_examples=200, derandomize=True, deadline=None, database=None)
PIECES = [*"0112,,;  \t\n\n\n\"#%{}'-.|ab\r\0é", "source", "to", "weight", "NA", "1e5", "0,5"]
OPTIONS = [{}, {}, {"header": True}, {"header": False}, {"matrix": True}, {"columns": "2,1,3"}]

soup = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
cell = st.sampled_from(["0", "1", "0", "1", "2", "3", "", "a", "b", "0.5", "NA", "from", "to"])
grids = st.integers(1, 6).flatmap(
    lambda width: st.lists(st.lists(cell, min_size=width, max_size=width).map(",".join), max_size=7)
)
contents = st.binary(max_size=40) | (soup | grids.map("\n".join)).map(str.encode)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "graph.txt"


@pytest.mark.filterwarnings("error")
@SEEDED
@given(content=contents, options=st.sampled_from(OPTIONS))
def test_any_bytes_give_a_simple_graph_or_one_line(file, content, options):
    file.write_bytes(content)
    try:
        graph = es.read_graph(file, **options)
    except es.InputError as error:
        assert str(error).startswith(str(file)) and str(error).isprintable()
    else:
        assert all(0 <= u < v < graph.vertices for u, v in graph.pairs.tolist())
        assert len(set(graph.labels)) == graph.vertices


@SEEDED
@given(
    edges=st.lists(
        st.tuples(st.integers(0, 9), st.integers(0, 9), st.integers(0, 2)), min_size=5, max_size=12
    ),
    prefix=st.sampled_from(["", "v", "Zoë "]),
    separator=st.sampled_from([" ", "\t", ",", ";", ", "]),
    header=st.sampled_from([None, ("source", "target", "weight"), ("node1", "node2", "value")]),
    weighted=st.booleans(),
    end=st.sampled_from(["\n", "\r\n", "\r", "\n\n", "\n# note\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_an_edge_list_is_never_read_as_another_graph(
    file, edges, prefix, separator, header, weighted, end, encoding
):
    quote = '"' * (" " in prefix and separator == " ")
    rows = [
        (f"{quote}{prefix}{u}{quote}", f"{quote}{prefix}{v}{quote}", str(w)) for u, v, w in edges
    ]
    lines = [separator.join(row[: 2 + weighted]) for row in [header, *rows] if row]
    file.write_bytes(end.join(lines).encode(encoding))
    try:
        graph = es.read_graph(file)
    except es.InputError as error:
        assert "--" in str(error), "only an ambiguous file is refused, with the option to give"
        return
    read = {frozenset(str(graph.labels[k]) for k in pair) for pair in graph.pairs}
    kept = [(u, v) for u, v, w in edges if u != v and (w or not weighted)]
    assert read == {frozenset({f"{prefix}{u}", f"{prefix}{v}"}) for u, v in kept}
