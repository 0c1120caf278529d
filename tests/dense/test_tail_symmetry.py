"""The Lubetzky–Zhao criterion through `tail`."""

import math

import pytest

import ergmsym as es
from ergmsym.dense.lubetzky_zhao.tails import tail_symmetry
from ergmsym.engine.formulas.reading import read_number
from ergmsym.graphs.motifs.family import as_family


@pytest.mark.parametrize(
    ("p", "symmetry"),
    [("32/275-1e-30", "broken"), ("32/275", "symmetric"), ("32/275+1e-30", "symmetric")],
)
def test_the_boundary_for_triangles_at_u_two_fifths(p, symmetry):
    excess = read_number(f"(0.4/({p}))^3 - 1", "excess")
    assert tail_symmetry(as_family("K3"), p, excess).symmetry == symmetry


@pytest.mark.parametrize(("motif", "degree"), [("C5", 2), ("petersen", 3), ("K7", 6)])
def test_symmetry_never_breaks_from_the_critical_p_up(motif, degree):
    critical = f"{degree - 1}/({degree - 1}+exp({degree}/{degree - 1}))"
    below, above = (es.tail(motif, p=f"{critical}{sign}1e-20") for sign in "-+")
    assert (above.symmetry, above.contact_points) == ("symmetric", ())
    assert below.symmetry == "broken"
    assert [*map(float, below.contact_points)] == pytest.approx([1 - 1 / degree] * 2)
    assert float(above.critical_p) == pytest.approx(above.p)


@pytest.mark.parametrize(("motif", "p", "edges"), [("K3", 0.05, 3), ("K4", 0.1, 6)])
def test_blocks_beat_the_constant_exactly_between_the_contact_points(motif, p, edges):
    least, most = map(float, es.tail(motif, p=p).contact_excesses)
    for excess, symmetry in [(0.9 * least, "symmetric"), (math.sqrt(least * most), "broken")]:
        result = es.tail(motif, p=p, excess=excess)
        u = p * (1 + excess) ** (1 / edges)
        entropy = u * math.log(u / p) + (1 - u) * math.log((1 - u) / (1 - p))
        uniform = entropy / 2 / result.ensemble.rate
        assert result.to_dict()["symmetry"] == symmetry
        assert (result.phi < uniform * (1 - 1e-6)) == (symmetry == "broken")


def test_contact_points_at_tiny_p():
    result = es.tail("K3", p="1e-40")
    assert float(result.contact_excesses[0]) / 1e-40 == pytest.approx(6 * 40 * math.log(10))


def test_the_criterion_is_only_for_one_regular_motif():
    assert "symmetry" not in es.tail("P3", p=0.05, excess=1).to_dict()
    with pytest.raises(es.InputError, match="excess"):
        es.tail("P3", p=0.05)


@pytest.mark.parametrize("excess", [None, 100])
def test_the_boundary_is_plotted(excess, tmp_path):
    result = es.tail("K3", p=0.05, excess=excess)
    assert "contact points" in str(result)
    assert "$u$" in [axes.get_ylabel() for axes in result.plot(tmp_path / "tail.svg").axes]
