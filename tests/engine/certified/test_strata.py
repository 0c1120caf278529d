"""The pieces cover the feasible set, and a box is given up only if it holds no maximiser."""

from fractions import Fraction
from itertools import product

import pytest
from flint import arb

from ergmsym.engine.certified.balls import working_precision
from ergmsym.engine.certified.box_tests import BoxBounds, CompiledStratum, Cones, Corner, Unrooted
from ergmsym.engine.certified.maximization import Maximization, never_equal
from ergmsym.engine.certified.newton import System
from ergmsym.engine.certified.strata import Stratum, faces
from ergmsym.engine.expressions.algebra import Symbol, call
from ergmsym.engine.expressions.transform import derivative, resolve_kinks, substitute

a, b, c = (Symbol(name, True) for name in "abc")
HALF = Fraction(1, 2)


@pytest.fixture(autouse=True)
def precision():
    with working_precision(192):
        yield


def box(*sides):
    return tuple((arb(low), arb(high)) for low, high in sides)


def holds(stratum, point):
    def values(functions):
        return [substitute(f, point).value for f in functions]

    return (
        not any(values((*stratum.at_zero, *stratum.active)))
        and all(value > 0 for value in values((*stratum.variables, *stratum.sides)))
        and all(value >= 0 for value in values((*stratum.constraints, *stratum.pending)))
    )


@pytest.mark.parametrize(
    ("objective", "constraints"),
    [
        (call("max", a - 1, 0) + 3 * call("min", 2 - 2 * a, 0) + call("min", b, c), ()),
        (call("min", call("max", a, b), 2) - c, (4 - a - b - c, 8 - 2 * a - 2 * b - 2 * c)),
        (a * b + c, (2 - call("max", a, b + c), call("max", a - 1, c - 1))),
        (call("max", a + b, 2), (2 - a, 1 - b, 3 - a - b)),
    ],
    ids=str,
)
def test_the_pieces_cover_the_feasible_set_and_no_more(objective, constraints):
    leaves = [leaf for face in faces(objective, (a, b, c), constraints) for leaf in face.leaves()]
    for values in product(range(4), repeat=3):
        point = dict(zip((a, b, c), values, strict=True))
        around = [leaf for leaf in leaves if holds(leaf, point)]
        assert bool(around) == all(substitute(g, point).value >= 0 for g in constraints), point
        assert all(substitute(leaf.objective - objective, point).value == 0 for leaf in around)
    for leaf in leaves:
        assert not any(g.kinked for g in leaf.active)
        assert not leaf.objective.kinked or len(leaf.active) == len(leaf.variables)


def test_kinks_are_resolved_from_the_inside_and_only_where_a_sign_is_known():
    signs = {a - 1: 1, a - b: -1}.get
    nested = call("min", call("max", a, 1), b)
    assert resolve_kinks(nested + call("max", c, 2), signs) is a + call("max", c, 2)
    assert resolve_kinks(derivative(call("max", a, 1) ** 2, a), signs) is 2 * a


def test_a_value_is_attained_only_at_a_feasible_point():
    problem = Maximization(a, (a,), (1 - a,))
    assert problem.attained_in(box((0.5, 0.75))) <= 0.5
    assert problem.attained_in(box((0.99, 1.02))) <= 1
    assert not problem.attained_in(box((2, 2.01))).is_finite()
    just_infeasible = Maximization(a, (a,), (2 * a - a * a - Fraction("1.0001"),))
    assert not just_infeasible.attained_in(box((0.99, 1.01))).is_finite()
    assert (
        not Maximization(-a, (a,), (-1 / (a + 1000) - a,)).attained_in(box((0, 0.01))).is_finite()
    )


@pytest.mark.parametrize(
    ("objective", "constraints", "side", "improvable"),
    [
        (a, (), (1, 2), True),
        (a, (3 - a,), (1, 2), True),
        (a, (2 - a,), (1, 2), False),
        (-a, (2 - a,), (1, 2), True),
        (-a, (a - 1,), (1, 2), False),
        (a, (), (0, 0), True),
        (-a, (), (0, 0), False),
        (-((a - 2) ** 2), (), (1, 2), False),
        (-((a - 1) ** 2), (), (1, 2), False),
        # The slope keeps its sign all over the box, and turns at its very end.
        (a - 2 * ((a - 2) ** 2) ** HALF, (), (1, 2), False),
        (-a - 2 * ((a - 1) ** 2) ** HALF, (), (1, 2), False),
        (call("min", a, 2), (), (3, 4), False),
        (call("min", a, 4 - a), (), (1, 2), False),
        (call("min", a, 2 - a), (), (1, 2), False),
    ],
    ids=str,
)
def test_a_box_with_a_maximiser_is_not_improvable(objective, constraints, side, improvable):
    assert Maximization(objective, (a,), constraints).is_improvable(box(side)) is improvable


def test_a_box_is_inside_a_stratum_only_if_all_of_it_is():
    piece = CompiledStratum(Stratum(-((a - 2) ** 2), (a,), constraints=(a - 2,)), never_equal)
    assert piece.natural_bounds(box((1, 2))).inside is False
    assert piece.natural_bounds(box((1, 2))).upper >= 0
    crest = CompiledStratum(Stratum(a, (a,), active=(a - 2,)), never_equal)
    assert crest.natural_bounds(box((1, 3))).inside is False


def test_a_box_is_accounted_for_only_once_each_of_its_solutions_is_known():
    for gap, low, high in product((0.02, 0.3), (1.0, 1.17, 1.21, 1.23), (1.19, 1.24, 1.6, 2.0)):
        zeros = Fraction("1.2"), Fraction("1.2") + Fraction(gap)
        piece = CompiledStratum(
            Stratum(a, (a,), active=((a - zeros[0]) * (a - zeros[1]),)), never_equal
        )
        assert piece.isolate(box((1.199, 1.201)))
        if low < high and piece.isolate(box((low, high))):
            known = [float(root.enclosure[0]) for root in piece.roots]
            assert all(float(z) in known for z in zeros if low <= z <= high)


def test_a_known_zero_nearby_does_not_account_for_a_box():
    # The slope is small in the box, so its Newton image reaches back to the zero at 1.
    crest = call("min", 1000 * (a - 1), call("min", (2 - a) / 100, 2 - a))
    piece = CompiledStratum(Stratum(a, (a,), active=(crest,)), never_equal)
    assert piece.isolate(box((0.999999, 1.000001)))
    assert not piece.isolate(box((1.9, 3.9))) or len(piece.roots) == 2


def test_a_box_in_which_newton_cycles_is_not_accounted_for():
    step = call("max", call("min", 9 * (a - 3 * HALF), Fraction(9, 100)), Fraction(-9, 100))
    crest = a - 3 * HALF + step + call("log", a - Fraction(9, 10)) / 10**6
    piece = CompiledStratum(Stratum(a, (a,), active=(crest,)), never_equal)
    assert not piece.isolate(box((1, 2.05))) or piece.roots


def test_a_point_at_which_a_chart_fails_is_no_stationary_point():
    class FirstChartOnly(Stratum):
        @property
        def subsystems(self):
            return Stratum(self.objective, self.variables, active=self.active).subsystems[:1]

    # At (1, 2, 3) the pivot 2(a − 1) vanishes with the minors that border it, and no others.
    sphere = (a - 1) ** 2 + (b - 2) ** 2 + (c - 2) ** 2 - 1
    stratum = FirstChartOnly((a - 1) * (b - 2) + 2 * c + b, (a, b, c), active=(sphere,))
    piece = CompiledStratum(stratum, never_equal)
    piece.isolate(box((1.000001, 1.02), (1.99, 2.01), (2.99, 3.01)))
    assert not piece.roots


def test_the_mean_value_theorem_is_not_used_where_a_formula_is_undefined():
    # This falls wherever it is defined, from 1/10 at a = 1.
    falling, across = a / 10 - (a - 1) ** HALF, box((0.5, 2), (0.9, 1.1))
    piece = CompiledStratum(
        Stratum(falling - Fraction(3, 40), (a, b), active=(b - 1,), sides=(a - 1,)), never_equal
    )
    assert not piece.sharp_upper(across, BoxBounds(arb(9), False, []), 4) < 0.025
    active = (falling - Fraction(3, 40), b - 1)
    piece = CompiledStratum(Stratum(a, (a, b), active=active, sides=(a - 1,)), never_equal)
    assert not piece.is_empty(across, piece.natural_bounds(across))


def corner(*equations):
    return Corner(System(equations, (a, b, c)[: len(equations)]), 0, never_equal)


def test_curves_that_meet_on_a_face_meet_nowhere_beside_it():
    power = a ** Fraction(3, 2)
    assert corner(b - 1 + power, b - 1 - power).empties(box((0, 0.1), (0.9, 1.1)))
    in_space = corner(b - 1 + power, c - b, b - 1 - power)
    assert in_space.empties(box((0, 0.1), (0.9, 1.1), (0.9, 1.1)))


@pytest.mark.parametrize(
    ("second", "sides"),
    [
        # The curves miss each other on the face, by little or by very little.
        (b - 1 - a + Fraction(1, 20), [(0, 0.1), (0.9, 1.1)]),
        (b - 1 - a + Fraction(1, 10**90), [(0, 0.1), (0.9, 1.1)]),
        # They meet on the face, and again at a = 1/16 or 1/2.
        (b - 1 - 16 * a * a + a, [(0, 0.1), (0.9, 1.1)]),
        (b - 1 - 16 * a * a + a, [(0.06, 0.07), (0.9, 1.1)]),
    ],
    ids=str,
)
def test_a_solution_beside_a_face_is_kept(second, sides):
    test = corner(b - 1, second)
    test.empties(box((0, 0.001), (0.9, 1.1)))
    assert not test.empties(box(*sides))


def test_a_meeting_elsewhere_on_the_face_empties_no_box():
    test = corner((b - 1) * (b - 3), a - (b - 1) / 100)
    assert test.empties(box((0, 0.1), (0.9, 1.1)))
    assert not test.empties(box((0, 0.1), (2.9, 3.1)))


def test_a_meeting_must_be_exact_in_the_orthant_and_on_this_side_of_any_pole():
    near = box((0, 0.1), (1.3, 1.5))
    assert corner(b * b - 2 + a, b * b - 2 - a).empties(near)
    assert not corner(b * b - 2 + a, b * b - 2 - a + Fraction(1, 10**90)).empties(near)
    assert not corner(b + 1 - 20 * a, (b + 1) * (b - HALF)).empties(box((0, 0.1), (0.4, 0.6)))
    pole = 1000 * a - 20 - 1 / (a - Fraction(1, 20))
    assert not corner(b - 1, pole).empties(box((0, 0.1), (0.9, 1.1)))


def test_roots_of_a_variable_hide_no_stationary_point_and_cause_none():
    # Along the crest the objective is 2√a − 4a + 1, which is stationary at a = 1/16, b = 3/4.
    test = Unrooted(Stratum(3 * a**HALF - 4 * a + b, (a, b), active=(1 - a**HALF - b,)))
    assert test.empties(box((0, 0.01), (0.5, 1)))
    assert not test.empties(box((0.06, 0.07), (0.7, 0.8)))


def test_cones_keep_every_solution_near_an_edge():
    gain = (a * b) ** Fraction(3, 4) - a / 2 - b / 2
    slopes = Cones([derivative(gain, a), derivative(gain, b)], (a, b))
    assert slopes.empties(box((0, 0.1), (0, 0.1)))
    assert not slopes.empties(box((0, 0.5), (0, 0.5)))
    for u, v in [(1, 9), (9, 1), (9, 9)]:
        point = Cones([100 * a - u, 100 * b - v], (a, b))
        assert not point.empties(box((0, u / 99), (0, v / 99)))
    assert not Cones([a - HALF, b - HALF], (a, b)).empties(box((0.4, 0.6), (0.4, 0.6)))
