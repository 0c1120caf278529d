"""The certified maximum, in one to five variables."""

import math
from fractions import Fraction

import pytest
from engine.certified import random_problems
from flint import arb

from ergmsym.engine.certified import branch_and_bound
from ergmsym.engine.certified import maximum as maximum_module
from ergmsym.engine.certified.balls import constant_ball, working_precision
from ergmsym.engine.certified.box_tests import CompiledStratum
from ergmsym.engine.certified.maximization import CriticalPoint, Maximization, never_equal
from ergmsym.engine.certified.maximum import local_maxima, maximize, refine_maximum
from ergmsym.engine.certified.newton import System
from ergmsym.engine.certified.ranges import Sign
from ergmsym.engine.certified.strata import Stratum, faces
from ergmsym.engine.expressions.algebra import ONE, PI, ZERO, Symbol, call
from ergmsym.sparse.planted_problem import equal_at_peaks
from ergmsym.support.errors import UnresolvedError

VARIABLES = a, b, c, d, e = tuple(Symbol(name, True) for name in "abcde")
HALF, THIRD, TINY = Fraction(1, 2), Fraction(1, 3), Fraction(1, 10**100)
ROOT_2 = call("pow", 2, HALF)


def log(x):
    return call("log", x)


def pos(x):
    return call("max", x, 0)


def problem(objective, *constraints):
    used = objective.symbols.union(*(g.symbols for g in constraints))
    return Maximization(objective, tuple(v for v in VARIABLES if v in used), constraints)


def best(objective, *constraints, equal=equal_at_peaks):
    return maximize(problem(objective, *constraints), arb(2) ** 20, 58, equal=equal)


def places(maximum):
    return sorted(tuple(round(float(low), 9) for low, _ in box) for box in maximum.boxes)


def covers(maximum, *point):
    return any(
        all(not (x < low or x > high) for x, (low, high) in zip(point, box, strict=True))
        for box in (*maximum.boxes, *maximum.regions)
    )


def water_filling(size):
    return sum((k + 2) * log(1 + x) for k, x in enumerate(VARIABLES[:size]))


# T − 1 and the cost for the 3-graph 015 023 024 034 123 124 134, which needs two types at once.
EXCESS = 5 * a + b ** Fraction(3, 2) + b ** Fraction(1, 4) * c ** Fraction(3, 2)
COST = (a + b + c) / 2
KNOWN = {
    "a kink": (call("min", 2 * a, 3 - a), [], 2, [(1,)]),
    "a maximum of zero": (-((a - ROOT_2) ** 2), [], 0, [(2**0.5,)]),
    "a budget in three variables": (
        water_filling(3),
        [5 - a - b - c],
        sum(k * math.log(8 * k / 9) for k in (2, 3, 4)),
        [(7 / 9, 15 / 9, 23 / 9)],
    ),
    "a budget in five variables": (
        water_filling(5),
        [15 - sum(VARIABLES)],
        sum(k * math.log(k) for k in range(2, 7)),
        [(1, 2, 3, 4, 5)],
    ),
    "a budget too small for every variable": (
        water_filling(4),
        [Fraction(3, 5) - a - b - c - d],
        4 * math.log(52 / 45) + 5 * math.log(13 / 9),
        [(0, 0, 7 / 45, 4 / 9)],
    ),
    "a variable about to leave its face": (
        water_filling(3),
        [Fraction(3, 2) - a - b - c],
        3 * math.log(1.5) + 4 * math.log(2),
        [(0, 0.5, 1)],
    ),
    "two budgets": (
        log(1 + a) + log(1 + b) + log(1 + c) + log(1 + d),
        [2 - a - b, 4 - c - d],
        math.log(36),
        [(1, 1, 2, 2)],
    ),
    "a sphere": (a + 2 * b + 2 * c, [9 - a * a - b * b - c * c], 9, [(1, 2, 2)]),
    "a constraint twice": (a * b * c, [3 - a - b - c, 6 - 2 * (a + b + c)], 1, [(1, 1, 1)]),
    "a kink in a constraint": (a + b + c, [1 - call("max", a, 2 * b) - c * c], 5 / 3, [
        (8 / 9, 4 / 9, 1 / 3)
    ]),
    "three kinks at a point": (
        call("min", call("min", a, 2 * b), call("min", 4 * c, 4)) - (a + b + c) / 4,
        [],
        2.25,
        [(4, 2, 1)],
    ),
    "a tie of three vertices": (
        a * a + b * b + c * c,
        [1 - a - b - c],
        1,
        [(0, 0, 1), (0, 1, 0), (1, 0, 0)],
    ),
    "an irrational tie": (-a - b, [a * a + b * b - 2], -(2**0.5), [(0, 2**0.5), (2**0.5, 0)]),
    "a near tie": (-a - (1 + TINY) * b, [a * a + b * b - 2], -(2**0.5), [(2**0.5, 0)]),
    "a near tie of one formula": (1 + TINY * a - ((a * a - 2) * (a * a - 3)) ** 2, [], 1, [
        (3**0.5,)
    ]),
    "a peak just out of bounds": (-((a - 1 - TINY) ** 2) + 1, [1 - a], 1, [(1,)]),
    "a hypergraph's tail": (-COST, [EXCESS - 1000], -38.0711636123, [
        (0, 13.7509447115, 62.3913825131)
    ]),
    "a hypergraph's hub": (pos(EXCESS) ** THIRD - COST, [], (40 / 27) ** 0.5, [
        ((40 / 27) ** 0.5, 0, 0)
    ]),
    "roots of two variables that vanish together": (
        (5 * a + (b * c) ** Fraction(3, 4)) ** THIRD - COST,
        [],
        (40 / 27) ** 0.5,
        [((40 / 27) ** 0.5, 0, 0)],
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", KNOWN)
def test_known_maxima(name):
    objective, constraints, value, points = KNOWN[name]
    maximum = best(objective, *constraints)
    assert maximum.isolated
    assert [*map(float, maximum.value)] == pytest.approx([value, value], rel=1e-11, abs=0)
    assert places(maximum) == [pytest.approx(point, abs=1e-8) for point in points]


def test_a_tie_that_nothing_proves_is_not_claimed():
    maximum = best(-a - b, a * a + b * b - 2, equal=never_equal)
    assert not maximum.isolated and len(maximum.boxes) == 2


def test_peaks_closer_than_the_digits_are_told_apart():
    # The two edges cross the line at points that agree to a hundred digits.
    maximum = best(a, 2 - a * a, 2 + TINY - a * a)
    assert maximum.isolated
    assert maximum.points[0].stratum.active == (2 - a * a,)


def test_a_tiny_maximum_is_not_zero():
    low, high = best(TINY + 2 * ROOT_2 * a - a * a - 2).value
    assert float(low) == float(high) == 1e-100


def test_the_value_is_an_enclosure():
    low, high = best(PI * a - a * a).value
    with working_precision(1000):
        assert low < arb.pi() ** 2 / 4 < high


@pytest.mark.parametrize("level", [PI, ROOT_2, log(2), log(3), ONE / 3, ONE / 7], ids=str)
def test_the_level_of_a_plateau_is_enclosed(level):
    low, high = best(call("min", a, level) - pos(a - 5)).value
    with working_precision(1000):
        assert low < constant_ball(level) < high


def peak(objective, crest, *constraints):
    with working_precision(192):
        root = System((crest,), (a,)).root_near([arb(1)], 40)
    return CriticalPoint(Stratum(objective, (a,), active=(crest,), constraints=constraints), root)


def contest(given, *peaks):
    return refine_maximum(given, branch_and_bound.SearchResult(points=list(peaks)), 58, never_equal)


# No precision that is tried tells this from zero.
IMPERCEPTIBLE = call("exp", -(10**5))


def test_a_barely_infeasible_peak_beats_no_feasible_one():
    feasible = call("max", 1 - a, -TINY - 2 + 2 * ROOT_2 * a - a * a)
    maximum = contest(problem(a, feasible), peak(a, a * a - 2, feasible), peak(a, 1 - a))
    assert maximum.isolated and maximum.value == (1, 1)


def test_a_peak_that_may_be_infeasible_is_no_proved_maximiser():
    doubtful = peak(ONE, a * a - 2, a * a - 2 - IMPERCEPTIBLE)
    assert not contest(Maximization(ONE, (a,)), peak(ONE, 1 - a), doubtful).isolated


def test_peaks_that_cannot_be_told_apart_are_neither_one_nor_two():
    twins = peak(ONE, a * a - 2), peak(ONE, a * a - 2 - IMPERCEPTIBLE)
    assert not contest(Maximization(ONE, (a,)), *twins).isolated


def test_one_value_of_zero_does_not_make_the_maximum_zero():
    peaks = peak(ZERO, 1 - a), peak(a * a - 2 + IMPERCEPTIBLE, a * a - 2)
    assert contest(Maximization(ZERO, (a,)), *peaks).value[1] > 0


def test_a_coordinate_is_sharp_though_its_digits_cancel():
    crest = (a + ROOT_2) ** 2 - 2 - Fraction(1, 10**50)
    (((low, high),),) = contest(Maximization(ONE, (a,)), peak(ONE, crest)).boxes
    assert high - low < 1e-17 * low


def test_a_flat_optimum_is_enclosed_whole():
    maximum = best(call("min", a, 1) - pos(a - 3))
    assert not maximum.isolated
    assert all(covers(maximum, x) for x in (1, 1.7, 3))
    assert maximum.value == (1, 1)


def test_a_plateau_that_loses_is_dropped_and_one_that_wins_is_not():
    plateau = call("min", a, 1) - pos(a - 2)
    for lead in (Fraction(1, 10**12), -Fraction(1, 10**12)):
        maximum = best(call("max", plateau, 1 + lead - (a - 5) ** 2))
        assert maximum.isolated == (lead > 0) == covers(maximum, 5) != covers(maximum, 1.5)


@pytest.mark.parametrize("work", [6, 14, 30])
def test_a_search_cut_short_still_covers_the_maximiser(monkeypatch, work):
    monkeypatch.setattr(branch_and_bound, "WORK", work)
    maximum = best(3 * log(1 + a) + 4 * log(1 + b) - a - b)
    assert not maximum.isolated and covers(maximum, 2, 3)
    assert maximum.value[0] <= math.log(27 * 256) - 5 <= maximum.value[1]


def test_a_box_is_not_finished_with_its_first_peak(monkeypatch):
    # This finds the peak at 1 from the whole axis, with no proof that it is the only one.
    isolate = CompiledStratum.isolate

    def eager(piece, box):
        if box and not piece.roots:
            isolate(piece, ((arb(0.999), arb(1.001)),))
            return False
        return isolate(piece, box)

    monkeypatch.setattr(CompiledStratum, "isolate", eager)
    assert places(best(1 - (a - 1) ** 2 * (a - 3) ** 2)) == [(1,), (3,)]


def test_a_pole_gives_no_maximum(monkeypatch):
    monkeypatch.setattr(branch_and_bound, "WORK", 100)
    with pytest.raises(UnresolvedError):
        best(1 / (a - ROOT_2) ** 2 - a)


def test_a_degenerate_peak_is_covered():
    maximum = best(1 - (a - THIRD) ** 4)
    assert covers(maximum, arb(1) / 3) and maximum.value[0] <= 1 <= maximum.value[1]


@pytest.mark.parametrize(
    ("objective", "expected"),
    [
        (-((a - 1) ** 2) * (a - 3) ** 2, [(1,), (3,)]),
        (a**3 / 3 - a * a - pos(a - 4) * 10**6, [(0,), (4,)]),
        # The saddle at (2, 1) rises on two sides, and the kink at 1 on one.
        (-((a - 1) ** 2) * (a - 3) ** 2 - (b - 1) ** 2, [(1, 1), (3, 1)]),
        (-100 * (a - 1) ** 2 - (b - 1) ** 2 * (b - 3) ** 2, [(1, 1), (1, 3)]),
        (call("min", 2 * a, a + 1) - pos(a - 2) * 2, [(2,)]),
        (call("min", 1 - a, 3 - 2 * a), [(0,)]),
        # A trough so narrow that walls around it would pass over the peaks on both sides.
        (-(((a - 1) ** 2 - Fraction(1, 10**12)) ** 2), [(0.999999,), (1.000001,)]),
        # The same trough between two peaks too flat to be isolated.
        (-(((a - 1) ** 2 - Fraction(1, 10**12)) ** 4), []),
    ],
    ids=str,
)
def test_local_maxima_are_no_other_stationary_points(objective, expected):
    given = problem(objective)
    strata = faces(objective, given.variables)
    found = local_maxima(given, strata, arb(8), 58, equal_at_peaks)
    assert sorted(place for maximum in found for place in places(maximum)) == expected


def test_a_local_maximum_needs_walls_that_are_proved_lower(monkeypatch):
    monkeypatch.setattr(maximum_module, "positive_on", lambda *_, **__: Sign(proved=False))
    given = problem(-((a - 1) ** 2))
    assert not local_maxima(given, faces(given.objective, (a,)), arb(8), 58, never_equal)


@pytest.mark.parametrize("seed", [*range(15), 1012, 1022])
def test_random_problems_against_a_search_in_floats(seed):
    size = 1 + seed % 5
    given = random_problems.problem(seed, size)
    maximum = maximize(given, arb(random_problems.RADIUS), 58, equal=equal_at_peaks)
    assert maximum.isolated
    top = float(maximum.value[1])
    assert random_problems.best_of_many_starts(seed, size, 4) <= top + 1e-7
    for box in maximum.boxes:
        value, slacks = random_problems.value_and_slacks(seed, [low for low, _ in box])
        assert value == pytest.approx(top, abs=1e-6) and min(slacks, default=0) > -1e-9
