"""Each step from strata to pieces discards a candidate only when it is proved to lose."""

import pytest
from flint import arb

from ergmsym.engine.certified.balls import working_precision
from ergmsym.engine.certified.strata import Stratum
from ergmsym.engine.expressions.algebra import ONE, ZERO, Symbol
from ergmsym.engine.expressions.floats import to_float
from ergmsym.engine.expressions.transform import substitute
from ergmsym.engine.formulas.reading import parse_formula
from ergmsym.sparse.closed_forms import hub_or_clique
from ergmsym.sparse.closed_forms.branches import (
    Branch,
    branches_of,
    initial_slope,
    is_concave,
    smooth_strata,
)
from ergmsym.sparse.closed_forms.comparison import winning_conditions
from ergmsym.sparse.closed_forms.hub_or_clique import Arc, arcs_of
from ergmsym.sparse.closed_forms.inequalities import Inequality
from ergmsym.sparse.closed_forms.region import Region
from ergmsym.sparse.limit_density import A, B
from ergmsym.sparse.planting import CliqueHub
from ergmsym.support.errors import UnresolvedError

u = Symbol("u", True)
PLANTING = CliqueHub(())


def read(text):
    expression = parse_formula(text).expression
    return substitute(expression, {s: Symbol(s.name, True) for s in expression.symbols})


def stratum(objective, variables=(B,), sides=(), active=()):
    at_zero = tuple(size for size in (A, B) if size not in variables)
    return Stratum(
        read(objective), variables, at_zero, *(tuple(map(read, g)) for g in (active, sides))
    )


ORIGIN = stratum("0", ())


def branches(*strata):
    return branches_of(strata, Region())


def winners(*strata):
    return {
        b.stratum: c
        for b, c in winning_conditions(branches(*strata), Region(), PLANTING).conditions.items()
    }


@pytest.mark.parametrize(
    ("inner", "kept"),
    [
        (stratum("u*sqrt(b) - b"), False),
        (stratum("u*log(1 + b) - b"), True),
        (stratum("u*sqrt(b) - b", sides=["b - 1"]), True),
        (stratum("u*sqrt(b) - b", sides=["u - 1 - b"]), True),
        (stratum("u*sqrt(b) - b", active=["b - 1"]), True),
        (stratum("u*sqrt(b) + sqrt(a) - 5 - a - b", (A, B)), True),
    ],
)
def test_the_origin_is_left_only_up_an_infinite_slope_that_starts_there(inner, kept):
    assert (ORIGIN in [branch.stratum for branch in branches(ORIGIN, inner)]) is kept


@pytest.mark.parametrize(
    ("piece", "concave"),
    [
        (stratum("u*sqrt(b) - b", sides=["b - 1"]), True),
        (stratum("u*sqrt(b) - b", sides=["(b - 1)*(b - 2)"]), False),
        (stratum("b^2 - b", active=["1 - b"]), False),
        (stratum("u*sqrt(a) + b^2 - b", (A, B)), False),
        (stratum("u*b^2/(1 + b^2) - b"), False),
    ],
)
def test_concavity_needs_an_interval(piece, concave):
    assert is_concave(piece, Region()) is concave


def test_the_slope_at_the_origin_speaks_only_for_a_whole_concave_axis():
    assert initial_slope(stratum("u*log(1 + b) - b"), Region()) is u - 1
    assert initial_slope(stratum("u*log(1 + b) - b", sides=["b - 1"]), Region()) is None
    assert initial_slope(stratum("u*(b + b^2)/(1 + b^2) - b"), Region()) is None


def test_a_peak_exists_only_within_its_stratum():
    (peak,) = branches(stratum("u*log(1 + b) - b", sides=["3 - b"]))
    assert set(peak.needs) == {Inequality(u, 1, ONE, True), Inequality(u, -1, 4 * ONE, False)}
    assert not branches(stratum("log(1 + b) - b/9", sides=["3 - b"]))
    (implicit,) = branches(stratum("u*log(1 + b) + tanh(b) - b", sides=["3 - b"]))
    assert implicit.limits == (Inequality(B, -1, 3 * ONE, False),)


def test_a_root_keeps_the_conditions_for_its_existence():
    (kink,) = branches(stratum("-b", active=["sqrt(b) + 1 - u"]))
    assert Inequality(u, 1, ONE, True) in kink.needs


def test_those_conditions_outlast_the_next_unknown():
    (corner,) = branches(stratum("-b", (A, B), active=["sqrt(b) + 1 - u", "a - b - 1"]))
    assert Inequality(u, 1, ONE, True) in corner.needs


def test_a_peak_beats_its_end_only_on_a_concave_segment():
    outcome = winning_conditions(
        branches(ORIGIN, stratum("u*log(1 + b^2) - b")), Region(), PLANTING
    )
    peak = next(branch for branch in outcome.conditions if branch.stratum.variables)
    assert (Inequality(peak.value, 1, ZERO, False),) in outcome.conditions[peak]


def test_the_slope_at_the_origin_does_not_choose_between_two_formulas(monkeypatch):
    """It shows that a peak exists, but not which root it is when their curvature is unknown."""
    monkeypatch.setattr("ergmsym.sparse.closed_forms.branches._curves_upwards", lambda *_: False)
    peaks = branches(stratum("u*log(1 + b) + v*log(w + b) - b"))
    point = dict.fromkeys(peaks[0].value.symbols, 2) | {Symbol("w", True): 1}
    assert sorted(to_float(substitute(peak.point[B], point)) for peak in peaks) == [-1, 3]
    assert not any(peak.needs == (Inequality(u, 1, read("1 - v/w"), True),) for peak in peaks)


def test_curvature_does_not_discard_a_kink():
    assert [branch.point[B] for branch in branches(stratum("-b", active=["b - u"]))] == [u]


def test_a_slope_with_a_negative_denominator_keeps_its_peak():
    peaks = branches(stratum("16*u*b - u/(b - 1)^2", sides=["1 - b"]))
    assert [peak.point[B] for peak in peaks] == [ONE / 2]


def test_a_peak_beats_only_the_ends_of_its_own_interval():
    far = stratum("log(1 + b) - b/9", sides=["b - 1"])
    other_axis = stratum("u - a", (A,), active=["a - 1"])
    assert len(winners(stratum("u", ()), far)) == 2
    assert len(winners(other_axis, stratum("log(1 + b) - b/9"))) == 2


def test_a_rival_that_may_not_exist_discards_nothing():
    """Neither rival has a stationary point with b < 1 when u is large."""
    assert ORIGIN in winners(ORIGIN, stratum("u*log(1 + b) + tanh(b) - b", sides=["1 - b"]))
    assert ORIGIN in winners(
        ORIGIN, stratum("u*b^3 + exp(-b)", sides=["1 - b"], active=["b - u*exp(-b)"])
    )


def test_a_rival_counts_only_where_it_exists():
    (clause,) = winners(ORIGIN, stratum("u*log(1 + b) - b"))[ORIGIN]
    assert clause == (Inequality(u, -1, ONE, False),)


@pytest.mark.parametrize(
    "radicand", ["b - 1 - log(b)", "(b - u)^2", "b^2 - 2*b*u + u^2", "(b - 1)*log(b)"]
)
def test_a_root_that_may_touch_zero_is_not_smooth(radicand):
    face = Stratum(-(read(radicand) ** (ONE / 2)) - B, (B,))
    with pytest.raises(UnresolvedError, match="may touch zero"):
        smooth_strata([face], Region())


def test_a_root_is_dropped_along_the_kink_where_it_vanishes():
    face = stratum("-sqrt(max(a + b - u, u - a - b)) - a - 2*b", (A, B))
    (kink,) = [leaf for leaf in smooth_strata([face], Region()) if leaf.active]
    assert kink.objective is -A - 2 * B


def arcs(piece):
    with working_precision(240):
        return arcs_of([piece], {B: (arb(0), None)}, u, Region())


@pytest.mark.parametrize(
    ("piece", "reason"),
    [
        (stratum("u*sqrt(b) - b", sides=["u - b"]), "a kink moves"),
        (stratum("u*sqrt(b) - b", sides=["(b - 1)*(b - 2)"]), "met twice"),
        (stratum("u*(b - 1)^2 - b"), "does not act"),
        (stratum("u*(log(1 + b) - exp(-b^3)) - b"), "were not found"),
        (stratum("u*log(1 + b^2) - b", sides=["b - 1"]), "turns at the end"),
    ],
)
def test_arcs_need_a_proved_shape(piece, reason):
    with pytest.raises(UnresolvedError, match=reason):
        arcs(piece)


def test_an_arc_starts_at_a_turning_point():
    assert [float(arc.low) for arc in arcs(stratum("u*log(1 + b^2) - b"))] == [pytest.approx(1)]


def test_a_kink_outside_its_sides_is_no_point():
    assert not arcs(stratum("u - b", sides=["1 - b"], active=["b - 2"]))


def point_arc(objective, place):
    at = arb(place)
    return Arc(stratum(objective, active=[f"b - {place}"]), u, at, at)


def test_three_arcs_that_may_tie_are_not_ordered():
    tying = [point_arc(f"{k}*u - b", k) for k in (1, 2, 3)]
    with working_precision(240), pytest.raises(UnresolvedError, match="three branches"):
        hub_or_clique._upper_envelope(tying, Region())


def test_a_tie_must_lie_on_its_arcs():
    """The peak of the whole curve ties with the origin, but this arc does not reach that peak."""
    origin, curve = Arc(ORIGIN, u, *[arb(0)] * 2), stratum("u*log(1 + b^2) - b")
    with working_precision(240):
        assert hub_or_clique._tie(origin, Arc(curve, u, arb(1), None), arb(1.24)).enclose
        with pytest.raises(UnresolvedError, match="not isolated"):
            hub_or_clique._tie(origin, Arc(curve, u, arb(1), arb(1.9)), arb(1.24))


def test_a_junction_must_lie_at_its_point():
    place = arb(1.5)
    point = Arc(stratum("u - b", active=["b - 2"]), u, place, place)
    arc = Arc(stratum("u*sqrt(b) - b"), u, arb(0), place)
    with working_precision(240), pytest.raises(UnresolvedError, match="was not found"):
        hub_or_clique._junction(arc, point, Region())


def test_an_unsolved_branch_keeps_its_sides():
    limits = Branch.unsolved(stratum("u*sqrt(b) - b", sides=["1 - b"])).limits
    assert limits == (Inequality(1 - B, 1, ZERO, False),)
