"""The steps that come before the search: a radius, the faces to search, and idle kinks."""

from fractions import Fraction

import pytest
from flint import arb

import ergmsym as es
from ergmsym.engine.certified.balls import working_precision
from ergmsym.engine.certified.maximization import Maximization
from ergmsym.engine.certified.maximum import maximize
from ergmsym.engine.expressions.algebra import call
from ergmsym.engine.expressions.floats import float_function
from ergmsym.graphs.motifs.family import as_family
from ergmsym.sparse.free_energy import escape_path, radius_of_local_maxima, radius_of_optimisers
from ergmsym.sparse.limit_density import A, B
from ergmsym.sparse.planted_problem import PlantedProblem, maximum_value
from ergmsym.sparse.planting import planting_of
from ergmsym.support.errors import HypothesisError, InputError, UnresolvedError

HALF = Fraction(1, 2)


def gaining(gain):
    """The problem of a clique and a hub whose gain is given directly in a and b."""
    return PlantedProblem(planting_of(as_family("K3")), gain)


@pytest.fixture(autouse=True)
def precision():
    with working_precision(192):
        yield


@pytest.mark.parametrize("size", [A, B])
def test_the_radius_holds_every_point_that_beats_the_attained_value(size):
    # The objective is positive while the size is below 2^60 for a hub, or 2^62 for a clique.
    problem = gaining(2**30 * size**HALF)
    for monotone in (True, False):
        assert radius_of_optimisers(problem, arb(0), monotone=monotone) >= 2**60
    assert radius_of_local_maxima(problem) >= 2**58


def test_cliques_that_outgrow_their_cost_have_no_radius():
    assert radius_of_optimisers(gaining(A * 3 / 4), arb(0), monotone=True) is None


def test_the_diagonal_bounds_only_a_monotone_gain():
    problem = gaining(2**30 * call("max", B - A, 0) ** HALF / (1 + A))
    assert radius_of_optimisers(problem, arb(0), monotone=False) >= 2**58


def test_a_far_peak_of_an_h_that_is_not_monotone_is_found():
    # Along a = b the two densities never agree, and h is 0.
    model = es.Model(["P3", "K3"], "1e4*sqrt(pos(min(x1-1, 4*x1-x2-3)))")
    solution = es.solve(model, outside_theorem=True)
    assert float(solution.psi) == pytest.approx(2.5e7)


def test_only_a_proof_makes_a_supremum_infinite():
    assert escape_path(gaining(A * 3 / 4)) is not None
    assert escape_path(gaining(A / 2 - 1 / (1 + A))) is None


@pytest.mark.parametrize(
    "h", ["pos(log(x))", "min(log(x), 0)", "pos(x-2)", "min(x, 2)", "min(x, 1/x)"]
)
def test_only_idle_kinks_are_resolved(h):
    model = es.Model(["P3"], h)
    planted = float_function([PlantedProblem.of_model(model).objective], [A, B])
    plain = float_function([model.expression], model.variables)
    for hub in (0, 0.5, 3):
        assert planted([0, hub])[0] == pytest.approx(plain([1 + hub])[0] - hub)


def test_two_motifs_can_need_a_clique_and_a_hub_at_once():
    solution = es.solve(es.Model(["P3", "K3"], "pos(x1-1)^(1/2) + 6*pos(x2-1)^(1/3)"))
    assert float(solution.psi) == pytest.approx(18.3001007527770576817, rel=1e-14)
    assert [best.phase for best in solution.optimizers] == ["mixed"]


def test_one_disconnected_motif_can_need_both():
    # T = (1 + b)(1 + 3b + a^(3/2)), and the cost is least inside the quadrant.
    hubs = [k / 1000 for k in range(30_000)]
    least = min(b + (3001 / (1 + b) - 1 - 3 * b) ** (2 / 3) / 2 for b in hubs)
    assert float(es.tail(["P3+K3"], excess=[3000]).phi) == pytest.approx(least, rel=1e-6)
    # This h pays for the tail and no more.
    psi = es.solve(es.Model(["P3+K3"], "40*min(pos(x-3000), 1)")).psi
    assert float(psi) == pytest.approx(40 - least, rel=1e-6)


def test_a_hub_is_searched_where_no_clique_helps():
    assert float(es.solve(es.Model(["P3"], "2*sqrt(pos(x-1))")).psi) == 1


def test_a_tail_meets_every_constraint():
    tail = es.tail(["P3", "K3"], excess=[1, 67])
    ((a, b),) = [(float(best.a), float(best.b)) for best in tail.optimizers]
    assert (a, b, float(tail.phi)) == (16, 1, 9)
    assert float(es.tail(["P3"], excess=[10**6]).phi) == 10**6


def test_a_tail_needs_one_degree():
    with pytest.raises(HypothesisError, match="same_degree"):
        es.tail(["K3", "K4"], excess=[1, 1])


def test_a_failed_hypothesis_gives_no_free_energy():
    model = es.Model(["K3"], "-log(x)")
    with pytest.raises(HypothesisError):
        es.solve(model)
    assert es.solve(model, outside_theorem=True).is_free_energy is False


def test_an_h_that_may_have_a_pole_is_not_searched():
    with pytest.raises((UnresolvedError, InputError), match="defined"):
        es.solve(es.Model(["P3"], "min(1, -1/(exp(x)-3*x+3*log(3)-3))"), outside_theorem=True)


def test_a_flat_optimum_is_not_certified_and_has_no_exact_place():
    solution = es.solve(es.Model(["P3"], "min(x-1, 5)"))
    assert solution.status == "enclosed"
    assert [(best.b.lower, best.b.upper >= 5) for best in solution.optimizers] == [(0, True)]


def test_an_unproved_tie_has_no_exact_value():
    circle = Maximization(-A - B, (A, B), (A * A + B * B - 2,))
    assert maximum_value(maximize(circle, arb(4), 58), 15).exact is None


def test_a_supremum_at_infinity_has_no_radius():
    # The gain is bounded along a = b, and makes up for the whole cost of a hub alone.
    with pytest.raises(UnresolvedError, match="no bound"):
        es.solve(es.Model(["P3", "K3"], "pos(4*x1-x2-3) - 1/x1"), outside_theorem=True)


def test_a_loser_is_found_beyond_the_radius_of_the_winners():
    model = es.Model(["P3"], "4*sqrt(x) + 1e33*(1+tanh((x-1e45)/1e32))")
    (loser,) = es.solve(model, local_maxima=True).local_maxima
    assert float(loser.b) == pytest.approx(1e45)


def test_two_motifs_with_the_same_components_can_meet_at_a_corner():
    # At (16, 6) the components have T = 7 and 83.
    tail = es.tail(["P3+K3", "P3+K3+K3"], excess=[7 * 83 - 1, 7 * 83**2 - 1])
    assert float(tail.phi) == 14


def test_a_rate_is_enclosed_from_both_sides():
    phi = es.tail(["K3"], excess=[10], digits=100).phi
    assert phi.sharp
    with working_precision(1000):
        assert arb(phi.lower) < arb(100).root(3) / 2 < arb(phi.upper)
