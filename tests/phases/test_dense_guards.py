"""Each condition of the proofs about dense models, on a case that breaks that condition alone."""

from types import SimpleNamespace

import numpy as np
import pytest

import ergmsym as es
from ergmsym.dense import phases
from ergmsym.dense.constant_branches import DenseFamily
from ergmsym.dense.phases import DenseProver, constant_jumps, is_symmetric
from ergmsym.engine.tracer.axes import mesh_points, points_at, read_axes
from ergmsym.engine.tracer.family import Work
from ergmsym.engine.tracer.mesh import find_crossings


def family_of(motifs, h, vary, **values):
    return DenseFamily(es.DenseModel(motifs.split(), h).at(**values), read_axes(vary, str))


def crossings_of(family):
    fractions = mesh_points([np.linspace(0, 1, 5)] * len(family.axes))
    points = points_at(family.axes, fractions).reshape(-1, len(family.axes))
    winners = family.branches(points)[:, 0].reshape(fractions.shape[:-1])
    return find_crossings(Work(family, None), fractions, winners)


@pytest.mark.parametrize("h", ["beta*min(x, 1/2)", "beta*x^0.2"])
def test_no_jump_is_ruled_out_if_the_field_is_broken_or_unbounded(h):
    family = family_of("K3", h, {"beta": (0.01, 0.02)}, alpha=2)
    assert constant_jumps(family, *family.axes, 15).unproved == [(0.01, 0.02)]


@pytest.mark.parametrize(("low", "count"), [("10/3", 1), ("10/3 + 1e-150", 0)])
def test_a_jump_just_past_the_end_of_the_range_is_left_out(low, count):
    family = family_of("P3", "5/3*x", {"alpha": (low, 3.4)})
    assert len(constant_jumps(family, *family.axes, 15).transitions) == count


def test_a_jump_of_the_best_constant_is_proved_only_where_a_theorem_gives_symmetry():
    family = family_of("K3", "beta*(x - x^2/4)", {"beta": (1, 2)}, alpha=2)
    assert constant_jumps(family, *family.axes, 15).transitions
    found = crossings_of(family)
    found["jump"] = True
    proof = DenseProver(family).transitions(found, *family.axes, 15)
    assert not any(transition.proved for transition in proof.transitions)
    assert proof.unproved == [(1, 2)]


@pytest.mark.parametrize(
    ("motifs", "h", "ends", "proved"),
    [
        ("K3", "beta*x", (0, 2), True),
        ("K3", "beta*x", (-20, 2), False),
        ("K3", "beta*x", (-20, -19), False),
        ("K3", "20*((beta-1)^2 - 1/2)*x", (0, 2), False),
        ("K3", "beta^2/beta*x", (-0.1, 1), False),
        ("K3 K4", "beta*x1 + (beta-1)*x2/100", (0, 2), False),
    ],
    ids=["plain", "one end", "neither end", "not affine", "a pole", "two theorems"],
)
def test_symmetry_at_the_ends_of_a_range_speaks_for_all_of_it(motifs, h, ends, proved):
    family = family_of(motifs, h, {"beta": ends}, alpha=2)
    assert is_symmetric(family, family.axes) == proved


def test_symmetry_breaks_at_a_root_only_beside_the_floats_and_if_solve_agrees(monkeypatch):
    family = family_of("K3", "beta*x^0.6", {"beta": (0.9, 1.1)}, alpha=3)
    (crossing,) = crossings_of(family)

    def place():
        return phases._breaking(family, crossing, 15).at["beta"]

    assert isinstance(place(), es.Number)
    with monkeypatch.context() as patch:
        patch.setattr(phases, "dense_free_energy", lambda model: SimpleNamespace(symmetry=None))
        assert isinstance(place(), float)
    crossing["jump"] = True
    assert isinstance(place(), float)
    crossing["jump"], crossing["at"] = False, crossing["at"] + 1e-7
    assert isinstance(place(), float)


def test_a_critical_point_must_end_one_jump_nearby_and_win_there():
    family = family_of("K3", "beta*x", {"alpha": (0.5, 0.9), "beta": (0.5, 0.65)})
    ends = crossings_of(family)[:1]
    wide = family_of("K3", "beta*x", {"alpha": (0, 40), "beta": (0, 15)})
    assert DenseProver(family).junction(ends, 15) is None
    ends["at"] = ends["at"] / 100 + [0.5 / 40, 0.5 / 15]
    assert str(DenseProver(wide).junction(ends, 15)[0]["beta"].exact) == "9/16"
    assert DenseProver(wide).junction(np.concatenate([ends, ends]), 15) is None
    broken = ends.copy()
    broken["sides"]["piece"] = 1
    assert DenseProver(wide).junction(broken, 15) is None
    better = wide.branches(np.array([[0.8, 0.6]]))
    wide.branches = lambda points: better
    assert DenseProver(wide).junction(ends, 15) is None
