"""Signs, ranges and growth are claimed only where they are true."""

import pytest
from flint import arb

from ergmsym.engine.certified.balls import BASE_BITS, NAN, ONE, ZERO, working_precision
from ergmsym.engine.certified.growth import diverges, like, stays_below
from ergmsym.engine.certified.ranges import Range, positive_on
from ergmsym.engine.expressions.algebra import Symbol, call

x, y = Symbol("x", True), Symbol("y", True)


@pytest.fixture(autouse=True)
def _precision():
    with working_precision(BASE_BITS):
        yield


@pytest.mark.parametrize("expression", [x, 1 - x])
def test_a_zero_on_the_edge_refutes_only_a_strict_sign(expression):
    box = ((ZERO, ONE),)
    assert positive_on(expression, [x], box, strictly=False, budget=20).proved
    assert not positive_on(expression, [x], box, strictly=True, budget=20).proved


def test_a_zero_is_no_witness_against_a_weak_sign():
    sign = positive_on(x - call("log", 1 + x), [x], ((ZERO, NAN),), strictly=False, budget=50)
    assert sign.witness is None


def test_a_search_that_runs_out_proves_nothing():
    dip = 1 - 2 * call("exp", -(10**16) * (10 * x - 73) ** 2)
    assert not positive_on(dip, [x], ((ZERO, NAN),), strictly=False, budget=2).proved


def test_two_unbounded_sides_need_not_grow_together():
    far = ((arb(16), NAN),) * 2
    assert not positive_on(2 * x - y, [x, y], far, strictly=False, budget=20).proved


@pytest.mark.parametrize("expression", [1 / (x - 1), call("select", x - 1, x - 5, x)])
def test_a_slope_bounds_nothing_across_a_pole_or_a_jump(expression):
    low, high = Range(expression, [x]).centred(((ZERO, arb(3)),))
    assert not low.is_finite()
    assert not high.is_finite()


@pytest.mark.parametrize("expression", [1 / (x - 1), call("log", x), call("min", x, 1)])
def test_a_series_bounds_nothing_across_a_singular_point(expression):
    assert not Range(expression, [x]).taylor(((ZERO, arb(3)),), 3)[0].is_finite()


@pytest.mark.parametrize(("expression", "rises"), [(x, True), (-x, False), (2 - 1 / x, False)])
def test_only_what_rises_without_bound_diverges(expression, rises):
    assert diverges(expression, {x: like(1)}) is rises


def test_a_level_that_is_reached_is_not_stayed_below():
    assert stays_below(call("min", x, 1), [x], arb(2), 8)
    assert not stays_below(call("min", x, 1), [x], ONE, 8)


def test_every_direction_must_stay_below():
    assert stays_below(-x - y, [x, y], ZERO, 8)
    assert not stays_below(y - 2 * x, [x, y], ZERO, 8)
