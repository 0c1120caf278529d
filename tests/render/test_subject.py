"""A result that shows a motif from an edge list says which columns gave it."""

import json

import networkx as nx
import pytest

import ergmsym as es

READ = "ends 2 (from) and 3 (to), weight 1 (weight)"
H = "2*log(x)"
RESULTS = {
    "solve": lambda F: es.solve(es.Model([F], H)),
    "formula": lambda F: es.formula(F, explain=True),
    "tail": lambda F: es.tail(F, excess=2),
    "tail as a formula": lambda F: es.tail(F),
    "tail at finite p": lambda F: es.tail(F, excess=2, p=0.3),
    "tail's symmetry": lambda F: es.tail(F, p=0.1),
    "tail's phases": lambda F: es.tail(F, vary={"s1": (1, 2)}),
    "phases": lambda F: es.phases(es.Model([F], "beta*log(x)"), vary={"beta": (1, 2)}),
    "bounds": lambda F: es.bounds(F, excess=2),
    "structure": lambda F: es.structure(nx.petersen_graph(), motifs=[F]),
    "table": lambda F: es.table([F, "C4"]),
    "table with a label": lambda F: es.table({"mine": F}),
    "table in Markdown": lambda F: es.table(F, format="markdown"),
    "table in LaTeX": lambda F: es.table(F, format="latex", standalone=True),
}


@pytest.fixture
def triangle(tmp_path):
    file = tmp_path / "triangle.csv"
    file.write_text("weight,from,to\n1,a,b\n1,b,c\n1,c,a\n")
    return str(file)


@pytest.mark.parametrize("result_for", RESULTS.values(), ids=RESULTS)
def test_the_columns_are_shown_for_a_file_and_only_for_one(result_for, triangle):
    result = result_for(triangle)
    assert str(result).count(READ) == result._repr_html_().count(READ) == 1
    assert "columns of" not in str(result_for("K3"))


def test_tables_for_programs_hold_rows_alone(triangle):
    table = es.table(triangle)
    assert len(table.written("csv").splitlines()) == 2
    assert len(json.loads(table.written("json"))) == 1


def test_a_label_stays_text_beside_its_columns(tmp_path):
    file = tmp_path / "triangle.csv"
    file.write_text("from,to\na,b\nb,c\nc,a\n")
    table = es.table({"<b>\n\\input{x}": str(file)})
    assert table.written("latex").splitlines()[-1].startswith("% columns of <b>")
    assert table.written("markdown").splitlines()[-1].startswith(r"columns of \<b\>")
