"""Bounds on ψ and φ, against closed forms and the certified search."""

import json
import math
from fractions import Fraction

import cvxpy
import numpy as np
import pytest
from click.testing import CliRunner

import ergmsym as es
from ergmsym.cli.main import main


def assert_encloses(bounds, value):
    assert bounds.lower <= value <= bounds.upper
    assert bounds.upper - bounds.lower <= 1e-5 * abs(value)


@pytest.mark.parametrize(
    ("motifs", "h", "psi"),
    [
        ("K3", "pos(x-1)^(1/3)", Fraction(2, 3)),
        ("K3", "16/9*pos(x-1)^(1/3)", Fraction(128, 81)),
        ("K3", "2*pos(x-1)^0.65", Fraction("5.62975737310355962699e21")),
        ("K3", "1e-6*pos(x-1)^(1/3)", Fraction(2, 3 * 10**9)),
        ("K3", "0.2*log(x)", 0),
        ("K3", "3", 3),
        ("C4", "pos(x-1)^(1/4)", Fraction("0.78395877358427981871")),
        ("P3 K3", "pos(x1-1)^(1/2) + 6*pos(x2-1)^(1/3)", Fraction("18.3001007527770576817")),
        ("P3", "min(x-1, 5)", 0),
        ("P3 K3", "4*min(sqrt(pos(x1-1)), pos(x2-1)^(1/3))", 4),
    ],
)
def test_known_free_energies(motifs, h, psi):
    assert_encloses(es.bounds(es.Model(motifs.split(), h)), psi)


@pytest.mark.parametrize(
    ("motifs", "h"),
    [
        ("K3+P3", "3*pos(x-1)^(1/4)"),
        ("K3+K3", "3*log(x)"),
        ("petersen", "4*x^0.1"),
        ("K3", "5*tanh(x-1)"),
        ("K3", "10*x/(1+x)"),
        ("K3", "30*sqrt(x)/(2+sqrt(x))"),
        ("K3", "3*(1-2^(-x))"),
        ("K3", "pi*x^(pi/10)"),
        ("K3", "-pos(5-x)^2"),
        ("K3", "-pos(5-x)"),
        ("K3", "5*pos(x^0.3-1)"),
        ("P3 K3", "3*x1^0.2*x2^0.2"),
        ("P3 K3", "2*log(x1*x2^2)"),
        ("P3 K3", "-20/(x1*x2)"),
    ],
)
def test_agreement_with_the_certified_search(motifs, h):
    model = es.Model(motifs.split(), h)
    assert_encloses(es.bounds(model), es.solve(model, digits=25).psi.value)


@pytest.mark.parametrize(
    ("motifs", "excess", "phi"),
    [
        ("K3", ["27/8"], 9 / 8),
        ("K3", ["1e-100"], Fraction(1, 3 * 10**100)),
        ("K3", ["1e30"], 5e19),
        ("K3", [0], 0),
        ("P3 K3 C4", [2, 15, 100], math.sqrt(51) - 1),
        ("P3 K3 C4", [2, 24, 100], 2 + math.sqrt(21)),
        ("P3 K3 C4", [4, 25, 100], 7.5868549612148607122),
        ("K3+P3", [50], (math.sqrt(616) - 4) / 6),
    ],
)
def test_known_tails(motifs, excess, phi):
    assert_encloses(es.bounds(motifs.split(), excess=excess), phi)


def test_a_lying_solver_cannot_move_a_bound_past_the_truth(monkeypatch):
    solve, generator = cvxpy.Problem.solve, np.random.default_rng(0)

    def lie(problem, **options):
        solve(problem, **options)
        for variable in problem.variables():
            variable.save_value(generator.random(variable.shape))
        for constraint in problem.constraints:
            constraint.save_dual_value(generator.normal(size=constraint.shape))

    monkeypatch.setattr(cvxpy.Problem, "solve", lie)
    monkeypatch.setattr("ergmsym.sparse.bounds.relaxation.MOST_CUTS", 60)
    psi = es.bounds(es.Model("K3", "min(3*pos(x-1)^(1/3), 20)"))
    phi = es.bounds("K3", excess=27)
    assert min(psi.programs, phi.programs) > 0
    assert psi.lower <= 4.5 <= psi.upper
    assert phi.lower <= 4.5 <= phi.upper


@pytest.mark.parametrize("h", ["pos(x-2)^(1/3)", "pos(log(x))^2", "max(x, 7)^0.1", "tanh(x-3)"])
def test_an_h_outside_the_rules_gets_no_bound(h):
    with pytest.raises(es.UnresolvedError, match="no bound: h does not fit cvxpy's rules"):
        es.bounds(es.Model("K3", h))


def test_a_supremum_outside_the_theorem_is_bounded_only_on_request():
    model = es.Model("P4", "x^0.8")
    with pytest.raises(es.HypothesisError, match="growth"):
        es.bounds(model)
    result = es.bounds(model, outside_theorem=True)
    assert_encloses(result, 1.6**4 - (1.6**5 - 1) / 2)
    assert "may not be the free energy" in str(result)


@pytest.mark.parametrize("h", ["x", "2*pos(x-1)^0.666"])
def test_what_is_infinite_or_past_floats_gets_no_bound(h):
    with pytest.raises(es.UnresolvedError, match="range of floats"):
        es.bounds(es.Model("K3", h), outside_theorem=True)


def test_the_command_prints_json():
    run = CliRunner().invoke(main, ["bounds", "K3", "--excess", "27/8", "--json"])
    data = json.loads(run.stdout)
    assert data["lower"] <= 9 / 8 <= data["upper"]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("K3", 2),
        ("K3 -H log(x) --excess 1", 2),
        ("K3 -H beta*log(x)", 2),
        ("K3 --excess 1,2", 2),
        ("K3 K4 --excess 1,2", 3),
        ("K3 -H pos(x-2)^0.1", 1),
    ],
)
def test_the_command_refuses_in_one_line(arguments, status):
    run = CliRunner().invoke(main, ["bounds", *arguments.split()])
    assert (run.exit_code, run.stdout, run.stderr.count("\n")) == (status, "", 1)


@pytest.mark.parametrize(
    "h", ["sqrt(0.9*(1-1/x))", "(log(3*x)-log(3))^0.01", "log(x)-pos(0.3-0.1*x)^1.5"]
)
def test_rounding_at_the_edge_of_a_roots_domain_does_no_harm(h):
    model = es.Model("K3", h)
    assert_encloses(es.bounds(model), float(es.solve(model).psi))
