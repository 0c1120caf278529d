import json
import pickle
import random
from collections import Counter
from itertools import product
from math import comb

import networkx as nx
import pytest
import sympy
from click.testing import CliRunner

import ergmsym as es
from ergmsym import a, b
from ergmsym.cli.main import main
from ergmsym.graphs.motifs import independence
from ergmsym.graphs.motifs.family import as_motif
from ergmsym.sparse.limit_density import expansion, limit_density
from ergmsym.support.limits import Limit

ROOT = sympy.sqrt(a)


def polynomial(graph):
    motif = as_motif(graph)
    return independence.independence_polynomial(motif.neighbours, (1 << motif.vertices) - 1)


@pytest.mark.parametrize(
    ("motif", "expected"),
    [
        ("K3", 1 + 3 * b + ROOT**3),
        ("P3", 1 + b),
        ("P5", 1 + 3 * b + b**2),
        ("C4", 1 + 4 * b + 2 * b**2 + a**2),
        ("K4", 1 + 4 * b + a**2),
        ("K2,3", (1 + b) ** 2),
        ("K3,3", 2 * (1 + b) ** 3 - 1 + a**3),
        ("petersen", 1 + 10 * b + 30 * b**2 + 30 * b**3 + 5 * b**4 + a**5),
        (nx.balanced_tree(2, 3), 1 + 6 * b + 11 * b**2 + 6 * b**3 + b**4),
        ("K3+P3", (1 + 3 * b + ROOT**3) * (1 + b)),
        ("K4+K3", 1 + 4 * b + a**2),
        ("K3+K1+K2", 1 + 3 * b + ROOT**3),
        ("2K3", (1 + 3 * b + ROOT**3) ** 2),
    ],
)
def test_known_formulas(motif, expected):
    assert sympy.expand(es.formula(motif) - expected) == 0
    assert sympy.expand(sympy.sympify(es.table([motif]).to_dict()[0]["T"]) - expected) == 0


def test_a_family_degree():
    assert es.formula(["K3", "K1,3"], degree=3) == [1, 1 + b]


def test_formula_is_the_limit_of_the_block_density():
    """The block density knows nothing of independent sets."""
    graphs = [g for g in nx.graph_atlas_g() if 3 <= len(g) <= 6 and len(g.edges) >= 2]
    assert sum(map(nx.is_connected, graphs)) == 141
    for motif in map(as_motif, graphs):
        for degree in {max(motif.max_degree, 2), motif.max_degree + 1}:
            ((power, limit),) = expansion(motif, degree, 1)
            expected = limit_density(motif, degree).expression
            assert power == 0
            assert limit is expected or es.parse(f"{limit} - ({expected})").expand() == 0


@pytest.mark.parametrize(("name", "degree"), [("K3", 2), ("P4", 2), ("K4", 3), ("paw", 4)])
def test_corrections_agree_with_a_sum_over_all_maps(name, degree):
    motif, q = as_motif(name), sympy.Symbol("q")
    size = {"I": ROOT * q**degree, "J": b * q ** (2 * degree)}
    size["rest"] = 1 - size["I"] - size["J"]
    total = 0
    for image in product(size, repeat=motif.vertices):
        ends = [{image[u], image[v]} for u, v in motif.edges]
        certain = sum("J" in pair or pair == {"I"} for pair in ends)
        total += sympy.prod(size[block] for block in image) / q ** (2 * certain)
    rest = sympy.expand(total - es.formula(name, degree=degree))
    (derived,) = es.formula(name, degree=degree, explain=True).motifs
    for term in derived.corrections:
        rest = sympy.expand(rest - term.coefficient * q ** int(2 * term.power))
    assert min(sympy.Poly(rest, q).monoms())[0] > 2 * derived.corrections[1].power


@pytest.mark.parametrize("seed", range(12))
def test_polynomial_counts_the_listed_sets_however_labelled(seed):
    graph = nx.gnp_random_graph(10 + seed, random.Random(seed).uniform(0.15, 0.6), seed)
    sizes = Counter(map(len, nx.enumerate_all_cliques(nx.complement(graph))))
    assert polynomial(graph) == (1, *(sizes[size] for size in sorted(sizes)))
    edges = random.Random(seed).sample(list(graph.edges), len(graph.edges))
    assert es.formula(edges) == es.formula(graph)


def test_large_motifs():
    counts = tuple(1000 * comb(1000 - k, k) // (1000 - k) for k in range(501))
    assert polynomial(nx.cycle_graph(1000)) == counts
    assert polynomial("K40,40") == (1, *(2 * comb(40, k) for k in range(1, 41)))
    omitted = held = 1
    for _ in range(9):
        omitted, held = (omitted + held) ** 2, omitted**2
    assert sum(polynomial(nx.balanced_tree(2, 9))) == omitted + held
    cubic = nx.random_regular_graph(3, 60, seed=5)
    triangles = sum(nx.triangles(cubic).values()) // 3
    triples = comb(60, 3) - 90 * 58 + 60 * 3 - triangles
    assert polynomial(cubic)[:4] == (1, 60, comb(60, 2) - 90, triples)


def test_work_is_limited(monkeypatch):
    monkeypatch.setattr(independence, "WORK", Limit("steps", 100_000, "use less"))
    with pytest.raises(es.LimitError):
        es.formula(nx.random_regular_graph(3, 200, seed=1))


def test_command_and_explanation():
    def run(*arguments):
        return CliRunner().invoke(main, ["formula", *arguments]).stdout

    assert "1 + 4*b + 2*b^2 + a^2" in run("C4")
    explained = run("P5", "--explain")
    assert "vertices of degree 2  1, 2, 3" in explained
    assert "1 of size 0, 3 of size 1, 1 of size 2" in explained
    assert "T_F + (3*a*b + 3*a + 3*b^2)*p + " in run("K3", "--explain")
    assert "not derived" in run("C100", "--explain")
    (row,) = json.loads(run("K3+P3", "--json", "--explain"))
    assert (row["vertices"], row["edges"], row["max_degree"], row["regular"]) == (6, 5, 2, False)
    assert (row["independence_polynomial"], row["core"]) == ([1, 4, 3], [0, 1, 2, 4])
    assert [term["power"] for term in row["corrections"]] == ["1", "2"]
    result = es.formula("K3", explain=True)
    assert pickle.loads(pickle.dumps(result)) == result
    assert "<math>" in result._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["K9000"], "past the limit"),
        (["nonesuch"], "unknown motif"),
        (["0-0,0-1"], "loop"),
        (["K2"], "p is the edge term"),
        (["K_3", "K_3"], "quoted"),
        (["K4", "--degree", "2"], "at least 3"),
        (["K3", "--degree", "0"], "at least 2"),
    ],
)
def test_bad_input_is_one_line(arguments, message):
    result = CliRunner().invoke(main, ["formula", *arguments])
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
