"""The tracer on problems whose diagrams are known by construction, and that prove nothing."""

import csv

import numpy as np
import pytest

from ergmsym.engine.tracer.axes import read_axes
from ergmsym.engine.tracer.exclusions import (
    HOPELESS_FAILURES,
    PROMISING_FAILURES,
    Domain,
    Everywhere,
)
from ergmsym.engine.tracer.family import BranchFamily, PhasePiece, Tuning
from ergmsym.engine.tracer.results import Exclusion
from ergmsym.engine.tracer.tracing import PhaseProblem, trace
from ergmsym.support.result import Phase


class Planes(BranchFamily):
    """Each branch has a given value, and stays in one place."""

    coordinates = ("a",)
    tuning = Tuning(default_grid=41, least_mesh=41, stride=1)

    def __init__(self, vary, logarithmic=(), **values):
        self.axes = read_axes(vary, str, logarithmic=logarithmic)
        self.pieces = [PhasePiece(Phase(name)) for name in values]
        self.values = list(values.values())

    def branches(self, points):
        owners, pieces = np.indices((len(self.values), len(points))).reshape(2, -1)[::-1]
        values = np.concatenate([value(*points.T) + 0 * points[:, 0] for value in self.values])
        found = self.as_branches(pieces[:, None], value=values, piece=pieces)
        return self.ranked(owners, found, len(points))

    def follow(self, starts, points):
        table = self.branches(points)
        return table[table["piece"] == starts["piece"][:, None]]


def traced(family, **roles):
    return trace(PhaseProblem(family, **roles))


def test_a_problem_without_proofs_gives_floats_and_a_resolution():
    result = traced(Planes({"t": (0, 2)}, hub=lambda t: 1, clique=lambda t: t**2 / 2))
    (transition,) = result.transitions
    assert transition.at["t"] == pytest.approx(2**0.5, abs=1e-10)
    assert (transition.kind, transition.below, transition.above) == ("first-order", "hub", "clique")
    assert not result.complete
    assert result.resolution == pytest.approx(0.05)


def test_the_global_check_finds_a_phase_between_two_nodes():
    lines = {"hub": lambda t: 0.123 - t, "mixed": lambda t: 1e-7, "clique": lambda t: t - 0.123}
    transitions = traced(Planes({"t": (0, 1)}, **lines)).transitions
    assert [t.above for t in transitions] == ["mixed", "clique"]
    assert [t.at["t"] for t in transitions] == pytest.approx([0.1229999, 0.1230001], abs=1e-10)


def test_a_logarithmic_axis_resolves_small_values():
    family = Planes({"p": ("1e-9", 1)}, ["p"], hub=lambda p: 3e-8, clique=lambda p: p)
    result = traced(family)
    assert result.transitions[0].at["p"] == pytest.approx(3e-8, rel=1e-8)
    assert result.grid.axes["p"][20] == pytest.approx(10**-4.5)


def test_an_island_is_a_closed_curve():
    square = {"u": (-1, 1), "v": (-1, 1)}
    result = traced(Planes(square, hub=lambda u, v: u**2 + v**2, clique=lambda u, v: 0.3))
    (boundary,) = result.boundaries
    assert np.hypot(*boundary.points.T) == pytest.approx(0.3**0.5, abs=1e-9)
    assert (boundary.points[0] == boundary.points[-1]).all()
    assert np.hypot(*np.diff(boundary.points, axis=0).T).max() < 0.05 * 2**0.5
    assert not result.junctions


def three_planes():
    planes = {"hub": lambda u, v: 0.31, "clique": lambda u, v: u, "mixed": lambda u, v: 2 * v - u}
    return Planes({"u": (0, 1), "v": (0, 1)}, **planes)


def test_three_boundaries_end_at_a_triple_point():
    result = traced(three_planes())
    (junction,) = result.junctions
    assert junction.kind == "triple point"
    assert list(junction.at.values()) == pytest.approx([0.31, 0.31], abs=0.025)
    assert len(result.boundaries) == 3
    for boundary in result.boundaries:
        assert abs(boundary.points[[0, -1]] - 0.31).max(axis=1).min() <= 0.025
        # The junction is rough, and must not be passed off as a point of the curve.
        u, v = boundary.points.T
        second, first = np.sort([0.31 + 0 * u, u, 2 * v - u], axis=0)[1:]
        assert first == pytest.approx(second, abs=1e-9)


def test_boundaries_export_as_csv(tmp_path):
    result = traced(three_planes())
    result.to_csv(tmp_path / "curves.csv")
    text = (tmp_path / "curves.csv").read_text()
    rows = list(csv.DictReader(text.splitlines()))
    points = np.concatenate([boundary.points for boundary in result.boundaries])
    assert [[float(row["u"]), float(row["v"])] for row in rows] == points.tolist()
    assert {row["between"] for row in rows} == {"hub/clique", "hub/mixed", "clique/mixed"}
    assert text.count("\n\n") == 2


class Cornered(Domain):
    def excluded(self, point):
        return Exclusion.OUTSIDE if sum(point) > 1.21 else None


def test_an_excluded_region_is_marked_at_every_node_and_ends_no_boundary_in_a_junction():
    result = traced(
        Planes({"u": (0, 1), "v": (0, 1)}, hub=lambda u, v: v, clique=lambda u, v: 0.51),
        domain=Cornered,
    )
    outside = np.add.outer(*result.grid.axes.values()) > 1.21
    assert ((result.grid.phase == "outside") == outside).all()
    assert (np.isnan(result.grid.psi) == outside).all()
    assert len(result.boundaries) == 1
    assert not result.junctions


def test_a_band_thinner_than_a_cell_has_two_whole_sides():
    band = {"mixed": lambda u, v: 1e-4, "hub": lambda u, v: 0.4137 + u / 7 - v}
    result = traced(
        Planes({"u": (0, 1), "v": (0, 1)}, **band, clique=lambda u, v: -band["hub"](u, v))
    )
    assert [np.ptp(boundary.points[:, 0]) for boundary in result.boundaries] == pytest.approx(
        [1, 1]
    )


class Slit(Domain):
    """A strip one node wide is excluded, and boxes are cleared only below v = 1/2."""

    def excluded(self, point):
        return Exclusion.OUTSIDE if abs(point[0] - 0.275) < 0.001 else None

    def clears(self, low, high):
        return high[1] <= 0.5 and not low[0] < 0.275 < high[0] if low[1] < 0.5 else None


def test_a_diagram_says_where_exclusions_were_sought_at_points_only():
    family = Planes({"u": (0, 1), "v": (0, 1)}, hub=lambda u, v: v)
    result = traced(family, domain=Slit)
    assert (result.grid.phase[11, :21] == "outside").all()
    assert result.unchecked == [{"u": (0, 1), "v": (0.5, 1)}]
    assert traced(family).unchecked == []


def test_a_proof_that_never_goes_through_is_soon_given_up():
    asked = []

    class Doubtful(Everywhere):
        def clears(self, low, high):
            asked.append(low)
            return False

    result = traced(Planes({"u": (0, 1), "v": (0, 1)}, hub=lambda u, v: v), domain=Doubtful)
    assert len(asked) == PROMISING_FAILURES + HOPELESS_FAILURES
    assert result.unchecked == [{"u": (0, 1), "v": (0, 1)}]


class Forgetful(Planes):
    def follow(self, starts, points):
        return super().follow(np.zeros_like(starts), points)


def test_a_crossing_is_found_even_if_continuation_always_loses_one_side():
    family = Forgetful({"t": (0, 2)}, hub=lambda t: 1, clique=lambda t: t**2 / 2)
    (transition,) = traced(family).transitions
    assert transition.at["t"] == pytest.approx(2**0.5, abs=1e-10)
