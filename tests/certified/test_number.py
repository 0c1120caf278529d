import json
from decimal import Decimal, localcontext

import mpmath
import pytest
from flint import arb
from hypothesis import given, settings
from hypothesis import strategies as st

from ergmsym import Number
from ergmsym.certified.decimals import decimal_text
from ergmsym.certified.precision import working_precision
from ergmsym.render.data import to_data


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
