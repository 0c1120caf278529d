"""A motif of chromatic number χ is avoided by χ − 1 blocks, which every search then gets."""

import pytest

import ergmsym as es
from ergmsym.model.measure import Measure
from ergmsym.sampling.windows.leads import mean_field_optima

PUNISHED = "-30*x^(1/20)"


def turan_value(vertices):
    """At p = 1/2, emptying r − 1 equal parts costs 1/(2(r − 1)), in units of p^(r − 1)."""
    return -(2 ** (vertices - 1)) / (2 * (vertices - 1))


@pytest.mark.parametrize("vertices", [5, 6])
def test_a_decreasing_h_on_a_clique_finds_the_turan_graph(vertices):
    found = es.meanfield(es.Model(f"K{vertices}", PUNISHED), p=0.5)
    assert found.sizes == pytest.approx([1 / (vertices - 1)] * (vertices - 1), rel=1e-4)
    assert found.value == pytest.approx(turan_value(vertices), rel=1e-6)


@pytest.mark.parametrize(
    ("h", "blocks"), [("log(x1)-x2", 3), ("x1/(1+x1)-x2", 3), ("x2^(1/9)-(x1-1/2)^2", 4)]
)
def test_only_a_motif_that_may_be_punished_adds_blocks(h, blocks):
    assert es.meanfield(es.Model(["K5", "K1,4"], h), p=0.5).blocks == blocks


def test_phases_at_finite_p_finds_it_too():
    scan = es.phases(es.Model("K5", "-beta*x^(1/20)"), vary={"beta": (20, 30)}, p=0.5, grid=3)
    assert list(scan.grid.psi) == pytest.approx([turan_value(5)] * 3, rel=1e-6)


def test_the_sampler_starts_from_it():
    best = mean_field_optima(Measure.of(es.Model("K5", PUNISHED), n=40, p=0.5))[0]
    assert best.sizes == (10, 10, 10, 10)


@pytest.mark.filterwarnings("error")
def test_an_extreme_level_overflows_nowhere():
    assert es.meanfield(es.Model("K3", "0"), p=0.1, excess=1e-40).value == pytest.approx(0)
