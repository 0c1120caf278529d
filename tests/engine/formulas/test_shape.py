"""Proved signs and trends, against values on a grid."""

import random
from contextlib import suppress

import numpy as np
import pytest

from ergmsym import InputError
from ergmsym.engine.certified.balls import BASE_BITS, working_precision
from ergmsym.engine.expressions.algebra import Symbol
from ergmsym.engine.expressions.floats import float_function
from ergmsym.engine.expressions.transform import derivative, substitute
from ergmsym.engine.formulas.parameter_box import Chart
from ergmsym.engine.formulas.reading import read_formula
from ergmsym.engine.formulas.shape import Shape

X, C = Symbol("x", True), Symbol("c", True)
CHART = Chart({Symbol("c", False): C}, positive=(C, 4 - C))
GRID = np.meshgrid([0, 0.01, 0.3, 0.6, 0.9, 1, 1.2, 1.7, 2, 2.5, 4, 9], [0.01, 0.5, 1, 2, 3, 3.9])
FORMS = "U+V U-V U*V U/V -U U^2 U^3 sqrt(U) U^c 2^U c^U log(U) exp(U) tanh(U) min(U,V) max(U,V)"


@pytest.fixture(autouse=True)
def _precision():
    with working_precision(BASE_BITS):
        yield


def read(text):
    return substitute(read_formula(text).expression, CHART.values)


def draw(generator, depth):
    if not depth:
        return generator.choice(["x", "x", "x", "x-1", "x+1", "c", "c-1", "5-c", "2"])
    form = generator.choice(FORMS.split())
    first, second = (f"({draw(generator, generator.randrange(depth))})" for _ in "UV")
    return form.replace("U", first).replace("V", second)


def test_no_value_contradicts_a_proved_sign_or_trend():
    generator, proved = random.Random(0), 0
    for text in (draw(generator, 3) for _ in range(1200)):
        with suppress(InputError), np.errstate(invalid="ignore"):
            node, shape = read(text), Shape([X], CHART)
            values = np.broadcast_to(float_function([node], [X, C])(GRID)[0], GRID[0].shape)
            clear = np.isfinite(values) & (abs(values) > 1e-9)
            assert set(np.sign(values[clear])) <= shape.signs(node), text
            if trend := shape.trend(node):
                proved += 1
                assert not (trend * np.diff(values) < -1e-9 * (1 + abs(values[:, 1:]))).any(), text
    assert proved > 300


@pytest.mark.parametrize(
    "text",
    [
        "x/(x-1) + 1/(x-1)",
        "(x-2)^c + 1/2",
        "(x-2)^c",
        "x - 1",
        "1 - x",
        "c - 1",
        "c^2 - c",
        "(x-1)*c",
    ],
)
def test_what_takes_both_signs_is_given_neither(text):
    for node in (read(text), -read(text)):
        assert not Shape([X], CHART).search(node, strictly=False, budget=20).proved


@pytest.mark.parametrize("text", ["x", "1 - exp(-x)", "x^c", "max(x - 1, 0)", "1 - 1/(1 + x)"])
def test_what_touches_zero_is_not_positive_even_after_a_search(text):
    shape = Shape([X], CHART)
    assert shape.search(read(text), strictly=False, budget=20).proved
    assert not shape.is_positive(read(text))


def test_a_search_for_a_weak_sign_does_not_record_a_strict_one():
    shape, node = Shape([X], CHART), read("x - log(1 + x)")
    assert shape.search(node, strictly=False, budget=200).proved
    assert not shape.is_positive(node)


@pytest.mark.parametrize("text", ["1/x", "sqrt(x - 1)", "log(x)", "x^(c - 1)", "exp(1/(x - 1))"])
def test_what_is_undefined_somewhere_is_not_continuous(text):
    assert not Shape([X], CHART).is_continuous(read(text))


def test_a_rising_base_need_not_make_a_rising_power():
    assert Shape([X], CHART).trend(read("x^(1/(1 + x))")) is None


def test_the_slope_at_a_kink_jumps():
    assert not Shape([X], CHART).is_continuous(derivative(read("min(x, 1)"), X))
