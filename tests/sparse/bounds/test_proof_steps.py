"""What the convex bounds rest on: concavity, tangent planes, growth, and Finner's chord."""

import math
from itertools import product

import numpy as np
import pytest
from flint import arb

import ergmsym as es
from ergmsym.dense.lubetzky_zhao import finner, minorant
from ergmsym.engine.certified.balls import ball_function, working_precision
from ergmsym.engine.expressions.algebra import Constant
from ergmsym.model.measure import Measure
from ergmsym.sparse.bounds import relaxation as boxes
from ergmsym.sparse.bounds import tail_bounds as tails
from ergmsym.sparse.bounds.free_energy_bounds import (
    Power,
    Tangents,
    bracket_free_energy,
    power_above,
)
from ergmsym.support.errors import UnresolvedError
from ergmsym.variational.concave import NotConcaveError, concave_form


@pytest.fixture(autouse=True)
def precision():
    with working_precision(256):
        yield


def concave(h):
    model = es.Model(["P3", "K3"], h)
    return concave_form(model.expression, model.variables, floor=1)


@pytest.mark.parametrize(
    "h",
    [
        *("-x1", "x1-sqrt(x2)", "x1^2", "x1^0.6*x2^0.6", "sqrt(x1/x2)", "x1^x2", "exp(x1)"),
        *("max(x1, x2)", "pos(x1-2)", "min(x1, 1/x2)", "tanh(x1-2)", "log(1+1/x1)"),
        *("-1/(x1-2)", "-sqrt(1+1/x1)", "-(1/x1-1/2)^2", "-exp(-x1)^(1/2)*(1+1/x2)^2"),
        *("-(1+1/x1)^2*(1+exp(-x2))", "(1-pi)*sqrt(x1)", "log((x1-2)*(x2-2))", "x1^2/(1+x1)"),
        *("-exp(x1)", "-max(x1, x2)"),
    ],
)
def test_what_the_rules_do_not_prove_concave_and_rising_is_refused(h):
    with pytest.raises(NotConcaveError):
        concave(h)


CONCAVE = [
    *("x1^(1/3)*x2^(1/2)", "5+3*log(x1)+sqrt(x2)", "log(100*x1+x2)", "tanh(x1-1)", "x1/(1+x1)"),
    *("min(x1, 2*sqrt(x2))", "-exp(-x1)", "-pos(3-x1)^3", "-pos(3-x1)^2", "max(x1, 1/2)"),
    *("sqrt(x1)+x2^(1/4)", "x1^(1/4)+sqrt(x2)", "-(1-pi)*sqrt(x1)", "log(x1)", "sqrt(9+x1)"),
    *("sqrt(pos(x1-1))", "x1+log(x2)", "log(x1)+x2", "x1-1/x2", "x2-1/x1", "-log(1/2)*sqrt(x1)"),
]


@pytest.mark.parametrize("text", CONCAVE)
def test_tangent_planes_and_a_power_lie_above_h(text):
    h, model = concave(text), es.Model(["P3", "K3"], text)
    value = ball_function([model.expression], model.variables)
    points = [[arb(s), arb(t)] for s, t in product((0, 0.5, 3, 40), repeat=2)]
    for at, share in product(points, (None, 0.0, 0.3, 1.0)):
        shares = None if share is None else [share] * len(h.kinks)
        if heights := Tangents(h).above(points, at, shares):
            for height, (s, t) in zip(heights, points, strict=True):
                assert height.is_finite() and not height < value([s + 1, t + 1])[0], (at, share)
    above = power_above(h.expression, dict.fromkeys(h.variables, Power(arb(2), arb(3))))
    for t in (arb(1), arb(10), arb(10) ** 100):
        assert not above.coefficient * t**above.exponent < value([3 * t * t + 1] * 2)[0]


@pytest.mark.parametrize("cuts", [0, 3])
def test_a_search_cut_short_still_brackets(monkeypatch, cuts):
    monkeypatch.setattr(boxes, "MOST_CUTS", cuts)
    psi = es.bounds(es.Model(["K3"], "4*pos(x-1)^(1/3)"))
    assert psi.lower <= 8 <= psi.upper
    phi = es.bounds(["P3", "K3"], excess=[1, 67])
    assert phi.lower <= 9 <= phi.upper


@pytest.mark.parametrize(
    ("h", "psi"), [("1e3*pos(x-1)^(1/3) - 1e9", 5e5 - 1e9), ("1e3*pos(x-1)^(1/3)", 5e5)]
)
def test_the_first_box_holds_a_far_clique(h, psi):
    bounds = es.bounds(es.Model(["K3"], h))
    assert bounds.lower <= psi <= bounds.upper


@pytest.mark.parametrize(
    ("motif", "h", "psi"), [("K3", "min(64*(x-1)/1000, 64)", 14), ("P3", "-100/x", -19)]
)
def test_the_first_box_holds_an_optimum_that_barely_pays(motif, h, psi):
    bounds = es.bounds(es.Model([motif], h))
    assert bounds.lower <= psi <= bounds.upper


def test_only_the_lower_end_of_a_value_counts_as_attained():
    relaxation = boxes.Relaxation([])
    relaxation.offer(arb(2, 1), (0.0, 0.0))
    assert relaxation.best <= 1


def test_an_h_without_a_value_at_one_has_no_bound():
    with pytest.raises(UnresolvedError, match="not finite"):
        bracket_free_energy(es.Model(["K3"], "log(x-1)"))


def test_a_gain_that_starts_slowly_and_outgrows_the_cost_has_no_bound():
    with pytest.raises(UnresolvedError):
        es.bounds(es.Model(["K3"], "1e-9*(x-1)"), outside_theorem=True)


def test_false_prices_cannot_raise_the_lower_bound_of_a_tail(monkeypatch):
    rng = np.random.default_rng(0)

    def lie(problem):
        for variable in problem.variables():
            variable.save_value(rng.dirichlet(np.ones(4)))
        for constraint in problem.constraints:
            constraint.save_dual_value(rng.normal(size=constraint.shape) * 3)
        return True

    monkeypatch.setattr(tails, "propose", lie)
    monkeypatch.setattr(boxes, "MOST_CUTS", 150)
    phi = es.bounds(["P3", "K3", "C4"], excess=[1, 1000, 1])
    assert phi.lower <= float(es.tail(["P3", "K3"], excess=[1, 1000]).phi) <= phi.upper


def test_contact_points_that_coincide_are_no_chord(monkeypatch):
    monkeypatch.setattr(minorant, "contact_logits", lambda *_: (1.0, -1.0))
    with pytest.raises(UnresolvedError):
        minorant.contact_root(Constant(-9) / 4, 2)
    assert minorant.contact_root(Constant(-2), 2) is None


def relaxed_supremum(gain, p):
    """The most that a mix of two densities reaches, with Finner's bound for its triangles."""
    q = np.linspace(1e-9, 1 - 1e-9, 120)
    cost = q * np.log(q) + (1 - q) * np.log(1 - q) - q * math.log(p / (1 - p))
    share = np.linspace(0, 1, 40)[:, None, None]

    def mixed(values):
        return share * values[:, None] + (1 - share) * values

    return (gain(mixed(q * q) ** 1.5) - mixed(cost) / 2).max()


@pytest.mark.parametrize("cuts", [0, 2, 600])
@pytest.mark.parametrize(
    ("h", "gain"),
    [
        ("1.2*x^(1/3)", lambda x: 1.2 * np.cbrt(x)),
        ("2*x^0.6", lambda x: 2 * x**0.6),
        ("9*min(x, 1/5)", lambda x: 9 * np.minimum(x, 0.2)),
        ("9*x", lambda x: 9 * x),
        # Finner's inequality bounds x from above only, so any smaller x may be reached.
        ("-90*x", lambda x: 0 * x),
        ("9*x*(1-x)", lambda x: 9 * np.minimum(x, 0.5) * (1 - np.minimum(x, 0.5))),
    ],
    ids=lambda h: h if isinstance(h, str) else "",
)
def test_finners_bound_is_above_every_mix_of_two_densities(monkeypatch, h, gain, cuts):
    monkeypatch.setattr(finner, "_MOST_CUTS", cuts)
    relaxed = finner.FinnerBound(es.DenseModel(["K3"], h).at(alpha=3), Constant(-3))
    assert relaxed.supremum(arb(1e-6)) >= relaxed_supremum(gain, 1 / (1 + math.exp(3)))


@pytest.mark.parametrize(("h", "alpha"), [("1.2*x^(1/3)", 3), ("-90*x", 3), ("-x", 0)])
def test_the_gap_stays_open_where_the_relaxation_beats_the_constants(h, alpha):
    model = es.DenseModel(["K3"], h).at(alpha=alpha)
    solution = es.solve(model)
    assert solution.symmetry != "symmetric" and solution.psi.upper > solution.best_constant.upper


def test_finners_exponent_is_the_largest_degree():
    model = es.DenseModel(["K3", "K1,3"], "x1/100 + 2*x2^(2/3)").at(alpha=3)
    assert finner.FinnerBound(model, Constant(-3)).degree == 3


def test_the_bound_in_floats_is_above_the_true_value():
    for alpha in range(1, 9):
        measure = Measure.of(es.DenseModel(["K3"], "0").at(alpha=alpha))
        assert finner.finner_bound(measure) >= (-arb(alpha)).exp().log1p() / 2


@pytest.mark.parametrize("h", ["x1 + x2", "x1^2 + x2", "-3*x1 + sqrt(x2)"])
def test_an_edge_term_is_bounded_too(h):
    model = es.DenseModel(["K2", "K3"], h).at(alpha=1)
    assert es.meanfield(model).value <= finner.finner_bound(Measure.of(model))
