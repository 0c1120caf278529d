"""Each operation encloses its values, on every arrangement of signs and on unbounded sides."""

import math
from fractions import Fraction
from itertools import combinations_with_replacement, product

import pytest
from flint import arb

from ergmsym.engine.certified.balls import ball_function, working_precision
from ergmsym.engine.certified.boxes import as_balls, as_box, bisect, merged, touch
from ergmsym.engine.certified.growth import Term, envelope
from ergmsym.engine.certified.intervals import has_sign, interval_function
from ergmsym.engine.expressions.algebra import Symbol, call

x, y = Symbol("x", False), Symbol("y", False)
POINTS = [-70, -2, -0.375, 0, 0.25, 3, 70]
SIDES = [
    (low, high)
    for low, high in combinations_with_replacement([-math.inf, *POINTS, math.inf], 2)
    if low < math.inf and high > -math.inf
]
THIRD = Fraction(1, 3)
UNARY = [
    *((x**k, lambda u, k=k: u**k) for k in (-3, -2, -1, 2, 3, 4)),
    (x**THIRD, lambda u: u.root(3) if u > 0 else u.sqrt()),
    (x**-THIRD, lambda u: 1 / u.root(3) if u > 0 else arb("nan")),
    (x ** Fraction(3, 2), lambda u: u * u.sqrt()),
    (call("log", x), arb.log),
    (call("exp", x), arb.exp),
    (call("tanh", x), arb.tanh),
]
BINARY = [
    (x * y, lambda u, v: u * v),
    (x / 3 - 2 * y / 7 + THIRD, lambda u, v: (7 * u - 6 * v + 7) / 21),
    (call("min", x, y), arb.min),
    (call("max", x, y), arb.max),
    (x**y, lambda u, v: u**v if u > 0 or (u == 0 and v >= 0) else arb("nan")),
    (call("select", x, y, 1), lambda u, v: v if u > 0 else arb(1)),
    # A slope on a kink itself is that of either side.
    (call("select", -x, y, 1), lambda u, v: v if u <= 0 else arb(1)),
]


def ends(side):
    return tuple(arb(end) if math.isfinite(end) else arb("nan") for end in side)


@pytest.mark.parametrize(("expression", "function"), UNARY + BINARY, ids=lambda f: str(f)[:9])
def test_intervals_and_balls_enclose_each_operation(expression, function):
    inputs = [x, y][: len(expression.symbols)]
    intervals, balls = interval_function([expression], inputs), ball_function([expression], inputs)
    with working_precision(400):
        truth = {p: function(*map(arb, p)) for p in product(POINTS, repeat=len(inputs))}
    with working_precision(64):
        for sides in product(SIDES, repeat=len(inputs)):
            box = [ends(side) for side in sides]
            ((low, high),), (ball,) = intervals(box), balls(as_balls(box))
            for point in product(*([p for p in POINTS if a <= p <= b] for a, b in sides)):
                value = truth[point]
                assert not (value < low or value > high), (sides, point)
                assert ball.overlaps(value), (sides, point)


@pytest.mark.parametrize("expression", [f for f, _ in UNARY[:-2]], ids=str)
def test_a_finite_ball_proves_that_the_expression_is_defined(expression):
    with working_precision(64):
        (across_zero,) = ball_function([expression], [x])([arb(0.5, 1)])
    assert across_zero.is_finite() == (expression in (x**2, x**3, x**4))


@pytest.mark.parametrize(
    "outer", [call("tanh", y), call("exp", y), call("min", y, 1), y**2, y**4, x**y]
)
def test_no_function_of_an_undefined_value_is_finite(outer):
    with working_precision(64):
        value = ball_function([outer], [x, y])
        assert not any(value([base, arb("nan")])[0].is_finite() for base in map(arb, (0, 1)))


def test_an_interval_that_ends_at_zero_has_no_sign():
    assert [has_sign(ends(side)) for side in [(0, 1), (-1, 0), (1, 2), (-math.inf, -1)]] == [
        *(False, False, True, True)
    ]


def test_an_exponential_out_of_range_keeps_its_order():
    with working_precision(64):
        bounds = interval_function([call("exp", x)], [x])
        huge = arb(2) ** 61
        assert not bounds([(huge, huge)])[0][1] < (huge * 0.75).exp()
        assert not bounds([(-huge, -huge)])[0][0] > (-huge * 0.75).exp()


TERMS = [(c, (p, q)) for c in (-2, 0.5) for p, q in [(-1, 2), (0, -1), (0, 0), (0, 1), (1, -1)]]


def height(term, t):
    power, logs = (arb(k.numerator) / k.denominator for k in map(Fraction, term[1]))
    return term[0] * t**power * t.log() ** logs


@pytest.mark.parametrize(("expression", "function"), UNARY + BINARY, ids=lambda f: str(f)[:9])
def test_envelopes_enclose_each_operation(expression, function):
    inputs = [x, y][: len(expression.symbols)]
    pairs = [(term, term) for term in TERMS] + list(product(TERMS[1:5:2], TERMS[5::2]))
    with working_precision(128):
        times = [arb(4), arb(8), arb(10) ** 6, arb(10) ** 300]
        heights = {term: [height(term, t) for t in times] for term in TERMS}
        for chosen in product(pairs, repeat=len(inputs)):
            given = [tuple(Term(arb(c), scale) for c, scale in pair) for pair in chosen]
            lower, upper = envelope(expression, dict(zip(inputs, given, strict=True)), 2)
            for k, t in enumerate(times):
                low, high = (height(end, t) if end else arb("nan") for end in (lower, upper))
                for corner in product(*map(set, chosen)):
                    value = function(*(heights[term][k] for term in corner))
                    assert not (value < low or value > high), (chosen, t)


def test_the_larger_of_two_overlapping_coefficients_is_enclosed():
    wide, sharp = (Term(arb(1, 1)),) * 2, (Term(arb(1.5)),) * 2
    with working_precision(64):
        for first, second in [(wide, sharp), (sharp, wide)]:
            assert 2 in envelope(call("max", x, y), {x: first, y: second})[1].coefficient


@pytest.mark.parametrize("side", [(0, 1e-9), (0, 1e90), (1, 1.001), (1e-9, 1e9), (3, math.inf)])
def test_halves_cover_their_box(side):
    with working_precision(64):
        ((low, cut),), ((same, high),) = bisect((ends(side),))
    assert low == side[0] and cut == same and side[0] < cut < side[1]
    assert high == side[1] or not high.is_finite()


def test_boxes_cover_what_they_are_made_from():
    with working_precision(64):
        third = arb(1) / 3
        (low, high), (zero, top) = as_box([third, arb(0, 1)])
        assert as_box([arb(2, 1)])[0][0] <= 1
        boxes = [(ends(side),) for side in [(1, 2), (5, 6), (0, 1), (1.5, 1.75)]]
        dust = merged((ends((2 * k, 2 * k + 1)),) for k in range(101))
    with working_precision(200):
        assert low < arb(1) / 3 < high and zero == 0 and top >= 1
    assert touch(boxes[0], boxes[2]) and not touch(boxes[0], boxes[1])
    assert sorted(merged(boxes)) == [((0, 2),), ((5, 6),)]
    assert dust == (((0, 201),),)
