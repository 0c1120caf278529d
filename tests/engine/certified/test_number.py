import copy
import json
import math
import operator
import pickle
from decimal import Decimal, localcontext
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from flint import arb, fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

import ergmsym as es
from ergmsym import Number
from ergmsym.engine.certified.balls import working_precision
from ergmsym.engine.certified.number import decimal_text
from ergmsym.support.result import to_data


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.floats(allow_nan=False, allow_infinity=False), st.integers(1, 25))
def test_decimals_round_the_stated_way(value, digits):
    down, near, up = (Decimal(decimal_text(mpmath.mpf(value), digits, way)) for way in (-1, 0, 1))
    exact = Decimal(value)
    with localcontext(prec=2000):
        unit = Decimal(10) ** (exact.adjusted() - digits + 1)
        assert exact - unit <= down <= exact <= up <= exact + unit
        assert abs(near - exact) <= unit / 2


def test_a_sharp_number():
    with working_precision(200):
        third = Number.enclosing(-arb(1) / 3, digits=20)
    assert (str(third), float(third), f"{third:.3f}") == ("-0." + "3" * 20, -1 / 3, "-0.333")
    assert third.exact is None
    data = json.loads(json.dumps(to_data(third)))
    assert (data["lower"], data["upper"]) == ("-0." + "3" * 22 + "4", "-0." + "3" * 23)


def test_a_wide_number_is_an_interval_and_no_float():
    wide = Number.enclosing(arb(1), arb(1.5), digits=5)
    assert (str(wide), wide.value, to_data(wide)["value"]) == ("[1, 1.5]", None, None)
    assert wide.latex() == r"\left[1, 1.5\right]"
    with pytest.raises(ValueError, match="too wide"):
        float(wide)


def test_a_format_shows_no_digit_that_is_unknown():
    with working_precision(100):
        third = Number.enclosing(arb(2) / 3, digits=5)
        below_half = Number.enclosing(arb("0.1349999"), digits=5)
    assert (f"{third:.20f}", f"{third:f}") == ("0." + "6" * 19 + "7", "0.66667")
    assert f"{below_half:>6.2f}" == "  0.13"
    with pytest.raises(ValueError, match="ask for more digits"):
        f"{third:.40f}"


RELATIONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]


def psi_of(motif, h, **options):
    return es.solve(es.Model([motif], h), **options).psi


def known_as(form):
    with working_precision(80):
        return Number.enclosing(arb(f"{form.evalf(40)} +/- 1e-20"), digits=15, derive=lambda: form)


@pytest.mark.parametrize("relation", RELATIONS)
@pytest.mark.parametrize(
    "kind",
    [int, float, Fraction, Decimal, mpmath.mpf, sympy.Integer, sympy.Float, np.int64, np.float32],
)
def test_a_number_compares_with_every_kind_on_either_side(relation, kind):
    eight = psi_of("P3", "min(10*(x-1), 10) - 1")
    assert eight.exact == 8
    for other in (7, 8, 9):
        assert relation(eight, kind(other)) is relation(8, other)
        assert bool(relation(kind(other), eight)) is relation(other, 8)


def test_exact_forms_settle_what_enclosures_cannot():
    psi = psi_of("K3", "log(x)")
    true = sympy.log(3) - sympy.Rational(2, 3)
    assert psi == true and true == psi and psi == psi_of("K3", "log(x)", digits=30)
    assert psi == sympy.log(6) - sympy.log(2) - sympy.Rational(2, 3)
    assert true - sympy.Rational(1, 10**200) < psi < true + sympy.Rational(1, 10**200)
    assert known_as(sympy.sqrt(2) + 1) == 1 / (sympy.sqrt(2) - 1)
    third = known_as(sympy.Rational(1, 3))
    assert third == Fraction(1, 3) and third > Decimal("0." + "3" * 90) and third != 1 / 3
    assert -math.inf < third < sympy.oo and third < Decimal("1e999999999")
    assert third != math.nan and not third <= math.nan and third != "1/3"


@pytest.mark.parametrize("index", range(3))
def test_a_root_of_a_polynomial_is_compared_as_the_right_root(index):
    root = sympy.CRootOf(sympy.Symbol("t") ** 5 - 4 * sympy.Symbol("t") - 2, index)
    near, step = sympy.Rational(str(root.evalf(60))), sympy.Rational(1, 10**50)
    assert near - step < known_as(root) < near + step


def test_what_is_not_proved_is_neither_true_nor_false():
    wide, twin = (Number.enclosing(arb(1), arb(2), digits=5) for _ in range(2))
    assert wide >= 1 and wide <= 2 and wide < 3 and wide != 0 and not wide > 2 and wide == wide
    for relation in RELATIONS:
        for other in (1.5, twin, known_as(sympy.sqrt(2))):
            with pytest.raises(es.UnresolvedError, match="neither proved nor refuted"):
                relation(wide, other)
    with pytest.raises(es.UnresolvedError):
        operator.gt(wide, 1)
    with pytest.raises(TypeError):
        hash(wide)


def test_a_ball_or_a_constant_is_not_read_as_its_middle():
    e = known_as(sympy.E)
    assert e < mpmath.pi and e > arb(2, 0.5)
    for other in (mpmath.e, arb(2, 1)):
        with pytest.raises(es.UnresolvedError):
            operator.gt(e, other)


def test_no_kind_of_number_is_unequal_for_its_type_or_its_range():
    eight = known_as(sympy.Integer(8))
    assert eight == 8 + 0j and eight == mpmath.mpc(8) and eight == fmpq(8) and eight != 8 + 1j
    assert known_as(sympy.Integer(0)) < sympy.Float("1e-400")


def test_a_float_that_was_rounded_across_the_value_is_refused():
    tenth = known_as(sympy.Rational(1, 10))
    assert tenth <= 0.1 and tenth == Decimal("0.1") and tenth < Fraction(0.1)
    with pytest.raises(es.UnresolvedError, match=r"Fraction\('0.1'\)"):
        operator.eq(tenth, 0.1)


def test_results_are_equal_if_they_report_the_same():
    flat, again = (es.solve(es.Model(["P3"], "min(x-1, 5)")) for _ in range(2))
    assert flat == again and len({flat, again}) == 1
    assert flat != es.solve(es.Model(["P3"], "min(x-1, 6)"))


@pytest.mark.parametrize("clone", [lambda x: pickle.loads(pickle.dumps(x)), copy.deepcopy])
def test_a_copy_keeps_every_bit(clone, monkeypatch):
    # As in mpmath 1.4, whichever version is installed.
    monkeypatch.setattr(mpmath.mpf, "__reduce_ex__", lambda x, _: (float, (float(x),)))
    result = es.solve(es.Model(["K3"], "log(x)"), digits=40)
    psi = clone(result).psi
    assert (psi.lower, psi.upper) == (result.psi.lower, result.psi.upper)
    assert str(psi) == "0.4319456220014430247285785702558590379808"
    assert psi.exact == clone(psi).exact == sympy.log(3) - sympy.Rational(2, 3)
