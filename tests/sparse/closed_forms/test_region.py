"""Signs, bounds and solutions over a region of parameters: none is inferred without proof."""

import random

import pytest
from flint import arb

from ergmsym.engine.certified.balls import ball_function
from ergmsym.engine.exact.solving import solve_for
from ergmsym.engine.expressions.algebra import ZERO, Symbol, UndefinedError
from ergmsym.engine.expressions.transform import substitute
from ergmsym.engine.formulas.reading import parse_formula
from ergmsym.sparse.closed_forms.inequalities import Inequality, exceeds, without_implied
from ergmsym.sparse.closed_forms.region import INFINITY, Region, positive_roots

t, u = Symbol("t", True), Symbol("u", True)


def read(text):
    expression = parse_formula(text).expression
    return substitute(expression, {s: Symbol(s.name, True) for s in expression.symbols})


def region(*bounds):
    return Region(tuple(map(read, bounds)))


def value(expression, point):
    return ball_function([expression], [t, u])(point)[0]


def points(bounds=()):
    generator = random.Random(0)
    drawn = ([arb(generator.lognormvariate(0, 2)) for _ in range(2)] for _ in range(300))
    return [point for point in drawn if all(value(bound, point) > 0 for bound in bounds)]


@pytest.mark.parametrize(
    ("text", "bounds", "sign"),
    [
        ("t^2 - t + 1", [], 1),
        ("exp(1 + 1/t) - 1", [], 1),
        ("1 - exp(t)", [], -1),
        ("1 - tanh(t)", [], 1),
        ("sqrt(t^2 + 1) - t", [], 1),
        ("3 - t", ["2 - t"], 1),
        ("sqrt(t - 1)", [], 1),
        ("sqrt(t^2 - 6*t + 1)", [], 1),
        ("0^t", [], 0),
        # Each of these has one sign at all ordinary values, and another far out or at one point.
        ("1e30 - t", [], None),
        ("1e30 + u - t", [], None),
        ("1e30*u - t + 1e30", [], None),
        ("(t - 1e30)*(t - 2e30) + 1", [], None),
        ("exp(t) - 1 - 1e-30", [], None),
        ("1 - 1e-30 - tanh(t/1e9)", [], None),
        ("sqrt(t + 1) - 1e30", [], None),
        ("sqrt(t + 1) + 1e30 - u", [], None),
        ("2 - 1e-30 - t", ["2 - t"], None),
        ("t + 2 - 1e-30*u", ["2 - t"], None),
        ("tanh(1e30 - t) + 1/2", [], None),
        ("(t - 1)^2", [], None),
        ("sqrt((t - 1)^2)", [], None),
        ("sqrt(t^2 - 2*t + 1)", [], None),
        ("sqrt(pos(t - 1))", [], None),
        ("sqrt(t - 1 - log(t))", [], None),
        ("sqrt((t - 1)*log(t))", [], None),
        ("1/(t - 1)", [], None),
        ("min(t, u - 1)", [], None),
        ("0^(t - 1)", [], None),
    ],
)
def test_signs(text, bounds, sign):
    assert region(*bounds).sign(read(text)) == sign


def test_a_symbol_that_may_be_negative_has_no_sign():
    y = Symbol("y", False)
    assert Region().sign(y) is None
    assert Region().sign(y**3 + 10**30) is None


@pytest.mark.parametrize(
    ("text", "bounds"),
    [
        ("exp(1 + 1/t) - 2", []),
        ("exp((t - 1)/(t - 2)) - 1", ["t - 2"]),
        ("exp((t - 1)/(t - 2)) - 2", ["t - 2"]),
        ("exp(1/(t - 2)) - 2", []),
        ("exp(1/(t - 2)) - 2", ["(t - 1)*(t - 2)"]),
        ("exp(1/(t - 2)) - 2", ["1/(2 - t) + 1"]),
        ("exp(1/(t - 2)) - 2", ["t^2 - 3*t + 2"]),
        ("exp(1/(t - 2)) - 1/pi", ["t - 2"]),
        ("exp(-t) + u - 1", []),
        ("t^2 - 5*t + 5", ["t - 3"]),
        ("t^2 - 5*t + 5", ["2 - t"]),
        ("log(t)^3 + 2", []),
        ("exp(u/t) - 1", []),
        ("exp(1/t) - u", []),
        ("log(1 + 1/t) - u + 1", []),
        ("1/(t - 1) - u", []),
        ("(t - 1)^2 - 4", []),
        ("t^2 - u*t + 1", []),
        ("t*u - t - 1", []),
        ("(t - 1)*(u - 1)", []),
        ("(t - 1)^2*(u - 2)", []),
        ("(t - 1)/(u - 2)", []),
        ("-u*(t - 1)", []),
        ("t + u - 1", []),
        ("2^(-t) - u", []),
        ("u^t - 2", []),
    ],
)
def test_a_solved_inequality_holds_where_the_original_does(text, bounds):
    expression, within = read(text), region(*bounds)
    solved = exceeds(expression, ZERO, within, strict=True)
    for point in points(within.bounds):
        claimed = solved
        if isinstance(solved, Inequality):
            claimed = solved.side * value(solved.subject - solved.limit, point) > 0
        assert claimed == (value(expression, point) > 0), (solved, point)


@pytest.mark.parametrize(
    ("text", "bounds", "side", "limit"),
    [
        ("t^2 - 4", [], 1, "2"),
        ("2 - sqrt(t - 1)", ["t - 1"], -1, "5"),
        ("t - u + 1", [], 1, "u - 1"),
        ("exp(u/t) - 2", [], -1, "u/log(2)"),
    ],
)
def test_an_inequality_is_solved_where_that_is_sound(text, bounds, side, limit):
    solved = exceeds(read(text), ZERO, region(*bounds), strict=True)
    assert solved == Inequality(t, side, read(limit), True)


@pytest.mark.parametrize(
    ("bound", "interval"), [("2 - t", True), ("t^2 - 3*t + 2", False), ("1 + 1/(t - 2)^3", False)]
)
def test_a_bound_is_solved_only_along_an_interval(bound, interval):
    assert region(bound).is_interval(t) is interval
    solved = exceeds(read("t^2 - 1/2"), ZERO, region(bound), strict=True)
    assert interval or solved.subject is not t


def test_a_region_contains_only_positive_values_within_its_bounds():
    inside = [region("2 - t").contains(t, ZERO + value) for value in (-1, 1, 3)]
    assert inside == [False, True, False]


def test_only_terms_of_one_sign_are_compared_by_their_squares():
    assert Region().sign(read("sqrt(t + 1) + t^2 - t + 2")) != -1


def test_a_rewrite_keeps_the_value_wherever_there_is_one():
    algebra, point = Region().algebra, [arb(0.5), arb(0.5)]
    assert float(value(algebra.merged(read("sqrt((t - 1)*(u - 1))")), point)) == 0.5
    assert algebra.merged(read("0^(t - 1)")) is not ZERO


def test_zero_exceeds_nothing_strictly():
    assert exceeds(t, t, Region(), strict=True) is False
    assert exceeds(t, t, Region(), strict=False) is True


def test_conditions_keep_their_end_points():
    above, below = (Inequality(t, side, u, False) for side in (1, -1))
    assert without_implied([(above,), (below,)], Region()) == [(above,), (below,)]
    assert without_implied([(above,), (~above,)], Region()) is None
    assert without_implied([(~above, ~below)], Region()) == [(~above, ~below)]
    other = Inequality(u, 1, ZERO + 1, False)
    both = [(Inequality(t, 1, ZERO + 2, False),), (other,)]
    assert without_implied(both, Region()) == both


@pytest.mark.parametrize(
    ("text", "solutions"),
    [
        ("exp(u/t) - 1", []),
        ("exp(u*t) - 2", [("log(2)/u",)]),
        ("2^(-t) - 1/8", [("log(8)/log(2)",)]),
        ("exp(-t) + u - 1", [("-log(1 - u)", "1 - u")]),
        ("exp(t) + u", []),
        ("exp(t)^2 - exp(t) - 2", [("log(2)",)]),
        ("sqrt(t) + 1 - u", [("(u - 1)^2", "u - 1")]),
        ("(log(t) - 1)^2 - 4", [("exp(3)",), ("exp(-1)",)]),
        ("1/log(t)", []),
        # Each of these would divide by what can be zero, or lose a solution at u = 1.
        ("(u - 1)*log(t) - 1", None),
        ("(u - 1)*log(t)", None),
        ("(u - 1)*log(t)^2 + log(t) - 1", None),
        ("t^(u - 1) - 2", None),
        ("u^t - 2", None),
        ("log(t)^3 - u + 1", None),
        ("t^t - 2", None),
        ("t*log(t) - 1", None),
        ("(u - 1)*(t^3 + 3*t^2 + 3*t) - 1", None),
        ("log(t)*t - log(t)^2", None),
    ],
)
def test_solutions(text, solutions):
    found = solve_for(read(text), t, Region().algebra)
    if solutions is None:
        assert found is None
        return
    positive = [(v, *needs) for v, needs in found if Region().sign(v) not in (-1, 0)]
    assert len(positive) == len(solutions)
    point = [arb(1), arb(0.3)]
    for own, known in zip(positive, solutions, strict=True):
        for formula, expected in zip(own, known, strict=True):
            assert abs(value(formula - read(expected), point)) < 1e-12


def test_a_quadratic_needs_its_discriminant():
    for _, needs in solve_for(read("t^2 - u*t + 1"), t, Region().algebra):
        assert [value(need, [arb(1), arb(1)]) < 0 for need in needs] == [True]


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("u/sqrt(t) - 1", INFINITY),
        ("u/(1 + t) + t", u),
        ("1/(1 + t^u)", ZERO + 1),
        ("(u - 1)/t", None),
        ("1/t - 1/t^2", None),
        ("t^(u - 1)", None),
        ("t^t", None),
        ("log(t)", None),
        ("log(1 + t)^(u - 1)", None),
        ("t*log(1 + t)^(-u)", None),
    ],
)
def test_limits_at_zero(text, limit):
    assert Region().at_zero(read(text), t) is limit


def test_a_negative_power_of_zero_is_undefined():
    with pytest.raises(UndefinedError):
        Region().at(read("(t - 1)^(-u)"), {t: ZERO + 1})


def test_roots_come_with_the_poles_and_only_from_polynomials():
    assert [float(root) for root, _ in positive_roots(read("(t - 4)/(sqrt(t) - 3)"), t)] == [4, 9]
    assert positive_roots(read("sqrt(t + 1) - 2"), t) is None
    assert positive_roots(read("log(t) - 2"), t) is None
