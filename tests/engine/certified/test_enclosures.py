"""Each arithmetic encloses the values that mpmath finds, on seeded random expressions."""

import random
from fractions import Fraction

import mpmath
import pytest
from flint import arb

from ergmsym.engine.certified.balls import ball_function, working_precision
from ergmsym.engine.certified.growth import envelope, like
from ergmsym.engine.certified.ranges import Range
from ergmsym.engine.expressions.algebra import Symbol
from ergmsym.engine.expressions.transform import derivative
from ergmsym.engine.formulas.reading import parse_formula

X = Symbol("x", True)
# Each is defined for all arguments, so that mpmath can follow the text as it is written.
OPERATIONS = [
    ("({} + {})", lambda u, v: u + v),
    ("({} - {})", lambda u, v: u - v),
    ("({} * {})", lambda u, v: u * v),
    ("({} / (1 + {}^2))", lambda u, v: u / (1 + v**2)),
    ("min({}, {})", min),
    ("max({}, {})", max),
    ("({}^3)", lambda u, v: u**3),
    ("(pos({})^(2/3))", lambda u, v: mpmath.cbrt(max(u, 0)) ** 2),
    ("((1 + pos({}))^(-1/2))", lambda u, v: 1 / mpmath.sqrt(1 + max(u, 0))),
    ("log(1/2 + {}^2)", lambda u, v: mpmath.log(0.5 + u**2)),
    ("exp(3*tanh({}))", lambda u, v: mpmath.exp(3 * mpmath.tanh(u))),
]


def random_formula(rng, depth=3):
    if depth == 0 or rng.random() < 0.1:
        constant = Fraction(rng.randint(-9, 9), rng.randint(1, 4))
        if rng.random() < 0.7:
            return "x", lambda x: x
        return f"({constant})", lambda x: mpmath.mpf(constant.numerator) / constant.denominator
    text, operation = rng.choice(OPERATIONS)
    (left, first), (right, second) = (random_formula(rng, depth - 1) for _ in range(2))
    return text.format(left, right), lambda x: operation(first(x), second(x))


def blurred(value):
    return arb(value) + arb(0, 1e-150) * (1 + abs(arb(value)))


@pytest.fixture(params=range(8))
def cases(request):
    rng = random.Random(request.param)
    formulas = [random_formula(rng) for _ in range(25)]
    with mpmath.workdps(400), working_precision(128):
        yield [(parse_formula(text).expression, function, rng) for text, function in formulas]


def test_ranges_over_a_box(cases):
    for expression, function, rng in cases:
        low = rng.choice([0, rng.uniform(0, 5)])
        high = low + 10 ** rng.uniform(-4, 1)
        box, bounds = ((arb(low), arb(high)),), Range(expression, [X])
        (ball,) = ball_function([expression], [X])([arb(low).union(high)])
        ranges = [(ball, ball), bounds.natural(box), bounds.centred(box), bounds.taylor(box, 6)]
        assert all(end.is_finite() for end in ranges[1])
        for x in (low, high, *(rng.uniform(low, high) for _ in range(4))):
            value = blurred(function(mpmath.mpf(x)))
            assert not any(value < lower or value > upper for lower, upper in ranges), expression


def test_derivatives(cases):
    for expression, function, rng in cases:
        x = rng.uniform(0.1, 5)
        (slope,) = ball_function([derivative(expression, X)], [X])([arb(x)])
        step = mpmath.mpf(10) ** -170
        assert slope.overlaps(blurred((function(x + step) - function(mpmath.mpf(x))) / step))


def test_envelopes_far_from_the_origin(cases):
    for expression, function, rng in cases:
        beyond = rng.choice([2, 4, 8])
        lower, upper = envelope(expression, {X: like(1)}, beyond)
        for t in (2**beyond, 3**beyond, 10**9):
            value = blurred(function(mpmath.mpf(t)))
            assert lower is None or not value < height(lower, t), expression
            assert upper is None or not value > height(upper, t), expression


def height(term, t):
    power, logs = (arb(k.numerator) / k.denominator for k in term.scale)
    return term.coefficient * arb(t) ** power * arb(t).log() ** logs


@pytest.mark.parametrize("y", [-1e30, -300, -65, 63, 65, 300, 1e30])
def test_a_saturated_tanh_is_enclosed(y):
    low, high = Range(parse_formula("tanh(x)").expression, [X]).natural(((arb(y), arb(y)),))
    with working_precision(2000):
        assert not (low > arb(y).tanh() or high < arb(y).tanh())


def test_a_series_takes_a_power_with_thousands_of_bits():
    bounds = Range(parse_formula("x^1e400").expression, [X])
    assert not bounds.taylor(((arb(0.25), arb(0.5)),), 3)[0] > 0
