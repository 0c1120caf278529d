"""Floats are checked against the certified search, and repaired where they fall short."""

import numpy as np
import pytest

import ergmsym as es
from ergmsym.engine.expressions.algebra import Symbol, call
from ergmsym.engine.tracer.programs.active_sets import Program, active_sets_of
from ergmsym.engine.tracer.programs.local_maxima import Estimator, StartMesh
from ergmsym.engine.tracer.programs.log_newton import LogNewton
from ergmsym.engine.tracer.programs.program_family import ProgramFamily

X, Y, Z = (Symbol(name, True) for name in "xyz")
T = Symbol("t", False)


def diagram(motifs, h, first, second, grid=40):
    return es.phases(es.Model(motifs.split(), h), vary={"b1": first, "b2": second}, grid=grid)


def summary(result):
    return sorted((*boundary.between, boundary.kind) for boundary in result.boundaries)


def assert_solve_agrees(result, nodes):
    grid = result.grid
    for node in nodes:
        point = {name: line[k] for (name, line), k in zip(grid.axes.items(), node, strict=True)}
        psi = es.solve(result.family.model.at(**point)).psi
        assert grid.psi[node] == pytest.approx(float(psi), rel=1e-10)


@pytest.mark.parametrize(
    ("motifs", "h", "right", "onset"),
    [
        ("C4", "b1*x^0.4 + b2*tanh(x-1)", 10, ("uniform", "hub", "continuous")),
        ("K5 K2,2,2", "b1*(x1+5)^(1/3) + b2*tanh(x2-1)", 3, ("uniform", "clique", "first-order")),
    ],
)
def test_a_saturated_tanh_makes_no_boundary(motifs, h, right, onset):
    result = diagram(motifs, h, (0, right), (0, 3))
    jumps = [("hub", "clique", "first-order"), ("uniform", "hub", "first-order")]
    assert summary(result) == sorted([*jumps, onset])
    assert all(boundary.confirmed for boundary in result.boundaries)
    assert result.unconfirmed == []


def test_a_peak_just_past_a_kink_is_found():
    result = diagram("P3", "b1*pos(x-10)^(1/2) + b2*log(x)", (0, 1), (0, 20))
    assert result.grid.psi[1, 19] == pytest.approx(13.440554, abs=1e-6)
    assert summary(result) == [("hub", "hub", "first-order"), ("uniform", "hub", "continuous")]


@pytest.mark.parametrize("power", ["1/3", "0.9"])
def test_a_peak_nearer_to_a_kink_than_floats_can_tell_makes_no_boundary(power):
    result = diagram("P3", f"b1*pos(x-10)^({power}) + b2*min(x, 10)", (0, 0.01), (1.5, 3))
    assert (result.boundaries, result.unconfirmed) == ([], [])
    assert_solve_agrees(result, [(1, 1), (39, 20)])


def test_a_kink_within_rounding_of_the_origin_is_found_by_floats():
    newton = LogNewton([call("log", 1 + 2 * X) - T], [X], [T], np.float64)
    t = np.geomspace(1e-10, 1e-6, 20)
    assert newton.solve(np.ones((20, 1)), t[:, None])[:, 0] == pytest.approx(
        np.expm1(t) / 2, abs=1e-15
    )


def test_a_step_narrower_than_the_mesh_is_found():
    result = diagram("P3", "b1*log(x) + b2*tanh(5*(x-300))", (200, 280), (0, 6))
    assert summary(result) == [("hub", "hub", "first-order")]
    assert_solve_agrees(result, [(39, 39), (20, 39), (39, 5)])


@pytest.mark.parametrize("step", ["tanh(50*(x-b2))", "2/(1+exp(5*(b2-x)))"])
def test_a_steep_step_is_followed_as_it_moves(step):
    result = diagram("P3", f"100*log(x) + b1*{step}", (0, 2), (105, 130))
    assert summary(result) == [("hub", "hub", "first-order")]
    assert_solve_agrees(result, [(39, 1), (20, 5), (39, 20), (5, 30)])


@pytest.fixture
def blind(monkeypatch):
    """The mesh sees nothing past b = 5."""
    monkeypatch.setattr(
        "ergmsym.engine.tracer.programs.local_maxima.StartMesh.scan",
        lambda mesh, points, scan=StartMesh.scan: scan(near(mesh), points),
    )
    monkeypatch.setattr(
        "ergmsym.engine.tracer.programs.program_family.estimator",
        Estimator,
    )

    def near(mesh):
        mesh._nodes = mesh._nodes[mesh._nodes < 5]
        return mesh


TWO_PEAKS = "P3", "b1*log(x) + b2*tanh(x-12)", (2, 3), (0, 6)


def test_a_branch_that_floats_miss_is_supplied_by_the_certified_search(blind):
    result = diagram(*TWO_PEAKS)
    assert summary(result) == [("hub", "hub", "first-order")]
    assert result.unconfirmed == []
    assert_solve_agrees(result, [(0, 39), (39, 39), (20, 30)])


def test_a_scans_grid_is_repaired_too(blind):
    result = es.phases(es.Model(["P3"], "2*log(x) + t*tanh(x-12)"), vary={"t": (0, 6)}, grid=7)
    assert_solve_agrees(result, [(k,) for k in range(7)])


def test_a_diagram_that_cannot_be_repaired_is_refused(blind, monkeypatch):
    monkeypatch.setattr(ProgramFamily, "knowing", lambda family, winners: family)
    with pytest.raises(es.UnresolvedError, match=r"could not follow the optimiser .* b1 = "):
        diagram(*TWO_PEAKS)


def test_what_the_search_cannot_confirm_is_said(monkeypatch):
    monkeypatch.setattr(ProgramFamily, "certified", lambda family, point: None)
    result = diagram(*TWO_PEAKS)
    assert [boundary.confirmed for boundary in result.boundaries] == [False]
    assert len(result.unconfirmed) == 3
    text = " ".join(str(result).split())
    assert "first-order (unconfirmed)" in text
    assert "did not confirm the floats at (b1, b2)" in text


def test_newtons_method_works_in_three_dimensions_at_any_scale():
    newton = LogNewton([X * Y - T, Y * Z - 4 * T**2, Z * X - 9 * T], [X, Y, Z], [T], np.float64)
    t = np.array([1e-40, 1, 1e60])
    found = newton.solve(np.ones((3, 3)), t[:, None])
    assert found == pytest.approx(np.column_stack([0 * t + 1.5, t / 1.5, 6 * t]), rel=1e-12, abs=0)


def test_a_residual_that_is_small_only_by_cancellation_is_no_solution():
    newton = LogNewton([X - X * call("tanh", X) - T], [X], [T], np.float64)
    assert np.isnan(newton.solve(np.array([[1e20]]), np.array([[1.0]]))).all()


def test_the_estimator_finds_a_maximum_in_three_dimensions():
    gain = T * call("log", 1 + X * Y * Z) - X - 2 * Y - 4 * Z
    inside = active_sets_of(Program(gain, (X, Y, Z), (T,)))[-1]
    _, found, _ = Estimator(inside, np.float64).search(np.array([[12.0]]), [])
    x = max(np.roots([1, -12, 0, 8]))
    assert found.places[found.values.argmax()] == pytest.approx([x, x / 2, x / 4], rel=1e-12)
