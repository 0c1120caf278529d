import csv
import pickle

import pytest
import sympy

import ergmsym as es

TAMED = "beta*pos(x-1)^(1/3)"
s, theta = sympy.symbols("s theta")


def rate_at(row, excess, **sizes):
    hub = sympy.expand(row.T.subs(sizes).subs(es.a, 0))
    root = sympy.real_roots(hub - 1 - excess)[-1].evalf(20)
    return float(row.phi.subs(sizes).subs({s: excess, theta: root}))


def test_thresholds():
    table = es.table(["K3", "K4", "C6", "C5", "petersen", "P4"], tail=True, digits=12)
    assert [row.threshold.exact for row in table.rows[:3]] == [sympy.Rational(27, 8), 4, 64]
    assert float(table[3].threshold) == pytest.approx(26.41931624906, rel=1e-11)
    assert float(table[4].threshold) == pytest.approx(176.7977532339, rel=1e-11)
    assert table[5].threshold is None


@pytest.mark.parametrize("excess", [1, 20, 500])
def test_the_rate_formula_agrees_with_the_certified_search(excess):
    motifs = ["K3..K5", "C4..C7", "P3..P6", "K2,3", "K3,3", "K4,4", "bull", "2K3", "K3+K1"]
    for general, certified in zip(
        es.table(motifs, tail=True), es.table(motifs, excess=excess, digits=12), strict=True
    ):
        assert rate_at(general, excess) == pytest.approx(float(certified.phi), rel=1e-11)


@pytest.mark.parametrize("size", [3, 4, 7])
def test_the_tails_of_families_hold_for_their_members(size):
    families = es.table(["K_r", "C_r", "P_r"], tail=True)
    members = es.table([f"{kind}{size}" for kind in "KCP"], excess=10, digits=12)
    for family, member in zip(families, members, strict=True):
        assert rate_at(family, 10, r=size) == pytest.approx(float(member.phi), rel=1e-11)
    threshold = families[0].threshold.subs("r", size)
    assert float(threshold) == pytest.approx(float(members[0].threshold), rel=1e-11)


def test_psi_and_ties():
    table = es.table(["K3", "C4"], h=TAMED, at={"beta": "16/9"}, tail=True)
    assert (table[0].psi.exact, table[0].phase) == (sympy.Rational(128, 81), "hub and clique")
    assert str(pickle.loads(pickle.dumps(table))) == str(table)
    assert str(table).startswith("h = beta*pos(x - 1)^(1/3), beta = 16/9")
    assert next(csv.DictReader(table.written("csv").splitlines()))["psi"] == "1.58025"
    assert table.to_dict()[0]["psi"]["exact"] == "128/81"


def test_critical_values():
    triangle, path = es.table(["K3", "P4"], h=TAMED)
    assert (triangle.critical[0].exact, triangle.phase) == (sympy.Rational(16, 9), "hub, clique")
    assert (path.critical, path.phase) == ((), "hub")
    (row,) = es.table("K3", h="beta*log(x)", digits=12)
    assert row.phase == "uniform, hub, clique"
    assert list(map(float, row.critical)) == pytest.approx([1 / 3, 1.16636766281415], rel=1e-11)


def test_a_hypothesis_is_judged_for_each_row():
    """The two motifs share T_F = 1 + b, and differ in Δ/e."""
    star, paw = es.table(["K1,3", "paw"], h="x^0.8")
    assert (star.psi.exact, star.note) == (1, None)
    assert paw.psi is None
    assert paw.note == "growth fails: h must be o(x^(3/4))"
    paw, triangle = es.table(["paw", "K3"], h="x^0.8", outside_theorem=True)
    assert (paw.psi.exact, paw.note) == (1, "not the free energy: growth fails")
    assert (triangle.psi, triangle.note) == (None, "unbounded")


def test_a_row_without_an_answer_says_why():
    union, family = es.table(["K3+P3", "K_{s,s}"], tail=True)
    assert (union.phi, family.phi) == (None, None)
    assert "give an excess" in union.note
    assert "needs a member" in family.note
