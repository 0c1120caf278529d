"""Orders of magnitude as x → ∞ and as x → 0, against the true exponents."""

import pytest

from ergmsym.engine.certified.balls import BASE_BITS, working_precision
from ergmsym.engine.expressions.algebra import ONE, Symbol
from ergmsym.engine.expressions.floats import to_float
from ergmsym.engine.expressions.transform import substitute
from ergmsym.engine.formulas.parameter_box import Chart
from ergmsym.engine.formulas.reading import read_formula
from ergmsym.engine.formulas.shape import Shape
from ergmsym.model.hypotheses.orders import Orders, Rate

X, C = Symbol("x", True), Symbol("c", True)
CHART = Chart({Symbol("c", False): C}, bounded=frozenset([C]))
LARGE, SMALL = 1, -1


def exponent(text, rate):
    """The proved θ in text ≤ O(t^θ), up to logarithms, at x = t^rate and c = 0."""
    node = substitute(read_formula(text).expression, CHART.values)
    with working_precision(BASE_BITS):
        orders = Orders(Shape([X], CHART), {X: Rate(rate * ONE, rate * ONE)}, aim=ONE)
        bound = orders.bound(node)
    if bound is None:
        return float("inf")
    return max((to_float(substitute(o.power, {C: 0})) for o in bound), default=-float("inf"))


@pytest.mark.parametrize(
    ("text", "rate", "true"),
    [
        ("x^2/(1 + x)", LARGE, 1),
        ("x^2/(x + x^3)", SMALL, -1),
        ("x - pos(x - 2)", LARGE, 0),
        ("x + max(x, 1/2 - x)", LARGE, 1),
        ("pos(x - 2) - x/2", LARGE, 1),
        ("x/tanh(x)", LARGE, 1),
        ("1/tanh(x)", SMALL, 1),
    ],
)
def test_a_plain_order_is_found(text, rate, true):
    assert exponent(text, rate) == true


@pytest.mark.parametrize(
    ("text", "rate", "true"),
    [
        ("x/log(1 + x)", LARGE, 1),
        ("(1 + x)^x", LARGE, 1000),
        ("exp(min(x, 1) - 1/(1 + x))", LARGE, 0),
        ("exp(log(1 + 1/x) + 1/x^2 - 1/x^3)", LARGE, 0),
        ("exp(min(x, -x)^3/x^3)", LARGE, 0),
        ("tanh(x)^(c - 1/2)", SMALL, 0.5),
        ("(2*tanh(x))^(1 + x)", LARGE, 1000),
        ("min(x, 1/2 - x)^(c + 2)", LARGE, 2),
        ("(x + 1/2 - x^2)^(2*c)", LARGE, 0),
        ("(1/2)^(1/(1 + x)) + (1/(2 + x))^(-x)", LARGE, 1000),
    ],
)
def test_no_order_is_below_the_true_one(text, rate, true):
    assert exponent(text, rate) >= true
