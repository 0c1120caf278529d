"""φ as a function of s, against known thresholds and the certified search."""

import itertools
import pickle

import pytest
import sympy
from sparse.closed_forms.claims import claims

import ergmsym as es

s = sympy.Symbol("s")


def test_triangle():
    hub, clique = es.tail("K3").pieces
    assert (hub.when, hub.phi) == (s <= sympy.Rational(27, 8), s / 3)
    assert (clique.when, clique.phi) == (s >= sympy.Rational(27, 8), s ** sympy.Rational(2, 3) / 2)


@pytest.mark.parametrize("size", range(3, 13))
def test_threshold_of_a_clique(size):
    expected = sympy.Rational(size, 2) ** sympy.Rational(size, size - 2)
    assert abs((es.tail(f"K{size}").threshold.exact - expected).evalf(40)) < 1e-35


@pytest.mark.parametrize("length", [4, 6, 8, 20, 100])
def test_threshold_of_an_even_cycle(length):
    assert es.tail(f"C{length}").threshold.exact == 2**length


@pytest.mark.parametrize(
    ("motif", "text"), [("C5", "26.41931624906"), ("petersen", "176.7977532339")]
)
def test_threshold_without_radicals(motif, text):
    threshold = es.tail(motif, digits=13).threshold
    assert str(threshold) == text
    assert float(threshold.exact) == pytest.approx(float(text), rel=1e-12)


@pytest.mark.parametrize(
    "motif",
    ["K5", "C4", "C7", "K3,3", "petersen", "P5", "K2,3", "K3+K3", "K4+K3", "K3+P3", "K3+C4"],
)
def test_pieces_match_the_certified_search(motif):
    rate = es.tail(motif)
    for excess in ("1/50", "3", "40", "5000"):
        tail = es.tail(motif, excess=excess)
        ((phase, phi, _, _),) = claims(rate.pieces, {"s": excess}, key="phi")
        assert phase == tail.optimizers[0].phase
        assert float(phi) == pytest.approx(float(tail.phi), rel=1e-9)


def test_threshold_of_a_long_odd_cycle():
    """P(b) of C_l is nearly ((1 + √(1 + 4b))/2)^l, so the threshold tends to 2^l."""
    assert float(es.tail("C401").threshold) == pytest.approx(2.0**401, rel=1e-14)


@pytest.mark.parametrize(
    ("motifs", "h", "function"),
    [
        ("C5", "3*log(x)", lambda x: 3 * sympy.log(x)),
        ("K3+P3", "3*x^(1/5)", lambda x: 3 * x**0.2),
        ("P3 K3", "log(x1) + 3*log(x2)", lambda x1, x2: sympy.log(x1) + 3 * sympy.log(x2)),
    ],
)
def test_psi_is_the_best_of_h_less_phi(motifs, h, function):
    family = motifs.split()
    solution = es.solve(es.Model(family, h))
    best = solution.optimizers[0]
    point = {es.a: float(best.a), es.b: float(best.b)}
    densities = [float(density.subs(point)) for density in es.formula(family)]

    def dual(scales):
        excess = [(x - 1) * scale for x, scale in zip(densities, scales, strict=True)]
        return float(function(*(1 + x for x in excess))) - float(es.tail(family, excess=excess).phi)

    assert dual([1] * len(family)) == pytest.approx(float(solution.psi), rel=1e-12)
    for scales in itertools.product([0.1, 0.9, 1.1, 10], repeat=len(family)):
        assert dual(scales) < float(solution.psi)


def test_an_irregular_motif_has_no_threshold():
    rate = es.tail("P3")
    assert rate.to_dict()["threshold"] is None
    assert [(piece.when, piece.phi) for piece in rate.pieces] == [(True, s)]
    assert rate.latex() == r"\varphi(s) = s"


def test_result_pickles_prints_and_draws(tmp_path):
    rate = pickle.loads(pickle.dumps(es.tail("C6")))
    assert "s = 2*b^3 + 9*b^2 + 6*b" in str(rate)
    (ax,) = rate.plot(tmp_path / "phi.png").axes
    assert ax.get_legend_handles_labels()[1] == ["hub", "clique"]
