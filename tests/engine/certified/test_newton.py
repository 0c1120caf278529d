"""The interval Newton method claims a zero, or that there is one at most, only on proof."""

import pickle
from fractions import Fraction

import pytest
from flint import arb

from ergmsym.engine.certified.balls import working_precision
from ergmsym.engine.certified.newton import Root, System, is_invertible, newton_image
from ergmsym.engine.expressions.algebra import Symbol, call
from ergmsym.engine.expressions.transform import derivative

x, y = Symbol("x", False), Symbol("y", False)


@pytest.fixture(autouse=True)
def precision():
    with working_precision(192):
        yield


def system(*equations):
    return System(equations, (x, y)[: len(equations)])


def between(low, high):
    return arb(low).union(high)


@pytest.mark.parametrize("iterations", [1, 12])
@pytest.mark.parametrize(
    "equations", [(call("exp", x),), (x * x + 1,), (y - 1, call("exp", x) + (y - 1))], ids=str
)
def test_no_zero_is_claimed_where_there_is_none(equations, iterations):
    assert system(*equations).root_near([arb(1)] * len(equations), iterations) is None


def test_a_box_with_two_zeros_has_no_newton_image():
    assert system(x * x - 1).step([between(-1.5, 2)]) is None
    assert system(x * x * x - x).step([between(-2, 2)]) is None
    assert system(x * x - 1, y - x).step([between(-1.5, 2)] * 2) is None


def test_a_zero_outside_the_domain_is_no_zero():
    # The logarithms cancel in the slope, and the equation is defined at the centre.
    nowhere_left_of_zero = x + 1 + call("log", 2 * x) - call("log", x)
    assert system(nowhere_left_of_zero).step([between(-2, 4)]) is None
    assert system(call("log", x)).root_near([arb(-2)]) is None


def test_a_jump_hides_no_zero():
    # The slope is 1 on both sides of the jump at 0, and there is a zero on each side.
    jumping = system(derivative(x * x / 2 - call("max", x, -x), x))
    assert jumping.step([between(-1.5, 2)]) is None
    assert 1 in jumping.step([between(0.5, 2)])[0]


def test_the_image_holds_the_zero_for_every_value_of_a_parameter():
    # x + y = 2t and x − y = 0, about t = 1.
    jacobian = [*map(arb, (1, 1, -2, 1, -1, 0))]
    image = newton_image([arb(1), arb(1)], [arb(0), arb(0)], jacobian, [between(-0.25, 0.5)])
    assert all(0.75 in side and 1.5 in side and 1.51 not in side for side in image)


@pytest.mark.parametrize(
    ("entries", "invertible"),
    [
        ([], True),
        ([(1, 2)], True),
        ([(0, 2)], False),
        ([(2, 3), (0, 1), (0, 1), (1, 2)], True),
        ([(2, 3), (0, 1), (0, 3), (1, 2)], False),
        ([(0, 1), (2, 3), (1, 2), (0, 3)], False),
        ([(4, 5), (0, 1), (0, 1), (0, 1), (4, 5), (0, 1), (0, 1), (0, 1), (4, 5)], True),
        ([(1, 5), (0, 1), (0, 1), (0, 1), (1, 5), (0, 1), (0, 1), (0, 1), (1, 5)], False),
    ],
)
def test_invertible_interval_matrices(entries, invertible):
    assert is_invertible([(arb(low), arb(high)) for low, high in entries]) is invertible


def test_a_zero_is_refined_and_survives_pickling():
    root = system(x * x - 2, y - x * x * x).root_near([arb(1), arb(3)])
    first, second = pickle.loads(pickle.dumps(root)).at(1000)
    with working_precision(2000):
        assert arb(2).sqrt() in first and arb(8).sqrt() in second
    assert first.rel_accuracy_bits() > 1000


def test_refining_never_leaves_the_box_in_which_the_zero_is_alone():
    alone = between(0.2, 9)
    assert Root(system(x * x - 1), (alone,)).refined().enclosure[0] in alone


def test_an_infinite_slope_gives_no_image():
    assert newton_image([arb(1)], [arb(1)], [arb("inf")]) is None


def test_overlapping_enclosures_may_hold_different_zeros():
    parabola = system(x * x - 1)
    left, right = Root(parabola, (between(-2, 0.5),)), Root(parabola, (between(0, 2),))
    assert not left.is_same(right)
    assert parabola.root_near([arb(2)]).is_same(parabola.root_near([arb(0.7)]))


def test_a_zero_near_a_fraction_is_not_that_fraction():
    assert system(3 * x - 1).root_near([arb(1)]).as_rationals() == {x: Fraction(1, 3)}
    assert system(3 * x - 1 - Fraction(1, 10**90)).root_near([arb(1)]).as_rationals() is None


def test_a_fraction_beside_the_enclosure_is_another_zero():
    gap = Fraction(1, 2**120)
    with working_precision(400):
        root = system((x - 1) * (x - 1 - gap)).root_near([1 + arb(2) ** -120 * 1.01])
        blurred = Root(root.system, (root.enclosure[0] + arb(0, 2.0**-130),))
        assert blurred.as_rationals() is None
