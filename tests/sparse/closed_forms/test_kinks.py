"""Caps, thresholds and roots of squares, where a piece is most easily lost."""

import math
import random
from fractions import Fraction

import pytest
import sympy
from sparse.closed_forms.claims import claims

import ergmsym as es
from ergmsym.engine.formulas.reading import parse_formula

E = math.e


def psi_at(form, **values):
    (value,) = {round(float(psi), 11) for _, psi, _, _ in claims(form.pieces, values)}
    return value


@pytest.mark.parametrize(
    ("h", "values", "expected"),
    [
        ("min(beta*log(x), beta+1)", {"beta": 10}, 12 - E**1.1),
        ("min(beta*log(x), kappa)", {"beta": 2, "kappa": 1}, 2 - E**0.5),
        ("min((beta-2)*log(x), beta-1)", {"beta": 20}, 20 - E ** (19 / 18)),
        ("-beta*sqrt((log(x)-1)^2)", {"beta": 10}, 1 - E),
        ("-beta*((log(x)-1)^4)^(1/6)", {"beta": 10}, 1 - E),
        ("-beta*sqrt(x^2 - 6*x + 9)", {"beta": 10}, -2),
        ("-beta*sqrt(x*(x-3)^2)", {"beta": 10}, -2),
        ("-beta*((x-3)^2)^gamma", {"beta": 10, "gamma": "1/4"}, -2),
    ],
)
def test_values_at_a_kink(h, values, expected):
    form = es.solve(es.Model("P3", h), outside_theorem=h.startswith("-"))
    assert psi_at(form, **values) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("motif", ["P3", "K3", "C4"])
@pytest.mark.parametrize(
    "h",
    [
        "beta/(1+exp(3-x))",
        "beta*(1-2^(-x))",
        "beta*exp(-1/x)",
        "beta*log(1+b2*(x-1)^gamma)",
        "min(beta*log(x), 1/beta)",
    ],
)
def test_saturating_models_get_pieces(motif, h):
    model, generator = es.Model(motif, h), random.Random(h)
    form = es.solve(model)
    for _ in range(2):
        values = {p.name: Fraction(generator.randint(5, 60), 17) for p in model.parameters}
        assert psi_at(form, **values) == pytest.approx(float(es.solve(model.at(values)).psi))


def test_many_pieces_compete():
    model = es.Model("K4", "max(b2*log(max(x,30)), beta*pos(x-1)^(1/6)) + 0.7*x^(1/4)")
    form, values = es.solve(model), {"b2": 2, "beta": 5}
    assert len(form.pieces) > 12
    assert psi_at(form, **values) == pytest.approx(float(es.solve(model.at(values)).psi))


def test_an_equation_along_a_kink_balances_two_sides():
    model = es.Model(["K2,3", "K3,3"], "5*min(x1,1.5)^(9/20) + beta*log(max(x2,30))")
    equations = [case for piece in es.solve(model).pieces for case in piece.equations]
    assert not any(0 in case.args and (case.lhs - case.rhs).is_Mul for case in equations)
    assert not any(power.exp == 1 for case in equations for power in case.atoms(sympy.Pow))


def test_two_factors_that_vanish_together_make_a_kink():
    """At β = 10 the maximum, −1, is on the kink at x = 2, where no slope vanishes."""
    with pytest.raises(es.UnresolvedError, match="may touch zero"):
        es.solve(es.Model("P3", "-beta*sqrt((x-2)*log(x/2))"), outside_theorem=True)
    form = es.solve(es.Model("P3", "-beta*sqrt(pos((x-2)*log(x/2)))"), outside_theorem=True)
    assert psi_at(form, beta=10) == pytest.approx(-1)


@pytest.mark.parametrize("h", ["min({}*(x-1), 1)", "{}*sqrt(x-1)"])
def test_a_coefficient_that_only_touches_zero_leaves_the_uniform_phase_there(h):
    form = es.solve(es.Model("P3", h.format("sqrt(beta-1-log(beta))")))
    assert claims(form.pieces, {"beta": 1}) == [("uniform", 0, 0, 0)]


def test_a_cap_that_is_only_touched_is_a_candidate():
    """y − 1 − log y touches zero at y = 1, where its root has a kink."""
    model = es.Model("P3", "-beta*sqrt(pos(x/2 - 1 - log(x/2)))")
    pieces = es.solve(model, outside_theorem=True).pieces
    assert [piece.phase for piece in pieces if piece.psi == -piece.b] == ["hub"]


@pytest.mark.parametrize(
    ("h", "same"),
    [
        ("sqrt((x-2)^2)", "max(x-2, 2-x)"),
        ("((x-2)^4)^(1/3)", "max(x-2, 2-x)^(4/3)"),
        ("sqrt(x^2 - 4*x + 4)", "max(x-2, 2-x)"),
        ("sqrt(x - 4*sqrt(x) + 4)", "max(sqrt(x)-2, 2-sqrt(x))"),
        ("sqrt(9*x*(x-c)^2)", "3*sqrt(x)*max(x-c, c-x)"),
    ],
)
def test_a_root_of_a_square_is_a_modulus(h, same):
    assert parse_formula(h).expression is parse_formula(same).expression


@pytest.mark.parametrize("h", ["sqrt(1 + (x-2)^2)", "(x-2)^2", "sqrt(x + c^2)", "sqrt((x+1)^2)"])
def test_a_smooth_root_gets_no_kink(h):
    assert not parse_formula(h).expression.kinked


def test_an_exponent_that_is_set_later_can_make_a_modulus():
    assert es.Model("P3", "sqrt((x-2)^k)").at(k=2).expression.kinked


def test_a_value_at_a_modulus_is_exact():
    solution = es.solve(es.Model("P3", "-10*sqrt((log(x)-1)^2)"), outside_theorem=True)
    assert (solution.status, solution.psi.exact) == ("certified", 1 - sympy.E)


MODULUS = es.Model("K3", "beta*(x + 1 - sqrt((x-3)^2))")
CAP = es.Model("K3", "beta*(2*min(x, 3) - 2)")


@pytest.mark.parametrize("h", ["x - pos(x-3)", "(x + 3 - sqrt((x-3)^2))/2", "x + min(3-x, 0)"])
def test_a_cap_written_as_a_difference_is_bounded(h):
    assert es.solve(es.Model("K3", h)).psi.exact == sympy.Rational(7, 3)


def test_a_scan_sees_a_modulus_as_the_cap_that_it_is():
    for model in (MODULUS, CAP):
        scan = es.phases(model, vary={"beta": ("1/100", 2)})
        assert [float(change.at["beta"]) for change in scan.transitions] == [pytest.approx(1 / 6)]


def test_mean_field_sees_a_modulus_as_the_cap_that_it_is():
    first, second = (es.meanfield(model.at(beta=1), n=50, p=0.2) for model in (MODULUS, CAP))
    assert first.value == pytest.approx(second.value, rel=1e-7)


def test_a_tail_takes_a_root_of_a_square_as_its_modulus():
    assert es.tail("P3", excess="sqrt((1-3)^2)").phi.exact == 2


def test_a_root_of_a_constant_whose_sign_is_undecided_still_gives_pieces():
    h = "b2*log(x1) + min(beta*pos(x2-2)^(1/8), 0.5) + b2*x1^(1/3)"
    assert "hub" in {piece.phase for piece in es.solve(es.Model(["P4", "P5"], h)).pieces}
